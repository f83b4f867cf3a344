"""Copying the runs of logs into a small table that can be committed, without their prompts and outputs."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from auditor.commands.lock import locked, sweep
from auditor.commands.record.tables import (
    DEFAULT_TABLE,
    choose_table,
    fill,
    is_ignored,
    open_quote_notes,
    plain_tables,
    require_writable,
)
from auditor.commands.record.union_merge import arrange_merging
from auditor.core.errors import BadInput
from auditor.core.files.atomic import write_atomically
from auditor.core.files.disk import DiskFiles, StrPath
from auditor.core.model.run import TEXT_FIELDS, Rows, Run, Table
from auditor.core.model.settings import ReadOptions, Settings
from auditor.core.model.words import count, listed
from auditor.git.repository import Repository, open_repository
from auditor.history.ledger import refuse_unread
from auditor.results import read_named
from auditor.results.import_table import ImportTable, has_imports
from auditor.results.run_identity import Trials, identified, may_be_another_trial
from auditor.results.standing_notes import standing_notes
from auditor.settings import settings_of
from auditor.tasks import Suite, loader_of, read_suite

_SPARE_TABLE = "results/imported.csv"


class Imported(NamedTuple):
    table: str  # from the repository's root
    added: int
    repeated: int  # runs that were there already, each counted once however many logs hold it
    rewritten: tuple[Run, ...] = ()  # those of them that a log now gives another verdict; the first rows stand
    notes: tuple[str, ...] = ()


class ImportedLog(NamedTuple):
    """A file's runs, each with its identity."""

    path: str
    sha256: str
    chunks: Sequence[Rows]


def import_runs(*paths: StrPath, table: StrPath | None = None, repo: StrPath = os.curdir) -> Imported:
    """Append the runs of these files and folders that are not there yet. Safe to call many times at once.

    Raises AuditorError, with no row written, if a row cannot be read.
    """
    if not paths:
        raise BadInput("No log is named.", "Give a file or a folder, as in `auditor import logs`.")
    repository = open_repository(repo)
    root, settings = repository.require_work_tree(), settings_of(repository)
    head = repository.head() if loader_of(settings).has_long_ids else None
    reading = reading_for(read_suite(repository.files_at(head), settings), settings) if head else settings.reading
    tables = read_named(paths, reading)
    refuse_unread([(path, problem) for path, found in tables for problem in found.problems])
    trials = Trials()
    logs = [log_of(path, found, root, trials.identified) for path, found in tables]
    template = table_for_imports(repository, settings, table, [log.path for log in logs])
    done = append_logs(repository, settings, template, logs)
    return done._replace(notes=(*notes_of(tables), *done.notes))


def reading_for(suite: Suite, settings: Settings) -> ReadOptions:
    """Only a log can tell tests of one name apart, so their rows must get the long IDs as they are copied."""
    return settings.reading._replace(long_ids=tuple(name for name, task in suite.tasks.items() if name == task.long_id))


def log_of(
    path: str, table: Table, root: str, identify: Callable[[Table, str], Iterable[Rows]] = identified
) -> ImportedLog:
    real = os.path.realpath(path)
    name = os.path.relpath(real, root) if real.startswith(os.path.join(root, "")) else real
    sha256 = ""
    if os.path.isfile(path):  # a pipe cannot be read twice
        with open(path, "rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return ImportedLog(path, sha256, list(identify(table, name)))


def notes_of(tables: Iterable[tuple[str, Table]]) -> list[str]:
    """What the readers passed over is said now, since the table will not show it."""
    first = {note: path for path, note in reversed(list(standing_notes(list(tables))))}
    return [f"{path}: {note}" for note, path in first.items()]


def table_for_imports(repository: Repository, settings: Settings, named: StrPath | None, inputs: Iterable[str]) -> str:
    """That of `record`, unless that is only the harness's own output, which it may overwrite or git may ignore."""
    disk, sources = DiskFiles(repository.require_work_tree()), set(map(os.path.realpath, inputs))
    template = choose_table(disk, settings, named)
    if named is None and not settings.record.table:
        if template != DEFAULT_TABLE and (disk.locate(template) in sources or is_ignored(repository, template)):
            template = choose_table(disk, settings, disk.locate(DEFAULT_TABLE))
        if disk.locate(template) in sources and not has_imports(disk.locate(template)):
            template = choose_table(disk, settings, disk.locate(_SPARE_TABLE))
    return template


def append_logs(repository: Repository, settings: Settings, template: str, logs: Sequence[ImportedLog]) -> Imported:
    disk = DiskFiles(repository.require_work_tree())
    path = fill(
        template, repository, "import-" + hashlib.sha256(repr([log.sha256 for log in logs]).encode()).hexdigest()[:12]
    )
    # Of a log and its re-scored copy, the first to be met is the one that stands.
    logs = sorted(logs, key=lambda log: any(rows.has("rescored") for rows in log.chunks))
    with locked(repository):
        target = ImportTable(disk.locate(path), path, settings.reading)
        sifter = _Sifter(_imported_so_far(disk, settings, path, target))
        fresh = [(rows, log.sha256) for log in logs for chunk in log.chunks if (rows := sifter.new_in(chunk, log.path))]
        notes = _write(repository, template, path, target, fresh) if fresh else []
        notes += open_quote_notes(disk, path, settings) if fresh else []
    if sifter.nameless:
        notes.append(f"Left out {count(sifter.nameless, 'run')} with no task's name.")
    if sifter.unsure:
        notes.append(
            f"Left out {count(sifter.unsure.total(), 'run')} in {listed(sifter.unsure, 3)} as already imported. "
            "Without an exact time, a new trial can look like a copy: if it is one, give it a `run_id` of its own, "
            "and import it again."
        )
    return Imported(path, sum(len(rows) for rows, _ in fresh), sifter.repeated, tuple(sifter.rewritten), tuple(notes))


def _imported_so_far(disk: DiskFiles, settings: Settings, path: str, target: ImportTable) -> Iterator[tuple[str, str]]:
    yield from target.imported()
    yield from imported_runs(disk, settings, path)


def imported_runs(disk: DiskFiles, settings: Settings, but: str = "") -> Iterator[tuple[str, str]]:
    """The identity and verdict of each, from every table but one."""
    for other in tables_with_imports(disk, settings):
        if other != but:
            yield from ImportTable(disk.locate(other), other, settings.reading).imported()


def tables_with_imports(disk: DiskFiles, settings: Settings) -> list[str]:
    return [path for path in plain_tables(disk, settings) if has_imports(disk.locate(path))]


class _Known(NamedTuple):
    verdict: str
    is_counted: bool  # as added or as repeated, so that a further copy is neither


_known = cache(_Known)  # a million runs share these few


class _Sifter:
    def __init__(self, imported: Iterable[tuple[str, str]]) -> None:
        # A million IDs would not fit as text, and one large dict needs half as much again each time that it grows.
        self._verdicts: list[dict[int, _Known]] = [{} for _ in range(256)]
        for uid, verdict in imported:
            key, shard = divmod(hash(uid), 256)
            self._verdicts[shard][key] = _known(verdict, False)
        self.repeated, self.nameless, self.rewritten = 0, 0, list[Run]()
        self.unsure: Counter[str] = Counter()  # by file, the runs that were taken for copies and may be new trials

    def new_in(self, rows: Rows, path: str) -> Rows:
        if not rows.is_full("task"):  # a log can hold such runs, and a table cannot
            self.nameless += sum(rows.where("task", ""))
            rows = Rows.from_runs([run for run in rows.runs(path) if run.task])
        new, differing, uids = [], [], rows.column("uid")
        for at, (code, verdict) in enumerate(zip(map(hash, uids), rows.column("verdict"), strict=True)):
            key, shard = divmod(code, 256)
            first = self._verdicts[shard].get(key)
            self._verdicts[shard][key] = _known(first.verdict if first else verdict, True)
            if first is None:
                new.append(at)
                continue
            self.repeated += not first.is_counted
            if may_be_another_trial(uids[at], rows.starts[at], rows.spans[at]):
                self.unsure[path] += 1
            if first.verdict != verdict:
                differing.append(at)
        self.rewritten += rows.pick(path, differing)
        return rows if len(new) == len(rows) else Rows.from_runs(list(rows.pick(path, new)))


def _write(
    repository: Repository, template: str, path: str, target: ImportTable, fresh: list[tuple[Rows, str]]
) -> list[str]:
    file = DiskFiles(repository.require_work_tree()).locate(path)
    require_writable(repository, path)
    sweep(file)
    write_atomically(
        file, target.extended(fresh, {name for rows, _ in fresh for name in TEXT_FIELDS if rows.has(name)})
    )
    notes = []
    if attributes := arrange_merging(repository, template):
        notes.append(f"Commit {attributes} too: it lets branches that record runs merge without conflict.")
    if is_ignored(repository, path):
        notes.append(f"git ignores {path}, so no other clone will see these runs. Commit it with `git add --force`.")
    return notes
