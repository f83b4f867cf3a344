"""A quick look at the statements that differ, which spares nearly all real edits the cost of a normal form.

At worst it says "no" too often, which costs an `unknown`. Nothing is proved here.
"""

from __future__ import annotations

import ast
import builtins
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from auditor.core.model.task import Part
from auditor.tasks.python import scopes

LOG_METHODS = frozenset(("debug", "info", "warning", "error", "exception", "critical"))

_SHOWN = frozenset(("explanation", "reason", "metrics"))
_STATEMENTS = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.Raise, ast.Assert, ast.Break, ast.Continue)
_OPERATIONS = (ast.operator, ast.cmpop, ast.boolop, ast.unaryop, ast.Call, ast.Subscript, ast.Slice, ast.IfExp)
_TYPES = frozenset(("bytes", "dict", "float", "int", "list", "tuple"))
_SKIPPED = frozenset(("annotation", "returns", "msg", "ctx", "exc"))
_SHORT = 600  # characters in a helper that may have been moved in or out

Text = tuple[str, str]  # a definition's name and its source


class _Traces(NamedTuple):
    """What no rewrite adds to a statement or takes from it, and the names that it uses for that."""

    marks: Counter[object]
    names: frozenset[str]


def may_be_harmless(old: Sequence[Part], new: Sequence[Part]) -> bool:
    was, now = ({(part.name, part.digest): part.text for part in side if part.text} for side in (old, new))
    gone, come = (
        frozenset((_name(name), one[name, digest]) for name, digest in one.keys() - other.keys())
        for one, other in ((was, now), (now, was))
    )
    extra, moved = _difference(gone, come)
    if not extra or not moved:
        return not extra
    ends = tuple(f"::{name}" for name in moved)
    named = [(_name(name), text) for side in (was, now) for (name, _), text in side.items() if name.endswith(ends)]
    helpers = [text for _, text in named if text.startswith("def ")]
    short = [text for text in helpers if len("".join(text.split('"""')[::2])) < _SHORT]  # less docstrings, roughly
    return extra <= {*_union(short).marks, *(name for name, _ in named), *([ast.Call] if short else [])}


def _name(place: str) -> str:
    return place.rpartition("::")[2]


@lru_cache(256)
def _difference(gone: frozenset[Text], come: frozenset[Text]) -> tuple[frozenset[object], frozenset[str]]:
    """The marks that one side has more of, and the names that only one uses. All tasks with one cause share this."""
    edited = {name for name, _ in gone} & {name for name, _ in come}
    before, after = _union(_live(gone, edited)), _union(_live(come, edited))
    extra = {*(before.marks - after.marks), *(after.marks - before.marks)}
    # `re.search` may become `search`.
    respelled = {name for name in before.names & after.names if not (before.marks[name] and after.marks[name])}
    return frozenset(extra - respelled), before.names ^ after.names


def _live(texts: frozenset[Text], edited: set[str]) -> list[str]:
    """Without those that only a message or a metric uses."""
    found = [text for name, text in texts if name in edited or not edited]
    for user in found:  # grows as it goes
        found += [text for name, text in texts if name in _traces(user).names and text not in found]
    return found


def _union(texts: Iterable[str]) -> _Traces:
    marks, names = Counter[object](), set[str]()
    for traces in map(_traces, texts):
        marks.update(traces.marks)
        names |= traces.names
    return _Traces(marks, frozenset(names))


@lru_cache(1024)
def _traces(text: str) -> _Traces:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return _Traces(Counter([text]), frozenset())
    marks, names, texts = Counter[object](), set[str](), list[tuple[str, ast.AST]]()
    waiting: list[ast.AST] = list(tree.body)
    while waiting:
        for node in waiting:  # grows as it goes
            if node not in tree.body and (name := _given_text(node)):
                texts.append((name, node.value))  # type: ignore[attr-defined]
            elif not _may_vanish(node):
                marks[_mark(node)] += 1
                names.add(scopes.last_name(node) or "")
                waiting += _below(node)
        # The text in a local variable counts once something other than a message reads it.
        waiting = [value for name, value in texts if name in names]
        texts = [(name, value) for name, value in texts if name not in names]
    del marks[None]
    return _Traces(marks, frozenset(names))


def _mark(node: ast.AST) -> object:
    match node:
        case ast.Constant(value):
            return None if type(value) is str and len(value) < 2 else repr(value)
        case ast.Attribute(_, name):
            return None if name.isupper() else name
        case ast.Raise(ast.Call(ast.Name(name)) | ast.Name(name)) if hasattr(builtins, name):
            return ast.Raise, name
        case ast.Global(names):
            return ast.Global, len(names)
        case ast.Name(name, ast.Load()) if name in _TYPES:
            return name
        case ast.ClassDef(body=body):
            return frozenset(name for name, _ in scopes.bindings_in(one for one in body if _sets_a_value(one)))
    return type(node) if isinstance(node, (*_STATEMENTS, *_OPERATIONS)) else None


def _sets_a_value(line: ast.stmt) -> bool:
    return isinstance(line, ast.Assign | ast.AnnAssign) and line.value is not None and not _may_vanish(line)


def _below(node: ast.AST) -> list[ast.AST]:
    if type(node) is ast.Dict:
        pairs = zip(node.keys, node.values, strict=True)
        return [one for pair in pairs if getattr(pair[0], "value", None) not in _SHOWN for one in pair if one]
    values = (getattr(node, field, None) for field in node._fields if field not in _SKIPPED)
    return [one for value in values for one in (value if type(value) is list else [value]) if isinstance(one, ast.AST)]


def _may_vanish(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(called)):
            return scopes.last_name(called) in LOG_METHODS or scopes.last_name(called) == "print"
        case ast.Assign(value=ast.Call(called)) | ast.AnnAssign(value=ast.Call(called)):
            return scopes.last_name(called) == "getLogger"
        case ast.If(_, body, orelse):
            return all(_may_vanish(one) or _given_text(one) for one in body + orelse) and _may_vanish(body[-1])
        case ast.keyword(name):
            return name in _SHOWN
    return isinstance(node, ast.stmt) and scopes.inert(node)


def _given_text(node: ast.AST) -> str | None:
    """The variable to which a statement assigns or adds a string."""
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            return name if _is_text(value) else None
        case ast.AugAssign(ast.Name(name), _, added):
            return name if _is_text(added) else None
    return None


def _is_text(node: ast.expr | None) -> bool:
    match node:
        case ast.IfExp(_, one, other) | ast.BinOp(one, ast.Add(), other):
            return _is_text(one) or _is_text(other)
    return type(node) is ast.JoinedStr or (type(node) is ast.Constant and type(node.value) is str)
