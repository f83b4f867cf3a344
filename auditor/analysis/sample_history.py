"""One task's samples over its history: what each revision did to them, and which runs scored which."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from auditor.analysis.context import Context
from auditor.analysis.task_runs import TaskRuns
from auditor.core.model.direction import Direction
from auditor.core.model.run import Run
from auditor.core.model.samples import DataSet, FieldRoles, SampleChanges
from auditor.core.model.task import Task
from auditor.core.model.task_settings import TaskSettings
from auditor.history.held import tasks_run_under
from auditor.history.index import EDITED, PROMPTED, RESTORED, UNFOLLOWED, Revision, Scope, TaskState

if TYPE_CHECKING:
    from auditor.analysis.task_timeline import TaskTimeline
    from auditor.tasks.samples.split import SplitTask


class SampleEdit(NamedTuple):
    """What lies between two versions of a task that has samples."""

    changes: SampleChanges
    rest: Direction  # of the two bars apart from their samples
    same_code: bool  # apart from their samples, they have one digest
    same_prompt: bool  # likewise

    @property
    def only_samples(self) -> bool:
        """Whether this is a change of samples, and at most a harmless edit beside it."""
        return self.rest.comparable and (self.same_code or any(self.changes))

    @property
    def direction(self) -> Direction:
        from auditor.comparison.samples import direction_with

        return direction_with(self.changes, self.rest)


class _Lineage(NamedTuple):
    first_keys: dict[str, str]  # of each sample whose key has changed with its content
    added_by: dict[str, list[Revision]]  # by first key; the samples that the task was registered with are not here
    changed_by: dict[str, list[Revision]]  # edited or reworded
    dropped_by: dict[str, Revision]


class SampleHistory:
    """Outside this class a sample is known by the key that it first had."""

    def __init__(self, timeline: TaskTimeline) -> None:
        self.timeline, self.history, self.graph = timeline, timeline.history, timeline.graph
        self._splits: dict[int, SplitTask] = {}
        self._edits: dict[tuple[int, int], SampleEdit | None] = {}
        self._keys: dict[tuple[int, str], str | None] = {}

    def data_set(self, state: TaskState) -> DataSet:
        version = state.version
        has_samples = version.bar != UNFOLLOWED and self.history.loader.for_path(version.path).has_samples
        return self._split(state).data_set if has_samples else DataSet()

    def without_samples(self, state: TaskState) -> Task:
        return self._split(state).rest

    def _split(self, state: TaskState) -> SplitTask:
        from auditor.tasks.samples.split import split

        if state.readable_at not in self._splits:
            self._splits[state.readable_at] = split(self.history.with_source(state))
        return self._splits[state.readable_at]

    def between(self, old: TaskState, new: TaskState) -> SampleEdit | None:
        """None where neither has samples."""
        key = old.readable_at, new.readable_at
        if key not in self._edits:
            self._edits[key] = self._compare(old, new) if self.data_set(old).lists or self.data_set(new).lists else None
        return self._edits[key]

    def _compare(self, old: TaskState, new: TaskState) -> SampleEdit:
        from auditor.comparison import compare
        from auditor.tasks.samples.changes import compare_samples

        was, now = self._split(old), self._split(new)
        changes = compare_samples(was.data_set, now.data_set)
        if (changes.edited or changes.dropped) and self._roles != FieldRoles():
            changes = compare_samples(was.data_set, now.data_set, self._roles)
        same_code, same_prompt = was.rest.bar.digest == now.rest.bar.digest, was.rest.prompt == now.rest.prompt
        return SampleEdit(changes, compare(was.rest, now.rest), same_code, same_prompt)

    def made_by(self, revision: Revision) -> SampleEdit | None:
        """What the commit itself did. A merge is not held to what it only brings in."""
        if revision.old is None:
            return None
        own = self.between(revision.old, revision.new)
        states = [self.history.task_state(revision.task, parent) for parent in self.graph.parents(revision.commit)]
        if own is None or len(states) != 2 or not all(state and state.present for state in states):
            return own
        fork = self.graph.merge_base(*self.graph.parents(revision.commit))
        base = None if fork is None else self.history.task_state(revision.task, fork)
        sides = [(self.between(base, one), self.between(one, revision.new)) for one in states if one and base]
        merged = [(before, after) for before, after in sides if before and after]
        return _of_merge(*merged) if len(merged) == 2 else own

    @cached_property
    def _roles(self) -> FieldRoles:
        """A field is out of the bar only if the settings say so today, and did whenever the task was run."""
        context, task = self.timeline.context, self.timeline.task
        today = _free_fields(context.settings.reading.of_task(task))
        if not today:
            return FieldRoles()
        past = [scope for _, scope in self.history.index.scopes.changes.get("", ()) if scope]
        then = [scope or past[0] for scope, run in context.once(_run_under).items() if task in run and past]
        earlier = {_free_fields(scope.reading.of_task(task)) for scope in then if not self._is_freed(today)}
        return FieldRoles(context.settings.reading.of_task(task).prompt or (), (today, *earlier))

    def _is_freed(self, fields: tuple[str, ...]) -> bool:
        """Whether a waiver accepts an edit that was made under settings which free these fields."""
        waived = (edit for edit in self.timeline.edits if self.timeline.context.waiver(edit.task, edit.bar))
        scopes = filter(None, (self.history.index.scopes.at("", edit.commit) for edit in waived))
        return any(_free_fields(scope.reading.of_task(self.timeline.task)) == fields for scope in scopes)

    @cached_property
    def revisions(self) -> list[Revision]:
        """Those that may have changed a sample, one a commit."""
        found = (one for one in reversed(self.timeline.revisions) if one.kind in (EDITED, RESTORED, PROMPTED))
        return sorted({one.commit: one for one in found}.values(), key=lambda one: one.commit)

    @cached_property
    def _lineage(self) -> _Lineage:
        found = _Lineage({}, {}, {}, {})
        for revision in self.revisions:
            if (edit := self.made_by(revision)) is None:
                continue
            for new, old in edit.changes.old_keys.items():
                found.first_keys.setdefault(new, found.first_keys.get(old, old))
            for key in (*edit.changes.edited, *edit.changes.reworded):
                found.changed_by.setdefault(found.first_keys.get(key, key), []).append(revision)
            found.dropped_by.update((found.first_keys.get(key, key), revision) for key in edit.changes.dropped)
            alone = [revision]  # shared, as one commit may add very many
            for key in (found.first_keys.get(key, key) for key in edit.changes.added):
                if key in found.added_by:
                    found.added_by[key] = [*found.added_by[key], revision]
                elif key not in found.dropped_by:
                    found.added_by[key] = alone
        return found

    def added_by(self, key: str) -> list[Revision]:
        return self._lineage.added_by.get(key, [])

    def first_key(self, key: str) -> str:
        return self._lineage.first_keys.get(key, key)

    @cached_property
    def ids(self) -> set[str]:
        """Every ID that a sample of the task ever had."""
        from auditor.tasks.samples.changes import ids_of

        registered = (self.data_set(one.new) for one in self.timeline.bars if one.old is None)
        return set(self._lineage.added_by).union(self._lineage.first_keys, *map(ids_of, registered))

    def state_of(self, run: Run) -> TaskState:
        """The version of the task that was run. A reordered list in the code can leave the bar as it is."""
        used, named = self.timeline.used(run), self.timeline.bar_reference(run).commit
        there = self.history.task_state(run.task, named) if isinstance(named, int) else None
        return there if there and there.present and there.version.bar == used.bar else used.new

    def key_of(self, run: Run) -> str | None:
        """None for a run that cannot be placed, and so may have been of any sample."""
        if run.sample is None:
            return None
        if run.sample.isdecimal() and not run.dirty:
            state = self.state_of(run)
            if (place := (state.readable_at, run.sample)) not in self._keys:
                from auditor.tasks.samples.changes import key_at

                self._keys[place] = key_at(self.data_set(state), run.sample)
            if key := self._keys[place]:
                return self.first_key(key)
        return self.first_key(run.sample) if run.sample in self.ids else None

    def runs_of(self, keys: Collection[str]) -> TaskRuns:
        """The runs that scored any of these samples. One that names none scored all that its bar had."""
        wanted = set(map(self.first_key, keys))
        additions = {tuple(one.commit for one in self.added_by(key)) for key in wanted}

        def scores(run: Run) -> bool:
            if key := self.key_of(run):
                return key in wanted
            if run.dirty or () in additions:
                return True
            at = self.state_of(run).readable_at
            return any(self.graph.reaches(at, commit) for commits in additions for commit in commits)

        if not wanted:
            return TaskRuns([], [])
        records = [record for record in self._runs.records if scores(record.run)]
        return TaskRuns(records, list(filter(scores, self._runs.runs)))

    @cached_property
    def _runs(self) -> TaskRuns:
        """A timeline that was made without its runs must not take every sample for a draft."""
        timeline = self.timeline
        if next(timeline.every_run(), None):
            return TaskRuns(timeline.records, timeline.runs)
        return next(timeline.context.runs_of([timeline.task]))[1]

    def edited(self, edit: SampleEdit, new: TaskState) -> dict[str, str]:
        """Also the samples that come back changed after they were dropped; not those put back as they were scored."""
        found = dict(edit.changes.edited)
        for key in self._with_rows(edit.changes.added):
            dropping = self._lineage.dropped_by.get(key)
            if dropping and dropping.old and (again := self.between(dropping.old, new)):
                found.update({key: key} if key in again.changes.edited else {})
        return {key: name for key, name in found.items() if not self._is_put_back(key, new)}

    def _with_rows(self, keys: list[str]) -> set[str]:
        """Looks at one column only, as the commit hook asks this of every new sample."""
        return self._sampled.intersection(keys) if keys else set()

    @cached_property
    def _sampled(self) -> set[str]:
        ledger, task = self.timeline.context.ledger, self.timeline.task
        chunks = (entry.rows for entry in ledger.entries() if entry.rows.has("sample") and entry.rows.mentions(task))
        return set[str]().union(*(rows.distinct("sample") for rows in chunks))

    def _is_put_back(self, key: str, new: TaskState) -> bool:
        if len(self._lineage.changed_by.get(self.first_key(key), ())) < 2:
            return False
        runs = self.runs_of([key])
        states = {state.readable_at: state for _, run in runs.records if (state := self.state_of(run))}
        first = self.between(states[min(states)], new) if states else None
        if first is None:
            return False
        # With no ID, a sample that was both reworded and edited since looks like another one.
        return self.first_key(key) not in map(self.first_key, [*first.changes.edited, *first.changes.dropped])

    def last_change(self, key: str, run: Run) -> str | None:
        """A name for the last edit or rewording that the run's sample had been through."""
        for revision in reversed(self._lineage.changed_by.get(key, [])):
            if self.graph.reaches(self.state_of(run).readable_at, revision.commit):
                return f"{revision.bar[:6]}{(revision.new.version.prompt or '')[:6]}"
        return None

    def leaves_scored_alone(self, edit: SampleEdit, old: TaskState, new: TaskState) -> bool:
        """Whether the two bars differ only in samples that one lacks, or that were not run before the later."""
        return edit.rest.comparable and not self.were_run_before(self.edited(edit, new), old, new)

    def were_run_before(self, keys: Collection[str], old: TaskState, new: TaskState) -> bool:
        """Whether any of these samples was run in a version that does not stem from the later of the two."""
        runs = self.runs_of(keys)
        later = max(old.readable_at, new.readable_at)
        every = chain(runs.runs, (run for _, run in runs.records))
        return not all(self.graph.reaches(self.state_of(run).readable_at, later) for run in every)

    def scored_among(self, named: dict[str, str], runs: Iterable[Run]) -> tuple[str, ...]:
        """The names of the samples that these runs scored."""
        keys = set(map(self.key_of, runs))
        return tuple(name for key, name in named.items() if None in keys or self.first_key(key) in keys)


def _free_fields(settings: TaskSettings) -> tuple[str, ...]:
    return tuple(sorted({*(settings.prompt or ()), *(settings.labels or ())}))


def _run_under(context: Context) -> dict[Scope | None, set[str]]:
    return tasks_run_under(context.ledger)


def _of_merge(one: tuple[SampleEdit, SampleEdit], other: tuple[SampleEdit, SampleEdit]) -> SampleEdit:
    """Each side gives what its branch did since the two parted, and what the merge changes against that branch."""
    found = SampleChanges([], {}, {}, {}, {})
    for (own, merge), (theirs, _) in ((one, other), (other, one)):
        for kind in ("edited", "reworded", "dropped"):
            # Where both branches changed a sample, the merge has to undo the work of one.
            brought = getattr(theirs.changes, kind).keys() - getattr(own.changes, kind).keys()
            getattr(found, kind).update(
                (k, name) for k, name in getattr(merge.changes, kind).items() if k not in brought
            )
        found.old_keys.update(merge.changes.old_keys)
    found.added.extend(filter(set(other[1].changes.added).__contains__, one[1].changes.added))
    # The rest of the bar must be that of the branch that changed it, if one did.
    merges = [merge for own, merge in (one, other) if not own.rest.comparable] or [one[1], other[1]]
    worst = min(merges, key=lambda merge: merge.rest.comparable)
    return SampleEdit(found, worst.rest, worst.rest.comparable, one[1].same_prompt or other[1].same_prompt)
