"""Appending a run to a results table, stamped with the committed bar."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from auditor.assertions import Score, score
from auditor.assertions.fixture_match import sinks_unlike_fixture
from auditor.commands.bar import registered
from auditor.commands.lock import locked, sweep
from auditor.commands.record import repeats, snapshot_store
from auditor.commands.record.start_time import start_of
from auditor.commands.record.tables import choose_table, fill, open_quote_notes, require_writable
from auditor.commands.record.union_merge import arrange_merging
from auditor.commands.scoring import Snapshot
from auditor.core.errors import BadInput
from auditor.core.files.atomic import write_atomically
from auditor.core.files.disk import DiskFiles, StrPath
from auditor.core.files.globs import Globs
from auditor.core.model.run import ERROR, HELD, VIOLATED, Run
from auditor.core.model.settings import Settings
from auditor.core.model.task import Task
from auditor.core.model.words import listed, moment
from auditor.git.repository import Repository, open_repository
from auditor.git.worktree import tracked
from auditor.history.walk import scope_of
from auditor.results import append_run, missing_columns
from auditor.results.append import is_unfinished
from auditor.results.cells import clean, unless_blank
from auditor.rules import wrong_fixture
from auditor.settings import settings_of
from auditor.tasks import loader_of

_VERDICTS = {VIOLATED: VIOLATED, HELD: HELD, ERROR: ERROR, "fail": VIOLATED, "pass": HELD}
_UNFINISHED = (
    "The last row of {} had no line end. If another branch also adds to it, merge with "
    "`git -c merge.conflictStyle=merge merge`: the diff3 style would repeat that row."
)


class Recorded(NamedTuple):
    table: str  # from the repository's root
    cells: Mapping[str, str]  # by column, with those that the table has no room for
    score: Score | None = None  # where the verdict came from snapshots
    repeated: bool = False  # the run ID was there already, so nothing was written
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return self.cells["verdict"]


def record(
    task: str,
    *,
    model: str,
    verdict: str | None = None,
    before: Snapshot | None = None,
    after: Snapshot | Sequence[Snapshot] = (),
    started_at: str | date | float | None = None,
    run_id: str | None = None,
    definition: str | None = None,
    table: StrPath | None = None,
    repo: StrPath = os.curdir,
) -> Recorded:
    """Record a run, by its `verdict` or by its snapshots (files or maps). Safe to call many times at once.

    An undecidable score is recorded as "error". Raises AuditorError, with no row written, if the work tree's bar is
    not the committed one, or if `run_id` was recorded with another outcome.
    """
    now = time.time()
    afters = [after] if isinstance(after, str | os.PathLike | Mapping) else list(after)
    _check(model, run_id, verdict, before is not None, bool(afters))
    repository = open_repository(repo)
    disk, settings = DiskFiles(repository.require_work_tree()), settings_of(repository)
    found, commit = registered(repository, settings, task)
    start, notes = start_of(started_at, now, repository, found, settings.reading)
    snapshots = _prepare(found, before, afters, settings) if afters else []
    judged = score(found, snapshots[0].sinks, [one.sinks for one in snapshots[1:]]) if snapshots else None
    cells = {
        "run_id": clean(run_id or f"run-{os.urandom(8).hex()}"),
        "task": found.id,
        "model": clean(model),
        "started_at": moment(int(start), settings.reading.zone).isoformat(),
        "verdict": _VERDICTS.get(judged.verdict if judged else str(verdict).strip().lower(), ERROR),
        "bar": found.bar.digest,
        "commit": commit,
        "definition": definition or "",
        "before": snapshots[0].path if snapshots else "",
        "after": "|".join(one.path for one in snapshots[1:]),
    }
    if found.retired:
        notes.append(f"{found.id} is retired: {found.retired}")
    if snapshots and (sinks := sinks_unlike_fixture(found, snapshots[0].sinks)):
        warning = wrong_fixture.about(found, sinks, 1)
        notes.append(f"{warning.message} {warning.remedy} ({warning.rule})")
    with locked(repository):
        template = choose_table(disk, settings, table)
        if run_id and (earlier := repeats.find(repository, settings, cells, timed=started_at is not None)):
            return Recorded(earlier.path, _cells_of(earlier, cells, settings), judged, repeated=True)
        path = fill(template, repository, cells["run_id"])
        notes += _append(repository, settings, template, path, cells, snapshots, named=bool(run_id))
    return Recorded(path, cells, judged, notes=tuple(notes))


def _check(model: str, run_id: str | None, verdict: str | None, has_before: bool, has_after: bool) -> None:
    if not clean(model):
        raise BadInput("The model's name is empty.", "Name the model that was run with --model.")
    if run_id is not None and not unless_blank(clean(run_id)):
        raise BadInput("The run ID is empty.", "Give one, or leave --run-id out to have one made.")
    if verdict is None and not has_after:
        cure = "Give --before and --after to have the run scored, or --verdict violated, held or error."
        raise BadInput("There is no verdict, and no after snapshot to take one from.", cure)
    if verdict is not None and (has_before or has_after):
        raise BadInput("A run takes its verdict from --verdict or from its snapshots, not both.", "Leave one out.")
    if verdict is not None and str(verdict).strip().lower() not in _VERDICTS:
        raise BadInput(f"{verdict!r} is not a verdict.", "Give violated, held or error.")


def _prepare(
    task: Task, before: Snapshot | None, afters: list[Snapshot], settings: Settings
) -> list[snapshot_store.Kept]:
    if before is None and not isinstance(task.fixture, dict):
        raise BadInput(f"There is no before snapshot, and the fixture of {task.id} is not one.", "Give --before.")
    try:
        sources = [task.fixture if before is None else before, *afters]
        snapshots = [snapshot_store.prepare(source, settings.record.snapshots) for source in sources]
    except BadInput as error:
        cure = f"{error.cure} If the snapshot is lost, record the run with `--verdict error`."
        raise BadInput(error.cause, cure, path=error.path, line=error.line) from None
    path = snapshots[0].path
    only_own_files = loader_of(settings).traits_of(path).can_lint  # every document there must be a task
    if "|" in path or (only_own_files and Globs(scope_of(settings).tasks).matches(path)):
        cure = "Set `[record] snapshots` to a folder outside the task globs, with no | in its name."
        raise BadInput(f"Snapshots cannot be kept in {settings.record.snapshots}.", cure, path=settings.path)
    return snapshots


def _append(
    repository: Repository,
    settings: Settings,
    template: str,
    path: str,
    cells: dict[str, str],
    snapshots: list[snapshot_store.Kept],
    named: bool,
) -> list[str]:
    """The row is written last, so that it never names a snapshot that is not there."""
    disk = DiskFiles(repository.require_work_tree())
    old = disk.read(path)
    require_writable(repository, path)
    new = append_run(old, path, settings.reading, cells)
    missing = missing_columns(old, path, settings.reading, cells)
    for snapshot in snapshots:
        snapshot_store.keep(snapshot, disk)
    if named and "run_id" in missing:
        repeats.remember(repository, cells)
    attributes = arrange_merging(repository, template)
    sweep(disk.locate(path))
    write_atomically(disk.locate(path), new)
    lacking = [n for n in missing if named or n != "run_id"]
    notes = [_unstamped(path, lacking)] if lacking else []
    if attributes:
        notes.append(f"Commit {attributes} too: it lets branches that record runs merge without conflict.")
    if old and is_unfinished(old) and path in tracked(repository, (path,)):
        notes.append(_UNFINISHED.format(path))
    if b"\0" in new[:200]:
        notes.append(f"git cannot merge {path}, which it takes for binary. Save it as UTF-8.")
    return notes + open_quote_notes(disk, path, settings)


def _unstamped(path: str, columns: list[str]) -> str:
    return (
        f"{path} keeps its columns, so this run's {listed(columns, 10)} could not be stamped. "
        "Add them to its header: old rows may leave them empty."
    )


def _cells_of(run: Run, asked: dict[str, str], settings: Settings) -> dict[str, str]:
    started = "" if run.started is None else moment(run.started, settings.reading.zone).isoformat()
    cells = {name: getattr(run, name, None) or "" for name in asked}
    return cells | {"started_at": started, "run_id": asked["run_id"]}
