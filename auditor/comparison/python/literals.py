"""Spells constants one way: a harness's names as their values, and sets in sorted order."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cache
from typing import Any

from auditor.comparison.python.facts import PREFIX
from auditor.comparison.python.flow import targets_of
from auditor.comparison.python.program import Code, Program, parents_in, replace_nodes
from auditor.tasks.python import scopes

_SET_MAKERS = ("builtins.set", "builtins.frozenset")
_SET_TESTS = frozenset(("isdisjoint", "issubset", "issuperset"))
_LAZY = frozenset(("enumerate", "filter", "iter", "map", "reversed", "zip"))
_TEXT_TESTS = frozenset(("casefold", "endswith", "lower", "startswith", "strip", "upper"))


def spell_out_constants(program: Program, code: Code) -> None:
    values = dict(program.idioms.constants)
    in_patterns = {
        part for one in scopes.walk(code.node) if type(one) is ast.MatchClass for part in scopes.walk(one.cls)
    }

    def rewrite(node: ast.AST) -> ast.AST | None:
        is_read = isinstance(node, ast.Name | ast.Attribute) and type(node.ctx) is ast.Load and node not in in_patterns
        name = program.outside(code, node) if is_read else None
        return ast.Constant(values[name]) if name in values else None

    if values and not code.is_opaque:
        replace_nodes(code.node, rewrite)


def sort_sets(program: Program, codes: list[Code]) -> None:
    """The order in which a set is written can change the order of a loop over it, so each use is looked at."""
    parents = cache(lambda code: parents_in(code.node))
    for code in (code for code in codes if not code.is_opaque):
        for node in (one for one in scopes.walk(code.node) if isinstance(one, ast.Set | ast.List | ast.Tuple)):
            keys = _sort_keys(node.elts)
            if keys and _Uses(program, parents).ignore_order(code, node, all(kind == "str" for kind, _ in keys)):
                node.elts.sort(key=dict(zip(node.elts, keys, strict=True)).__getitem__)


def _sort_keys(items: list[ast.expr]) -> list[tuple[str, str]] | None:
    """None if they are sorted already, or are not all constants, or if two are equal, as 1 and True are."""
    try:
        values: list[Any] = [ast.literal_eval(item) for item in items]
        keys = [(type(value).__name__, repr(value)) for value in values]
        return keys if len(set(values)) == len(values) and keys != sorted(keys) else None
    except (ValueError, TypeError):
        return None


class _Uses:
    def __init__(self, program: Program, parents: Callable[[Code], dict[ast.AST, ast.AST]]) -> None:
        self.program, self.parents = program, parents
        self.followed: set[ast.AST] = set()

    def ignore_order(self, code: Code, node: ast.AST, are_strings: bool) -> bool:
        parents = self.parents(code)
        match parent := parents.get(node):
            case ast.Compare(_, [ast.In() | ast.NotIn()], [right]) if right is node:
                return True
            case ast.Compare(_, [_]) if type(node) is ast.Set:
                return True
            case ast.Call(called, [only], []) if only is node:
                name = self.program.outside(code, called)
                if name in _SET_MAKERS:
                    return self.ignore_order(code, parent, are_strings)
                is_test = type(called) is ast.Attribute and self._is_built_in(called.attr, _SET_TESTS)
                return is_test or name == "builtins.len" or (name == "builtins.sorted" and are_strings)
            case ast.Attribute(_, method):
                return method in _SET_TESTS
            case ast.BinOp(_, ast.BitAnd()):
                return self._is_only_tested(code, parent)
            case ast.comprehension(iter=looped) if looped is node:
                return are_strings and self._is_searched(code, parents[parent])
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if value is node:
                uses = self._uses(code, parent)
                return uses is not None and all(self.ignore_order(*use, are_strings) for use in uses)
        return False

    def _is_built_in(self, method: str, among: frozenset[str]) -> bool:
        return method in among and not self.program.defines(method)

    def _is_only_tested(self, code: Code, node: ast.AST) -> bool:
        match self.parents(code).get(node):
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                return test is node
            case ast.Call(called, [_], []):
                return self.program.outside(code, called) in ("builtins.bool", "builtins.len")
        return False

    def _is_searched(self, code: Code, loop: ast.AST) -> bool:
        """`any(word in text for word in WORDS)`, whose test raises for all of the strings or for none."""
        call = self.parents(code).get(loop)
        if type(call) is not ast.Call or self.program.outside(code, call.func) not in ("builtins.any", "builtins.all"):
            return False
        match loop:
            case ast.GeneratorExp(test, [only]) | ast.ListComp(test, [only]) if type(only.target) is ast.Name:
                return not only.ifs and self._is_uniform(test, only.target.id)
        return False

    def _is_uniform(self, node: ast.expr, item: str) -> bool:
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn() | ast.Eq() | ast.NotEq()], [right]):
                # `in` uses up an iterator, so what it finds there depends on what was sought before.
                return self._is_uniform(left, item) and self._is_uniform(right, item) and not self._makes_iterators()
            case ast.Call(ast.Attribute(text, method), given, []) if self._is_built_in(method, _TEXT_TESTS):
                return all(self._is_uniform(one, item) for one in (text, *given))
            case ast.UnaryOp(ast.Not(), test):
                return self._is_uniform(test, item)
        return bool(scopes.dotted(node)) and not self.program.defines(*scopes.dotted(node)[1:])

    def _makes_iterators(self) -> bool:
        """Whether some code keeps one, or passes one to a function of its own."""
        for code in self.program.code:
            for node, parent in self.parents(code).items():
                name = self.program.outside(code, node.func) or "" if type(node) is ast.Call else ""
                is_lazy = (
                    type(node) is ast.GeneratorExp or name.removeprefix("builtins.") in _LAZY or "itertools" in name
                )
                taker = self.program.outside(code, parent.func) if type(parent) is ast.Call else None
                is_used_up = isinstance(parent, ast.For | ast.comprehension) or (taker or "").startswith("builtins.")
                is_joined = type(parent) is ast.Call and scopes.last_name(parent.func) == "join"
                if isinstance(node, ast.Yield | ast.YieldFrom) or (is_lazy and not is_used_up and not is_joined):
                    return True
        return self.program.defines("__contains__")

    def _uses(self, code: Code, assignment: ast.stmt) -> list[tuple[Code, ast.AST]] | None:
        """Where the variable that it assigns is read. None if some of that may be out of sight."""
        match targets_of(assignment):
            case [ast.Name(name)] if assignment not in self.followed:
                self.followed.add(assignment)
            case _:
                return None
        nodes: list[tuple[Code, ast.AST]]
        if name.startswith(PREFIX):
            nodes = [(code, one) for one in self.parents(code) if type(one) is ast.Name and one.id == name]
        elif assignment is code.node and self._is_private(code, name):
            nodes = [(user, one) for user in self.program.code for one in self.parents(user)]
            nodes = [(user, one) for user, one in nodes if scopes.last_name(one) == name]
        else:
            return None
        return [(user, one) for user, one in nodes if one is not targets_of(assignment)[0]] or None

    def _is_private(self, code: Code, name: str) -> bool:
        program = self.program
        uses = ((user.module, use) for user in program.code for use in user.statement.shape.uses)
        others = (program.project.resolve(module, use.names, use.link) for module, use in uses if name not in use.names)
        reached = ((target.module, target.name) for targets in others for target in targets)
        is_aliased = program.renames(name) or (code.module, name) in reached
        is_aliased |= any(type(one) is ast.alias and one.name == name for one in program.written)
        is_looked_up = program.has_string(name) or program.mentions("globals|eval|exec|__dict__")
        return not (is_aliased or program.is_root(code) or is_looked_up or code.whole_file)
