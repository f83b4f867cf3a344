"""All that a definition reaches, as a graph whose nodes are numbered as they are met.

Numbers stand in for names, so renaming a module or moving a helper to another one leaves the digest alone.
This is part of the digest's construction: see docs/digest.md.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from auditor.core.model.task import Files, Part
from auditor.tasks.digest import Encoded, digest_of
from auditor.tasks.memo import Memo
from auditor.tasks.python.edges import Edges, Node
from auditor.tasks.python.effects import Effects, Sought
from auditor.tasks.python.imports import ImportSearch, Project
from auditor.tasks.python.loading import Loaded
from auditor.tasks.python.module import Statement
from auditor.tasks.python.shape import Shape, Use


class Reach(NamedTuple):
    digest: str
    graph: str  # the digest without the edge that leads into the graph
    parts: tuple[Part, ...]
    notes: tuple[str, ...]
    places: tuple[Statement | None, ...] = ()  # where each part lies; `with_current_lines` gives them their lines


def reach(memo: Memo, files: Files, path: str, name: str | None, search: ImportSearch | None = None) -> Reach | None:
    """`name` may be dotted, as in `Checks.refund`; with no name it is the whole module. None if it is not defined."""

    def follow(tracked: Files) -> Reach | None:
        found = _unplaced(memo, tracked, path, name, search)
        return found and with_current_lines(found)

    return memo.derived(files, (reach, path, name, search), follow, path, gist_of)


def gist_of(found: Reach | None) -> object:
    """All that a task's version may take from it."""
    return found and (found.digest, found.notes, [(part.path, part.text or part.digest) for part in found.parts])


def with_current_lines(found: Reach) -> Reach:
    """A walk is not repeated when its statements merely move, so their lines are put in afterwards."""
    if not found.places:
        return found
    parts = list(found.parts)
    for at, place in enumerate(found.places):
        if place:
            part, line = parts[at], place.line
            name = f"{part.name}line {line}" if part.name.endswith("::") else part.name
            parts[at] = Part(part.role, name, part.digest, part.path, line, part.data, part.text, part.standing)
    return Reach(found.digest, found.graph, tuple(parts), found.notes)


def _unplaced(memo: Memo, files: Files, path: str, name: str | None, search: ImportSearch | None) -> Reach | None:
    def follow(tracked: Files) -> Reach | None:
        return _reach(Project(memo, tracked, path, search), name)

    return memo.derived(files, (_unplaced, path, name, search), follow, path)


def _reach(project: Project, name: str | None) -> Reach | None:
    module = project.module(project.path)
    if module is None:
        return None
    walk = ReachWalk(project)
    if name is None:
        return walk.finish(walk.number(Node("module", module)))
    names = tuple(name.split("."))
    first, *others = project.resolve(module, names)
    if first.module is None and first.attributes[0] == "builtins":
        return None
    start = walk.edge(module, Use(names), None)
    if first.module is module and first.name is None and not others:  # one graph serves all names that a loop makes
        whole = _unplaced(project.memo, project.files, project.path, None, project.search)
        assert whole is not None
        notes = tuple(dict.fromkeys([*walk.notes.values(), *whole.notes]))
        return whole._replace(digest=digest_of([start, whole.graph]), notes=notes)
    return walk.finish(start)


class ReachWalk(Edges):
    edges_type = Edges  # what follows the uses of each statement

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.attributes: set[str] = set()
        self.lists_any_class = False  # `__subclasses__` is used on a value that is not known
        self.reads_names = False  # so that a name may be a key, as in a registry
        self.loaded = Loaded(project)
        self.sought: Sought = set(), set(), set()  # what the last search for effects looked for
        self._loaded_for: set[Statement] = set()

    def shape(self, statement: Statement) -> Shape:
        """A preset overrides this to leave out what is not its bar."""
        return statement.shape

    def counts(self, statement: Statement) -> bool:
        """Likewise, for a statement that changes a reached name."""
        return True

    def finish(self, start: Any) -> Reach:
        described: list[Any] = []
        patches: dict[Statement, Any] = {}
        while True:
            while len(described) < len(self.nodes):
                described.append(self._describe(self.nodes[len(described)]))
            found = [statement for statement in self._effects() if statement not in patches]
            if not found:
                break
            patches |= {statement: self.statement(statement, statement.name) for statement in found}
        names = [[one.name for one in self.parts if isinstance(one, Statement)]] if self.reads_names else []
        graph = digest_of([described, list(patches.values()), *names])
        places = tuple(key if isinstance(key, Statement) else self.shown_imports.get(key) for key in self.parts)
        return Reach(digest_of([start, graph]), graph, tuple(self.parts.values()), tuple(self.notes.values()), places)

    def root(self, statement: Statement) -> Any:
        """For a preset, which starts at a statement and not at a name."""
        self.names.add((statement.module, statement.name))
        return self.statement(statement, statement.name)

    def statement(self, statement: Statement, name: str, shape: Shape | None = None) -> Any:
        """With no `name`, its part is named for its line."""
        shape = shape or self.shape(statement)
        self.attributes |= shape.attributes
        self.reads_names |= shape.reads_names
        if "__subclasses__" in shape.attributes:
            self.lists_any_class |= all("__subclasses__" not in use.names for use in shape.uses)
        found = self.edges_type.described(self.project, statement, name, shape)
        self.include(found.met)
        self.parts.setdefault(statement, found.part)
        numbers = list(map(self.number, found.nodes))
        return Encoded(found.template % tuple(map(numbers.__getitem__, found.slots)))

    def _describe(self, node: Node) -> Any:
        module = node.module
        if node.kind != "module":
            statements = module.sources(node.name) if node.kind == "name" else module.writers(node.name)
            return [self.statement(one, one.name or node.name) for one in statements if self.counts(one)]
        names = sorted(name for name in module.bound if not self._idle(module, name))
        binders = {statement for statements in module.bound.values() for statement in statements}
        edges = {name: self.edge(module, Use((name,)), None) for name in names}
        for name, edge in edges.items():
            if name in module.unused and type(edge[0]) is str:
                self._show_import(module, name, edge[0])
        return [edges, [self.statement(one, "") for one in module.statements if one not in binders]]

    def _effects(self) -> list[Statement]:
        for statement in [one for one in self.parts if isinstance(one, Statement) and one not in self._loaded_for]:
            module = statement.module
            self._loaded_for.add(statement)
            self.loaded.add(module, statement.imports)
            if any(one.folder is None for one in module.added):
                self.notes[f"{module.path}:sys.path"] = (
                    f"{module.path} puts a computed folder on `sys.path`, so modules there are not in the bar."
                )
        effects = Effects(self)
        found = list(filter(self.counts, effects.statements()))
        self.sought = effects.writers, effects.words, effects.writer_words
        return found
