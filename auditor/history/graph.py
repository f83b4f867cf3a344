"""The commit graph, numbered so that questions of ancestry are cheap.

Commits are numbered in the post-order of a depth-first walk that takes first parents first. So parents come
before children, whatever their dates; and the ancestors of a commit on the tip's first-parent line (the
mainline) are exactly the commits with lower numbers. That prefix stays valid when the tip moves.
"""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from auditor.core.model.commit import Commit

_LISTS = ("ids", "first", "authored", "committed", "lowest", "line")


class Graph:
    def __init__(self) -> None:
        self.ids: list[str] = []
        self.first: list[int] = []  # the first parent, or -1
        self.authored: list[int] = []
        self.committed: list[int] = []
        self.lowest: list[int] = []  # every commit from this number up to the commit's own is its ancestor
        self.line: list[int] = []  # the oldest commit of its stretch of first parents; 0 on the mainline
        self.merged: dict[int, list[int]] = {}  # a merge's other parents
        self.mainline: list[int] = []
        self.numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def tip(self) -> int:
        return len(self.ids) - 1

    def parents(self, commit: int) -> list[int]:
        return [self.first[commit], *self.merged.get(commit, ())] if self.first[commit] >= 0 else []

    def move_to(self, tip: Commit, read: Callable[[str], Commit]) -> tuple[int, list[str]]:
        """Make `tip` the tip. Returns how many commits were kept, and the trees of those added."""
        line, known = [tip], self.numbers.get(tip.id)
        while (known is None or self.line[known]) and line[-1].parents:
            known = self.numbers.get(line[-1].parents[0])
            line.append(read(line[-1].parents[0]))
        kept = 0 if known is None or self.line[known] else known + 1
        self._truncate(kept)
        trees: list[str] = []
        for commit in reversed(line[:-1] if kept else line):
            for found, lowest in self._new_ancestors(commit, read):
                self._add(found, 0 if found is commit else lowest)
                trees.append(found.tree)
            self.mainline.append(self.tip)
        return kept, trees

    def branches_first(self, start: int) -> list[int]:
        """The commits from number `start` on, each branch near its fork, so that a tree is much like the last."""
        if all(commit < start for commit in self.merged):
            return list(range(start, len(self)))
        children: dict[int, list[int]] = {}
        missing: dict[int, int] = {}  # how many of its parents are still to come
        for commit in sorted(range(start, len(self)), key=lambda commit: (bool(self.line[commit]), -commit)):
            parents = [parent for parent in self.parents(commit) if parent >= start] or [-1]
            missing[commit] = len(parents)
            for parent in parents:
                children.setdefault(parent, []).append(commit)
        order, ready = [], children.pop(-1)
        while ready:
            order.append(ready.pop())
            for child in children.pop(order[-1], ()):
                missing[child] -= 1
                if not missing[child]:
                    ready.append(child)
        return order

    def up_to(self, commit: int) -> Graph:
        """A copy whose tip is this commit of the mainline."""
        prefix = Graph()
        vars(prefix).update({name: value.copy() for name, value in vars(self).items()})
        prefix._truncate(commit + 1)
        return prefix

    def _truncate(self, size: int) -> None:
        for oid in self.ids[size:]:
            self.merged.pop(self.numbers.pop(oid), None)
        for name in _LISTS:
            del getattr(self, name)[size:]
        del self.mainline[bisect_left(self.mainline, size) :]

    def _new_ancestors(self, top: Commit, read: Callable[[str], Commit]) -> Iterator[tuple[Commit, int]]:
        stack = [(top, len(self.ids), iter(top.parents))]
        while stack:
            commit, lowest, parents = stack[-1]
            for parent in parents:
                if parent not in self.numbers:
                    found = read(parent)
                    stack.append((found, len(self.ids), iter(found.parents)))
                    break
            else:
                stack.pop()
                yield commit, lowest

    def _add(self, commit: Commit, lowest: int) -> None:
        number = self.numbers[commit.id] = len(self.ids)
        first, *others = [self.numbers[parent] for parent in dict.fromkeys(commit.parents)] or [-1]
        self.ids.append(commit.id)
        self.first.append(first)
        self.authored.append(commit.authored)
        self.committed.append(commit.committed)
        self.lowest.append(lowest)
        self.line.append(self.line[first] if first >= lowest else number)
        if others:
            self.merged[number] = others

    def reaches(self, commit: int, ancestor: int) -> bool:
        """Whether `ancestor` is `commit`, or one of its ancestors."""
        if ancestor > commit or ancestor >= self.lowest[commit]:
            return ancestor <= commit
        stack, seen = [commit], {commit}
        while stack:
            for parent in self.parents(stack.pop()):
                if parent >= ancestor and parent not in seen:
                    if ancestor >= self.lowest[parent]:
                        return True
                    seen.add(parent)
                    stack.append(parent)
        return False

    def precedes(self, ancestor: int, commit: int) -> bool:
        return ancestor != commit and self.reaches(commit, ancestor)

    def on_first_parents(self, ancestor: int, commit: int) -> bool:
        """Whether following first parents from `commit` passes `ancestor`."""
        while commit >= ancestor:
            if self.line[commit] == self.line[ancestor]:
                return True
            commit = self.first[self.line[commit]]
        return False

    def landing(self, commit: int) -> int:
        """The merge that brought the commit to the mainline, or the commit itself if it was made there."""
        return self.mainline[bisect_left(self.mainline, commit)]

    def merge_base(self, left: int, right: int) -> int | None:
        """The newest commit that both reach."""
        sides = {left: 1, right: 2} if left != right else {left: 3}
        queue = sorted(-commit for commit in sides)
        while queue:
            commit = -heapq.heappop(queue)
            if sides[commit] == 3:
                return commit
            for parent in self.parents(commit):
                if parent not in sides:
                    heapq.heappush(queue, -parent)
                sides[parent] = sides.get(parent, 0) | sides[commit]
        return None

    def latest_dates(self, now: float) -> list[int]:
        """For each commit, the latest date among it and its ancestors. A date in the future is not handed on."""
        handed_on = [date if date <= now else 0 for date in self.committed]
        for commit, first in enumerate(self.first):
            if first >= 0 and handed_on[first] > handed_on[commit]:
                handed_on[commit] = handed_on[first]
            if commit in self.merged:
                handed_on[commit] = max(handed_on[other] for other in (commit, *self.merged[commit]))
        return list(map(max, handed_on, self.committed))

    def columns(self) -> list[list[Any]]:
        """All but `merged`."""
        return [getattr(self, name) for name in (*_LISTS, "mainline")]

    @classmethod
    def from_columns(cls, columns: list[list[Any]], merged: dict[int, list[int]]) -> Graph:
        graph = cls()
        vars(graph).update(zip((*_LISTS, "mainline"), columns, strict=True), merged=merged)
        graph.numbers = dict(zip(graph.ids, range(len(graph.ids)), strict=True))
        return graph
