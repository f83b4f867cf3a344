"""Which task files a change can affect.

A task file reads some files itself, and is loaded again when one of them changes. It also takes results that many
tasks share, such as all that a Python scorer reaches. When a file behind such a result changes, the task file is loaded
again only if the result then differs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from auditor.core.errors import BadInput
from auditor.core.model.task import Files
from auditor.git.trees import Changed, TreeEntry, TreeFiles, Trees
from auditor.history.index import HistoryIndex
from auditor.tasks.tracker import GROUP, SharingFiles

_ASKED = "//?"  # after a question, as the reader of what the look-up passes on its way, such as a link

Checks = tuple[Callable[[Files], bool], ...]  # whether each shared result that a task file took is still the same


class Difference(NamedTuple):
    """Between two trees."""

    old: str | None
    new: str | None
    paths: set[str]
    came_or_went: set[str]  # only these change a listing

    @classmethod
    def of(cls, old: str | None, new: str | None, files: list[Changed]) -> Difference:
        came_or_went = {path for path, before, after in files if not (before and after)}
        return cls(old, new, {path for path, _, _ in files}, came_or_went)


class Affected(NamedTuple):
    direct: set[str]  # the changed files, and the task files that read one themselves
    indirect: set[str]  # the task files that took a shared result which rests on one


class Dependencies:
    """The readers of each path, kept in the index, and the folders that therefore have to be opened."""

    def __init__(self, trees: Trees, index: HistoryIndex) -> None:
        self.trees, self.index = trees, index
        self._above: set[str] = set()  # folders on the way to something that matters
        self._roots: set[str] = set()  # folders in which everything may matter
        self._read: dict[str, set[str]] = {}  # what this process has noted for each reader
        self.summaries: dict[str, Callable[[Files], object]] = {}  # the groups that can be computed by themselves
        self.watch(index.path_readers, index.folder_readers)

    def watch(self, paths: Iterable[str], folders: Iterable[str]) -> None:
        self._roots.update(folders)
        for path in (*paths, *folders):
            if path.rpartition("/")[0] not in self._above:
                self._above.update(_folders_of(path))

    def matters(self, folder: str) -> bool:
        if "/" not in folder:
            self.index.top_folders.add(folder)
            return folder in self._above or folder in self._roots or "" in self._roots
        return folder in self._above or folder in self._roots or not self._roots.isdisjoint(_folders_of(folder))

    def difference(self, old: str | None, new: str | None) -> Difference:
        return Difference.of(old, new, list(self.trees.differences(old, new, self.matters)))

    def note(self, reader: str, paths: set[str], folders: Iterable[str] = ()) -> None:
        paths.discard(reader)
        for seen, readers in ((paths, self.index.path_readers), (folders, self.index.folder_readers)):
            for name in seen:
                if name not in readers:
                    self.watch([name], [name] if seen is folders else [])
                    readers[name] = set()
                readers[name].add(reader)

    def note_group(self, group: str, read: set[str]) -> None:
        known = self._read.setdefault(group, {group})
        if not read <= known:
            self.note(group, read - known)
            known |= read

    def note_question(self, question: str, way: _Way) -> None:
        """One that a shared result asked."""
        self.watch([question], ())
        if len(way.paths) > 1 or question not in way.paths:
            self.note(question + _ASKED, way.paths - {question}, way.folders)

    def _is_read(self, folder: str) -> bool:
        """Unlike `matters`, this leaves out the results, which may be a hundred thousand files."""
        listed = self.index.folder_readers.keys()
        return folder in self._above or not listed.isdisjoint((folder, *_folders_of(folder)))

    def questions(self, old: str, new: str) -> set[str]:
        """The paths and listings, as shared results ask for them, whose answers may differ between two trees."""
        changed = Difference.of(old, new, list(self.trees.differences(old, new, self._is_read)))
        return changed.paths | {one.removesuffix(_ASKED) for one in self._readers(changed) if one.endswith(_ASKED)}

    def affected(self, changed: Difference) -> Affected:
        readers = self._readers(changed)
        if not readers:
            return Affected(set(changed.paths), readers)
        direct = changed.paths | {reader for reader in readers if not reader.endswith((GROUP, _ASKED))}
        asked = {reader.removesuffix(_ASKED) for reader in readers if reader.endswith(_ASKED)}
        waiting = [*asked, *(reader for reader in readers if reader.endswith(GROUP))]
        reached = set(waiting)
        for name in waiting:  # grows as it goes
            if name in self.summaries and self._is_same(name, changed):
                continue
            more = self.index.path_readers.get(name, _NOBODY) - reached
            reached |= more
            waiting += [reader for reader in more if reader.endswith(GROUP)]
        return Affected(direct, {reader for reader in reached if not reader.endswith("/")} - direct)

    def _is_same(self, group: str, changed: Difference) -> bool:
        summary = self.summaries[group]
        try:
            return summary(TreeFiles(self.trees, changed.old)) == summary(TreeFiles(self.trees, changed.new))
        except BadInput:
            return False

    def _readers(self, changed: Difference) -> set[str]:
        found = set[str]().union(*filter(None, map(self.index.path_readers.get, changed.paths)))
        if listed := self.index.folder_readers:
            renamed = {folder for path in changed.came_or_went for folder in _folders_of(path)}
            for folder in listed.keys() & {folder for path in changed.paths for folder in _folders_of(path)}:
                found.update(one for one in listed[folder] if folder in renamed or not one.endswith(_ASKED))
        return found


_NOBODY: set[str] = set()


class _Way(NamedTuple):
    """All that one look-up passed, such as links."""

    paths: set[str]
    folders: set[str]

    def add(self, question: str, way: _Way) -> None:
        self.paths.update(way.paths)
        self.folders.update(way.folders)


class _Lookups:
    """One tree's files. Each question is looked up once, and `on_question` is told its way each time."""

    def __init__(self, files: TreeFiles, on_question: Callable[[str, _Way], None]) -> None:
        self._files, self.on_question = files, on_question
        self._ids: dict[str, str | None] = {}
        self._listings: dict[str, list[str]] = {}
        self._ways: dict[str, _Way] = {}

    def content_id(self, path: str) -> str | None:
        try:
            if path not in self._ids:
                self._ids[path] = self._noting(path).content_id(path)
            return self._ids[path]
        finally:
            self.on_question(path, self._ways[path])

    def read(self, path: str) -> bytes | None:
        return self._noting(path).read(path) if self.content_id(path) else None

    def under(self, folder: str) -> list[str]:
        question = f"{folder}/"
        try:
            if folder not in self._listings:
                self._listings[folder] = self._noting(question).under(folder)
            return self._listings[folder]
        finally:
            self.on_question(question, self._ways[question])

    def _noting(self, question: str) -> TreeFiles:
        self._files.paths_seen, self._files.folders_seen = self._ways.setdefault(question, _Way(set(), set()))
        return self._files


class CommitFiles(SharingFiles):
    """One commit's files, as the task files that are loaded there read them, one after another."""

    def __init__(self, dependencies: Dependencies, tree: str, known: Mapping[str, TreeEntry | None] | None = None):
        """`known` are entries of the tree that the caller has at hand."""
        self._dependencies, self._tree, self._known = dependencies, tree, known
        self._way = _Way(set(), set())  # of the task file in hand
        self._own = _Lookups(TreeFiles(dependencies.trees, tree, known), self._way.add)
        self.checks: list[Callable[[Files], bool]] = []  # likewise

    @contextmanager
    def read_by(self, reader: str) -> Iterator[None]:
        self._way, self.checks = _Way(set(), set()), []
        self._own.on_question = self._way.add
        try:
            yield
        finally:
            self._dependencies.note(reader, *self._way)

    def content_id(self, path: str) -> str | None:
        return self._own.content_id(path)

    def read(self, path: str) -> bytes | None:
        return self._own.read(path)

    def under(self, folder: str) -> list[str]:
        return self._own.under(folder)

    def passes(self, checks: Checks | None) -> bool:
        """None is for a task file that this process has not loaded on this line of history."""
        try:
            return checks is not None and all(check(self) for check in checks)
        except BadInput:
            return False

    @property
    def unattributed(self) -> Files:
        return self._shared

    @cached_property
    def _shared(self) -> _Lookups:
        return _Lookups(TreeFiles(self._dependencies.trees, self._tree, self._known), self._dependencies.note_question)

    def changed_since(self, earlier: object) -> Iterable[str] | None:
        if not isinstance(earlier, CommitFiles) or earlier._dependencies is not self._dependencies:
            return None
        return self._dependencies.questions(earlier._tree, self._tree)

    def note(self, reader: str, read: set[str]) -> None:
        self._dependencies.note_group(reader, read)

    def uses(self, group: str, still_holds: Callable[[Files], bool]) -> None:
        self._way.paths.add(group)
        self.checks.append(still_holds)

    def summarises(self, group: str, summary: Callable[[Files], object]) -> None:
        self._dependencies.summaries[group] = summary


def _folders_of(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[:size]) for size in range(len(names))]
