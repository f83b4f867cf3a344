"""Refusals. Each names its cause and its cure, and knows its exit code."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, NamedTuple

CLEAN, FINDINGS, REGRESSION, INCOMPARABLE, CANNOT_CHECK, BUG = 0, 1, 2, 3, 4, 70


class ProblemKind(StrEnum):
    """What code may branch on. The wording of a problem is free to change."""

    OTHER = "other"
    SYNTAX = "syntax"  # the text does not parse
    OPEN_QUOTE = "open-quote"  # a table's quoted cell is not closed
    DATE_ORDER = "date-order"  # `day_first` would decide it
    NEEDS_SETTING = "needs-setting"  # some other setting would, such as `violated_when`
    NOT_FETCHED = "not-fetched"  # the content is in Git LFS
    MISSING_SNAPSHOTS = "missing-snapshots"  # this and the next four are why a run cannot be scored again
    UNREADABLE_SNAPSHOT = "unreadable-snapshot"
    UNDECIDABLE = "undecidable"
    NOT_RESCORED = "not-rescored"  # its scorer is code, and `auditor rescore` has not run it
    NO_RESCORER = "no-rescorer"  # likewise, and it needs a command from the user
    NO_SCORER = "no-scorer"  # a suite's scorer is not there, which is ordinary in a commit from before it was written


class Problem(NamedTuple):
    """Why a file, a row or a part of a task cannot be used, and what to do about it."""

    cause: str
    cure: str
    line: int | None = None
    task: str | None = None  # where it is known: a row's task was run, whatever else is wrong with the row
    kind: ProblemKind = ProblemKind.OTHER
    at: tuple[str | int, ...] = ()  # the keys that lead to it in a task

    @classmethod
    def from_json(cls, data: list[Any]) -> Problem:
        problem = cls(*data)
        return problem._replace(kind=ProblemKind(problem.kind), at=tuple(problem.at))


class AuditorError(Exception):
    """The auditor could not check what it was asked to. `cause` and `cure` are sentences for the user."""

    exit_code = CANNOT_CHECK

    def __init__(
        self,
        cause: str,
        cure: str,
        *,
        path: str | None = None,
        line: int | None = None,
        kind: ProblemKind = ProblemKind.OTHER,
    ) -> None:
        super().__init__(cause, cure)
        self.cause, self.cure, self.path, self.line, self.kind = cause, cure, path, line, kind

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""

    def __str__(self) -> str:
        return f"{self.place}{': ' if self.place else ''}{self.cause} {self.cure}"


class BadInput(AuditorError):
    """A file or an argument cannot be read as what it should be."""


class MissingHistory(AuditorError):
    """The repository, a revision, or a part of the history is out of reach."""


class Incomparable(AuditorError):
    """The comparison is undefined, so a retry cannot help."""

    exit_code = INCOMPARABLE


def did_you_mean(word: str, choices: list[str]) -> str:
    """A sentence with the closest choice, followed by a space; empty if none is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]!r}? " if close else ""
