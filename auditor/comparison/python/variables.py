"""Gives local variables names that depend only on where they first appear."""

from __future__ import annotations

import ast
from itertools import count

from auditor.comparison.python.facts import PREFIX
from auditor.comparison.python.program import Code, Program, parents_in
from auditor.tasks.python import scopes

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_LOOKS_UP = r"getattr|globals|import_module|signature|getfullargspec|get_type_hints"

# For each name of a scope, its new name once it has one; a name that must stay maps to itself.
Scope = dict[str, str | None]


def rename_locals(program: Program, code: Code) -> None:
    if code.is_opaque:
        return
    members = code.node.body if isinstance(code.node, ast.ClassDef) else [code.node]
    for member in members:  # each by itself, since the order of methods is no part of a bar
        if isinstance(member, scopes.Function) or isinstance(code.node, ast.Assign | ast.AnnAssign):
            positional = member is code.node and _is_called_by_position(program, code)
            Renamer(member, PREFIX, positional).visit(member, [])


def _is_called_by_position(program: Program, code: Code) -> bool:
    """Whether it is a helper whose callers are all in the bar, and none of them names a parameter."""
    node = code.node
    if not isinstance(node, scopes.Function) or node.decorator_list or code.whole_file or node.args.kwonlyargs:
        return False
    is_aliased = program.renames(node.name)
    if program.is_root(code) or is_aliased or not program.returns_verdict or program.mentions(_LOOKS_UP):
        return False
    near = [one for other in program.code_using(node.name) for one in other.facts.nodes]
    uses = [one for one in near if scopes.last_name(one) == node.name]
    calls = {one.func for one in near if type(one) is ast.Call and not one.keywords}
    return bool(uses) and calls.issuperset(uses)


class Renamer:
    def __init__(self, root: ast.AST, prefix: str, with_parameters: bool = False) -> None:
        self.root, self.prefix, self.with_parameters = root, prefix, with_parameters
        self.numbers = count()
        self.parents = parents_in(root)
        self.texts = [str(one.value) for one in self.parents if type(one) is ast.Constant and "@" in str(one.value)]

    def visit(self, node: ast.AST, outer: list[Scope]) -> None:
        if isinstance(node, scopes.Function | ast.Lambda):
            self._function(node, outer)
        elif isinstance(node, _Comprehension):
            self._comprehension(node, outer)
        else:
            self._plain(node, outer)

    def _plain(self, node: ast.AST, outer: list[Scope]) -> None:
        if isinstance(node, ast.Nonlocal):
            node.names = [self._name(name, outer) for name in node.names]
        for field in ("id", "name", "rest"):
            if not isinstance(node, ast.alias) and isinstance(name := getattr(node, field, None), str):
                setattr(node, field, self._name(name, outer))
        for child in ast.iter_child_nodes(node):
            self.visit(child, outer)

    def _name(self, name: str, outer: list[Scope]) -> str:
        scope = next((one for one in reversed(outer) if name in one), None)
        if scope is None:
            return name
        scope[name] = found = scope[name] or f"{self.prefix}{next(self.numbers)}"
        return found

    def _function(self, node: scopes.Function | ast.Lambda, outer: list[Scope]) -> None:
        for part in [*getattr(node, "decorator_list", ()), *node.args.defaults, *filter(None, node.args.kw_defaults)]:
            self.visit(part, outer)
        if not isinstance(node, ast.Lambda):
            node.name = self._name(node.name, outer)
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        inner = [*outer, self._scope(node, scopes.own_nodes(body))]
        for parameter in (one for one in ast.iter_child_nodes(node.args) if type(one) is ast.arg):
            parameter.arg = self._name(parameter.arg, inner)
        for part in body:
            self.visit(part, inner)

    def _scope(self, node: scopes.Function | ast.Lambda, nodes: list[ast.AST]) -> Scope:
        parameters = scopes.parameters(node.args)
        bindings = list(scopes.bindings_of(nodes))
        kept = {name for name, link in bindings if link} | set(() if self._is_positional(node) else parameters)
        kept |= {name for one in nodes if type(one) is ast.Global for name in one.names}
        kept |= {one.name for one in nodes if isinstance(one, scopes.Function) and not self._is_nameless(one)}
        shared = {name for one in nodes if type(one) is ast.Nonlocal for name in one.names}
        names = {*parameters, *kept, *(name for name, _ in bindings)} - shared
        return {name: name if name in kept or self._is_quoted(name) else None for name in names}

    def _is_positional(self, node: scopes.Function | ast.Lambda) -> bool:
        if node is self.root:
            return self.with_parameters
        parent = self.parents.get(node)
        return type(node) is ast.Lambda and type(parent) is ast.keyword and parent.arg == "key" and self._sorts(parent)

    def _sorts(self, keyword: ast.keyword) -> bool:
        call = self.parents[keyword]
        return type(call) is ast.Call and scopes.last_name(call.func) in ("sorted", "sort", "min", "max")

    def _is_nameless(self, function: scopes.Function) -> bool:
        """Whether an inner function is only called, so that nothing can ask for its name."""
        uses = (one for one in self.parents if type(one) is ast.Name and one.id == function.name)
        return not function.decorator_list and all(getattr(self.parents[one], "func", None) is one for one in uses)

    def _is_quoted(self, name: str) -> bool:
        """pandas finds the variable in `rows.query("n > @limit")`."""
        return any(f"@{name}" in text for text in self.texts)

    def _comprehension(self, node: _Comprehension, outer: list[Scope]) -> None:
        self.visit(node.generators[0].iter, outer)  # the one part that the enclosing scope evaluates
        names = (name for name, _ in scopes.bindings_in(loop.target for loop in node.generators))
        inner = [*outer, {name: name if self._is_quoted(name) else None for name in names}]
        for at, loop in enumerate(node.generators):
            for part in [loop.target, *([loop.iter] if at else []), *loop.ifs]:
                self.visit(part, inner)
        for element in [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]:
            self.visit(element, inner)
