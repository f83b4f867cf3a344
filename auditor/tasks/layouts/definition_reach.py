"""All that a definition reaches, followed base class by base class.

A hundred classes may have one base, which leads to most of the repository. So each class is walked only as far as the
walks of its bases, and an edit behind a base repeats one walk.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from auditor.core.model.task import Part
from auditor.tasks.digest import Encoded, digest_of, encode
from auditor.tasks.python import scopes
from auditor.tasks.python.edges import Name, Node
from auditor.tasks.python.effects import Effects, Sought
from auditor.tasks.python.imports import Importer, Project
from auditor.tasks.python.loading import Loaded
from auditor.tasks.python.module import Module, Statement, tracked
from auditor.tasks.python.mutation import definition_of
from auditor.tasks.python.reach import Reach, ReachWalk, with_current_lines
from auditor.tasks.python.shape import Shape, Use

ShapeOf = Callable[[Statement, bool], Shape | None]  # given whether it is a base; None if it is no class of the suite


@dataclass(frozen=True, eq=False)
class _Start:
    """One object for each class, since it is in the key of many look-ups."""

    module: Module
    name: str
    is_base: bool
    base: _Start | None
    importer: Importer
    shape_of: ShapeOf

    def project(self) -> Project:
        project = Project(self.module.memo, self.module.tracker, self.module.path)
        project.first_importer = self.importer
        return project

    def chain(self) -> Iterator[_Start]:
        """The farthest base first."""
        yield from self.base.chain() if self.base else ()
        yield self


class _Walk(ReachWalk):
    def __init__(self, start: _Start) -> None:
        super().__init__(start.project())
        self.start, self.bases = start, set[Name]([(start.module, start.name)] if start.is_base else ())
        self.joins: list[tuple[int, Node]] = []  # where it met the walk of a base
        if start.is_base:
            self.names.add((start.module, start.name))
            self.reach = self.finish(self.number(Node("name", start.module, start.name)))
        else:  # by name, so that what the module does to the definition afterwards counts too
            self.reach = self.finish(self.edge(start.module, Use((start.name,)), None))

    @property
    def roots(self) -> list[Module]:
        """The modules that it loaded, less their imports."""
        return [root for layer in self.loaded.layers for root in layer.roots]

    def copy(self) -> _Walk:
        """With a project of its own, so that what it looks up counts for the computation in hand."""
        walk = copy.copy(self)
        walk.project, walk.notes = self.start.project(), {}
        walk.project.importer = self.project.importer
        return walk

    def shape(self, statement: Statement) -> Shape:
        shape = self.start.shape_of(statement, (statement.module, statement.name) in self.bases)
        if shape is None:
            return statement.shape
        targets = (self.project.resolve(statement.module, names)[0] for names in statement.bases if names)
        self.bases.update((target.module, target.name) for target in targets)
        return shape

    def _effects(self) -> list[Statement]:
        """What may change a name that the walk of a base reads is looked for there."""
        for base in self.start.base.chain() if self.start.base else ():
            known = {name for name in self.names if _reads(base.module, base, name)}
            self.names -= known
            self.read -= known
        return super()._effects()

    def _describe(self, node: Node) -> Any:
        for at, base in enumerate(self.start.base.chain() if self.start.base else ()):
            if _reaches(base.module, base, node):
                self.joins.append((at, node))
                return None
        return super()._describe(node)


class _Joined(NamedTuple):
    """A class with its bases."""

    digest: str
    parts: dict[Statement | str, Part]
    names: bytes  # those of the statements among the parts, encoded
    notes: tuple[str, ...]
    loaded: tuple[Module, ...]
    reads_names: bool
    lists_any_class: bool


_NOTHING = _Joined("", {}, b"", (), (), False, False)


def reach_of(statement: Statement, shape_of: ShapeOf) -> tuple[Reach, Iterable[Statement]]:
    """With the statements in it."""
    start = _start_of(statement, shape_of)
    whole = _joined(start.module, start)
    if start.base and (
        whole.lists_any_class or any(_is_changed(start.module, one, whole.loaded) for one in start.chain())
    ):
        as_one_walk = _start(start.module, start.name, False, None, start.importer, shape_of)
        whole = _joined(start.module, as_one_walk)
    statements = (one for one in whole.parts if type(one) is Statement)
    digest = digest_of([whole.digest, Encoded(b"[%b]" % whole.names)]) if whole.reads_names else whole.digest
    return Reach(digest, digest, tuple(whole.parts.values()), whole.notes), statements


def _start(module: Module, *fields: Any) -> _Start:
    handles, key = module.tracker.handles, (_Start, module, *fields)
    start: _Start = handles.get(key) or handles.setdefault(key, _Start(module, *fields))
    return start


@tracked
def _importer_for(module: Module) -> Importer:
    """With what importing the module puts on `sys.path`."""
    return Loaded(Project(module.memo, module.tracker, module.path)).project.importer


@tracked
def _start_of(statement: Statement, shape_of: ShapeOf) -> _Start:
    """With its first base in the repository, the first base of that, and so on."""
    importer, start = _importer_for(statement.module), None
    lineage = [(statement.module, statement.name)]
    bases = _bases(statement, importer)
    while base := next((one for one in bases if one not in lineage), None):
        lineage.append(base)
        bases = _bases_of_name(*base, importer)
    for at, (module, name) in reversed(list(enumerate(lineage))):
        start = _start(module, name, at > 0, start, importer, shape_of)
    assert start
    return start


@tracked
def _bases_of_name(module: Module, name: str, importer: Importer) -> list[tuple[Module, str]]:
    """By name, so that an edit within a base leaves the answer the same."""
    return _bases(next(one for one in reversed(module.binders(name)) if one.defines), importer)


def _bases(kind: Statement, importer: Importer) -> list[tuple[Module, str]]:
    names = map(scopes.holder, kind.node.bases) if isinstance(kind.node, ast.ClassDef) else ()
    return list(filter(None, (_class_called(kind.module, one, importer) for one in names)))


@tracked
def _class_called(module: Module, names: tuple[str, ...], importer: Importer) -> tuple[Module, str] | None:
    project = Project(module.memo, module.tracker, module.path)
    project.first_importer = importer
    found = definition_of(project, module, names)
    return (found.module, found.name) if found and type(found.node) is ast.ClassDef else None


@tracked
def _walk(module: Module, start: _Start) -> _Walk:
    return _Walk(start)


@tracked
def _numbers(module: Module, start: _Start) -> dict[Node, int]:
    return _walk(module, start).numbers


@tracked
def _reaches(module: Module, start: _Start, node: Node) -> bool:
    return node in _numbers(module, start)


@tracked
def _read(module: Module, start: _Start) -> set[Name]:
    return _walk(module, start).read


@tracked
def _reads(module: Module, start: _Start, name: Name) -> bool:
    return name in _read(module, start)


@tracked
def _joined(module: Module, start: _Start) -> _Joined:
    *bases, walk = (_walk(one.module, one) for one in start.chain())
    above = _joined(start.base.module, start.base) if start.base else _NOTHING
    own = dict(zip(walk.parts, with_current_lines(walk.reach).parts, strict=True))
    joins = [[at, bases[at].numbers[node]] for at, node in walk.joins]
    parts = own | above.parts
    is_apart = len(parts) == len(own) + len(above.parts)
    return _Joined(
        digest_of([above.digest, walk.reach.digest, joins]),
        parts,
        _names(own) + above.names if is_apart else _names(parts),
        tuple(dict.fromkeys([*walk.reach.notes, *above.notes])),
        tuple(dict.fromkeys([*walk.roots, *above.loaded])),
        walk.reads_names or above.reads_names,
        walk.lists_any_class or above.lists_any_class,
    )


def _names(parts: dict[Statement | str, Part]) -> bytes:
    return b"".join([encode(one.name) for one in parts if type(one) is Statement])


@dataclass
class _Footprint:
    """What other modules could change of a walk. Most edits within the walk leave it the same."""

    roots: list[Module]
    sought: Sought
    reached: tuple[object, ...]
    walk: _Walk = field(compare=False)


@tracked
def _footprint(module: Module, start: _Start) -> _Footprint:
    walk = _walk(module, start)
    reached = walk.names, walk.read, walk.keepers, walk.listed, walk.outside, walk.nodes, walk.project.importer
    return _Footprint(walk.roots, walk.sought, reached, walk)


@tracked
def _is_changed(module: Module, start: _Start, others: tuple[Module, ...]) -> bool:
    """Whether importing the others too changes something that one walk reached.

    `module` is the task's. Under a base's, every task would seem to rest on what any one of them imports.
    """
    footprint = _footprint(start.module, start)
    walk = footprint.walk.copy()
    loaded = walk.loaded = Loaded(walk.project)
    for root in footprint.roots:
        loaded.add(root, [])
    searched, loaded.unreadable = set(loaded.layers), {}
    for root in others:
        loaded.add(root, [])
    loaded.layers = {layer: code for layer, code in loaded.layers.items() if layer not in searched}
    if not loaded.layers:
        return False
    effects = Effects(walk)
    effects.writers, effects.words, effects.writer_words = map(copy.copy, footprint.sought)  # type: ignore[assignment]
    return bool(effects.statements() or walk.notes)
