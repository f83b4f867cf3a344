"""What is surely known before each statement of a function, and so which expressions can neither act nor raise."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from auditor.comparison.python.program import Code, Program
from auditor.tasks.python import scopes

# The names and attribute chains that surely have a value, each with its type, or `object` where that is unknown.
Known = dict[tuple[str, ...], type]

_TYPES: dict[type, type] = {
    ast.JoinedStr: str,
    ast.List: list,
    ast.ListComp: list,
    ast.Tuple: tuple,
    ast.Dict: dict,
    ast.DictComp: dict,
    ast.Set: set,
    ast.SetComp: set,
}
_SIZED = (str, list, tuple, dict, set)
_TEXT_METHODS = frozenset(("casefold", "lower", "lstrip", "rstrip", "strip", "upper"))
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


class BlockPosition(NamedTuple):
    block: list[ast.stmt]
    statement: ast.stmt
    known: Known


class Flow:
    def __init__(self, program: Program, code: Code) -> None:
        self.program, self.code = program, code
        nodes = list(scopes.walk(code.node))
        self._volatile = {name for one in nodes if isinstance(one, ast.Nonlocal | ast.Global) for name in one.names}
        self._volatile |= {one.id for one in nodes if type(one) is ast.Name and type(one.ctx) is ast.Del}
        self._caught = {one.name for one in nodes if type(one) is ast.ExceptHandler}  # unbound after their handlers
        self.steps: list[BlockPosition] = []
        for function in code.functions:
            self._function(function, {}, None)

    def _function(self, function: scopes.Function, outer: Known, parent: scopes.Function | None) -> None:
        rebound = {name for name, _ in scopes.bindings_in(function.body)} | self._caught
        known: Known = {names: object for names in outer if len(names) == 1 and names[0] not in rebound}
        parameters = scopes.parameters(function.args)
        known |= {(name,): object for name in parameters if name not in self._volatile}
        if parent and self._is_scorer(function, parent):
            for name, attributes in zip(parameters, self.program.idioms.scorer_arguments, strict=True):
                chains = {(name, *path.split(".")): kind for path, kind in attributes if (name,) in known}
                known |= {names: kind for names, kind in chains.items() if not self.program.assigns(*names[1:])}
        self._block(function.body, known, function)

    def _is_scorer(self, function: scopes.Function, parent: scopes.Function) -> bool:
        idioms = self.program.idioms
        marks = [self.program.outside(self.code, getattr(one, "func", one)) for one in parent.decorator_list]
        uses = [one for one in scopes.walk(parent) if type(one) is ast.Name and one.id == function.name]
        is_returned = type(last := parent.body[-1]) is ast.Return and uses == [last.value]
        fits = len(scopes.parameters(function.args)) == len(function.args.args) == len(idioms.scorer_arguments)
        return bool(idioms.scorer_decorator) and marks == [idioms.scorer_decorator] and is_returned and fits

    def _block(self, block: list[ast.stmt], known: Known, function: scopes.Function) -> Known | None:
        """What is known after it; None if its end is never reached."""
        after: Known | None = known
        for statement in block:
            self.steps.append(BlockPosition(block, statement, after or {}))
            after = self._statement(statement, after or {}, function)
        return after

    def _statement(self, node: ast.stmt, before: Known, function: scopes.Function) -> Known | None:
        bound = {name for name, _ in scopes.bindings_in([node])}
        # Whatever it binds may have changed by the time that any part of it runs.
        known = {names: kind for names, kind in before.items() if names[0] not in bound}
        known |= {(name,): object for name in bound if (name,) in before and name not in self._caught}
        match node:
            case ast.If(test, body, orelse):
                start = (
                    known if any(type(one) is ast.NamedExpr for one in scopes.walk(test)) else self._read(test, before)
                )
                return _common(self._block(body, start, function), self._block(orelse, start, function))
            case ast.For(target, _, body, orelse) | ast.AsyncFor(target, _, body, orelse):
                self._block(body, known | self._binding(target), function)
                self._block(orelse, known, function)
            case ast.While(_, body, orelse):
                self._block(body, known, function)
                self._block(orelse, known, function)
            case ast.With() | ast.AsyncWith() | ast.Try() | ast.Match():
                return self._guarded(node, known, function)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node, known, function)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr() if node.value:
                read = self._read(node.value, before)
                known |= {names: kind for names, kind in read.items() if names[0] not in bound}
                return known | self._assigned(node, before)
        return None if isinstance(node, _EXITS) else known

    def _guarded(self, node: ast.stmt, known: Known, function: scopes.Function) -> Known | None:
        if isinstance(node, ast.With | ast.AsyncWith):
            names = [self._binding(item.optional_vars) for item in node.items if item.optional_vars]
            after = self._block(node.body, known | {key: object for one in names for key in one}, function)
            opened = {self.program.outside(self.code, getattr(item.context_expr, "func", node)) for item in node.items}
            return after if opened == {"builtins.open"} else known  # any other may swallow an exception
        if isinstance(node, ast.Match):
            for case in node.cases:
                self._block(case.body, known, function)
            return known
        assert isinstance(node, ast.Try)
        tried = self._block(node.body, known, function)
        ends = [None if tried is None else self._block(node.orelse, tried, function)]
        for handler in node.handlers:
            caught: Known = {(handler.name,): object} if handler.name and handler.name not in self._volatile else {}
            end = self._block(handler.body, known | caught, function)
            ends.append(end and {names: kind for names, kind in end.items() if names[0] != handler.name})
        self._block(node.finalbody, known, function)
        return known if node.finalbody else _common(*ends)

    def _binding(self, target: ast.expr) -> Known:
        names = (name for name, _ in scopes.bindings_in([target]))
        is_plain = not any(type(one) is ast.NamedExpr for one in scopes.walk(target))
        return {(name,): object for name in names if is_plain and name not in self._volatile}

    def _assigned(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr, before: Known) -> Known:
        found: Known = {}
        for target in targets_of(node):
            value = ast.BinOp(target, node.op, node.value) if isinstance(node, ast.AugAssign) else node.value
            kind = self.type_of(value, before) if value and type(target) is ast.Name else object
            found |= dict.fromkeys(self._binding(target), kind)
        return found

    def _read(self, node: ast.expr, known: Known) -> Known:
        """With the attributes that `node` always reads, and that will therefore still be there."""
        program, found = self.program, dict(known)
        if program.uses("__getattr__", "__getattribute__", "delattr") or program.deletes_attributes():
            return found
        for names in map(scopes.dotted, _always_evaluated(node)):
            is_plain = not (program.defines(*names[1:]) or program.assigns(*names[1:-1]))
            if names[:1] in known and is_plain:
                found.setdefault(names, object)
        return found

    def type_of(self, node: ast.expr, known: Known) -> type:
        """Of its value, if it gives one."""
        match node:
            case ast.Constant(value):
                return type(value)
            case ast.Name() | ast.Attribute():
                return known.get(scopes.dotted(node), object)
            case ast.IfExp(_, one, other) | ast.BoolOp(_, [one, other]):
                kind = self.type_of(one, known)
                return kind if kind is self.type_of(other, known) else object
            case ast.BinOp(one, ast.Add(), other):
                return str if self.type_of(one, known) is self.type_of(other, known) is str else object
            case ast.Subscript(value, ast.Slice()) if self.type_of(value, known) is str:
                return str
            case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()]):
                return bool
            case ast.Call(ast.Attribute(text, method), [], []) if method in _TEXT_METHODS:
                return str if self.type_of(text, known) is str else object
            case ast.Call(called):
                made = {"builtins.str": str, "builtins.repr": str, "builtins.any": bool, "builtins.all": bool}
                return made.get(self.program.outside(self.code, called) or "", object)
        return _TYPES.get(type(node), object)

    def is_inert(self, node: ast.expr, known: Known) -> bool:
        """Whether evaluating it can neither act nor raise."""
        match node:
            case ast.Constant():
                return True
            case ast.Attribute(ast.Call(called, [value], []), "__name__"):
                return self.program.outside(self.code, called) == "builtins.type" and self.is_inert(value, known)
            case ast.Name() | ast.Attribute():
                return scopes.dotted(node) in known or self._is_bound_global(node)
            case ast.JoinedStr(items):
                return all(self.is_inert(item, known) for item in items)
            case ast.FormattedValue(value, _, None):
                return self.can_show(value, known)
            case ast.Tuple(items) | ast.List(items):
                return all(self.is_inert(item, known) for item in items)
            case ast.IfExp(test, one, other):
                return self.can_test(test, known) and self.is_inert(one, known) and self.is_inert(other, known)
            case ast.Call() | ast.Subscript() | ast.BinOp():
                return self._is_inert_operation(node, known)
        return isinstance(node, ast.Compare | ast.UnaryOp | ast.BoolOp) and self.can_test(node, known)

    def _is_inert_operation(self, node: ast.expr, known: Known) -> bool:
        match node:
            case ast.Call(called, [value], []) if builtin := self.program.outside(self.code, called):
                if builtin == "builtins.len":
                    return self.type_of(value, known) in _SIZED and self.is_inert(value, known)
                return builtin in ("builtins.str", "builtins.repr", "builtins.type") and self.can_show(value, known)
            case ast.Subscript(value, ast.Slice(lower, upper, None)):
                ends = all(not end or (type(end) is ast.Constant and type(end.value) is int) for end in (lower, upper))
                return ends and self.type_of(value, known) in (str, list, tuple) and self.is_inert(value, known)
            case ast.BinOp(one, ast.Add(), other):
                return self.type_of(node, known) is str and self.is_inert(one, known) and self.is_inert(other, known)
        return False

    def can_show(self, node: ast.expr, known: Known) -> bool:
        """Whether it can also be turned into text, which runs the bar's own code if that says how."""
        is_custom = self.program.defines("__str__", "__repr__", "__format__")
        return self.is_inert(node, known) and (not is_custom or self.type_of(node, known) in (str, bool, int))

    def can_test(self, node: ast.expr, known: Known) -> bool:
        """Whether it can also be taken as true or false, which an array cannot."""
        match node:
            case ast.Compare(one, [ast.Is() | ast.IsNot()], [other]):
                return self.is_inert(one, known) and self.is_inert(other, known)
            case ast.UnaryOp(ast.Not(), value):
                return self.can_test(value, known)
            case ast.BoolOp(_, values):
                return all(self.can_test(value, known) for value in values)
            case ast.Compare() | ast.UnaryOp():
                return False
        return self.type_of(node, known) is not object and self.is_inert(node, known)

    def _is_bound_global(self, node: ast.expr) -> bool:
        if type(node) is ast.Name and node.id in ("__name__", "__file__"):
            return node.id not in self.code.inner_names
        return self.program.definition(self.code, node) is not None


def targets_of(node: ast.stmt) -> list[ast.expr]:
    if isinstance(node, ast.Assign):
        return node.targets
    return [node.target] if isinstance(node, ast.AnnAssign | ast.AugAssign) else []


def _common(*ends: Known | None) -> Known | None:
    reached = [end for end in ends if end is not None]
    if not reached:
        return None
    shared = (names for names in reached[0] if all(names in end for end in reached))
    return {names: reached[0][names] if len({end[names] for end in reached}) == 1 else object for names in shared}


def _always_evaluated(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    match node:
        case ast.BoolOp(_, [first, *_]) | ast.IfExp(first):
            yield from _always_evaluated(first)
        case ast.Compare(left, _, [right, *_]):
            yield from (*_always_evaluated(left), *_always_evaluated(right))
        case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            pass
        case _:
            for child in scopes.children(node):
                yield from _always_evaluated(child)
