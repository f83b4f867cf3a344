"""Statements that nothing reaches by name, but that change what is reached when their module is imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from auditor.core.errors import BadInput
from auditor.core.files.text import decode
from auditor.tasks.python import scopes
from auditor.tasks.python.code import ParsedStatement
from auditor.tasks.python.edges import Name
from auditor.tasks.python.imports import Importer, Project, Target
from auditor.tasks.python.module import Module, Statement, tracked
from auditor.tasks.python.mutation import changed_in_place, changes_argument, definition_of
from auditor.tasks.python.shape import Use

if TYPE_CHECKING:
    from auditor.tasks.python.reach import ReachWalk


Sought = tuple[set[Name], set[str], set[str]]  # `writers`, `words` and `writer_words`


class Effects:
    """Of one moment in a walk."""

    def __init__(self, walk: ReachWalk) -> None:
        self.walk, self.project = walk, walk.project
        self.loaded = list(walk.loaded.layers.values())
        self.writers: set[Name] = set()  # the definitions that, when run, change a name that is read
        self.words = {name for _, name in walk.names if name}  # only a statement with one of these can matter
        self.writer_words: set[str] = set()  # what the writers may be called

    def statements(self) -> list[Statement]:
        suspects = self._find_writers()
        found = {one for one in suspects if self._runs_writer(one) or self._hands_over(one)} | {*self._subclasses()}
        found -= self.walk.parts.keys()
        patchers = (module.statement(code) for layer in self.loaded for module, code in layer.patchers)
        found.update(filter(self._patches, patchers))
        self._refuse_unreadable()
        self.walk.loaded.interest.names |= self.words
        self.walk.loaded.interest.writers |= self.writer_words
        return self._in_order(found)

    def _in_order(self, found: set[Statement]) -> list[Statement]:
        """Modules come in the order of their statements' shapes, since imports may be sorted."""
        by_module: dict[Module, set[Statement]] = {}
        for statement in found:
            by_module.setdefault(statement.module, set()).add(statement)
        ordered = {module: module.in_order(frozenset(statements)) for module, statements in by_module.items()}
        shapes = {module: tuple(one.shape.digest for one in statements) for module, statements in ordered.items()}
        has_ties = len(set(shapes.values())) < len(shapes)
        modules = [module for module in self.walk.loaded.modules if module in shapes] if has_ties else shapes
        return [one for module in sorted(modules, key=shapes.__getitem__) for one in ordered[module]]

    def _targets(self, statement: Statement, uses: tuple[Use, ...]) -> Iterator[Target]:
        for use in uses:
            try:
                yield from self.project.resolve(statement.module, use.names, use.link)
            except BadInput:  # `_refuse_unreadable` decides whether that module matters
                continue

    def _patches(self, statement: Statement) -> bool:
        """Whether it changes, through an import, something that was reached."""
        changes, touches = (
            tuple(use for use in uses if statement.module.link(use.names[0]))
            for uses in (statement.shape.changes, statement.shape.touches)
        )
        touched = (target for target in self._targets(statement, touches) if self._is_reached(target))
        return any(map(self._is_reached, self._targets(statement, changes))) or any(map(_holds_data, touched))

    def _is_reached(self, target: Target) -> bool:
        if target.module is None:
            return any(name[: len(target.attributes)] == target.attributes for name in self.walk.outside)
        if target.name is None:
            return any(node.module is target.module for node in self.walk.nodes)
        return target[:2] in self.walk.names

    def _find_writers(self) -> list[Statement]:
        """Returns the statements that may change a reached name, or run a writer."""
        mentioning: dict[ParsedStatement, Module] = {}
        suspects: dict[ParsedStatement, Statement] = {}
        searched: set[str] = set()
        while True:
            self._add_aliases()
            mentioning |= self._mentioning(self.words - searched)
            searched |= self.words
            for code in [code for code in mentioning if code.may_affect(self.words, self.writer_words)]:
                suspects[code] = mentioning.pop(code).statement(code)
            known = len(self.writers)
            for statement in suspects.values():
                name = statement.module, statement.name
                if statement.defines and name not in self.writers and self._writes(statement):
                    self.writers.add(name)
                    self.words.add(statement.name)
                    self.writer_words.add(statement.name)
            if known == len(self.writers):
                return list(suspects.values())

    def _add_aliases(self) -> None:
        aliases = [alias for layer in self.loaded for alias in layer.aliases]
        for words in (self.words, self.writer_words):
            while more := {alias for alias, name in aliases if name in words} - words:
                words |= more

    def _mentioning(self, words: set[str]) -> dict[ParsedStatement, Module]:
        return {code: module for layer in self.loaded for word in words for module, code in layer.mentioning(word)}

    def _writes(self, statement: Statement) -> bool:
        own, shape = (statement.module, statement.name), statement.shape
        changed = {target[:2] for target in self._targets(statement, shape.changes)} - {own}
        # What a decorator or a cache keeps for itself does not depend on who else uses it.
        readers = {keeper for name in changed for keeper in self.walk.keepers.get(name, ())} - {own}
        return not self.walk.read.isdisjoint(changed | readers) or self._calls_writer(statement, shape.calls)

    def _calls_writer(self, statement: Statement, calls: tuple[Use, ...]) -> bool:
        if not self.writers:
            return False
        named = tuple(use for use in calls if use.link or not self.words.isdisjoint(use.names))
        return any(target[:2] in self.writers for target in self._targets(statement, named))

    def _runs_writer(self, statement: Statement) -> bool:
        shape = statement.shape
        if not (self.writers or shape.touches):
            return False
        registries = self._targets(statement, tuple(use for use in shape.touches if use.decorates and use.eager))
        return any(target[:2] in self.walk.read for target in registries) or self._calls_writer(
            statement, tuple(use for use in shape.calls if use.eager)
        )

    def _hands_over(self, statement: Statement) -> bool:
        """Whether it gives a reached value to a function that changes it, as in `count = fill(NAMES)`."""
        for call, handed, names in statement.handed:
            if self.words.isdisjoint(names):
                continue
            targets = self._targets(statement, (Use(names),))
            if any(one[:2] in self.walk.names and (_holds_data(one) or _classes(one[:2])) for one in targets):
                with suppress(BadInput):
                    if changes_argument(self.project, statement.module, call, handed, set()):
                        return True
        return False

    def _subclasses(self) -> Iterator[Statement]:
        """The classes that reached code finds through their base."""
        importer = self.project.importer
        bases = set(self.walk.listed) | {name for name in self.writers if any(_hooks(name))}
        for module, name in self.walk.read:
            if module and name and _finds_subclasses(module, name, importer, self.walk.lists_any_class):
                bases.add((module, name))
        self.walk.loaded.interest.in_subclasses |= bool(bases)
        files = (pair for layer in self.loaded for pair in layer.files.items()) if bases else ()
        classes = ((module, code) for module, file in files for code in file.imported if _has_bases(code))
        for statement in (module.statement(code) for module, code in classes):
            if any((one.module, one.name) in bases for one in _lineage(statement, importer)[1:]):
                yield statement

    def _refuse_unreadable(self) -> None:
        """A module that cannot be parsed is passed over, unless it names something in the bar."""
        for path, refusal in self.walk.loaded.unreadable.items():
            if not self.words.isdisjoint(re.findall(r"\w+", decode(self.project.files.read(path) or b""))):
                raise refusal.error()
            self.walk.notes[path] = f"{path} is imported but cannot be parsed, so what it does is not in the bar."


def _has_bases(code: ParsedStatement) -> bool:
    return isinstance(code.node, ast.ClassDef) and bool(code.node.bases or code.node.keywords)


@tracked
def _finds_subclasses(module: Module, name: str, importer: Importer, lists_any_class: bool) -> bool:
    """Whether code that reads a class may come upon its subclasses."""
    kinds = _classes((module, name))
    above = ((one.module, one.name) for kind in kinds for one in _lineage(kind, importer))
    return bool(kinds) and (lists_any_class or any(_keeps_subclasses(*one) for one in above))


@tracked
def _keeps_subclasses(module: Module, name: str) -> bool:
    return any(any(changed_in_place(hook)) for hook in _hooks((module, name)))


@tracked
def _lineage(statement: Statement, importer: Importer) -> list[Statement]:
    """A class, and then its bases and metaclasses in the repository."""
    module, found = statement.module, [statement]
    project = Project(module.memo, module.tracker, module.path, importer.search)
    project.importer = importer
    for kind in found:  # grows as it goes
        if isinstance(kind.node, ast.ClassDef):
            for base in (*kind.node.bases, *(keyword.value for keyword in kind.node.keywords)):
                with suppress(BadInput):
                    parent = definition_of(project, kind.module, scopes.holder(base))
                    found += [parent] if parent and parent not in found else []
    return found


def _holds_data(target: Target) -> bool:
    """Whether a call could change it: it is no function, class, string or number."""
    sources = target.module.sources(target.name) if target.module and target.name else ()
    return not all(one.defines or isinstance(getattr(one.node, "value", None), ast.Constant) for one in sources)


def _classes(name: Name) -> list[Statement]:
    module, text = name
    return [one for one in (module.bound.get(text, ()) if module and text else ()) if type(one.node) is ast.ClassDef]


def _hooks(name: Name) -> Iterator[scopes.Function]:
    """The methods of a class that run when a subclass of it is defined, or a class with it as metaclass."""
    for node in (statement.node for statement in _classes(name)):
        assert isinstance(node, ast.ClassDef)
        is_meta = any(scopes.last_name(base) in ("type", "ABCMeta") for base in node.bases)
        wanted = ("__new__", "__init__") if is_meta else ("__init_subclass__",)
        yield from (one for one in node.body if isinstance(one, scopes.Function) and one.name in wanted)
