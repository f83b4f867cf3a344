"""Saving the index during a long walk, so that one which is interrupted or killed need not start again."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator

from auditor.history.index import HistoryIndex
from auditor.history.index_format import index_bytes

SECONDS_APART = 3.0
WALK_PER_SAVE = 50  # the least ratio of the time spent walking to that spent saving


def with_checkpoints(commits: Iterable[int], index: HistoryIndex, save: Callable[[bytes], None]) -> Iterator[int]:
    """`commits` yields each as it is recorded. Only the mainline has commits whose ancestors are all before them."""
    due = time.monotonic() + SECONDS_APART
    for commit in commits:
        if (start := time.monotonic()) >= due and commit == index.graph.landing(commit) != index.graph.tip:
            save(index_bytes(index.up_to(commit)))
            due = start + max(SECONDS_APART, WALK_PER_SAVE * (time.monotonic() - start))
        yield commit
