"""The suite at one commit, and which version of each task stands there."""

from __future__ import annotations

from collections.abc import Iterable

from auditor.history.dependencies import Checks
from auditor.history.index import HistoryIndex, Scope, TaskFile, TaskState, Version

_NOTHING = TaskFile([], [], None)


class SuiteState:
    def __init__(self, tree: str | None, scope: Scope, allows_copies: bool) -> None:
        self.tree, self.scope, self.allows_copies = tree, scope, allows_copies
        self.sources: dict[str, TaskFile] = {}
        self.task_states: dict[str, TaskState] = {}
        self.tables: dict[str, str] = {}
        self.checks: dict[str, Checks] = {}  # of the task files that took shared results since this process began
        self._versions: dict[str, tuple[Version, ...]] = {}  # all that the files hold of each task ID
        self._pointers: dict[str, int] = {}  # how many tasks point to each file

    @classmethod
    def recall(
        cls, index: HistoryIndex, commit: int, tree: str | None, default: Scope, allows_copies: bool
    ) -> SuiteState:
        state = cls(tree, index.scopes.at("", commit) or default, allows_copies)
        state.sources = index.sources.all_at(commit)
        for source in state.sources.values():
            state._add(source.versions)
            if source.points_to:
                state._point(source.points_to, 1)
        state.task_states, state.tables = index.task_states.all_at(commit), index.tables.all_at(commit)
        return state

    def copy(self) -> SuiteState:
        twin = SuiteState(self.tree, self.scope, self.allows_copies)
        vars(twin).update({name: dict(value) for name, value in vars(self).items() if isinstance(value, dict)})
        return twin

    def put(self, path: str, source: TaskFile | None) -> set[str]:
        """Replace a file. Returns the IDs whose standing may have changed."""
        old, new = self.sources.pop(path, _NOTHING), source or _NOTHING
        gone, come = old.versions, new.versions
        if (old.fault is None) == (new.fault is None):  # a file of many tasks keeps most of them
            gone, come = _not_among(old.versions, new.versions), _not_among(new.versions, old.versions)
        for version in gone:
            self._versions[version.task] = tuple(one for one in self._versions[version.task] if one is not version)
        self._add(come)
        touched = {version.task for version in (*gone, *come)}.union(self._point(old.points_to, -1))
        if source:
            self.sources[path] = source
        return touched.union(self._point(new.points_to, 1))

    def _add(self, versions: list[Version]) -> None:
        for version in versions:
            self._versions[version.task] = (*self._versions.get(version.task, ()), version)

    def _point(self, paths: list[str], step: int) -> Iterable[str]:
        for path in paths:
            self._pointers[path] = self._pointers.get(path, 0) + step
        return [version.task for path in paths if path in self.sources for version in self.sources[path].versions]

    def is_pointed_to(self, path: str) -> bool:
        return self._pointers.get(path, 0) > 0

    def definitions(self, task: str) -> tuple[list[Version], list[Version]]:
        """An ID's versions of the highest rank: those that can stand, and those kept by files that are now broken."""
        found = [version for version in self._versions.get(task, ()) if not self.is_pointed_to(version.path)]
        found.sort(key=lambda version: (version.path, version.line))
        homes = {v.path for v in found if self.sources[v.path].fault is None} or {v.path for v in found[:1]}
        versions, kept = [v for v in found if v.path in homes], [v for v in found if v.path not in homes]
        top = max((version.rank for version in versions), default=None)
        return [v for v in versions if v.rank == top], [v for v in kept if v.rank == top]

    def claims(self, task: str) -> list[Version]:
        """The versions that claim an ID. More than one is a duplicate."""
        versions, _ = self.definitions(task)
        return versions[:1] if self.allows_copies and len({version.bar for version in versions}) == 1 else versions

    def duplicates(self) -> dict[str, list[Version]]:
        shared = [task for task, versions in self._versions.items() if len(versions) > 1]
        return {task: claims for task in sorted(shared) if len(claims := self.claims(task)) > 1}

    def faulty(self) -> dict[str, TaskFile]:
        return {path: s for path, s in sorted(self.sources.items()) if s.fault and not self.is_pointed_to(path)}

    def present(self) -> dict[str, Version]:
        return {task: task_state.version for task, task_state in self.task_states.items() if task_state.present}


def _not_among(versions: list[Version], others: list[Version]) -> list[Version]:
    known = set(map(id, others))
    return [version for version in versions if id(version) not in known]
