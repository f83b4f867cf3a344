"""Changes to what may decide a task's verdicts from outside its bar: a data file, or the names of a glob's files."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from auditor.analysis.context import Context
from auditor.analysis.task_timeline import TaskTimeline
from auditor.core.errors import AuditorError
from auditor.core.model.run import Run
from auditor.core.model.task import Change, Part
from auditor.core.model.window import Window
from auditor.core.model.words import listed
from auditor.history.history import History
from auditor.history.index import PROMPTED, Revision, TaskState
from auditor.tasks.contents import content_of
from auditor.tasks.differences import MOST_CHANGES, changed_file
from auditor.tasks.pointers import part_for

if TYPE_CHECKING:
    from auditor.core.model.drift import Obstacle


class NearbyChanges:
    def __init__(self, context: Context, largest: float = math.inf) -> None:
        """A file of more than `largest` bytes is not parsed, so saving it in another way counts as a change."""
        self._context, self._history, self._largest = context, context.history, largest
        self._found: dict[tuple[str | None, str | None], tuple[Change, ...]] = {}
        self._files: dict[tuple[str | None, ...], tuple[Change, ...]] = {}
        self._last_opened: dict[str, tuple[str, Part]] = {}

    @cached_property
    def revisions(self) -> dict[str, list[Revision]]:
        """By task. A merge counts only for what no parent had."""
        history, found = self._history, dict[str, list[Revision]]()
        for task, states in history.index.task_states.changes.items():
            varies = len(states) > 1 and len({state.version.nearby for _, state in states if state}) > 1
            for commit, new in states if varies else ():
                before = [old for parent in history.graph.parents(commit) if (old := history.task_state(task, parent))]
                if new and new.present and before and all(old.version.nearby != new.version.nearby for old in before):
                    found.setdefault(task, []).append(Revision(PROMPTED, commit, before[0], new))
        return found

    def between(self, old: TaskState, new: TaskState) -> tuple[Change, ...]:
        """Empty where the files were only saved in another way. The tasks that share them are compared once."""
        key = old.version.nearby, new.version.nearby
        if key not in self._found:
            self._found[key] = tuple(islice(self._changes(old, new), MOST_CHANGES))
        return self._found[key]

    def _changes(self, old: TaskState, new: TaskState) -> Iterator[Change]:
        bars = [self._history.load(side).bar for side in (old, new)]
        for was, now in zip(*([part.data for part in bar.nearby if part.data] for bar in bars), strict=False):
            yield from _moves(was, now)
        before, after = ({part.path: part for part in bar.nearby if not part.data} for bar in bars)
        inside, tables = {part.path for bar in bars for part in bar.parts}, self._history.index.tables.changes
        renamed = {part.digest for part in before.values()} & {part.digest for part in after.values()}
        for path in sorted(path for path in (before.keys() | after.keys()) - inside if path not in tables):
            one, other = before.get(path), after.get(path)
            if one != other and ((one and other) or (one or after[path]).digest not in renamed):
                yield from self._file_changes(old, one, new, other)

    def _file_changes(self, old: TaskState, was: Part | None, new: TaskState, now: Part | None) -> tuple[Change, ...]:
        key = was and was.path, was and was.digest, now and now.path, now and now.digest
        if key not in self._files:
            sides = was and self._opened(old, was), now and self._opened(new, now)
            differ = len({side and side.digest for side in sides}) > 1
            self._files[key] = tuple(islice(changed_file(*sides), MOST_CHANGES)) if differ else ()
        return self._files[key]

    def _opened(self, state: TaskState, part: Part) -> Part:
        """A file's new version is mostly the old one of its next change."""
        content_id, opened = self._last_opened.get(part.path, ("", part))
        if content_id != part.digest:
            opened = _open(self._history, state, part, self._largest)
            self._last_opened[part.path] = part.digest, opened
        return opened

    def doubts(self, tasks: Iterable[str], windows: Sequence[Window]) -> Iterator[Obstacle]:
        """The changes that lie between two of a task's runs in these windows, and that nobody has waived."""
        from auditor.analysis.comparability import POSSIBLE_EDIT
        from auditor.core.model.drift import Obstacle

        context, changed = self._context, self.revisions.keys() & tasks
        for task, found in context.runs_of(changed) if changed else ():
            timeline = TaskTimeline(context, task, found)
            runs = [run for run in timeline.runs if any(window.holds(run.started) for window in windows)]
            states = {(one := _state_of(timeline, run)).readable_at: one for run in runs}
            for old, new in pairwise(states[commit] for commit in sorted(states)):
                changes = self.between(old, new) if old.version.nearby != new.version.nearby else ()
                if changes and timeline.equivalent(old, new) and not context.waiver(task, key_of(new)):
                    yield Obstacle(POSSIBLE_EDIT, task, f"{paths_of(changes)} changed between runs of {task}.")

    def at_last_runs(self, tasks: set[str], window: Window) -> dict[str, str | None]:
        """A digest of each task's files at its last run. Only a change that is in doubt gives a new one."""
        context, present = self._context, self._history.state(self._context.top).present()
        digests = {task: present[task].nearby for task in tasks & present.keys()}
        for task, found in context.runs_of(changed) if (changed := self.revisions.keys() & tasks) else ():
            timeline = TaskTimeline(context, task, found)
            at = max(_state_of(timeline, run).readable_at for run in timeline.runs if window.holds(run.started))
            digests[task] = (self.revisions[task][0].old or self.revisions[task][0].new).version.nearby
            for _, commit, old, new in self.revisions[task]:
                is_in_force = context.graph.reaches(at, commit) and not context.waiver(task, key_of(new))
                if old and is_in_force and self.between(old, new):
                    digests[task] = new.version.nearby
        return digests


def key_of(state: TaskState) -> str:
    """What a waiver names in place of a bar, so that it accepts no later change."""
    return state.version.nearby or state.version.bar


def paths_of(changes: Iterable[Change]) -> str:
    return listed(dict.fromkeys(change.path or "" for change in changes), 3)


def _state_of(timeline: TaskTimeline, run: Run) -> TaskState:
    """That of the commit which the run names, or else the one in force at its start."""
    history, named = timeline.history, timeline.bar_reference(run).commit
    line = history.index.task_states.along(timeline.task, named if isinstance(named, int) else timeline.context.top)
    held = (one for at, one in line if one and (isinstance(named, int) or not run.surely_before(history.latest[at])))
    return next(held, None) or timeline.used(run).new


def _open(history: History, state: TaskState, part: Part, largest: float) -> Part:
    if part.text is None:
        with suppress(AuditorError):  # its ID has changed, which is enough to go by
            data = history.files(state.readable_at).read(part.path) or b""
            return part_for(part.role, part.path, content_of(data, part.path)) if len(data) <= largest else part
    return part


def _moves(old: dict[str, tuple[str, str]], new: dict[str, tuple[str, str]]) -> Iterator[Change]:
    """Each side maps a name within the glob to its file and content."""
    gone, come = (
        [file for name, file in own.items() if file[1] != other.get(name, ("", ""))[1]]
        for own, other in ((old, new), (new, old))
    )
    places = {digest: path for path, digest in come}
    for path, digest in gone:
        yield from [Change(f"{path} (moved)", path, places[digest], places[digest])] if digest in places else ()
