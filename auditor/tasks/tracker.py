"""Results that are kept from one version of a repository to the next, until something that they read changes.

Each result notes the files and the other results that it read. A changed file makes all that rests on it stale. A stale
result is computed again only if something that it read now has another value, so an edit spreads no further than it
makes a difference.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from auditor.core.errors import BadInput
from auditor.core.model.task import Files
from auditor.tasks.replaced import ReplacedFiles

T = TypeVar("T")

GROUP = "//"  # after a path: the results about that file, as one reader. No file's path ends so.
_CHANGES_BETWEEN_SWEEPS = 200
_NEVER = 0


class SharingFiles(ABC):
    """`Files` that know how they differ from earlier ones, and that record who reads what.

    A *question* is a path, or a folder and a slash for its listing.
    """

    @property
    @abstractmethod
    def unattributed(self) -> Files:
        """The same files, for reads that are not those of the task file in hand."""

    @abstractmethod
    def changed_since(self, earlier: object) -> Iterable[str] | None:
        """The questions whose answers may differ from those of `earlier`. None if that is not known."""

    @abstractmethod
    def note(self, reader: str, read: set[str]) -> None:
        """A group read these questions and groups."""

    @abstractmethod
    def uses(self, group: str, still_holds: Callable[[Files], bool]) -> None:
        """The task file in hand took a result from `group`. The function says if other files give the same."""

    @abstractmethod
    def summarises(self, group: str, summary: Callable[[Files], object]) -> None:
        """The group has one result, which the function computes from any files."""


class FilesView(ABC):
    """Files with some hidden. Views that have the same `key` share their results."""

    files: Files
    key: Hashable

    @abstractmethod
    def over(self, files: Files) -> Files:
        """The same view of other files."""


@dataclass
class Refusal:
    """An error as a value: without its traceback, and equal to any that says the same."""

    said: dict[str, Any]
    _error: BadInput = field(compare=False)

    @classmethod
    def of(cls, error: BadInput) -> Refusal:
        return cls(dict(vars(error)), copy.copy(error))

    def error(self) -> BadInput:
        return copy.copy(self._error)


class _Result:
    __slots__ = ("arguments", "compute", "epoch", "group", "readers", "reads", "value")

    def __init__(self, group: str, compute: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.group, self.compute, self.arguments = group, compute, arguments
        self.epoch = _NEVER  # the tracker's own while it is up to date, and the negative of that once it is stale
        self.value: Any = None
        self.reads: dict[_Result, Any] | None = None  # each with the value that was seen; None if never computed
        self.readers: set[_Result] = set()


class _Watch:
    """In place of a value that was seen, where only some of its changes matter."""

    def __init__(self, seen: Any) -> None:
        self.seen = seen
        self.tests: list[Callable[[Any, Any], bool]] = []

    def survives(self, value: Any) -> bool:
        seen, self.seen = self.seen, value
        return seen is value or (type(value) is not Refusal and not any(test(seen, value) for test in self.tests))


class Tracker:
    """It is the `Files` of every computation that it runs."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.given: Files | None = None  # those that it was last moved to
        self._sharing: SharingFiles | None = None
        self._results: dict[Hashable, _Result] = {}
        self._reads: dict[_Result, Any] = {}  # by the computation in hand
        self._epoch, self._changes = 1, 0
        self.handles: dict[Hashable, Any] = {}  # objects that stand for one thing in every version, such as a module

    def move_to(self, files: Files, view: FilesView | None = None) -> None:
        """Answer for these files from now on. Unless they can say what changed, each is asked again when needed."""
        if files is self.given and isinstance(files, SharingFiles | ReplacedFiles):
            return
        sharing = files if isinstance(files, SharingFiles) else None
        if self._changes > _CHANGES_BETWEEN_SWEEPS:
            self._sweep()
        changed = files.changed_since(self.given) if isinstance(files, SharingFiles | ReplacedFiles) else None
        self.given = files
        read = sharing.unattributed if sharing else files
        self._files, self._sharing, self._reads = view.over(read) if view else read, sharing, {}
        if changed is None:
            self._epoch += 1
        else:
            self._make_stale([result for question in changed if (result := self._results.get(question))])

    def content_id(self, path: str) -> str | None:
        path = f"{path}." if path.endswith("/") else path  # or it would be taken for the question of a listing
        return self.answer(path, self._identify, (path,), key=path)

    def has(self, path: str) -> bool:
        """What asks this is not computed again when the file's content changes."""
        return self.ask(path, Tracker._exists, self, path)

    def read(self, path: str) -> bytes | None:
        return self._files.read(path) if self.content_id(path) else None

    def under(self, folder: str) -> list[str]:
        key = f"{folder}/"
        return self.answer(key, self._list, (folder,), key)

    def ask(self, group: str, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(*arguments)`, which may depend only on its arguments and on what it asks of this tracker."""
        return self.answer(group, compute, arguments)

    def answer(self, group: str, compute: Callable[..., T], arguments: tuple[Hashable, ...], key: Hashable = None) -> T:
        """Like `ask`. The result is kept under `key`, where one is given. A walk calls this millions of times."""
        key = (compute, arguments) if key is None else key
        if (result := self._results.get(key)) is None:
            result = self._results[key] = _Result(group, compute, arguments)
        if result.epoch != self._epoch:
            self._refresh(result)
        self._reads[result] = value = result.value
        if type(value) is Refusal:
            raise value.error()
        found: T = value
        return found

    def derive(self, group: str, key: Hashable, make: Callable[[Files], T]) -> T:
        """Like `ask`, where `key` stands for all that `make` depends on besides the files."""
        return self.answer(group, make, (self,), ("derived", key))

    def summary(self, name: str, make: Callable[[Files], T]) -> T:
        """The little that matters of a file or folder that changes often. `name` stands for all else that it rests on.

        `make` must be quick, and work on any files. A commit that leaves its result the same then costs nothing more.
        """
        group = f"{GROUP}{name}{GROUP}"
        if self._sharing:
            self._sharing.summarises(group, make)
        return self.derive(group, group, make)

    def peek(self, group: str, compute: Callable[..., T], *arguments: Hashable) -> T:
        """Like `ask`, but the computation in hand does not come to depend on the answer."""
        reads, self._reads = self._reads, {}
        try:
            return self.ask(group, compute, *arguments)
        finally:
            self._reads = reads

    def watch(self, matters: Callable[[T, T], bool], group: str, compute: Callable[..., T], *arguments: Hashable) -> T:
        """Like `ask`, but the computation in hand is repeated only after a change for which `matters(old, new)`."""
        try:
            value = self.peek(group, compute, *arguments)
        except BadInput:
            return self.ask(group, compute, *arguments)
        watch = self._reads.setdefault(self._results[compute, arguments], _Watch(value))
        if type(watch) is _Watch:
            watch.tests.append(matters)
        return value

    def _identify(self, path: str) -> str | None:
        return self._files.content_id(path)

    def _exists(self, path: str) -> bool:
        return self.content_id(path) is not None

    def _list(self, folder: str) -> list[str]:
        return self._files.under(folder)

    def _refresh(self, result: _Result) -> None:
        is_noted = result.epoch == -self._epoch
        if not (result.reads and self._agrees(result.reads)):
            is_noted &= self._compute(result)
        if self._sharing and result.reads and not is_noted:
            self._sharing.note(result.group, {read.group for read in result.reads})
        result.epoch = self._epoch

    def _agrees(self, reads: dict[_Result, Any]) -> bool:
        """In the order of reading, since a later read may be wanted only while the earlier ones stand."""
        epoch = self._epoch
        for read, seen in reads.items():
            if read.epoch != epoch:
                self._refresh(read)
            value = read.value
            if value is not seen and not (seen.survives(value) if type(seen) is _Watch else seen == value):
                return False
        return True

    def _compute(self, result: _Result) -> bool:
        """Whether it read the same results as before."""
        old, result.reads = result.reads or {}, None  # so that one which is interrupted starts again
        outer, self._reads = self._reads, {}
        try:
            value = result.compute(*result.arguments)
        except BadInput as error:
            value = Refusal.of(error)
        finally:
            reads, self._reads = self._reads, outer
        if not (is_alike := reads.keys() == old.keys()):
            for read in old.keys() - reads.keys():
                read.readers.discard(result)
            for read in reads.keys() - old.keys():
                read.readers.add(result)
        result.reads = reads
        if value != result.value:  # keeping the old one lets its readers compare by identity
            self._changes += not reads and result.value is not None
            result.value = value
        return is_alike

    def _make_stale(self, results: list[_Result]) -> None:
        epoch = self._epoch
        for result in results:  # grows as it goes
            if result.epoch == epoch:
                result.epoch = -epoch
                results += result.readers

    def _sweep(self) -> None:
        """Forget what has not been wanted since it went stale, which bounds the memory by one version's results."""
        self._changes = 0
        for key in [key for key, result in self._results.items() if result.epoch != self._epoch]:
            result = self._results.pop(key)
            for read in result.reads or ():  # the links both ways would keep it until a full collection of garbage
                read.readers.discard(result)
            result.reads = None
