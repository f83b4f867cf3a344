"""The results files of the work tree, tracked or not."""

from __future__ import annotations

import os
from collections.abc import Container
from functools import partial

from auditor.core import limits
from auditor.core.errors import BadInput
from auditor.core.files.disk import DiskFiles
from auditor.core.files.globs import Globs
from auditor.git.repository import Repository
from auditor.git.worktree import tracked, unchanged_blobs
from auditor.history.ledger import Versions
from auditor.history.tables import TableVersions
from auditor.results.linked_folders import results_on_disk
from auditor.results.log_reader import find_companion

# Less than this is hashed sooner than git can say that it is unchanged.
_MANY_FILES, _MANY_BYTES = 200, 16 * limits.MIB


def work_tree_tables(
    repository: Repository,
    globs: Globs,
    task_files: Container[str],
    untracked_only: bool,
    versions: TableVersions,
    committed: Versions,
) -> Versions:
    """With `untracked_only`, what git tracks is taken from `committed`, as when a past revision is audited."""
    disk = DiskFiles(repository.require_work_tree())
    try:
        listing = results_on_disk(disk, globs)
        paths = [path for path in listing.paths if path not in task_files]
        missing = committed.keys() - set(paths)
        index = tracked(repository, listing.roots) if missing or untracked_only else {}
        found = dict(committed) if untracked_only else {path: committed[path] for path in missing if index.get(path)}
        known = unchanged_blobs(repository, listing.roots) if _is_much(disk, paths) else {}
        for path in paths:
            is_taken = untracked_only and (path in index or path in found)
            if not is_taken and (version := _version(disk, path, known, versions)):
                found[path] = version
    except BadInput as error:
        cure = f"{error.cure} For results kept elsewhere, use `auditor audit --results PATH`."
        raise BadInput(error.cause, cure, path=error.path) from None
    return found


def _is_much(disk: DiskFiles, paths: list[str]) -> bool:
    if len(paths) > _MANY_FILES:
        return True
    return sum(map(os.path.getsize, filter(os.path.isfile, map(disk.locate, paths)))) > _MANY_BYTES


def _version(disk: DiskFiles, path: str, known: dict[str, str], versions: TableVersions) -> str | None:
    def blob(name: str) -> str | None:
        if name in known or not os.path.isfile(disk.locate(name)):
            return known.get(name)
        read = partial(_read, disk, name)
        return versions.adopt(read(), read)

    own, companion = blob(path), find_companion(path, disk)
    return own and "+".join(filter(None, [own, companion and blob(companion)]))


def _read(disk: DiskFiles, path: str) -> bytes:
    return disk.read(path) or b""
