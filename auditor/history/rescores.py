"""The stored verdicts under rescores/, as they are now and as the history had them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from auditor.core.errors import BadInput
from auditor.core.files.disk import DiskFiles
from auditor.core.model.task import Files
from auditor.history.history import History
from auditor.history.sources import UNCOMMITTED
from auditor.results.names import RESCORES
from auditor.results.rescores import Rescore, read_rescores

Claim = tuple[str, str, str, str]


class Stored(NamedTuple):
    row: Rescore
    path: str
    line: int


class LostRescore(NamedTuple):
    stored: Stored
    parent: int  # a commit that has it
    commit: int  # the one that lacks it, or UNCOMMITTED


class StoredRescores:
    def __init__(self, history: History, top: int, disk: DiskFiles | None) -> None:
        self.history, self.top, self.disk = history, top, disk
        self._tables: dict[tuple[str, str | None], list[Stored]] = {}

    def _in(self, files: Files) -> Iterator[Stored]:
        for path in (path for path in files.under(RESCORES) if path.lower().endswith(".csv")):
            key = path, files.content_id(path)
            if key not in self._tables:
                self._tables[key] = [
                    Stored(row, path, line) for line, row in read_rescores(files.read(path) or b"", path)
                ]
            yield from self._tables[key]

    def at(self, commit: int) -> dict[Claim, Stored]:
        """A past table that was damaged counts for as much of it as comes before the damage."""
        found: dict[Claim, Stored] = {}
        with contextlib.suppress(BadInput):
            found.update((one.row.claim, one) for one in self._in(self.history.files(commit)))
        return found

    @cached_property
    def on_disk(self) -> dict[Claim, Stored]:
        return {one.row.claim: one for one in self._in(self.disk)} if self.disk else {}

    @cached_property
    def by_task(self) -> dict[str, dict[str, list[Stored]]]:
        """The rows of the work tree and of the commit, by task and run."""
        committed = (
            self.at(self.top) if self.on_disk else {s.row.claim: s for s in self._in(self.history.files(self.top))}
        )
        found: dict[str, dict[str, list[Stored]]] = {}
        for one in (committed | self.on_disk).values():
            found.setdefault(one.row.task, {}).setdefault(one.row.run, []).append(one)
        return found

    @cached_property
    def commits(self) -> list[int]:
        """Those that changed the folder, oldest first."""
        if RESCORES not in self.history.index.top_folders:  # asking git would take another walk of the history
            return [self.top]
        graph = self.history.graph
        tips = list(graph.parents(self.top)) if self.history.is_pending(self.top) else [self.top]
        repository = self.history.repository
        arguments = *(graph.ids[tip] for tip in tips), "--", repository.prefix + RESCORES
        listed = repository.whole.git("rev-list", "--full-history", *arguments) if tips else ""
        return sorted({*(graph.numbers[oid] for oid in listed.split() if oid in graph.numbers), self.top})

    @cached_property
    def added_in(self) -> dict[Claim, int]:
        return {claim: commit for commit in reversed(self.commits) for claim in self.at(commit)}

    def lost_by(self, commits: list[int]) -> list[LostRescore]:
        """The rows that these commits changed or deleted, and that were not put back."""
        now, lost = self.at(self.top), dict[Claim, LostRescore]()
        for commit in commits:
            kept = self.at(commit)
            for parent in self.history.graph.parents(commit):
                for claim, stored in self.at(parent).items():
                    if claim not in kept and claim not in now:
                        lost.setdefault(claim, LostRescore(stored, parent, commit))
        return list(lost.values())

    def lost_on_disk(self) -> list[LostRescore]:
        """A table that is not on disk at all may lie outside a sparse checkout."""
        disk, committed = self.disk, self.at(self.top)
        changed = [stored for claim, stored in committed.items() if claim not in self.on_disk]
        present = {path for path in {one.path for one in changed} if disk and disk.content_id(path)}
        return [LostRescore(stored, self.top, UNCOMMITTED) for stored in changed if stored.path in present]
