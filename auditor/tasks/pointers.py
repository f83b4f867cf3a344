"""Following what one task points to: files, folders, globs and Python definitions."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from auditor.core.errors import BadInput
from auditor.core.files.disk import inside
from auditor.core.files.globs import Globs, escape
from auditor.core.model.task import ADDED, NEARBY, Files, Part
from auditor.tasks.contents import Content, content_of
from auditor.tasks.digest import Reference, Unordered, digest_of, reference_to
from auditor.tasks.linked_folders import behind_links, has_no_suffix
from auditor.tasks.memo import Memo
from auditor.tasks.submodules import submodule_part

if TYPE_CHECKING:
    from auditor.tasks.python.reach import Reach

T = TypeVar("T")

DECIDERS = ("must_not_happen", "scorer", "judge")
UNIDENTIFIED = ""  # for the digest of a file that code names, until `identified` puts in the file's ID
_WORTH_SHARING = 20  # files
DATA_SUFFIXES = r"csv|db|j2|jinja2?|json|jsonl|md|ndjson|parquet|sh|sql|sqlite|toml|tsv|txt|xlsx|xml|ya?ml"
_DATA_FILE = re.compile(rf"""["'`]([\w./-]{{1,200}}\.(?:{DATA_SUFFIXES}))["'`]""")
_SCRIPTS = (".py", ".sh", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_FORMAT = re.compile(r"(\.(json|toml|ya?ml))?(\.gz)?$")  # converting a file does not move it


def files_matching(globs: Globs, files: Files) -> list[str]:
    found = {path for root in globs.roots for path in files.under(root) if globs.matches(path)}
    found.update(root for root in globs.roots if root and globs.matches(root) and files.content_id(root))
    return sorted(found)


def is_task(document: Any) -> bool:
    return type(document) is dict and "task" in document and any(key in document for key in DECIDERS)


def path_in(text: Any) -> str | None:
    """The path that `text` would be, if it can be one: prose and inline data are welcome here."""
    if not isinstance(text, str) or len(text) > 1000 or not text.isprintable():
        return None
    try:
        return inside(text) or None
    except BadInput:
        return None


@lru_cache(1024)
def beside(path: str, relative: str) -> str | None:
    """A path that a harness's file gives from its own folder. None if it leaves the repository."""
    return path_in(posixpath.join(posixpath.dirname(path), relative))


class Pointers:
    """Gives a reference for each pointer, and gathers the parts, paths and notes that go with them."""

    def __init__(self, memo: Memo, files: Files, task_path: str) -> None:
        self.memo, self.files, self.task_path = memo, files, task_path
        self.parts: list[Part] = []
        self.paths: set[str] = set()
        self.notes: list[str] = []

    def content(self, path: str) -> Content | None:
        return self.memo.get(self.files, path, content_of)

    def file(self, role: str, path: str) -> Reference | None:
        content = self.content(path)
        if content is None:
            self.pin(role, path)
            return None
        self.paths.add(path)
        self._note_data(role, {path: content})
        return self._refer(content.kind, content.digest, path, [part_for(role, path, content)])

    def add(self, role: str, path: str) -> None:
        """A file that is in the bar, though no reference stands for it."""
        if self.file(role, path):
            self.parts[-1] = self.parts[-1]._replace(standing=ADDED)

    def pin(self, role: str, path: str) -> bool:
        """Whether `path` lies in a submodule, which is then in the bar."""
        part = submodule_part(self.files, role, path)
        self.parts += [part] if part else []
        return part is not None

    def file_or_folder(self, role: str, path: str) -> Reference | None:
        if reference := self.file(role, path):
            return reference
        return self._shared(Pointers._folder, role, path, self.files.under(path))

    def _folder(self, role: str, path: str) -> Reference | None:
        members = self._members(self.files.under(path), None)
        if linked := self._beyond(role, Globs([escape(path)])):
            self._note_places(role, path, path, linked)
        if not members:
            return None
        listing = {name[len(path) + 1 :]: Reference(*content[:2]) for name, content in members.items()}
        return self._refer("folder", digest_of(listing), path, [part_for(role, *member) for member in members.items()])

    def glob(self, role: str, pattern: str) -> Reference:
        roots = Globs(_readings(inside(pattern))).roots
        return self._shared(Pointers._glob, role, pattern, [path for root in roots for path in self.files.under(root)])

    def _glob(self, role: str, pattern: str) -> Reference:
        normal, known = inside(pattern), len(self.parts)
        globs = Globs(_readings(normal))
        members = self._as_scripts(self._members(files_matching(globs, self.files), normal))
        if (every := members | self._beyond(role, globs)) and normal not in every:
            self._note_places(role, normal, globs.roots[0], every)
        self._note_data(role, every)
        if not members and len(self.parts) == known:
            hint = " Braces are plain text, so give a glob for each choice." if "{" in pattern else ""
            self.notes.append(f"`{role}` has {pattern!r}, which matches no file.{hint}")
        contents = Unordered([Reference(*content[:2]) for content in members.values()], [])
        return self._refer(
            "files", digest_of(contents), pattern, [part_for(role, *member) for member in members.items()]
        )

    def _beyond(self, role: str, globs: Globs) -> dict[str, Content]:
        """Adds what a listing does not show: the files in linked folders, which it returns, and submodules."""

        def may_be_folder(path: str) -> bool:
            is_likely = has_no_suffix(path) or (globs.matches(path) and not self.files.content_id(path))
            return is_likely and globs.may_match_below(path)

        entries = [path for root in globs.roots for path in self.files.under(root) if may_be_folder(path)]
        behind: list[str] = []
        for entry in entries:
            try:
                behind += behind_links(self.files, [entry], may_be_folder)
            except BadInput as error:
                self.notes.append(f"What lies behind {entry} is not in the bar. {error.cause}")
        for path in filter(None, (*globs.roots, *entries, *filter(may_be_folder, behind))):
            self.pin(role, path)
        members = self._as_scripts(self._members(filter(globs.matches, behind), None))
        self.parts += [part_for(role, *member)._replace(standing=ADDED) for member in members.items()]
        return members

    def _note_places(self, role: str, pattern: str, root: str, members: dict[str, Content]) -> None:
        """The digest has the files' contents alone, but a harness may go by their names."""
        places = {
            _FORMAT.sub("", path[len(root) :].lstrip("/"), 1): (path, one.digest) for path, one in members.items()
        }
        digest = digest_of({name: content for name, (_, content) in places.items()})
        self.parts.append(Part(role, f"the files in {pattern}", digest, root, data=places, standing=NEARBY))

    def _as_scripts(self, members: dict[str, Content]) -> dict[str, Content]:
        for path in members:
            if path.endswith(".py"):
                from auditor.tasks.python.script import script_content

                members[path] = self.memo.get(self.files, path, script_content) or members[path]
        return members

    def _note_data(self, role: str, members: dict[str, Content]) -> None:
        """The data files that scripts name. Such a script counts as a whole, and is not followed."""
        scripts = (path for path in members if role != "fixture" and path.endswith(_SCRIPTS))
        for script, name in ((path, name) for path in scripts for name in _DATA_FILE.findall(members[path].text or "")):
            with suppress(BadInput):
                for path in filter(None, (beside(script, name.lstrip("/")), path_in(name))):
                    if content_id := self.files.content_id(path):
                        self.parts.append(Part("fixture", path, content_id, path, standing=NEARBY))
                        break

    def python(self, path: str, name: str | None) -> Reference | None:
        """A definition, or with no name a whole module, and all that it reaches. None if it is not defined."""
        from auditor.tasks.python.reach import reach

        found = reach(self.memo, self.files, path, name)
        if found is None:
            self.pin("scorer", path)
        return found and self.reached(f"{path}::{name}" if name else path, found)

    def reached(self, name: str, found: Reach) -> Reference:
        self.notes += [note for note in found.notes if note not in self.notes]
        return self._refer("python", found.digest, name, identified(found.parts, self.files))

    def _shared(self, follow: Callable[[Pointers, str, str], T], role: str, name: str, among: list[str]) -> T:
        """Where a pointer leads to many files, all the tasks that have it share the work of following it."""
        if len(among) < _WORTH_SHARING:
            return follow(self, role, name)
        memo, own = self.memo, self.task_path if self.task_path in among else ""

        def gather(files: Files) -> tuple[T, list[Part], set[str], list[str]]:
            pointers = Pointers(memo, files, own)
            return follow(pointers, role, name), pointers.parts, pointers.paths, pointers.notes

        found, parts, paths, notes = memo.derived(self.files, (follow, role, name, own), gather, name)
        self.parts += parts
        self.paths |= paths
        self.notes += notes
        return found

    def _members(self, paths: Iterable[str], named: str | None) -> dict[str, Content]:
        members = {}
        for path in paths:
            is_litter = path.rpartition("/")[2] == ".DS_Store" or "/__pycache__/" in f"/{path}"
            if path != self.task_path and not is_litter and (content := self.content(path)):
                members[path] = content
                if path == named or not is_task(content.data):  # a wide glob must not hide the tasks it sweeps up
                    self.paths.add(path)
        return members

    def _refer(self, kind: str, digest: str, name: str, parts: Sequence[Part]) -> Reference:
        self.parts += parts
        return reference_to(kind, digest, name, parts)


def _readings(pattern: str) -> list[str]:
    """Brackets are a set of characters, but may also be part of a name, as in `pages/[id].json`."""
    if "[" not in pattern:
        return [pattern]
    return [pattern, pattern.replace("[", "[[]") + ("" if {"*", "?"} & set(pattern) else "/**")]


def identified(parts: tuple[Part, ...], files: Files) -> tuple[Part, ...]:
    """With the ID of each file that a walk only found to be there."""
    return tuple([part if part.digest else _with_id(part, files.content_id(part.path)) for part in parts])


@lru_cache(256)  # the bars of one commit share it
def _with_id(part: Part, content_id: str | None) -> Part:
    return part._replace(digest=content_id or "", standing=NEARBY)


def part_for(role: str, path: str, content: Content) -> Part:
    return Part(role, path, content.digest, path, None, content.data, content.text)
