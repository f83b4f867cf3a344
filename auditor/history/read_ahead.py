"""A second process that parses tables while the first still walks the commits.

It only fills the cache, from the newest version back. If it is slow, fails or guesses wrong, the first process does
the work itself.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import subprocess
import sys
from collections.abc import Iterator

from auditor.core.files.globs import Globs
from auditor.git.partial import is_partial
from auditor.git.repository import Repository, open_repository
from auditor.history.cache import Cache
from auditor.history.index import Scope
from auditor.history.index_format import scope_from_json
from auditor.history.tables import TableVersions
from auditor.results import may_hold_runs

WORTH_A_PROCESS = 4096  # KiB of git objects
_FILE_FOR_EACH_RUN = 200  # such files in a row show that handing them over would cost more than reading them


@contextlib.contextmanager
def reading_ahead(repository: Repository, head: str, scope: Scope) -> Iterator[None]:
    """Only the first time, since later there are few new versions."""
    cache, key, process = Cache(repository.common_dir), ("read ahead", scope), None
    can_help = cache.get(key) is None and (os.cpu_count() or 1) > 1 and not is_partial(repository)
    if can_help and repository.size() >= WORTH_A_PROCESS:
        cache.put(key, b"")
        # Started in this package's folder and with -P, so that nothing is imported from the audited repository.
        argv = [sys.executable, "-P", "-m", __name__, repository.folder, head, json.dumps(scope)]
        quiet = subprocess.DEVNULL
        with contextlib.suppress(OSError):
            if cache.get(key) is not None:
                process = subprocess.Popen(argv, cwd=os.path.dirname(__file__), stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        if process:
            process.kill()
            process.wait()


def fill_cache(folder: str, head: str, scope: Scope) -> None:
    repository, globs = open_repository(folder), Globs(scope.results)
    versions = TableVersions(repository.objects, Cache(repository.common_dir), scope.reading)
    repository.objects.use_library()
    small = 0
    for path, old, new in repository.file_changes([head], globs.roots):
        if globs.matches(path) and may_hold_runs(path):
            delta = versions.compute(path, old, new)
            small = small + 1 if delta.gained.size < 2 and not (old and delta.appended) else 0
            if small > _FILE_FOR_EACH_RUN:
                return


if __name__ == "__main__":
    gc.disable()
    fill_cache(sys.argv[1], sys.argv[2], scope_from_json(json.loads(sys.argv[3])))
