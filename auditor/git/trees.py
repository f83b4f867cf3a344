"""The files of one commit, and the difference between two."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from auditor.core.errors import BadInput, MissingHistory
from auditor.core.files.disk import inside, leaves_repository
from auditor.core.model.task import PIN_QUESTION
from auditor.git.command import as_text
from auditor.git.objects import LFS_POINTER, Objects

FOLDER, LINK, SUBMODULE = 0o040000, 0o120000, 0o160000
_MOST_LINKS = 40


class TreeEntry(NamedTuple):
    mode: int
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (FOLDER, LINK, SUBMODULE)


Changed = tuple[str, TreeEntry | None, TreeEntry | None]


class _Tree:
    __slots__ = ("data", "ends")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.ends: list[int] = []  # 0, and then the offset at which each entry ends


class Trees:
    """Reads tree objects, and remembers the recent ones."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self._id_size = 20 if objects.algorithm == "sha1" else 32
        self._split = re.compile(rb"[0-7]+ [^\0]+\0.{%d}" % self._id_size, re.DOTALL).findall
        self._read = lru_cache(256)(lambda oid: _Tree(objects.read(oid) if oid else b""))
        self.entries = lru_cache(1024)(self._entries)
        self.listing = lru_cache(4)(self._listing)
        self._name_and_mode = lru_cache(1 << 14)(_name_and_mode)
        self._parse = lru_cache(1 << 15)(self._parse_entry)

    def _parse_entry(self, raw: bytes) -> tuple[str, TreeEntry]:
        name, mode = self._name_and_mode(raw[: -self._id_size - 1])
        return name, TreeEntry(mode, raw[-self._id_size :].hex())

    def _entries(self, oid: str) -> dict[str, TreeEntry]:
        return dict(map(self._parse, self._split(self._read(oid).data)))

    def _listing(self, oid: str, prefix: str) -> list[str]:
        return sorted(prefix + path for path, _, _ in self.differences(None, oid, lambda _: True))

    def differences(self, old: str | None, new: str | None, wanted: Callable[[str], bool]) -> Iterator[Changed]:
        """Each path whose file differs. Only folders that differ, and that `wanted` accepts, are opened."""
        pending = [("", old, new)] if old != new else []
        while pending:
            prefix, old, new = pending.pop()
            left, right = self._read(old), self._read(new)
            for name, before, after in self._one_change(left, right) or self._changes(left, right):
                (old_folder, old_file), (new_folder, new_file) = _sort(before), _sort(after)
                if old_file or new_file:
                    yield prefix + name, old_file, new_file
                if (old_folder or new_folder) and wanted(prefix + name):
                    pending.append((f"{prefix}{name}/", old_folder, new_folder))

    def _changes(self, old: _Tree, new: _Tree) -> list[Changed]:
        left, right = set(self._split(old.data)), set(self._split(new.data))
        before, after = dict(map(self._parse, left - right)), dict(map(self._parse, right - left))
        return [(name, before.get(name), after.get(name)) for name in sorted(before.keys() | after.keys())]

    def _one_change(self, old: _Tree, new: _Tree) -> list[Changed] | None:
        """Most commits give one entry a new ID and move nothing, which shows without splitting the new tree."""
        size = len(old.data)
        if size != len(new.data) or old.data == new.data:
            return None
        last_difference = (
            (int.from_bytes(old.data, "little") ^ int.from_bytes(new.data, "little")).bit_length() - 1
        ) // 8
        old.ends = ends = old.ends or [0, *accumulate(map(len, self._split(old.data)))]
        at = min(bisect_right(ends, last_difference), len(ends) - 1)
        start, end = ends[at - 1], ends[at]
        if last_difference >= end or not new.data.startswith(old.data[: end - self._id_size]):
            return None
        new.ends = ends
        name, mode = self._name_and_mode(old.data[start : end - self._id_size - 1])
        ids = slice(end - self._id_size, end)
        return [(name, TreeEntry(mode, old.data[ids].hex()), TreeEntry(mode, new.data[ids].hex()))]


def _name_and_mode(raw: bytes) -> tuple[str, int]:
    mode, _, name = raw.partition(b" ")
    return as_text(name), int(mode, 8)


def _sort(entry: TreeEntry | None) -> tuple[str | None, TreeEntry | None]:
    """The entry as a folder, and as a file."""
    return (entry.oid, None) if entry and entry.mode == FOLDER else (None, entry)


class TreeFiles:
    """The `Files` of one tree. It notes what was asked for, found or not, which is what an answer depends on."""

    def __init__(self, trees: Trees, tree: str | None, known: Mapping[str, TreeEntry | None] | None = None) -> None:
        """`known` are entries of the tree that the caller has at hand, which saves looking them up."""
        self.trees, self.tree, self._known = trees, tree, known or {}
        self.paths_seen: set[str] = set()
        self.folders_seen: set[str] = set()
        self._entries: dict[str, TreeEntry | None] = {}

    def entry(self, path: str) -> TreeEntry | None:
        if (entry := self._known.get(path)) and entry.is_file:
            self.paths_seen.add(path)
            return entry
        if path not in self._entries:
            self._entries[path] = self._follow(path)[1]
        return self._entries[path]

    def is_link(self, path: str) -> bool:
        _, entry, rest = self._descend(path.split("/"))
        return entry is not None and entry.mode == LINK and not rest

    def real_path(self, path: str) -> str:
        return self._follow(path)[0]

    def _follow(self, path: str) -> tuple[str, TreeEntry | None]:
        """Where a path leads, through any links."""
        asked = path = inside(path)
        for _ in range(_MOST_LINKS):
            self.paths_seen.add(path)
            reached, entry, rest = self._descend(path.split("/") if path else [])
            self.paths_seen.add("/".join(reached))
            if entry is None or entry.mode != LINK:
                if rest[-1:] == [PIN_QUESTION]:
                    self.paths_seen.update(accumulate(rest[:-1], "{}/{}".format, initial="/".join(reached)))
                    if entry and entry.mode == SUBMODULE:
                        return path, TreeEntry(SUBMODULE, f"{entry.oid} {'/'.join(reached)}")
                return path, None if rest else entry
            target = as_text(self.trees.objects.read(entry.oid))
            try:
                inside(target if target.startswith("/") else ".")
                path = inside("/".join([*reached[:-1], target, *rest]))
            except BadInput:
                raise leaves_repository(asked) from None
        raise BadInput("This link leads in a circle.", "Replace the link with the file itself.", path=asked)

    def _descend(self, names: list[str]) -> tuple[list[str], TreeEntry | None, list[str]]:
        entry = TreeEntry(FOLDER, self.tree) if self.tree else None
        for at, name in enumerate(names):
            if entry is None or entry.mode != FOLDER:
                return names[:at], entry, names[at:]
            entry = self.trees.entries(entry.oid).get(name)
        return names, entry, []

    def content_id(self, path: str) -> str | None:
        entry = self.entry(path)
        return entry.oid if entry and entry.mode != FOLDER else None

    def read(self, path: str) -> bytes | None:
        """A submodule reads as the ID of its commit, which pins its content."""
        entry = self.entry(path)
        if entry is None or entry.mode == FOLDER:
            return None
        data = entry.oid.encode() if entry.mode == SUBMODULE else self.trees.objects.blob(entry.oid)
        if data.startswith(LFS_POINTER):  # or a bar's digest would depend on what this clone has fetched
            cause = "A version of this file is in Git LFS, and has not been fetched."
            raise MissingHistory(cause, "Run `git lfs fetch --all`.", path=path)
        return data

    def under(self, folder: str) -> list[str]:
        real, entry = self._follow(folder)
        self.folders_seen.add(real)
        if entry is None or entry.mode != FOLDER:
            return []
        return self.trees.listing(entry.oid, f"{inside(folder)}/".lstrip("/")).copy()
