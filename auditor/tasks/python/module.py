"""A Python file as it is now, whichever version that is.

A module and its statements keep their identity from version to version, and each question put to them goes through
the tracker. So a bar depends on the names that it looks up and the statements that it reaches, not on whole files.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from auditor.tasks.memo import Memo
from auditor.tasks.python.code import Handed, ParsedStatement
from auditor.tasks.python.parsed import ParsedFile
from auditor.tasks.python.scopes import ImportTarget
from auditor.tasks.python.search_path import Added
from auditor.tasks.python.shape import Shape
from auditor.tasks.tracker import GROUP, Tracker

F = TypeVar("F", bound=Callable[..., Any])

_TREE_WEIGHT = 4  # a syntax tree takes several times the memory of data parsed from as much text
_IN_USE: WeakValueDictionary[tuple[str, str | None], ParsedFile] = WeakValueDictionary()  # a suite outgrows the memo


def tracked(function: F) -> F:
    """Keeps a function's results until something that it read changes. Its first argument is a module or a statement.

    `lru_cache` would not do for a function that looks at a module, since the same module has many versions.
    """

    @wraps(function)
    def ask(*arguments: Any) -> Any:
        subject: Module | Statement = arguments[0]
        return subject.tracker.answer(subject.group, function, arguments)

    return cast(F, ask)


class Statement:
    """The same object for as long as its text is in its module."""

    def __init__(self, module: Module, code: ParsedStatement) -> None:
        self.module, self.code, self.tracker, self.group = module, code, module.tracker, module.group
        self.node, self.text, self.name, self.defines = code.node, code.text, code.name, code.defines

    @property
    def shape(self) -> Shape:
        return self.code.shape

    @property
    def words(self) -> frozenset[str]:
        return self.code.words

    @property
    def handed(self) -> list[Handed]:
        return self.code.handed

    @property
    def imports(self) -> list[ImportTarget]:
        return self.code.imports

    @property
    def bases(self) -> set[tuple[str, ...]]:
        return self.code.bases

    @property
    @tracked
    def line(self) -> int:
        return self.module.parsed.lines.get(self.code, 0)


class Binding(NamedTuple):
    """How a module gives one name its value."""

    link: ImportTarget | None  # the import that alone binds it
    is_own: bool  # some statement binds it
    may_be_unseen: bool
    stars: tuple[ImportTarget, ...]  # the star imports that may bind it as well


class Module:
    def __init__(self, memo: Memo, tracker: Tracker, path: str) -> None:
        self.memo, self.tracker, self.path, self.group = memo, tracker, path, path + GROUP
        self.bound = _Bound(self)
        self._statements: WeakValueDictionary[ParsedStatement, Statement] = WeakValueDictionary()

    @property
    def parsed(self) -> ParsedFile:
        """What reads this depends on the whole file."""
        return self.tracker.ask(self.path, _parse, self)

    def statement(self, code: ParsedStatement) -> Statement:
        return self._statements.get(code) or self._statements.setdefault(code, Statement(self, code))

    def _each(self, codes: Iterable[ParsedStatement]) -> tuple[Statement, ...]:
        return tuple(map(self.statement, codes))

    @property
    @tracked
    def statements(self) -> tuple[Statement, ...]:
        return self._each(self.parsed.statements)

    @property
    @tracked
    def imported(self) -> tuple[Statement, ...]:
        """The statements that run on import."""
        return self._each(self.parsed.imported)

    @property
    @tracked
    def names(self) -> tuple[str, ...]:
        return tuple(self.parsed.bound)

    @property
    @tracked
    def imports(self) -> tuple[ImportTarget, ...]:
        """At the top level."""
        return self.parsed.imports

    @property
    @tracked
    def stars(self) -> tuple[ImportTarget, ...]:
        return tuple(link for _, link in self.parsed.stars)

    @property
    @tracked
    def unused(self) -> dict[str, ImportTarget]:
        return self.parsed.unused

    @property
    @tracked
    def discovers(self) -> bool:
        return self.parsed.discovers

    @property
    @tracked
    def added(self) -> tuple[Added, ...]:
        return self.parsed.added

    @tracked
    def binding(self, name: str) -> Binding:
        file = self.parsed
        is_own = name in file.bound or name in file.declared
        return Binding(file.links.get(name), is_own, file.binds_unseen, file.stars_over(name) if file.stars else ())

    def link(self, name: str) -> ImportTarget | None:
        return self.binding(name).link

    @tracked
    def binders(self, name: str) -> tuple[Statement, ...]:
        return self._each(self.parsed.bound.get(name, ()))

    @tracked
    def sources(self, name: str) -> tuple[Statement, ...]:
        return self._each(self.parsed.sources(name))

    @tracked
    def writers(self, name: str) -> tuple[Statement, ...]:
        return self._each(self.parsed.writers(name))

    @tracked
    def in_order(self, statements: frozenset[Statement]) -> tuple[Statement, ...]:
        return self._each(self.parsed.in_order(statement.code for statement in statements))

    def above(self, statement: Statement, others: Iterable[Statement]) -> tuple[Statement, ...]:
        """Those of `others` that come before `statement`."""
        ordered = self.in_order(frozenset((statement, *others)))
        return ordered[: ordered.index(statement)] if statement in ordered else ()


class _Bound(Mapping[str, tuple[Statement, ...]]):
    """The statements that bind each name."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def __getitem__(self, name: str) -> tuple[Statement, ...]:
        if found := self._module.binders(name):
            return found
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._module.names)

    def __len__(self) -> int:
        return len(self._module.names)


def module_at(memo: Memo, tracker: Tracker, path: str) -> Module | None:
    """None if there is no such file. Raises BadInput if it does not parse."""
    return tracker.ask(path, _module_at, memo, tracker, path)


def _module_at(memo: Memo, tracker: Tracker, path: str) -> Module | None:
    if tracker.content_id(path) is None:
        return None
    module: Module = tracker.handles.get(path) or tracker.handles.setdefault(path, Module(memo, tracker, path))
    return module if module.parsed else None


def _parse(module: Module) -> ParsedFile:
    key = module.path, module.tracker.content_id(module.path)
    found = _IN_USE.get(key) or module.memo.get(module.tracker, module.path, ParsedFile, _TREE_WEIGHT)
    return _IN_USE.setdefault(key, found or ParsedFile(b"", module.path))
