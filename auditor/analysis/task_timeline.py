"""One task's bars and runs: which bar a run names, which was in force, and which it used."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from auditor.analysis.context import Context
from auditor.analysis.embedded import EmbeddedAssertions
from auditor.analysis.sample_history import SampleHistory
from auditor.analysis.task_runs import TaskRuns
from auditor.core.model.commit import Commit
from auditor.core.model.run import Run
from auditor.history.aliases import has_digest
from auditor.history.index import DELETED, EDITED, REGISTERED, RESTORED, Revision, TaskState
from auditor.history.ledger import UNCOMMITTED
from auditor.history.matching import core, resavings

if TYPE_CHECKING:
    from auditor.core.model.direction import Direction

SHORTEST_PREFIX = 12


class BarReference(NamedTuple):
    """What a row says of its bar."""

    bar: str | None = None  # one that the task has had
    unknown: bool = False  # it names a bar, or a commit, that is none of the task's
    commit: int | Commit | None = None  # on this history, or off it
    gone: bool = False  # it names a commit that the repository lacks
    at_commit: str | None = None  # the task's bar at that commit
    contradicted: bool = False  # its log embeds assertions that none of the task's bars has


class TaskTimeline:
    def __init__(self, context: Context, task: str, runs: TaskRuns, revisions: list[Revision] | None = None) -> None:
        self.context, self.history, self.graph, self.task = context, context.history, context.graph, task
        self.records, self.runs = runs
        self.revisions = self.history.revisions(task) if revisions is None else revisions
        self.bars = [r for r in self.revisions if r.kind in (REGISTERED, EDITED, RESTORED)]
        self.edits = [r for r in self.bars if r.kind == EDITED]
        self._first_with = {r.bar: r for r in reversed(self.bars)}
        self._has_former = any(r.new.version.former for r in self.bars)
        self._references: dict[tuple[str | None, ...], BarReference] = {}
        self._directions: dict[tuple[str, str], Direction] = {}
        self._ends: dict[int, float] = {}

    @cached_property
    def samples(self) -> SampleHistory:
        return SampleHistory(self)

    def narrowed_to(self, runs: TaskRuns, registered_by: Sequence[Revision] = ()) -> TaskTimeline:
        """The timeline of some samples, as if they were a task: one that came with the revisions that added them."""
        kinds = {(one.commit, REGISTERED): RESTORED for one in self.bars if registered_by}
        kinds |= {(one.commit, one.kind): REGISTERED for one in registered_by}
        revisions = [one._replace(kind=kinds.get((one.commit, one.kind), one.kind)) for one in self.revisions]
        narrowed = TaskTimeline(self.context, self.task, runs, revisions)
        narrowed.samples = self.samples
        return narrowed

    @cached_property
    def in_window(self) -> list[Run]:
        return [run for run in self.runs if self.context.window.holds(run.started)]

    def every_run(self) -> Iterator[Run]:
        """Also those since deleted. One run may come twice."""
        yield from (record.run for record in self.records)
        yield from self.runs

    @cached_property
    def _recorded(self) -> dict[object, int]:
        return {(core(run), run.run_id): commit for commit, run in reversed(list(self.records))}

    @cached_property
    def _recorded_if_resaved(self) -> dict[object, int]:
        records = reversed(list(self.records))
        return {(core(each), each.run_id): commit for commit, run in records for each in resavings(run)}

    def recorded_in(self, run: Run) -> int:
        """The first commit that held the run's row, or UNCOMMITTED."""
        own = core(run), run.run_id
        commit = self._recorded.get(own, self._recorded.get((core(run), None)))
        return self._recorded_if_resaved.get(own, UNCOMMITTED) if commit is None else commit

    def bar_reference(self, run: Run) -> BarReference:
        key = run.bar, run.commit, run.assertions
        if key not in self._references:
            named = self._resolve(run.bar, run.commit)
            self._references[key] = self._held_to(run.assertions, named) if run.assertions else named
        reference = self._references[key]
        return self._among_former(run, reference) if run.bar and self._has_former else reference

    def _among_former(self, run: Run, reference: BarReference) -> BarReference:
        """An earlier release's digest can stand for several bars. The row's commit or time then tells which."""
        digest = run.bar or ""
        alike = [r.bar for r in self.bars if len(digest) >= SHORTEST_PREFIX and has_digest(r.new.version, digest)]
        if not alike:
            return reference
        bar = alike[0]
        if len(set(alike)) > 1:
            then = reference.at_commit or self._on_its_line(run).bar
            earlier = [r.bar for r in self.bars if r.bar in alike and not run.surely_before(self.period(r)[0])]
            bar = then if then in alike else (earlier or alike[:1])[-1]
        return reference._replace(bar=bar, unknown=False)

    def _held_to(self, embedded: str, named: BarReference) -> BarReference:
        """What a log shows overrules what it was stamped with."""
        fit = self.context.once(EmbeddedAssertions).fit
        fitting = [bar for bar, revision in self._first_with.items() if fit(revision, embedded)]
        if self.bars and not fitting:
            return named._replace(bar=None, at_commit=None, unknown=True, contradicted=True)
        if len(fitting) == 1 < len(self._first_with) and not named.unknown and named.bar != fitting[0]:
            return named._replace(bar=fitting[0], at_commit=None)
        return named

    def _resolve(self, digest: str | None, name: str | None) -> BarReference:
        commit = self.context.find(name) if name else None
        gone = bool(name) and commit is None
        if digest is None and commit is None:
            return BarReference(gone=gone)
        there = None
        if isinstance(commit, int):
            there = self.history.bar_at(self.task, commit)
        elif commit and not digest:
            there = self.history.bar_elsewhere(self.task, commit)
        bar = self._completed(digest or there or "")
        return BarReference(bar, bar is None, commit, gone, there)

    def _completed(self, prefix: str) -> str | None:
        """The one bar of the task that starts so."""
        if prefix in self._first_with:
            return prefix
        known = [bar for bar in self._first_with if len(prefix) >= SHORTEST_PREFIX and bar.startswith(prefix)]
        return known[0] if len(known) == 1 else None

    def descendants(self, revision: Revision) -> list[Revision]:
        return [later for later in self.bars if self.graph.precedes(revision.commit, later.commit)]

    def period(self, revision: Revision) -> tuple[float, float]:
        """From the revision's date until the last line of the history gave up its bar."""
        if revision.commit not in self._ends:
            self._ends[revision.commit] = self._end(revision)
        return self.graph.committed[revision.commit], self._ends[revision.commit]

    def _end(self, revision: Revision) -> float:
        def holds(commit: int) -> bool:
            task_state = self.history.task_state(self.task, commit)
            return task_state is not None and task_state.origin == revision.commit

        graph = self.graph
        if holds(self.context.top) or holds(graph.tip):
            return math.inf
        changes = [commit for commit, _ in self.history.index.task_states.changes[self.task]]
        merges = [commit for commit in graph.merged if commit > revision.commit]
        ends = [c for c in {*changes, *merges} if any(map(holds, graph.parents(c))) and not holds(c)]
        return max((self.history.latest[commit] for commit in ends), default=math.inf)

    def was_in_force(self, revision: Revision, run: Run) -> bool:
        start, end = self.period(revision)
        return run.started is not None and not run.surely_before(start) and run.started <= end

    def in_force(self, run: Run) -> list[Revision]:
        return [revision for revision in self.bars if self.was_in_force(revision, run)]

    def used(self, run: Run) -> Revision:
        """The bar that scored a run: the one it names, else the one in force at its start on its row's line."""
        named = self.bar_reference(run).bar
        if named or len(self.bars) == 1:
            return self._first_with[named] if named else self.bars[0]
        return self._on_its_line(run)

    def _on_its_line(self, run: Run) -> Revision:
        recorded = self.recorded_in(run)
        line = self.history.index.task_states.along(
            self.task, self.context.top if recorded == UNCOMMITTED else recorded
        )
        held = [(commit, task_state) for commit, task_state in line if task_state and task_state.present]
        began = next((s for commit, s in held if self._began(s, commit, run)), held[-1][1] if held else None)
        return next((r for r in self.bars if began and r.commit == began.origin), self.bars[0])

    def _began(self, task_state: TaskState, commit: int, run: Run) -> bool:
        if run.started is None:
            return commit != self.recorded_in(run)
        # A bar that a merge brings in was in force on its branch, but on this line only from the merge.
        first_on_line = self.history.task_state(self.task, self.graph.first[commit]) is None
        return not run.surely_before(self.history.latest[task_state.origin if first_on_line else commit])

    def direction(self, old: TaskState, new: TaskState) -> Direction:
        from auditor.comparison import compare

        key = old.version.bar, new.version.bar
        if key not in self._directions:
            edit = self.samples.between(old, new)
            self._directions[key] = edit.direction if edit else compare(*map(self.history.with_source, (old, new)))
        return self._directions[key]

    def equivalent(self, old: TaskState, new: TaskState) -> bool:
        """Whether every run of one bar would get the same verdict from the other."""
        if old.version.bar == new.version.bar:
            return True
        edit = self.samples.between(old, new)
        return self.samples.leaves_scored_alone(edit, old, new) if edit else self.direction(old, new).comparable

    @property
    def deletions(self) -> list[Revision]:
        return [revision for revision in self.revisions if revision.kind == DELETED]

    def dated_in_window(self, revision: Revision) -> bool:
        """A backdated commit is still later than its ancestors, and than the runs that they recorded."""
        window, commit = self.context.window, revision.commit
        latest: float = self.history.latest[commit]
        if self.context.in_window(commit):
            return True
        earlier = [run.started for at, run in self.records if at < commit and self.graph.reaches(commit, at)]
        starts = [start for start in earlier if start is not None and start <= self.history.now]
        if window.holds(max([latest, *starts])):
            return True
        landing = self.graph.landing(commit)
        replaced = [r for r in self.bars if r.bar == revision.old_bar]
        merged_inside = self.context.in_window(landing)
        return merged_inside and any(self.may_have_used(run, replaced) for run in self.in_window)

    def is_judged(self, edit: Revision, run: Run) -> bool:
        """Whether the order of an edit and a run is this report's concern."""
        if self.context.new_commits is not None:
            return edit.commit in self.context.new_commits or bool(self.runs and run in self.runs)
        return self.context.window.holds(run.started) or self.dated_in_window(edit)

    def may_have_used(self, run: Run, revisions: list[Revision]) -> bool:
        if named := self.bar_reference(run).bar:
            return any(revision.bar == named for revision in revisions)
        if any(self.was_in_force(revision, run) for revision in revisions):
            return True
        recorded = self.recorded_in(run)
        if recorded == UNCOMMITTED:
            return run.started is None and bool(revisions)
        task_state = self.history.task_state(self.task, self.graph.first[recorded])
        return task_state is not None and any(task_state.origin == revision.commit for revision in revisions)
