"""Where the uses of a statement lead. Many bars reach the same statement, so it is followed once for them all.

This is part of the digest's construction: see docs/digest.md.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from auditor.core.model.task import Part
from auditor.tasks.digest import Encoded, digest_of, encode
from auditor.tasks.python.imports import Importer, Project
from auditor.tasks.python.module import Module, Statement, tracked
from auditor.tasks.python.shape import Shape, Use

Name = tuple[Module | None, str | None]

_SLOT = b"\xff"  # no encoding has this byte
_LOADERS = (
    "builtins.__import__",
    "importlib.import_module",
    "importlib.util.spec_from_file_location",
    "runpy.run_module",
    "runpy.run_path",
)
_LOOK_UPS = frozenset(
    ("builtins.globals", "builtins.eval", "builtins.exec", "sys.modules", "sys.modules.get", *_LOADERS)
)


class Node(NamedTuple):
    kind: str  # "name", "writers" or "module"
    module: Module
    name: str = ""


class Met(NamedTuple):
    """What following some edges came upon. `Edges` says what each field is."""

    outside: set[tuple[str, ...]]
    names: set[Name]
    read: set[Name]
    listed: set[Name]
    keepers: dict[Name, set[Name]]
    parts: list[tuple[Statement | str, Part]]
    shown_imports: dict[str, Statement]
    notes: list[tuple[Module | str, str]]


class Described(NamedTuple):
    """A statement, apart from the numbers that one walk gives to the nodes that it leads to."""

    template: bytes  # its encoding, with a field for each number
    slots: tuple[int, ...]  # for each field, an index into `nodes`
    nodes: list[Node]
    part: Part
    met: Met


class Edges:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.numbers: dict[Node, int] = {}
        self.nodes: list[Node] = []
        self.outside: set[tuple[str, ...]] = set()
        self.names: set[Name] = set()  # the top-level names that were reached
        self.read: set[Name] = set()  # those whose value is used, and not just registered with or derived from
        self.listed: set[Name] = set()  # the classes whose `__subclasses__` is used
        self.keepers: dict[Name, set[Name]] = {}  # the definitions that both use a name and change it
        self.parts: dict[Statement | str, Part] = {}
        self.shown_imports: dict[str, Statement] = {}  # by the key of their parts
        self.notes: dict[Module | str, str] = {}

    @classmethod
    def described(cls, project: Project, statement: Statement, name: str, shape: Shape) -> Described:
        path = project.path if cls.depends_on_file(shape) else ""
        return _describe(statement, cls, name, shape, project.importer, path)

    @staticmethod
    def depends_on_file(shape: Shape) -> bool:
        """Whether where it leads depends on the file of the task, beyond the search path of imports."""
        return False

    def include(self, met: Met) -> None:
        self.outside |= met.outside
        self.names |= met.names
        self.read |= met.read
        self.listed |= met.listed
        for name, keepers in met.keepers.items():
            self.keepers.setdefault(name, set()).update(keepers)
        self.parts.update(met.parts)
        self.shown_imports |= met.shown_imports
        for key, note in met.notes:
            self.notes.setdefault(key, note)

    def number(self, node: Node) -> int:
        if node not in self.numbers:
            self.numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self.numbers[node]

    def edge(self, module: Module, use: Use, user: Statement | None) -> list[Any]:
        edge: list[Any] = []
        for target in self.project.resolve(module, use.names, use.link):
            if target.module is None:
                edge.append(".".join(target.attributes))
                self.outside.add(target.attributes)
                self.keep(self.project.importer.submodules(module, target.attributes))
                if edge[-1] in _LOOK_UPS:
                    unseen = "; the modules that it loads are not" if edge[-1] in _LOADERS else ""
                    edge.append(self._whole(module, f"it looks names up with {'.'.join(use.names)}{unseen}"))
            elif target.name is None:
                edge.append([self._whole(target.module, target.doubt), *target.attributes])
                if target.attributes and target.module.path.endswith("__init__.py"):
                    self.keep(self.project.importer.submodules(target.module, ("", *target.attributes)))
                if target.attributes and (idle := self._idle(target.module, target.attributes[0])):
                    edge.append(idle)
                    self._show_import(target.module, target.attributes[0], idle)
            else:
                edge += self._to_name(Node("name", target.module, target.name), target.attributes, use, user)
        return edge

    def keep(self, parts: Iterable[Part]) -> None:
        """Parts that no edge leads to."""
        self.parts.update((f"{part.name}:{part.standing}", part) for part in parts)

    def note_data_files(self, statement: Statement) -> None:
        from auditor.tasks.data_files import files_named_by

        self.keep(files_named_by(self.project, statement))

    def _to_name(self, node: Node, attributes: tuple[str, ...], use: Use, user: Statement | None) -> list[Any]:
        edge: list[Any] = [[self.number(node), *attributes]]
        sources, writers = node.module.sources(node.name), node.module.writers(node.name)
        self._note(node, attributes, use, user)
        if use.eager and user and user.module is node.module and len(sources) > 1:
            edge.append({"after": len(node.module.above(user, sources))})
        # A registry's own decorator does not depend on what else is registered; only its readers do.
        if writers and not use.decorates and not (sources and (user in writers or user in sources)):
            edge.append(self.number(node._replace(kind="writers")))
        return edge

    def _note(self, node: Node, attributes: tuple[str, ...], use: Use, user: Statement | None) -> None:
        name = node.module, node.name
        self.names.add(name)
        if "__subclasses__" in attributes:
            self.listed.add(name)
        if user and any(use.names[: len(changed.names)] == changed.names for changed in user.shape.changes):
            self.keepers.setdefault(name, set()).add((user.module, user.name))
        elif user is None or not (use.decorates or use.names in user.bases or user in node.module.sources(node.name)):
            self.read.add(name)

    def _whole(self, module: Module, doubt: str | None) -> int:
        self.notes.setdefault(module, f"The whole of {module.path} is in the bar, since {doubt}.")
        return self.number(Node("module", module))

    def _idle(self, module: Module, name: str) -> str | None:
        """The dotted name of an unused import from outside the repository, unless it is given a name of its own."""
        link = module.unused.get(name)
        if link is None or link.attributes not in ((), (name,)):
            return None
        target = self.project.resolve(module, (name,), link)[0]
        return None if target.module else ".".join(target.attributes)

    def _show_import(self, module: Module, name: str, dotted: str) -> None:
        """No statement would show that such an import changed."""
        place = f"{module.path}::{name}"
        self.shown_imports[place] = module.bound[name][0]
        self.parts[place] = Part("scorer", place, digest_of(dotted), module.path, 0, dotted)


@tracked
def _describe(
    statement: Statement, kind: type[Edges], name: str, shape: Shape, importer: Importer, path: str
) -> Described:
    module = statement.module
    project = Project(module.memo, module.tracker, path, importer.search)
    project.importer = importer
    found = kind(project)
    edges = {use: found.edge(module, use, statement) for use in dict.fromkeys(shape.uses)}
    found.note_data_files(statement)
    spelled = {".".join(use.names): edge[0] for use, edge in edges.items() if type(edge[0]) is str}
    part = Part(
        "scorer", f"{module.path}::{name}", part_digest(shape, spelled), module.path, 0, spelled, statement.text
    )
    open_edges = {use: Encoded(encode(_with_slots(edge))) for use, edge in edges.items()}
    pieces = encode([shape.digest, [open_edges[use] for use in shape.uses]]).replace(b"%", b"%%").split(_SLOT)
    sets = found.outside, found.names, found.read, found.listed
    met = Met(*sets, found.keepers, list(found.parts.items()), found.shown_imports, list(found.notes.items()))
    return Described(b"i%x;".join(pieces[::2]), tuple(map(int, pieces[1::2])), found.nodes, part, met)


def part_digest(shape: Shape, spelled: dict[str, str]) -> str:
    """It has names for numbers, so that only the parts that were edited differ."""
    return digest_of(f"{shape.digest} {[use.names for use in shape.uses]} {spelled}")


def _with_slots(value: Any) -> Any:
    """Each number in an edge is that of a node, except those in a map."""
    if type(value) is int:
        return Encoded(b"%b%d%b" % (_SLOT, value, _SLOT))
    return list(map(_with_slots, value)) if type(value) is list else value
