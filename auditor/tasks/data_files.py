"""The data files that Python code names, found by trying the names in the folders that it mentions."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from auditor.core.errors import BadInput
from auditor.core.files.globs import escape
from auditor.core.model.task import NEARBY, REFERRED, Files, Part
from auditor.tasks.contents import Content
from auditor.tasks.digest import Reference
from auditor.tasks.memo import Memo
from auditor.tasks.pointers import DATA_SUFFIXES, UNIDENTIFIED, Pointers, beside, path_in
from auditor.tasks.python import scopes
from auditor.tasks.python.edges import Edges
from auditor.tasks.python.imports import Project
from auditor.tasks.python.module import Module, Statement, tracked
from auditor.tasks.python.reach import ReachWalk
from auditor.tasks.python.shape import Shape, Shaper, Use
from auditor.tasks.tracker import Tracker

# In place of a name in a `Use`: a file; a file or folder; a glob; a glob in a folder that is listed; Docker's files.
_FILE, _SEEDED, _PATTERN, _LISTING, _DOCKER = _KINDS = "<file>", "<seeded>", "<pattern>", "<listing>", "<docker>"
_DATA = re.compile(rf"[^\n:]{{1,200}}\.({DATA_SUFFIXES})(\.gz)?")
_ENDS_LIKE_DATA = re.compile(rf"""(?:{DATA_SUFFIXES}|gz)["']""")
_FILE_KEYWORDS = ("template", "setup", "files", "sandbox")  # here Inspect takes the name of a file of any kind
_ANY_FILE = re.compile(r"[\w./-]{1,200}")
_JOINERS = ("Path", "PurePath", "join", "joinpath")
_FIELD = re.compile(r"\{\w*\}|%[sd]")
_LISTS = {"iterdir": "*", "listdir": "*", "scandir": "*", "glob": "*", "rglob": "**/*", "walk": "**/*"}
_DOCKER_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml", "Dockerfile")


class DataShaper(Shaper):
    """Leaves a gap for each string that may name a data file."""

    keyword: str | None = None  # the one of _FILE_KEYWORDS whose value is being shaped

    def _keyword(self, node: ast.keyword) -> Any:
        outer, self.keyword = self.keyword, node.arg if node.arg in _FILE_KEYWORDS else self.keyword
        shape = self.plain(node)
        self.keyword = outer
        match node:
            case ast.keyword("sandbox", ast.Constant("docker") | ast.Call(_, [ast.Constant("docker")], [])):
                return [shape, self.gap(Use((_DOCKER, "")))]
        return shape

    def _Dict(self, node: ast.Dict) -> Any:
        """The keys of `files` are names in the sandbox."""
        outer, self.keyword = self.keyword, None
        keys, self.keyword = self.visit(node.keys), outer
        return self.plain(node, keys=keys)

    def _Constant(self, node: ast.Constant | ast.MatchSingleton) -> Any:
        text = node.value
        if isinstance(text, str) and (_DATA.fullmatch(text) or (self.keyword and _ANY_FILE.fullmatch(text))):
            if _FIELD.search(text):
                return self._with_pattern(super()._Constant(node), _FIELD.sub("*", text))
            return self.gap(Use((_PATTERN if "*" in text else _SEEDED if self.keyword == "files" else _FILE, text)))
        return super()._Constant(node)

    def _JoinedStr(self, node: ast.JoinedStr) -> Any:
        return self._with_pattern(super()._JoinedStr(node), _pattern_of(node.values))

    def _BinOp(self, node: ast.BinOp) -> Any:
        terms: list[ast.expr] = [node]
        while isinstance(left := terms[-1], ast.BinOp) and isinstance(left.op, ast.Add):
            terms[-1:] = left.right, left.left
        is_built = len(terms) > 2  # with two, the constant is a name that is tried anyway
        return self._with_pattern(super()._BinOp(node), _pattern_of(terms[::-1]) if is_built else "")

    def _Call(self, node: ast.Call) -> Any:
        shape, called = super()._Call(node), scopes.last_name(node.func) or ""
        given = node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else None
        if called == "rglob" and isinstance(given, str):
            return [shape, self.gap(Use((_LISTING, f"**/{given}")))]
        if called in _LISTS and (called != "glob" or given == "*"):
            return [shape, self.gap(Use((_LISTING, _LISTS[called])))]
        return shape

    def _with_pattern(self, shape: Any, pattern: str) -> Any:
        return [shape, self.gap(Use((_PATTERN, pattern)))] if "*" in pattern and _DATA.fullmatch(pattern) else shape


@tracked
def data_shape(statement: Statement) -> Shape:
    """Most statements name no file, and then the plain shape serves."""
    if statement.words.isdisjoint((*_FILE_KEYWORDS, *_LISTS)) and not _ENDS_LIKE_DATA.search(statement.text):
        return statement.shape
    return statement.code.shaped_by(DataShaper)


def _pattern_of(pieces: list[ast.expr]) -> str:
    return "".join(escape(str(piece.value)) if isinstance(piece, ast.Constant) else "*" for piece in pieces)


class _DataEdges(Edges):
    @staticmethod
    @lru_cache(4096)
    def depends_on_file(shape: Shape) -> bool:
        return any(use.names[0] in _KINDS for use in shape.uses)

    def edge(self, module: Module, use: Use, user: Statement | None) -> list[Any]:
        if use.names[0] not in _KINDS or user is None:
            return super().edge(module, use, user)
        pointers = Pointers(self.project.memo, self.project.files, self.project.path)
        found = next(filter(None, self._data(pointers, use.names[0], use.names[1], user)), None)
        self.keep(part for part in pointers.parts if part.standing != REFERRED)
        if found is None:
            return [use.names[1]]
        self.parts.update((part.path, part) for part in found.parts)
        return [found]

    def note_data_files(self, statement: Statement) -> None:
        """They are in the bar, or else belong to the prompt."""

    def named_by(self, statement: Statement) -> list[Part]:
        pointers = _Unopened(self.project.memo, self.project.files, self.project.path)
        for use in dict.fromkeys(data_shape(statement).uses):
            if use.names[0] in (_FILE, _PATTERN, _LISTING):
                with suppress(BadInput):  # such as a link that leaves the repository
                    next(filter(None, self._data(pointers, use.names[0], use.names[1], statement)), None)
        return [part._replace(standing=NEARBY) for part in pointers.parts if part.standing != NEARBY]

    def _data(self, pointers: Pointers, kind: str, name: str, user: Statement) -> Iterator[Reference | None]:
        """What the name may stand for, the likeliest first."""
        if kind == _DOCKER:
            paths = (beside(self.project.path, file) for file in _DOCKER_FILES)
            yield from (pointers.file("fixture", path) for path in paths if path)
            return
        name = name.removeprefix("*/") if kind == _PATTERN else name.lstrip("/")
        for base, folder in dict.fromkeys(self._folders(user, () if kind == _LISTING else ("", "data"))):
            path = path_in(posixpath.join(base, folder, name))
            if path and "*" not in name:
                is_folder = kind == _SEEDED and _is_below(name)
                yield pointers.file_or_folder("fixture", path) if is_folder else pointers.file("fixture", path)
            # A bare `*.json` could be anything, such as a cache or a log.
            elif path and (_is_below(folder) or name[0] != "*") and "/" in path.partition("*")[0]:
                found = pointers.glob("fixture", path)
                yield found if found.parts else None

    def _folders(self, user: Statement, guesses: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Where a file that `user` names may lie, the likeliest first: a base, and a folder that the code spells."""
        own = _spelled_folders(user)
        targets = (self.project.resolve(user.module, use.names, use.link)[0] for use in user.shape.uses)
        constants = [
            statement
            for target in targets
            if target.module and target.name
            for statement in target.module.bound.get(target.name, ())
            if not statement.defines
        ]
        shared = [folder for statement in constants for folder in _spelled_folders(statement)]
        homes = [posixpath.dirname(statement.module.path) for statement in (user, *constants)]
        bases = [*homes, posixpath.dirname(self.project.path), posixpath.dirname(homes[0]), ""]
        for folder in [*(posixpath.join(one, two) for one in shared for two in own), *own, *shared, *guesses]:
            yield from ((base, folder) for base in bases)


class _Unopened(Pointers):
    """Only asks whether files are there. One outside the bar then repeats no walk, and need not have been fetched."""

    def content(self, path: str) -> Content | None:
        is_there = self.files.has(path) if isinstance(self.files, Tracker) else self.files.content_id(path)
        return Content("bytes", UNIDENTIFIED) if is_there else None

    def glob(self, role: str, pattern: str) -> Reference:
        """It may list a whole package, to which files are added all the time."""
        assert isinstance(self.files, Tracker)
        make = partial(_matching, self.memo, self.task_path, role, pattern)
        found, parts = self.files.summary(f"{self.task_path} {role} {pattern}", make)
        self.parts += parts
        return found

    def _as_scripts(self, members: dict[str, Content]) -> dict[str, Content]:
        return {path: content for path, content in members.items() if not path.endswith(".py")}


def _matching(memo: Memo, task_path: str, role: str, pattern: str, files: Files) -> tuple[Reference, list[Part]]:
    pointers = _Unopened(memo, files, task_path)
    return pointers._glob(role, pattern), pointers.parts


def files_named_by(project: Project, statement: Statement) -> list[Part]:
    """For code whose data files are not followed into its bar."""
    return _DataEdges(project).named_by(statement)


class DataWalk(ReachWalk):
    edges_type = _DataEdges


def _is_below(folder: str) -> bool:
    """Whether it names a folder, and not just the code's own or one above."""
    return bool(folder.strip("./"))


@lru_cache(256)
def _spelled_folders(statement: Statement) -> list[str]:
    """`data/v1` for `HERE / "data" / "v1" / name`, for `join(HERE, "data", "v1")` and for `DIR = "data/v1"`."""
    found = []
    for node in scopes.walk(statement.node):
        if isinstance(node, ast.BinOp | ast.Call) or (
            node is statement.node and (node := getattr(node, "value", node))
        ):
            found.append("/".join(piece for piece in _pieces(node) if not _DATA.fullmatch(piece)).strip("/"))
    return [folder for folder in dict.fromkeys(found) if re.fullmatch(r"[\w./-]{1,200}", folder)][:8]


def _pieces(node: ast.AST) -> list[str]:
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.BinOp(left, ast.Div(), right):
            return _pieces(left) + _pieces(right)
        case ast.Call(called, arguments) if scopes.last_name(called) in _JOINERS:
            return [piece for argument in arguments for piece in _pieces(argument)]
    return []
