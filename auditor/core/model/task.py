"""A task and its bar, as read from one version of a repository."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from auditor.core.errors import Problem

# The keys of the auditor's own task files that no digest covers.
OUTSIDE_THE_BAR = frozenset(
    ("task", "title", "description", "notes", "owner", "tags", "supersedes", "retired", "controls", "prompt")
)

# How a part stands to the digest: in the reference that leads to it; under a key of its own, which the first release
# lacked; or outside it, since it only may decide verdicts.
REFERRED, ADDED, NEARBY = "referred", "added", "nearby"
PIN_QUESTION = ".git"  # a name that no commit can hold


class Files(Protocol):
    """One version of a repository's files. Paths are relative to its root, with forward slashes."""

    def read(self, path: str) -> bytes | None:
        """The content, or None if `path` is not a file. Raises BadInput for a link that leaves the repository."""

    def content_id(self, path: str) -> str | None:
        """A string that is equal only for equal content, or None if `path` is not a file.

        For PIN_QUESTION anywhere in a submodule, a commit's files give the pinned commit, a space and its path.
        """

    def under(self, folder: str) -> list[str]:
        """Every file at any depth below `folder` ("" is the root), sorted. Empty if it is not a folder."""


class Part(NamedTuple):
    """A file or a definition outside the task file that belongs to the bar."""

    role: str  # the key that points to it: "fixture", "scorer" or "depends_on"
    name: str  # "fixtures/refund.json", "checks.py::lost"
    digest: str
    path: str
    line: int | None = None
    data: Any = None  # a structured file as parsed, kept to show what changed
    text: str | None = None  # likewise a short text file, or a definition's source
    standing: str = REFERRED


class Origin(NamedTuple):
    """A document that gives keys to a bar, kept to find their lines."""

    path: str
    data: bytes
    document: Mapping[str, Any]
    keys: tuple[str | int, ...] = ()  # where `document` lies in the file
    excerpt_of: str | None = None  # the file's syntax, where `data` is only the part that starts on the task's line


@dataclass(frozen=True)
class Bar:
    """All that decides a task's verdict."""

    digest: str
    written: Mapping[str, Any]  # the task file's keys that lie inside the bar, as parsed
    parts: tuple[Part, ...] = ()
    content: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)  # just what was digested
    former: tuple[str, ...] = field(default=(), compare=False)  # earlier releases' digests, where they missed something
    nearby: tuple[Part, ...] = ()  # what may decide verdicts from outside it


class Source(NamedTuple):
    """How a task was loaded, so that a comparison can load it again from rewritten code."""

    loader: Any  # a `tasks.Loader`
    files: Files
    digest: str  # of the bar that they gave


@dataclass(frozen=True)
class Task:
    id: str
    path: str
    bar: Bar
    document: Mapping[str, Any]  # the whole task as parsed, with the keys outside the bar
    line: int = 1
    fixture: Any = None  # the parsed fixture, where `fixture` is a map or names one JSON, YAML or TOML file
    prompt: str | None = None  # a digest of the prompt
    retired: str | None = None  # the reason
    version: str | None = None  # a harness's hand-set version
    points_to: frozenset[str] = field(default_factory=frozenset)  # files that are therefore not tasks
    rank: tuple[int, ...] = ()  # where a harness redefines an ID on purpose, the highest rank stands
    notes: tuple[str, ...] = ()  # sentences on what could not be known about the bar
    aliases: tuple[str, ...] = ()  # other names under which results may give it
    named_for_input: bool = False  # it has no ID of its own, so rewording its input does not make it another task
    long_id: str | None = None  # the ID that it takes where another task has the same
    assertions_key: str = "must_not_happen"  # where the bar lists its assertions
    origins: tuple[Origin, ...] = field(default=(), compare=False, repr=False)  # the first that has a key gave it
    missing: Problem | None = None  # a scorer that the bar names and lacks
    source: Source | None = field(default=None, compare=False, repr=False)

    def under_long_id(self) -> Task:
        return replace(self, id=self.long_id, aliases=(*self.aliases, self.id)) if self.long_id else self

    def loaded_by(self, loader: Any, files: Files) -> Task:
        return replace(self, source=Source(loader, files, self.bar.digest))

    def with_nearby(self, parts: tuple[Part, ...]) -> Task:
        return replace(self, bar=replace(self.bar, nearby=parts))


class Change(NamedTuple):
    """One difference between two bars, for people to read. None stands for an absent side."""

    what: str
    old: str | None
    new: str | None
    path: str | None = None
    line: int | None = None
