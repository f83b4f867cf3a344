"""What one walk of the history records. Each fact depends only on its commit, so a prefix can be kept."""

from __future__ import annotations

import copy
from bisect import bisect_right, insort
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter, itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from auditor.core.errors import Problem
from auditor.core.files.globs import AnyGlobs, Globs
from auditor.core.model.settings import ReadOptions
from auditor.core.model.suite import PRESET, Suites, SuiteSettings, as_of, for_change
from auditor.core.model.window import Window
from auditor.history.graph import Graph
from auditor.results.linked_folders import FolderLink

T = TypeVar("T")
REGISTERED, EDITED, DELETED, RESTORED = "registered", "edited", "deleted", "restored"
UNFOLLOWED = "unfollowed"  # stands for the bar of a task that the walk was not asked to follow
PROMPTED, RETIRED = "prompt changed", "retired"
_FEW = 8
_first, _commit = itemgetter(0), attrgetter("commit")


class Version(NamedTuple):
    """A task as one file has it, without the content."""

    task: str
    path: str
    line: int
    bar: str
    prompt: str | None
    retired: str | None
    label: str | None  # a harness's hand-set version
    rank: tuple[int, ...]
    notes: tuple[str, ...]
    former: tuple[str, ...]  # the digests that earlier releases gave this bar
    aliases: tuple[str, ...]
    named_for: str | None  # the name that its input gives it, where it has no ID of its own
    nearby: str | None = None  # a digest of what may decide its verdicts from outside its bar


class TaskFile(NamedTuple):
    """A file under the task globs. While it is unreadable it keeps the versions that it last had."""

    versions: list[Version]
    points_to: list[str]
    fault: Problem | None
    overrides: Mapping[str, str] = {}  # for tasks that other files define, a digest of the keys that this one sets


class TaskState(NamedTuple):
    """A task at a commit. A deleted task keeps its last version, to compare a re-creation with."""

    version: Version
    present: bool
    origin: int  # the commit that gave it this bar, or deleted it
    readable_at: int


class Revision(NamedTuple):
    """What a commit itself did to a task, as against what it merged in."""

    kind: str
    commit: int
    old: TaskState | None
    new: TaskState

    @property
    def task(self) -> str:
        return self.new.version.task

    @property
    def bar(self) -> str:
        return self.new.version.bar

    @property
    def old_bar(self) -> str | None:
        return self.old.version.bar if self.old else None


class Scope(NamedTuple):
    """The settings that say which files are tasks and tables, and how to read them."""

    tasks: tuple[str, ...]
    results: tuple[str, ...]
    reading: ReadOptions
    task_sets: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...] = ()  # `tasks` in sets, each with its `exclude`
    suites: Suites = ()  # none where the settings have just `tasks` and `preset`

    def all_suites(self) -> Suites:
        return self.suites or (SuiteSettings(PRESET, self.tasks, self.reading.preset),)

    def suites_at(self, own: Scope) -> Suites:
        """How a commit with settings of its own is read."""
        return as_of(self.all_suites(), own.all_suites()) if self.suites or own.suites else ()

    def task_globs(self) -> Globs:
        return AnyGlobs(Globs(*each) for each in self.task_sets) if self.task_sets else Globs(self.tasks)

    def joined(self, other: Scope) -> Scope:
        """All that either scope reads, read in this one's way."""
        return self._replace(
            tasks=tuple(dict.fromkeys(self.tasks + other.tasks)),
            results=tuple(dict.fromkeys(self.results + other.results)),
            task_sets=tuple(dict.fromkeys(s for one in (self, other) for s in one.task_sets or [(one.tasks, ())])),
            suites=for_change(self.all_suites(), other.all_suites()) if self.suites or other.suites else (),
        )


class Calendar(NamedTuple):
    """The settings that say where windows begin and end."""

    timezone: str
    fiscal_year_starts: int
    windows: tuple[Window, ...]


class TableEdit(NamedTuple):
    """A table at a commit against one parent. `old` and `new` are blob IDs, with "+ID" for a companion file."""

    commit: int
    parent: int
    path: str
    old: str | None
    new: str | None
    adds: bool  # false where a merge takes the file whole from another parent


class CommitMap(Generic[T]):
    """A mapping at every commit, stored as its changes from the first parent. None is absence."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.changes: dict[str, list[tuple[int, T | None]]] = {}

    def set(self, key: str, commit: int, value: T | None) -> None:
        insort(self.changes.setdefault(key, []), (commit, value), key=_first)

    def along(self, key: str, commit: int) -> Iterator[tuple[int, T | None]]:
        """The key's changes on the first-parent line of `commit`, newest first."""
        on_line = self.graph.on_first_parents
        return (change for change in reversed(self.changes.get(key, ())) if on_line(change[0], commit))

    def at(self, key: str, commit: int) -> T | None:
        changes = self.changes.get(key, ())
        end = len(changes) if len(changes) < _FEW else bisect_right(changes, commit, key=_first)
        while (end := end - 1) >= 0:
            if self.graph.on_first_parents(changes[end][0], commit):
                return changes[end][1]
        return None

    def all_at(self, commit: int) -> dict[str, T]:
        return {key: value for key in self.changes if (value := self.at(key, commit)) is not None}

    def truncate(self, size: int) -> None:
        kept = {key: [change for change in changes if change[0] < size] for key, changes in self.changes.items()}
        self.changes = {key: changes for key, changes in kept.items() if changes}

    def load(self, data: dict[str, list[Any]], build: Callable[[Any], T]) -> None:
        self.changes = {key: [(at, value and build(value)) for at, value in changes] for key, changes in data.items()}


class HistoryIndex:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.scopes: CommitMap[Scope] = CommitMap(graph)  # under the one key ""
        self.calendars: CommitMap[Calendar] = CommitMap(graph)  # likewise; none where there are no settings
        self.links: CommitMap[list[FolderLink]] = CommitMap(graph)  # likewise, those among the results
        self.sources: CommitMap[TaskFile] = CommitMap(graph)
        self.task_states: CommitMap[TaskState] = CommitMap(graph)
        self.copies: CommitMap[list[TaskState]] = CommitMap(graph)  # an ID's definitions beside the standing one
        self.tables: CommitMap[str] = CommitMap(graph)
        self.revisions: dict[str, list[Revision]] = {}
        self.table_edits: list[TableEdit] = []
        # Which files were ever read through a path, or a listing of a folder. Too many is harmless.
        self.path_readers: dict[str, set[str]] = {}
        self.folder_readers: dict[str, set[str]] = {}
        self.top_folders: set[str] = set()  # every folder that the root has ever had

    def _timelines(self) -> dict[str, CommitMap[Any]]:
        return {name: value for name, value in vars(self).items() if isinstance(value, CommitMap)}

    def sort(self) -> None:
        """By commit, so that nothing depends on the order in which a walk met them."""
        for timeline in self._timelines().values():
            timeline.changes = dict(sorted(timeline.changes.items(), key=lambda item: (item[1][0][0], item[0])))
        for revisions in self.revisions.values():
            revisions.sort(key=_commit)
        self.revisions = dict(sorted(self.revisions.items(), key=lambda item: (item[1][0].commit, item[0])))
        self.table_edits.sort(key=_commit)

    def up_to(self, commit: int) -> HistoryIndex:
        """A copy whose tip is this commit of the mainline."""
        prefix = copy.copy(self)
        vars(prefix).update({name: copy.copy(timeline) for name, timeline in self._timelines().items()})
        prefix.graph = self.graph.up_to(commit)
        prefix.truncate(commit + 1)
        prefix.sort()
        return prefix

    def truncate(self, size: int) -> None:
        for timeline in self._timelines().values():
            timeline.truncate(size)
        kept = {task: [r for r in revisions if r.commit < size] for task, revisions in self.revisions.items()}
        self.revisions = {task: revisions for task, revisions in kept.items() if revisions}
        self.table_edits = [edit for edit in self.table_edits if edit.commit < size]
