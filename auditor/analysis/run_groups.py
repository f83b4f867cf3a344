"""A suite's runs, counted by the bar that scored them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from operator import and_
from typing import Any, NamedTuple

from auditor.analysis.prefilter import doubtful_tasks
from auditor.analysis.sample_classes import SampleClasses, classes_of
from auditor.analysis.sample_rates import SampleRates
from auditor.analysis.suite import OpenSuite
from auditor.analysis.task_runs import TaskRuns
from auditor.analysis.task_timeline import TaskTimeline
from auditor.analysis.versions import versioned_tasks, with_version
from auditor.core.model.commit import Commit
from auditor.core.model.definitions import normal
from auditor.core.model.drift import DIRTY, GONE, UNCOMMITTED_ASSERTIONS, Rate, RunGroup
from auditor.core.model.run import ERROR, Rows, Run
from auditor.core.model.task import Task
from auditor.core.model.window import Window
from auditor.history.index import DELETED, PROMPTED, TaskState


class _Examined(NamedTuple):
    """The runs of a task whose bar had to be worked out run by run."""

    rows: Rows
    paths: list[str]
    bars: list[str]
    prompts: list[str]
    doubts: list[str]


class RunGroups:
    """A bar here is the first of a task's provably equivalent bars; or a digest it never had; or "" if it has none."""

    def __init__(self, suite: OpenSuite, windows: Sequence[Window]) -> None:
        self.suite, self.history = suite, suite.history
        self._firsts: dict[tuple[str, str], str] = {}
        self._groups: dict[Window, list[RunGroup]] = {}
        self.context = context = suite.context()
        self._windows, self._classes = windows, dict[str, SampleClasses | None]()
        self._examined: dict[str, _Examined] = {}
        versioned = versioned_tasks(context)
        for task, found in context.runs_of(doubtful_tasks(context) | versioned):
            timeline = TaskTimeline(context, task, found)
            self._classes[task] = classes = classes_of(timeline)
            runs = [run for run in timeline.runs if any(window.holds(run.started) for window in windows)]
            bars = [self.first_equivalent(task, bar_of(timeline, run)) for run in runs]
            prompts = [
                classes.prompt_of(timeline.samples.state_of(run).version) if classes else _prompt_of(timeline, run)
                for run in runs
            ]
            self._examined[task] = _Examined(
                Rows.from_runs([with_version(timeline, run) for run in runs] if task in versioned else runs),
                [run.path for run in runs],
                bars,
                prompts,
                [doubt_of(timeline, run) for run in runs],
            )
        self._settled = self.history.state(suite.top).present()  # every other task's runs all used this version

    def task_state(self, task: str, bar: str) -> TaskState | None:
        return next((r.new for r in self.history.revisions(task) if r.bar == bar and r.kind != DELETED), None)

    def load(self, task: str, bar: str) -> Task | None:
        task_state = self.task_state(task, bar)
        return task_state and self.history.with_source(task_state)

    @cached_property
    def samples(self) -> SampleRates:
        return SampleRates(self.context, self._windows)

    def _classes_of(self, task: str) -> SampleClasses | None:
        if task not in self._classes:
            self._classes[task] = classes_of(self.timeline(task))
        return self._classes[task]

    def versions_like(self, group: RunGroup) -> list[tuple[str, str]]:
        """The bars and prompts, as they were written, whose runs compare with the group's."""
        if classes := self._classes_of(group.task):
            alike = (key for key, first in classes.prompts.items() if first == group.prompt)
            return [(bar, prompt or "") for bar, prompt in alike if classes.bars[bar] == group.bar]
        bars = dict.fromkeys(revision.bar for revision in self.history.revisions(group.task))
        return [(bar, group.prompt) for bar in bars if bar == group.bar or self._equivalent(group.task, group.bar, bar)]

    def first_equivalent(self, task: str, bar: str) -> str:
        if classes := self._classes_of(task):
            return classes.bars.get(bar, bar)
        if (task, bar) not in self._firsts:
            bars = list(dict.fromkeys(revision.bar for revision in self.history.revisions(task)))
            earlier = bars[: bars.index(bar)] if bar in bars else []
            twin = next((other for other in earlier if self._equivalent(task, other, bar)), None)
            self._firsts[task, bar] = self.first_equivalent(task, twin) if twin else bar
        return self._firsts[task, bar]

    def _equivalent(self, task: str, one: str, other: str) -> bool:
        from auditor.comparison import compare

        old, new = self.load(task, one), self.load(task, other)
        return bool(old and new and compare(old, new).direction == "equivalent")

    def in_order(self, task: str, bars: Collection[str]) -> dict[str, int | None]:
        """These bars numbered as the history has them. Those that the task never had come last, with None."""
        known = dict.fromkeys(revision.bar for revision in self.history.revisions(task) if revision.bar in bars)
        return {bar: at for at, bar in enumerate(known)} | dict.fromkeys(sorted(set(bars) - set(known)))

    def may_have_used_older_bars(self, task: str) -> bool:
        """False where all its runs plainly follow its last edit, which was then a draft's."""
        return task in self._examined

    def tasks_by(self, end: float) -> set[str]:
        """The tasks in use that were registered before `end`. A harness's own thousands count only once run."""
        dates, revisions = self.history.graph.committed, self.history.revisions
        traits_of = self.history.loader.traits_of
        unrun = [(task, v) for task, v in self._settled.items() if not traits_of(v.path).many_unrun_tasks]
        return {task for task, version in unrun if not version.retired and dates[revisions(task)[0].commit] < end}

    def has_timed_runs(self, window: Window) -> bool:
        return any(window.start <= start < window.end for entry in self.suite.entries for start in entry.rows.starts)

    def rows(self, window: Window, *names: str) -> Iterator[Iterator[tuple[Any, ...]]]:
        """Batches of the window's rows, each row as its task, bar and prompt, followed by the columns `names`."""
        bars: dict[str, str] = {}
        prompts: dict[str, str] = {}
        for entry in self.suite.entries:
            if any(inside := entry.rows.inside(window)):
                tasks = entry.rows.column("task")
                for task in set(tasks).difference(bars, self._examined):
                    version, classes = self._settled[task], self._classes_of(task)
                    bars[task] = self.first_equivalent(task, version.bar)
                    prompts[task] = classes.prompt_of(version) if classes else version.prompt or ""
                columns = map(bars.get, tasks), map(prompts.get, tasks), *(_column(entry.rows, name) for name in names)
                wanted = map(and_, inside, map(bars.__contains__, tasks))
                yield compress(zip(tasks, *columns, strict=True), wanted)
        for rows, _, their_bars, their_prompts, doubts in self._examined.values():
            asked = (doubts if name == "doubt" else _column(rows, name) for name in names)
            whole = zip(rows.column("task"), their_bars, their_prompts, *asked, strict=True)
            yield compress(whole, rows.inside(window))

    def groups(self, window: Window) -> list[RunGroup]:
        if window not in self._groups:
            counts: Counter[tuple[Any, ...]] = Counter()
            for batch in self.rows(
                window, "model", "definition", "verdict", "has_snapshot", "contract_version", "scoring", "doubt"
            ):
                counts.update(batch)
            merged: dict[RunGroup, list[tuple[Rate, int]]] = {}
            for (task, bar, prompt, model, definition, verdict, stored, *scored), runs in counts.items():
                part = Rate.of(verdict, runs), runs * (stored and verdict != ERROR)
                merged.setdefault(
                    RunGroup(task, model, normal(definition), bar, prompt, Rate(), 0, *scored), []
                ).append(part)
            self._groups[window] = [
                key._replace(rate=Rate.total(rate for rate, _ in parts), snapshots=sum(stored for _, stored in parts))
                for key, parts in sorted(merged.items())
            ]
        return self._groups[window]

    def runs(self, task: str, window: Window) -> Iterator[tuple[Run, str]]:
        """Of a task that was run under more than one bar: each run, with its bar."""
        examined = self._examined[task]
        placed = (run._replace(path=path) for run, path in zip(examined.rows.runs(""), examined.paths, strict=True))
        return compress(zip(placed, examined.bars, strict=True), examined.rows.inside(window))

    def timeline(self, task: str) -> TaskTimeline:
        """The task's bars, without its runs."""
        return TaskTimeline(self.context, task, TaskRuns([], []))


def _column(rows: Rows, name: str) -> Iterable[Any]:
    if name == "has_snapshot":
        return map(bool, rows.column("after"))
    return rows.starts if name == "started" else rows.column(name)


def bar_of(timeline: TaskTimeline, run: Run) -> str:
    if not timeline.bars:
        return ""
    bar_reference = timeline.bar_reference(run)
    if bar_reference.unknown and run.bar:
        return run.bar
    if bar_reference.unknown and isinstance(bar_reference.commit, Commit):
        return timeline.history.bar_elsewhere(timeline.task, bar_reference.commit) or timeline.used(run).bar
    return timeline.used(run).bar


def doubt_of(timeline: TaskTimeline, run: Run) -> str:
    named = timeline.bar_reference(run)
    if named.contradicted:
        return UNCOMMITTED_ASSERTIONS
    if run.dirty and not run.bar:
        return DIRTY
    return GONE if named.gone and not run.bar else ""


def _prompt_of(timeline: TaskTimeline, run: Run) -> str:
    """That of the commit which the row names, or else the one in force at its start."""
    if not timeline.bars:
        return ""
    named, version = timeline.bar_reference(run).commit, timeline.bars[0].new.version
    for revision in timeline.revisions:
        if revision.kind == PROMPTED and (
            timeline.graph.reaches(named, revision.commit)
            if isinstance(named, int)
            else not run.surely_before(timeline.history.latest[revision.commit])
        ):
            version = revision.new.version
    return version.prompt or ""
