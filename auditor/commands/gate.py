"""The jobs of `gate` and `baseline`: find the files and the settings, then compare or accept."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from auditor import results
from auditor.core.errors import BadInput, MissingHistory
from auditor.core.files.atomic import write_atomically
from auditor.core.files.disk import DiskFiles, inside, read_file
from auditor.core.files.documents import parse_json
from auditor.core.model.run import Rows, Run, Table
from auditor.core.model.settings import GateSettings, ReadOptions, Settings
from auditor.gate.baseline import Succession, accept, succession
from auditor.gate.manifest import Manifest, parse_manifest, read_manifest
from auditor.git.repository import Repository, find_repository
from auditor.git.settings_files import suite_around
from auditor.settings import load_settings

_MANIFEST_KEYS = frozenset(("corpus_hash", "probes", "failure_count"))


class Baseline(NamedTuple):
    manifest: Manifest
    settings: Settings  # from wherever the manifest is from


def load_run(path: str, settings: Settings, assume_clean: bool = False) -> Manifest:
    """From a manifest, a harness's log, any other results file, or a folder of them."""
    data = None if os.path.isdir(path) else read_file(path)
    return _load(
        path, data, settings, assume_clean, lambda: _with_stamps(results.read_named([path], _reading(settings)))
    )


def _with_stamps(tables: list[tuple[str, Table]]) -> list[tuple[str, Table]]:
    """A log may call its tree dirty though `auditor run` saw the committed bar. Only the imported row says so."""
    doubted = {run.uid for path, table in tables if _is_dirty(table) for run in table.runs(path) if run.uid}
    stamps = _stamps(doubted) if doubted else {}

    def stamped(run: Run) -> Run:
        row = stamps.get(run.uid) if run.dirty and not run.bar else None
        return run._replace(bar=row.bar, commit=row.commit, dirty=None) if row else run

    def chunks(table: Table) -> tuple[Rows, ...]:
        return tuple(Rows.from_runs(list(map(stamped, rows.runs("")))) for rows in table.chunks)

    return [(path, table._replace(chunks=chunks(table))) for path, table in tables] if stamps else tables


def _is_dirty(table: Table) -> bool:
    return any(rows.has("dirty") for rows in table.chunks)


def _stamps(uids: set[str]) -> dict[str | None, Run]:
    from auditor.commands.import_runs import tables_with_imports

    disk, settings = _work_tree(), _local_settings()
    paths = tables_with_imports(disk, settings)
    tables = filter(None, (results.read_table(disk.read(path) or b"", path, settings.reading) for path in paths))
    wanted = (rows for table in tables for rows in table.chunks if not uids.isdisjoint(rows.column("uid")))
    return {run.uid: run for rows in wanted for run in rows.runs("") if run.uid in uids and run.bar and not run.dirty}


def _reading(settings: Settings) -> ReadOptions:
    return settings.reading._replace(with_assertions=True)


def _load(
    name: str, data: bytes | None, settings: Settings, assume_clean: bool, read: Callable[[], list[tuple[str, Table]]]
) -> Manifest:
    """A file that holds no runs is taken for a manifest, so that it gets a manifest's errors."""
    if data is not None and not _is_results(data, name, settings):
        return parse_manifest(data, name, settings.gate.ignore_fields)
    from auditor.commands.log_manifest import manifest_of_logs

    return read_manifest(manifest_of_logs(name, read(), assume_clean), name)


def _is_results(data: bytes, name: str, settings: Settings) -> bool:
    with suppress(BadInput):
        document = parse_json(data, name)
        if isinstance(document, dict) and not _MANIFEST_KEYS.isdisjoint(document):
            return False
    table = results.read_table(data, name, settings.reading)
    return table is not None and (bool(table.size) or any(problem.task for problem in table.problems))


def planned_run(contract: str, corpus_hash: str, judge_model: str | None, judge_prompt_hash: str | None) -> Manifest:
    judge = {"model": judge_model, "prompt_hash": judge_prompt_hash} if judge_model or judge_prompt_hash else None
    return read_manifest({"contract_version": contract, "corpus_hash": corpus_hash, "judge": judge}, "the planned run")


def load_baseline(source: str | None, assume_clean: bool = False) -> Baseline:
    """`source` is a file, REV:PATH, REV: for the path that REV's settings give, or None for the work tree's."""
    if source is not None and ":" in source and not os.path.isabs(source):
        revision, _, path = source.partition(":")
        repository = find_repository()
        # The revision goes first, or a pull request could add a file with that very name.
        if repository and repository.try_resolve(revision):
            return _committed_baseline(repository, revision, path, assume_clean)
        if not os.path.exists(source):
            cause = f"{source} is not a file, and {revision!r} is not a commit here."
            raise MissingHistory(cause, "Check the name. In CI, fetch that branch first (`fetch-depth: 0`).")
    settings = _local_settings()
    source = source if source is not None else _configured(settings.gate, "--baseline")
    return Baseline(load_run(source, settings, assume_clean), settings)


def _committed_baseline(repository: Repository, revision: str, path: str, assume_clean: bool) -> Baseline:
    """The settings are the revision's too, so that a pull request cannot add to `ignore_fields` or turn a polarity."""
    files = repository.files_at(revision)
    settings = load_settings(files)
    if path.startswith(("./", "../")) and repository.work_tree:
        here = os.path.relpath(os.path.realpath("."), os.path.realpath(repository.work_tree))
        path = posixpath.join(here.replace(os.sep, "/"), path)
    path = path or settings.gate.baseline or ""
    if not path:
        raise BadInput(f"The settings at {revision} have no `[gate] baseline`.", f"Give --baseline {revision}:PATH.")
    data = files.read(inside(path))
    if data is None:
        cure = "Give the path from the repository's root, and commit the baseline there first."
        raise BadInput(f"{revision} has no file {path}.", cure)
    name, companion = f"{revision}:{path}", results.companion_of(path)

    def read() -> list[tuple[str, Table]]:
        table = results.read_table(
            data, path, _reading(settings), companion=files.read(companion) if companion else None
        )
        return [(name, table)] if table else []

    return Baseline(_load(name, data, settings, assume_clean, read), settings)


def _configured(settings: GateSettings, option: str) -> str:
    if settings.baseline is None:
        raise BadInput("No baseline is named.", f"Give {option} FILE, or set `[gate] baseline` in auditor.toml.")
    return os.path.relpath(_work_tree().locate(settings.baseline))


def _local_settings() -> Settings:
    return load_settings(_work_tree())


def _work_tree() -> DiskFiles:
    """Found without git, which a harness's container often lacks, or which distrusts the checkout's owner."""
    return DiskFiles(os.path.join(*suite_around(os.getcwd())))


def write_baseline(run_path: str, output: str | None, reason: str, assume_clean: bool = False) -> Succession:
    settings = _local_settings()
    output = output if output is not None else _configured(settings.gate, "--output")
    run = load_run(run_path, settings, assume_clean)
    text = json.dumps(accept(run, reason), indent=2, ensure_ascii=False) + "\n"
    old = _replaced(output, settings.gate)
    write_atomically(output, text.encode(errors="backslashreplace"))
    return succession(old, run._replace(name=output))


def is_watched() -> bool:
    """Whether the settings name a baseline, so that `check` reports changes to it."""
    return _local_settings().gate.baseline is not None


def _replaced(path: str, settings: GateSettings) -> Manifest | None:
    """The baseline that is about to be overwritten. A broken one may be, but some other file may not."""
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path):
        raise BadInput("This is not a regular file.", "Give --output the path of a JSON file.", path=path)
    try:
        old = parse_manifest(read_file(path), path, settings.ignore_fields)
    except BadInput:
        if path.lower().endswith(".json") or os.path.getsize(path) == 0:
            return None
    else:
        if not old.document or old.contract or old.corpus_hash or old.failures is not None or old.schema > 1:
            return old
    cure = "Give --output another path, or delete this file first."
    raise BadInput("This file is not a baseline, so it was not overwritten.", cure, path=path)
