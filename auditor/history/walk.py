"""The one walk: each commit's tree against its first parent's, opening only folders that matter and differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import compress
from operator import attrgetter
from sys import intern

from auditor.core.errors import BadInput, Problem
from auditor.core.files.globs import Globs
from auditor.core.model.settings import Settings
from auditor.core.model.task import Files, Task
from auditor.git.repository import Repository
from auditor.git.trees import LINK, TreeEntry, TreeFiles
from auditor.history.dependencies import CommitFiles, Dependencies, Difference
from auditor.history.index import UNFOLLOWED, Calendar, HistoryIndex, Scope, TaskFile, Version
from auditor.history.revisions import settle
from auditor.history.rewording import with_earlier_ids
from auditor.history.suite_state import SuiteState
from auditor.history.table_edits import folder_links, table_edits
from auditor.results import may_hold_runs
from auditor.results.linked_folders import LinkedGlobs
from auditor.results.log_reader import find_companion
from auditor.results.names import NOTES
from auditor.settings import SETTINGS_FILES, load_settings
from auditor.tasks import Loader
from auditor.tasks.digest import nearby_digest
from auditor.tasks.loader import Outline
from auditor.tasks.pinned import pinned_tasks
from auditor.tasks.suite import combined_loader, task_globs

_MOST_KEPT = 50_000  # tasks
_SHARED = 0.25  # what a task counts for if it has the bar, and so most of the memory, of its last version
_MANY = 100  # tasks in one file
_but_for_line = attrgetter(*(name for name in Version._fields if name != "line"))


def scope_of(settings: Settings) -> Scope:
    tasks = task_globs(settings).patterns
    return Scope(tasks, settings.results, settings.reading, ((tasks, settings.exclude),), settings.suites)


class Walk:
    def __init__(
        self, repository: Repository, index: HistoryIndex, today: Scope, loader: Loader, follow: frozenset[str] | None
    ) -> None:
        """`follow` names the tasks whose bars are wanted; None is all. If it is empty, no task file is opened."""
        self.follow = follow
        self.repository, self.index, self.today, self.loader = repository, index, today, loader
        self.graph, self.trees = index.graph, repository.trees
        self.unset = scope_of(Settings())  # a preset's default globs were not in force before it was set
        self._states: dict[int, SuiteState] = {}
        self._fresh: dict[str, TreeEntry | None] = {}  # the files that the commit in hand changed
        self.dependencies = Dependencies(self.trees, index)
        self.loaded: dict[tuple[str, int], list[Task]] = {}  # by file and commit, where loading again would be slow
        self._room: float = _MOST_KEPT
        self._globs = cache(self._watch_globs)
        self.loader_under = cache(self._loader_under)
        self._task_files = lru_cache(16)(self._task_files_among)
        for _, scope in [(0, self.unset), *index.scopes.changes.get("", ())]:
            self._globs(scope)

    def visit(self, start: int, trees: list[str]) -> Iterator[int]:
        """Record the commits from number `start` on, yielding each. One with no tree only joins its parents."""
        waiting = Counter(parent for commit in range(start, len(self.graph)) for parent in self.graph.parents(commit))
        order = self.graph.branches_first(start)
        for commit in order:
            parents = {parent: self.state_at(parent) for parent in self.graph.parents(commit)}
            first = next(iter(parents.values()), None) or SuiteState(None, self.unset, self.loader.allows_copies)
            # A commit with one parent, and no sibling still to come, takes over the parent's state.
            state = first.copy() if len(parents) > 1 or waiting[self.graph.first[commit]] > 1 else first
            if tree := trees[commit - start]:
                self._step(commit, tree, state, parents)
            self._states[commit] = state
            for parent in parents:
                waiting[parent] -= 1
                if not waiting[parent] and (len(parents) == 1 or commit != self.graph.tip):
                    del self._states[parent]
            yield commit
        if order != sorted(order):
            self.index.sort()

    def state_at(self, commit: int) -> SuiteState:
        if commit not in self._states:
            tree = self.repository.objects.commit(self.graph.ids[commit]).tree
            self._states[commit] = SuiteState.recall(self.index, commit, tree, self.unset, self.loader.allows_copies)
        return self._states[commit]

    def _step(self, commit: int, tree: str, state: SuiteState, parents: dict[int, SuiteState]) -> None:
        differences = list(self.trees.differences(state.tree, tree, self.dependencies.matters))
        old_tree, state.tree = state.tree, tree
        if not differences and len(parents) < 2:
            return
        self._fresh = {intern(path): entry for path, _, entry in differences}
        changed = set(self._fresh)
        per_task = state.scope.reading.per_task
        if not changed.isdisjoint(SETTINGS_FILES):
            changed |= self._rescope(commit, state)
        tasks, results = self._globs(state.scope)
        results, relinked = self._follow_links(commit, state, results, changed)
        changed |= relinked
        touched = set() if per_task == state.scope.reading.per_task else set(state.task_states)
        old_tables: dict[str, str | None] = {}
        files, loader = CommitFiles(self.dependencies, tree, self._fresh), self.loader_under(state.scope)
        difference = Difference.of(old_tree, tree, differences)._replace(paths=changed)
        affected, indirect = self.dependencies.affected(difference)
        affected.update([folder for path in changed if tasks.matches(path) for folder in loader.folders_of(path)])
        taken = self._merged_in(state, parents, affected | indirect)
        for path in sorted(affected | indirect):
            if path not in affected and path not in taken and files.passes(state.checks.get(path)):
                continue
            is_task = self.follow != frozenset() and loader.claims(path) and tasks.matches(path)
            is_task = is_task and path not in SETTINGS_FILES
            is_table = results.matches(path) and may_hold_runs(path)
            source = None
            if not is_task:
                state.checks.pop(path, None)
                source = self._pinned(path, state) if path in SETTINGS_FILES else None
            elif path in taken:
                source = self._take(path, taken[path], state)
            else:
                source = self._load(commit, path, files, state, parents.values())
            if is_table and source and source.fault and not source.versions and _could_be_a_table(path, source.fault):
                source = None  # under both globs, and no task
            if source != state.sources.get(path):
                self.index.sources.set(path, commit, source)
                touched |= state.put(path, source)
            table = self._table(path, tree) if is_table and not source else None
            if table != state.tables.get(path):
                self.index.tables.set(path, commit, table)
                old_tables[path] = state.tables.pop(path, None)
                state.tables.update({path: table} if table else {})
        self._settle_tasks(commit, state, parents, touched)
        self.index.table_edits += table_edits(self.index, commit, state, parents, old_tables)

    def _rescope(self, commit: int, state: SuiteState) -> set[str]:
        """Follow the commit's own settings. Returns the paths to look at again."""
        try:
            own = load_settings(TreeFiles(self.trees, state.tree))
        except BadInput:
            return set()  # broken settings were never in force
        calendar = Calendar(own.reading.timezone, own.fiscal_year_starts, own.windows) if own.path else None
        if calendar != self.index.calendars.at("", self.graph.first[commit]):
            self.index.calendars.set("", commit, calendar)
        scope = scope_of(own)
        if scope == state.scope:
            return set()
        was, now = self.today.joined(state.scope), self.today.joined(scope)
        differ = was.task_sets != now.task_sets, was.results != now.results
        moved = list(compress(zip(self._globs(state.scope), self._globs(scope), strict=True), differ))
        is_read_otherwise = self.today.suites_at(state.scope) != self.today.suites_at(scope)
        state.scope, state.checks = scope, {}
        self.index.scopes.set("", commit, scope)
        if not (moved or is_read_otherwise):
            return set()
        tasks, _ = self._globs(scope)
        paths = {*state.sources, *state.tables, *self.dependencies.difference(None, state.tree).paths}
        again = {*state.sources, *filter(tasks.matches, paths)} if is_read_otherwise else set()
        return again | {path for old, new in moved for path in paths if old.matches(path) != new.matches(path)}

    def _pinned(self, path: str, state: SuiteState) -> TaskFile | None:
        """The installed tasks that a settings file registers."""
        if not any(table.pin for table in state.scope.reading.per_task):
            return None
        try:
            own = load_settings(TreeFiles(self.trees, state.tree))
        except BadInput:
            return state.sources.get(path)
        return TaskFile(list(map(_version, pinned_tasks(own))), [], None) if own.path == path else None

    def _follow_links(self, commit: int, state: SuiteState, globs: Globs, changed: set[str]) -> tuple[Globs, set[str]]:
        """The globs of the results with the folders that links add to them, and the paths to look at again."""
        old = new = self.index.links.at("", self.graph.first[commit]) or []
        files, again = TreeFiles(self.trees, state.tree, self._fresh), set[str]()
        is_link = [path for path, entry in self._fresh.items() if entry and entry.mode == LINK]
        if not changed.isdisjoint(SETTINGS_FILES) and globs.roots != self._roots_of_results(self.graph.first[commit]):
            everything = self.trees.differences(None, state.tree, self.dependencies.matters)
            new = folder_links(files, globs, (path for path, _, entry in everything if entry and entry.mode == LINK))
        elif is_link or any(link.path in changed for link in old):
            new = folder_links(files, globs, {*is_link, *(link.path for link in old)})
        if new != old:
            self.index.links.set("", commit, new or None)
            for link in set(old) ^ set(new):
                self.dependencies.note(link.path, set(), {link.target} if link.target else set())
                again.update(files.under(link.target) if link.target else ())
        return LinkedGlobs(globs, new) if new else globs, again

    def _roots_of_results(self, commit: int) -> tuple[str, ...]:
        return self._globs(self.index.scopes.at("", commit) or self.unset)[1].roots

    def _loader_under(self, own: Scope) -> Loader:
        """The loader of a commit with these settings."""
        suites = self.today.suites_at(own)
        return combined_loader(suites) if suites else self.loader

    def _watch_globs(self, own: Scope) -> tuple[Globs, Globs]:
        both = self.today.joined(own)
        globs = both.task_globs(), Globs(both.results)
        self.dependencies.watch((), (*globs[0].roots, *globs[1].roots))
        return globs

    def _merged_in(self, state: SuiteState, parents: dict[int, SuiteState], paths: set[str]) -> dict[str, SuiteState]:
        """The task files that a merge takes as they are from its last parent, which need no loading."""
        other = list(parents.values())[-1] if len(parents) > 1 else None
        if other is None or other.scope != state.scope or other.sources.keys().isdisjoint(paths):
            return {}
        differing = self.dependencies.difference(other.tree, state.tree)
        folders = (folder for path in differing.paths for folder in self.loader_under(state.scope).folders_of(path))
        same = paths.difference(*self.dependencies.affected(differing), folders)
        return {path: other for path in same if (source := other.sources.get(path)) and not source.fault}

    def _take(self, path: str, other: SuiteState, state: SuiteState) -> TaskFile:
        state.checks.pop(path, None)
        state.checks.update({path: other.checks[path]} if path in other.checks else {})
        return other.sources[path]

    def _load(
        self, commit: int, path: str, files: CommitFiles, state: SuiteState, parents: Iterable[SuiteState]
    ) -> TaskFile | None:
        earlier = [source for parent in parents if (source := parent.sources.get(path))]
        state.checks.pop(path, None)
        try:
            with files.read_by(path):
                source, tasks = self._source(state.scope, path, files, earlier)
                if overrides := self.loader_under(state.scope).for_path(path).overrides(path, files):
                    source = (source or TaskFile([], [], None))._replace(overrides=overrides)
        except BadInput as error:
            elsewhere = error.path not in (None, path)
            cause = f"{error.place}: {error.cause}" if elsewhere else error.cause
            fault = Problem(cause, error.cure, None if elsewhere else error.line, getattr(error, "task", None))
            last = next((source for source in earlier if source.fault), earlier[0] if earlier else None)
            return last._replace(fault=fault) if last else TaskFile([], [], fault)
        source = source and with_earlier_ids(source, earlier, parents)
        if files.checks:
            state.checks[path] = tuple(files.checks)
        if source and (files.checks or len(tasks) > _MANY) and self._room > 0 and source != state.sources.get(path):
            self.loaded[path, commit] = kept = _changed(tasks, source, earlier)
            bars = {version.bar for version in earlier[0].versions} if earlier else ()
            self._room -= sum(_SHARED if task.bar.digest in bars else 1 for task in kept)
        return source

    def _source(
        self, scope: Scope, path: str, files: Files, earlier: list[TaskFile]
    ) -> tuple[TaskFile | None, list[Task]]:
        loader = self.loader_under(scope)
        if not loader.is_present(path, files):
            return None, []
        outlines = None if self.follow is None else loader.outline(path, files)
        if self.follow is not None and outlines is not None and self.follow.isdisjoint(each.id for each in outlines):
            versions = [_unfollowed(path, each) for each in outlines]
            return TaskFile(versions, [], None) if versions else None, []
        tasks = loader.load(path, files)
        targets = frozenset[str]().union(*(task.points_to for task in tasks)) - {path}
        versions = [
            _version(task) if outlines is None or task.id in (self.follow or ()) else _unfollowed(path, task)
            for task in tasks
        ]
        if len(versions) > _MANY and earlier:
            versions = _unless_only_shifted(versions, earlier[0].versions)
        return TaskFile(versions, self._task_files(scope, targets), _missing(tasks)) if tasks else None, tasks

    def _task_files_among(self, scope: Scope, paths: frozenset[str]) -> list[str]:
        """Only for these does it matter that a task points to them. A shared folder may hold thousands of others."""
        return sorted(filter(self.loader_under(scope).claims, filter(self._globs(scope)[0].matches, paths)))

    def _table(self, path: str, tree: str) -> str | None:
        files = TreeFiles(self.trees, tree, self._fresh)
        try:
            entries = [files.entry(name) for name in (path, find_companion(path, files)) if name]
        except BadInput:
            return None  # a link out of the repository; reading the work tree refuses it aloud
        finally:
            self.dependencies.note(path, files.paths_seen, files.folders_seen)
        if entries[0] is None or not entries[0].is_file:
            return None
        return "+".join(entry.oid for entry in entries if entry and entry.is_file)

    def _settle_tasks(self, commit: int, state: SuiteState, parents: dict[int, SuiteState], touched: set[str]) -> None:
        for other in list(parents.values())[1:]:
            touched.update(task for task, held in other.task_states.items() if state.task_states.get(task) is not held)
        for task in sorted(touched):
            before = {parent: earlier.task_states.get(task) for parent, earlier in parents.items()}
            readable, broken = state.definitions(task)
            if state.scope.reading.per_task and (reason := state.scope.reading.of_task(task).retired):
                readable = [version._replace(retired=version.retired or reason) for version in readable]
            task_state, revisions = settle(self.index, commit, task, readable, broken, before)
            if task_state is None:
                continue
            if task_state != state.task_states.get(task):
                self.index.task_states.set(task, commit, task_state)
            state.task_states[task] = task_state
            if revisions:
                self.index.revisions.setdefault(task, []).extend(revisions)


def _could_be_a_table(path: str, fault: Problem) -> bool:
    return fault.task is None and not path.lower().endswith(NOTES)


def _missing(tasks: list[Task]) -> Problem | None:
    lacking = [task for task in tasks if task.missing]
    if not lacking or not lacking[0].missing:
        return None
    return lacking[0].missing._replace(line=lacking[0].line, task=lacking[0].id if len(lacking) == 1 else None)


def _changed(tasks: list[Task], source: TaskFile, earlier: list[TaskFile]) -> list[Task]:
    """Less those that `_unless_only_shifted` left as they were."""
    known = set(map(id, earlier[0].versions)) if earlier else set()
    names = {version.named_for or version.task for version in source.versions if id(version) not in known}
    return [task for task in tasks if task.id in names]


def _unless_only_shifted(versions: list[Version], earlier: list[Version]) -> list[Version]:
    """One new line moves thousands of tasks down. Each keeps the line that it had when it was last changed itself."""
    known = {version.task: version for version in earlier}
    repeated = Counter(version.task for version in versions) - Counter(known.keys())
    return [
        old
        if (old := known.get(new.task)) and new.task not in repeated and _but_for_line(old) == _but_for_line(new)
        else new
        for new in versions
    ]


def _version(task: Task) -> Version:
    return Version(
        intern(task.id),
        task.path,
        task.line,
        intern(task.bar.digest),
        task.prompt and intern(task.prompt),
        task.retired,
        task.version and intern(task.version),
        tuple(task.rank),
        tuple(task.notes),
        tuple(task.bar.former),
        tuple(task.aliases),
        task.id if task.named_for_input else None,
        nearby_digest(task.bar),
    )


def _unfollowed(path: str, task: Outline | Task) -> Version:
    return Version(task.id, path, task.line, UNFOLLOWED, None, None, None, tuple(task.rank), (), (), (), None)
