"""A file's top-level statements, each apart from its place. One that many versions share is parsed and shaped once."""

from __future__ import annotations

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from weakref import WeakValueDictionary

from auditor.core.errors import BadInput
from auditor.tasks.python import scopes
from auditor.tasks.python.scopes import ImportTarget
from auditor.tasks.python.search_path import imports_in
from auditor.tasks.python.shape import Shape, Shaper, Use

_SHAPES: dict[tuple[type, bytes], Shape] = {}
_MOST_SHAPES = 8192
# The line ends after which a top-level statement seems to start. Inside a string it only seems so.
_BREAK = re.compile(r"\n(?=[^\s)\]}])(?!(?:else|elif|except|finally)\b)")
_WORD = re.compile(r"\w+")
_CHANGERS = scopes.MUTATORS | {"setattr", "delattr"}
_CALLS_CHANGER = re.compile(rf"\b(?:{'|'.join(sorted(_CHANGERS))})[\s\\)]*[(#]")

Handed = tuple[ast.Call, ast.expr, tuple[str, ...]]


class ParsedStatement:
    """The line numbers in `node` are those of the version in which it was first met."""

    def __init__(self, node: ast.stmt, text: str, path: str) -> None:
        self.node, self.text, self.path = node, text, path
        self.name = node.name if isinstance(node, scopes.Definition) else ""
        self.defines = bool(self.name)
        self.is_import = isinstance(node, scopes.Import)
        self.is_main = _is_main(node)

    @cached_property
    def shape(self) -> Shape:
        return self.shaped_by(Shaper)

    def shaped_by(self, shaper: type[Shaper]) -> Shape:
        """Shaping is slow, and a copy of a file has most of its statements."""
        key = shaper, sha256(f"{self.node.col_offset} {self.node.end_col_offset} {self.text}".encode()).digest()
        if key not in _SHAPES:
            if len(_SHAPES) >= _MOST_SHAPES:
                _SHAPES.clear()
            _SHAPES[key] = shape_of([self.node], self.path, shaper())
        return _SHAPES[key]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.text))

    @cached_property
    def bindings(self) -> list[tuple[str, ImportTarget | None]]:
        return list(scopes.bindings_in(self._targets or [self.node]))

    @cached_property
    def _targets(self) -> list[ast.expr]:
        """Of an assignment to plain names that binds nothing else. Its value may be a table of thousands of lines."""
        node = self.node
        targets: list[ast.expr] = [node.target] if type(node) is ast.AnnAssign else []
        targets += node.targets if type(node) is ast.Assign else []
        return targets if ":=" not in self.text and all(type(one) is ast.Name for one in targets) else []

    @cached_property
    def only_binds(self) -> bool:
        """Whether it is plain, without shaping it, that it changes and touches nothing but the names that it binds."""
        return bool(self._targets) and (self.words.isdisjoint(_CHANGERS) or not _CALLS_CHANGER.search(self.text))

    @cached_property
    def handed(self) -> list[Handed]:
        """Each named value that it hands to a call on import, outside any definition."""
        calls = [node for node in scopes.own_nodes([self.node]) if isinstance(node, ast.Call)]
        return [(call, one, names) for call in calls for one in scopes.handed_to(call) if (names := scopes.holder(one))]

    @cached_property
    def imports(self) -> list[ImportTarget]:
        """At any depth."""
        return list(imports_in(scopes.live_nodes(self.node))) if "import" in self.text else []

    @cached_property
    def bases(self) -> set[tuple[str, ...]]:
        return set(map(scopes.holder, self.node.bases)) if isinstance(self.node, ast.ClassDef) else set()

    @cached_property
    def declared(self) -> set[str]:
        nodes = scopes.walk(self.node) if "global" in self.text and "global" in self.words else ()
        return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}

    def may_affect(self, names: set[str], writers: set[str]) -> bool:
        """Whether it may change what goes by one of `names`, or run one of `writers`. Both include their aliases."""
        if self.is_import or names.isdisjoint(self.words):
            return False
        may_call = bool(writers) and ("import" in self.words or not writers.isdisjoint(self.words))
        return _any_of(self._changing, names) or (may_call and _any_of(self._calling, writers))

    @cached_property
    def _changing(self) -> frozenset[str] | None:
        handed = [Use(names) for _, _, names in self.handed]
        if self.only_binds:
            return _names_in(handed)
        decorating = [use for use in self.shape.touches if use.decorates and use.eager]
        return _names_in([*(self.shape.changes if self.defines else ()), *decorating, *handed])

    @cached_property
    def _calling(self) -> frozenset[str] | None:
        return _names_in(list(self.shape.calls))


def _names_in(uses: list[Use]) -> frozenset[str] | None:
    """None stands for any name, since an import inside a statement may lead anywhere."""
    return None if any(use.link for use in uses) else frozenset(name for use in uses for name in use.names)


def _any_of(mentioned: frozenset[str] | None, names: set[str]) -> bool:
    return mentioned is None or not names.isdisjoint(mentioned)


_KNOWN: WeakValueDictionary[tuple[object, ...], ParsedStatement] = WeakValueDictionary()


def statements_in(text: str, path: str) -> dict[ParsedStatement, int]:
    """The statements that run, in order, each with its first line."""
    try:
        found = list(_by_pieces(text, path))
    except BadInput:
        found = list(_parsed(text, path, 0))
    lines: dict[ParsedStatement, int] = {}
    for code, line in found:
        lines[ParsedStatement(code.node, code.text, path) if code in lines else code] = line
    return lines


def _by_pieces(text: str, path: str) -> Iterator[tuple[ParsedStatement, int]]:
    """Parses only what lies between the known statements. If one of those was cut wrongly, that does not parse."""
    unknown: list[str] = []
    start = line = 0
    for piece in _BREAK.split(text):
        end = line + piece.count("\n") + 1
        if unknown and unknown[-1].startswith("@"):
            piece = f"{unknown.pop()}\n{piece}"
        if code := _KNOWN.get((path, piece.rstrip("\n"))):
            yield from _parsed("\n".join(unknown), path, start)
            yield code, end - piece.count("\n")
            unknown, start = [], end
        else:
            unknown.append(piece)
        line = end
    yield from _parsed("\n".join(unknown), path, start)


def _parsed(text: str, path: str, above: int) -> Iterator[tuple[ParsedStatement, int]]:
    """`above` is the number of lines before the text."""
    if not text.strip():
        return
    body, lines = _parse(text, path).body, text.split("\n")
    sharing = {one for pair in pairwise(body) if pair[0].end_lineno == pair[1].lineno for one in pair}
    for node in _live(body):
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        written = "\n".join(lines[first - 1 : node.end_lineno])
        is_alone = not node.col_offset and node not in sharing
        key = (path, written) if is_alone else (path, written, node.col_offset, node.end_col_offset)
        yield _KNOWN.get(key) or _KNOWN.setdefault(key, ParsedStatement(node, written, path)), above + first


def _parse(text: str, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError) as error:
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        cause = f"{python} cannot parse this file: {getattr(error, 'msg', error)}."
        cure = "Fix the syntax, or run the auditor on a Python as new as the file needs."
        raise BadInput(cause, cure, path=path, line=getattr(error, "lineno", None)) from None
    except (RecursionError, MemoryError):
        raise _too_deep(path, "") from None


def shape_of(nodes: list[ast.stmt], path: str, shaper: Shaper | None = None) -> Shape:
    try:
        return (shaper or Shaper()).shape(nodes)
    except RecursionError:
        raise _too_deep(path, getattr(nodes[0], "name", "")) from None


def _too_deep(path: str, name: str) -> BadInput:
    what = f"`{name}`" if name else "The code"
    return BadInput(f"{what} nests deeper than the limit of Python's stack.", "Split it up.", path=path)


def _live(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in nodes:
        if isinstance(node, ast.If) and scopes.is_for_type_checkers(node):
            yield from _live(node.orelse)
        elif not scopes.inert(node) and not (isinstance(node, ast.AnnAssign) and node.value is None):
            yield node


def _is_main(node: ast.stmt) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, []):
            return True
    return False
