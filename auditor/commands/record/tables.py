"""Which table a run goes into, and which runs the work tree's tables already hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from auditor.commands.file_names import distinct_name
from auditor.commands.record.union_merge import PLACEHOLDER
from auditor.core import limits
from auditor.core.errors import AuditorError, BadInput, ProblemKind
from auditor.core.files.disk import DiskFiles, StrPath, inside
from auditor.core.files.globs import Globs
from auditor.core.model.run import Run
from auditor.core.model.settings import Settings
from auditor.core.model.words import listed
from auditor.git.branches import current_branch
from auditor.git.repository import Repository
from auditor.git.worktree import tracked
from auditor.results import companion_of, may_hold_runs, missing_columns, read_table
from auditor.results.names import DELIMITED, JSON_LINES

DEFAULT_TABLE = "results/runs.csv"
_BRANCH_IN_CI = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")


def choose_table(disk: DiskFiles, settings: Settings, named: StrPath | None = None) -> str:
    """A path from the root, which may still hold placeholders."""
    globs = Globs(settings.results)
    if named is not None:
        template = _from_root(disk, os.fspath(named), globs)
    else:
        template = inside(settings.record.table) if settings.record.table else _obvious(disk, settings)
    if not globs.matches(template) or not may_hold_runs(template):
        cause = f"No audit would read {template}: it is not a table under {listed(settings.results) or 'any glob'}."
        cure = "Name a .csv, .tsv or .jsonl file there with --table or `[record] table`, or add it to `results`."
        if template == DEFAULT_TABLE:
            cure = f'Add "results/**" to `results` in {settings.path}, or name another table with --table.'
        raise BadInput(cause, cure)
    return template


def fill(template: str, repository: Repository, run_id: str) -> str:
    def value(found: re.Match[str]) -> str:
        if found[0] not in ("{branch}", "{run_id}"):
            raise BadInput(f"The table's name has an unknown placeholder, {found[0]}.", "Use {branch} or {run_id}.")
        return distinct_name(run_id if found[0] == "{run_id}" else _branch(repository))

    return PLACEHOLDER.sub(value, template)


def require_writable(repository: Repository, path: str) -> None:
    file = DiskFiles(repository.require_work_tree()).locate(path)
    if not os.path.exists(file) and tracked(repository, (path,)).get(path):
        cause = "The table is outside this sparse checkout, and a new one would replace it."
        cure = "Add its folder with `git sparse-checkout add`, or record into another table with --table."
        raise AuditorError(cause, cure, path=path)
    if os.path.exists(file) and not os.access(file, os.W_OK):
        raise AuditorError("The table is read-only.", "Make it writable, or name another with --table.", path=path)


def open_quote_notes(disk: DiskFiles, path: str, settings: Settings) -> list[str]:
    """Appending reads little of a table, so this fault would otherwise wait for the next audit."""
    with open(disk.locate(path), "rb") as file:
        quotes = sum(block.count(b'"') for block in iter(partial(file.read, limits.MIB), b""))
    table = read_table(disk.read(path) or b"", path, settings.reading) if quotes % 2 else None
    found = [problem for problem in table.problems if problem.kind is ProblemKind.OPEN_QUOTE] if table else []
    return [f"{path}:{one.line}: {one.cause} {one.cure} No audit can pass until then." for one in found[:1]]


def is_ignored(repository: Repository, path: str) -> bool:
    return repository.try_git("--no-literal-pathspecs", "check-ignore", "--quiet", "--", f"./{path}") is not None


def plain_tables(disk: DiskFiles, settings: Settings) -> list[str]:
    return list(filter(_is_plain, _results(disk, settings)))


def runs_mentioning(text: str, disk: DiskFiles, settings: Settings) -> Iterator[Run]:
    """The runs of every results file that may hold `text`. Plain tables without it are not parsed."""
    word = max(re.findall("[A-Za-z0-9]*", text), key=len).encode()  # the part that no format escapes
    for path in _results(disk, settings):
        data = disk.read(path) or b""
        if _is_plain(path) and word not in data and b"\0" not in data[:200] and not companion_of(path):
            continue
        companion = disk.read(name) if (name := companion_of(path)) else None
        if table := read_table(data, path, settings.reading, companion=companion):
            yield from table.runs(path)


def _from_root(disk: DiskFiles, named: str, globs: Globs) -> str:
    """From the current folder, as in git; or else from the root, as in the settings."""
    path = os.path.realpath(named)
    if not path.startswith(os.path.join(disk.root, "")):
        return inside(named)
    here = os.path.relpath(path, disk.root).replace(os.sep, "/")
    return named.replace("\\", "/") if not globs.matches(here) and globs.matches(named) else here


def _obvious(disk: DiskFiles, settings: Settings) -> str:
    paths = _results(disk, settings)
    if DEFAULT_TABLE in paths:
        return DEFAULT_TABLE
    tables = list(islice((path for path in paths if _takes_rows(disk, path, settings)), 2))
    return tables[0] if len(tables) == 1 else DEFAULT_TABLE


def _results(disk: DiskFiles, settings: Settings) -> list[str]:
    globs = Globs(settings.results)
    paths = {path for root in globs.roots for path in (root, *disk.under(root))}
    return sorted(p for p in paths if globs.matches(p) and may_hold_runs(p) and os.path.isfile(disk.locate(p)))


def _is_plain(path: str) -> bool:
    return path.lower().endswith((*DELIMITED, *JSON_LINES))


def _takes_rows(disk: DiskFiles, path: str, settings: Settings) -> bool:
    if not _is_plain(path):
        return False
    try:
        missing_columns(disk.read(path), path, settings.reading, {})
    except BadInput:
        return False
    return True


def _branch(repository: Repository) -> str:
    """CI systems check out a commit, and give the branch's name in the environment."""
    names = (current_branch(repository), *map(os.environ.get, _BRANCH_IN_CI))
    return next(filter(None, names), f"detached-{(repository.head() or '')[:12]}").removeprefix("refs/heads/")
