"""The history of every task, up to one tip."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from auditor.core import limits
from auditor.core.errors import BadInput
from auditor.core.files.globs import AnyGlobs, Globs
from auditor.core.model.commit import JOINED, PENDING, Commit
from auditor.core.model.progress import Progress, silent
from auditor.core.model.settings import Settings
from auditor.core.model.task import Task
from auditor.git.repository import Repository
from auditor.git.trees import TreeFiles
from auditor.history.aliases import Aliases
from auditor.history.cache import Cache
from auditor.history.checkpoints import with_checkpoints
from auditor.history.dependencies import CommitFiles
from auditor.history.graph import Graph
from auditor.history.index import EDITED, UNFOLLOWED, HistoryIndex, Revision, Scope, TaskState, Version
from auditor.history.index_format import index_bytes, read_index
from auditor.history.suite_state import SuiteState
from auditor.history.walk import Walk
from auditor.results import may_hold_runs
from auditor.settings import SETTINGS_FILES, load_settings
from auditor.tasks import Loader, loader_for, read_suite
from auditor.tasks.pinned import pinned_tasks
from auditor.tasks.suite import combined_loader

_WORTH_SAVING = 0.05  # seconds of walking, for each MiB that would be written
_HEX = re.compile("[0-9a-f]{4,64}")


class History:
    def __init__(
        self,
        repository: Repository,
        tip: Commit,
        scope: Scope,
        progress: Progress = silent,
        follow: frozenset[str] | None = None,
    ) -> None:
        """`tip` may be a commit that is still to be made, or one that only joins several others."""
        repository.require_whole_history()
        self.repository, self.scope, self.now = repository, scope, time.time()
        self.cache, self.loader = Cache(repository.common_dir), _loader(scope)
        self._commits: dict[str, Commit] = {tip.id: tip}
        self._prefixes: dict[int, dict[str, int]] = {}
        self._tasks: dict[Version, Task] = {}
        self._last_read: tuple[int, CommitFiles] | None = None
        self._same_files = lru_cache(4)(self.files)
        self._elsewhere: dict[str, dict[str, Task]] = {}
        real = tip if tip.id not in (PENDING, JOINED) else self._read(tip.parents[0]) if tip.parents else None
        folders = repository.prefix, repository.moved_from(real.id) if real else ()
        key = "history", folders, scope, None if follow is None else sorted(follow)
        stored, self._save = self.cache.get(key), partial(self.cache.put, key)
        self.index = read_index(stored) if stored else HistoryIndex(Graph())
        self.graph = self.index.graph
        if stored is None:
            self._fetch_versions(tip)
        if stored is None and tip.id != PENDING:
            repository.objects.use_library()
        self._walk = Walk(repository, self.index, scope, self.loader, follow)
        worth_saving = time.time() + _WORTH_SAVING * max(1, len(stored or b"") / limits.MIB)
        if real and self._move_to(real, progress) and (stored is None or time.time() > worth_saving):
            self._save(index_bytes(self.index))
        if real is not tip:
            self._move_to(tip, progress)

    def _fetch_versions(self, tip: Commit) -> None:
        from auditor.git.partial import fetch_versions

        tasks, results = AnyGlobs([self.scope.task_globs(), Globs(SETTINGS_FILES)]), Globs(self.scope.results)
        tips = tip.parents if tip.id in (PENDING, JOINED) else [tip.id]

        def wanted(path: str) -> bool:
            return tasks.matches(path) or (results.matches(path) and may_hold_runs(path))

        fetch_versions(self.repository, tips, {*tasks.roots, *results.roots}, wanted)

    def _move_to(self, tip: Commit, progress: Progress) -> bool:
        size = len(self.graph)
        kept, trees = self.graph.move_to(tip, self.repository.objects.commit)
        if kept < size:
            self.index.truncate(kept)
        for done, _ in enumerate(with_checkpoints(self._walk.visit(kept, trees), self.index, self._save), kept + 1):
            progress("Reading commits", done, len(self.graph))
        return bool(trees)

    def _read(self, oid: str) -> Commit:
        if oid not in self._commits:
            self._commits[oid] = self.repository.objects.commit(oid)
        return self._commits[oid]

    def commit(self, number: int) -> Commit:
        return self._read(self.graph.ids[number])

    def is_pending(self, number: int | None) -> bool:
        return number is not None and self.graph.ids[number] == PENDING

    def files(self, number: int) -> TreeFiles:
        return TreeFiles(self.repository.trees, self.commit(number).tree)

    def state(self, number: int) -> SuiteState:
        return self._walk.state_at(number)

    def task_state(self, task: str, number: int) -> TaskState | None:
        return self.index.task_states.at(task, number)

    def bar_at(self, task: str, number: int) -> str | None:
        task_state = self.task_state(task, number)
        return task_state.version.bar if task_state and task_state.present else None

    def revisions(self, task: str) -> list[Revision]:
        """Ancestors first."""
        return self.index.revisions.get(task, [])

    @cached_property
    def latest(self) -> list[int]:
        return self.graph.latest_dates(self.now)

    @cached_property
    def aliases(self) -> Aliases:
        return Aliases(self)

    def load(self, task_state: TaskState) -> Task:
        version, commit = task_state.version, task_state.readable_at
        if version not in self._tasks:
            by_id: dict[str, list[Task]] = {}
            kept = self._walk.loaded.get((version.path, commit), [])
            is_kept = any(task.id == (version.named_for or version.task) for task in kept)
            for task in kept if is_kept else self._load_file(version.path, commit):
                by_id.setdefault(task.id, []).append(task)
            # A file of many tasks is read once for all the edits that will ask about it.
            others = self._edited.get((version.path, commit), ()) if len(by_id) > 1 else ()
            for wanted in (version, *(one for one in others if (one.named_for or one.task) in by_id)):
                alike = (
                    task
                    for task in by_id[wanted.named_for or wanted.task]
                    if wanted.bar in (task.bar.digest, UNFOLLOWED)
                )
                self._tasks[wanted] = next(
                    task if task.id == wanted.task else replace(task, id=wanted.task) for task in alike
                )
        return self._tasks[version]

    def with_source(self, task_state: TaskState) -> Task:
        """For a comparison. Those of one commit share their work by the identity of its files."""
        commit = task_state.readable_at
        return self.load(task_state).loaded_by(self.loader_at(commit), self._same_files(commit))

    def load_ahead(self, task_states: Iterable[TaskState]) -> None:
        """In the order of their commits, the tasks of one share their work, and the next repeats little of it."""
        for task_state in sorted(task_states, key=lambda one: one.readable_at):
            self.load(task_state)

    def _load_file(self, path: str, commit: int) -> list[Task]:
        if path in SETTINGS_FILES:
            return pinned_tasks(load_settings(self.files(commit)))
        if self._last_read is None or self._last_read[0] != commit:
            self._last_read = commit, CommitFiles(self._walk.dependencies, self.commit(commit).tree)
        files = self._last_read[1]
        with files.read_by(path):
            return self.loader_at(commit).load(path, files)

    def loader_at(self, number: int) -> Loader:
        return self._walk.loader_under(self.index.scopes.at("", number) or self._walk.unset)

    @cached_property
    def _edited(self) -> dict[tuple[str, int], list[Version]]:
        """The two sides of each edit, by the file and the commit that they are read from."""
        sides: dict[tuple[str, int], list[Version]] = {}
        for revisions in self.index.revisions.values():
            for side in (side for one in revisions if one.kind == EDITED for side in (one.old, one.new) if side):
                sides.setdefault((side.version.path, side.readable_at), []).append(side.version)
        return sides

    def find(self, name: str) -> int | Commit | None:
        """The commit that a row names: its number, or a commit off this history, or None if it is gone."""
        if _HEX.fullmatch(name := name.lower() if _HEX.fullmatch(name.lower()) else name):
            if len(name) not in self._prefixes:
                self._prefixes[len(name)] = {oid[: len(name)]: number for oid, number in self.graph.numbers.items()}
            if name in self._prefixes[len(name)]:
                return self._prefixes[len(name)][name]
        # A branch moves, so only an ID or a tag can say which bar scored a run.
        fixed = name if _HEX.fullmatch(name) else f"refs/tags/{name}" if re.fullmatch(r"[\w./+-]+", name) else ""
        oid = self.repository.try_resolve(fixed)
        return None if oid is None else self.graph.numbers[oid] if oid in self.graph.numbers else self._read(oid)

    def bar_elsewhere(self, task: str, commit: Commit) -> str | None:
        """The task's bar at a commit off this history."""
        files = TreeFiles(self.repository.trees, commit.tree)
        names = {revision.new.version.named_for or task for revision in self.revisions(task)}
        for path in dict.fromkeys(revision.new.version.path for revision in reversed(self.revisions(task))):
            with contextlib.suppress(BadInput):
                for found in self.loader.load(path, files) if self.loader.is_present(path, files) else ():
                    if found.id in names and not found.rank:
                        return found.bar.digest
        if commit.tree not in self._elsewhere:
            exclude = tuple(glob for _, excluded in self.scope.task_sets for glob in excluded)
            settings = Settings(tasks=self.scope.tasks, exclude=exclude, preset=self.scope.reading.preset)
            settings = settings._replace(suites=self.scope.suites)
            self._elsewhere[commit.tree] = read_suite(files, settings).tasks
        return moved.bar.digest if (moved := self._elsewhere[commit.tree].get(task)) else None


def _loader(scope: Scope) -> Loader:
    return combined_loader(scope.suites) if scope.suites else loader_for(scope.reading.preset)
