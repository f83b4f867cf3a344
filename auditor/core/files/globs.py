"""Globs over repository paths: `*`, `?` and `[a-z]` within a name, and `**` across folders."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


class Globs:
    """A pattern with no wildcard also matches all that lies below it, so a folder can be named plainly."""

    def __init__(self, patterns: Iterable[str], exclude: Sequence[str] = ()) -> None:
        """`exclude` takes out the files that it matches, and all below the folders that it matches."""
        self.patterns = tuple(patterns)
        self._excluded = Globs([*exclude, *(f"{pattern}/**" for pattern in exclude)]) if exclude else None
        split = [_split(pattern) for pattern in self.patterns]
        self.roots = tuple(sorted({_root(parts) for parts in split}))
        """The files or folders outside which nothing matches; "" is the whole repository."""
        self._folders = tuple(f"{_root(parts)}/".lstrip("/") for parts in split if _is_folder(parts))
        self._others = [parts for parts in split if not _is_folder(parts)]
        self._endings = tuple(re.split(r"[*?\]]", parts[-1])[-1] for parts in self._others)  # such as ".py"

    def excludes(self, path: str) -> bool:
        return self._excluded is not None and self._excluded.matches(path)

    def matches(self, path: str) -> bool:
        if self.excludes(path):
            return False
        if f"{path}/".startswith(self._folders):
            return True
        if not path.endswith(self._endings):
            return False
        return any(_matches(parts, path.split("/")) for parts in self._others)

    def may_match_below(self, folder: str) -> bool:
        names = folder.split("/")
        starts = (parts[:end] for parts in self._others for end in range(1, len(parts) + (parts[-1] == "**")))
        return f"{folder}/".startswith(self._folders) or any(_matches(start, names) for start in starts)


class AnyGlobs(Globs):
    """The paths that any of several sets has. What one of them excludes, another may still hold."""

    def __init__(self, sets: Iterable[Globs]) -> None:
        self._sets = tuple(sets)
        super().__init__(dict.fromkeys(pattern for globs in self._sets for pattern in globs.patterns))

    def matches(self, path: str) -> bool:
        return any(globs.matches(path) for globs in self._sets)


def escape(path: str) -> str:
    """A pattern that matches just this path."""
    return "".join(f"[{char}]" if char in "*?[" else char for char in path)


def _is_wild(part: str) -> bool:
    return any(char in part for char in "*?[")


def _split(pattern: str) -> list[str]:
    parts = [part for part in pattern.replace("\\", "/").split("/") if part not in ("", ".")]
    if not any(map(_is_wild, parts)):
        return [*parts, "**"]
    if parts[-1].startswith("**") and parts[-1] != "**":
        return [*parts[:-1], "**", parts[-1][1:]]  # results/**.csv
    return parts


def _is_folder(parts: list[str]) -> bool:
    """Most globs are like `tasks/**`, which a prefix decides."""
    return parts[-1] == "**" and not any(map(_is_wild, parts[:-1]))


def _root(parts: list[str]) -> str:
    return "/".join(parts[: next(at for at, part in enumerate(parts) if _is_wild(part))])


def _matches(parts: list[str], names: list[str]) -> bool:
    reached = {0}  # how many names the parts so far can have used
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached
