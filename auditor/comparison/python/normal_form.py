"""The Python files of two bars, with the statements that differ rewritten to a normal form."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from auditor.comparison.python.flow import targets_of
from auditor.comparison.python.inlining import inline_expressions
from auditor.comparison.python.literals import sort_sets, spell_out_constants
from auditor.comparison.python.messages import drop_messages, is_logger
from auditor.comparison.python.metrics import drop_added_metrics
from auditor.comparison.python.program import Answers, Code, Program
from auditor.comparison.python.variables import rename_locals
from auditor.core.model.task import Task
from auditor.tasks.python import scopes
from auditor.tasks.python.code import shape_of
from auditor.tasks.python.module import Module

Texts = dict[str, bytes]


class _Rewritten(NamedTuple):
    """It serves every pair of bars with the same edit that gives the same answers."""

    old_answers: Answers
    new_answers: Answers
    texts: tuple[Texts, Texts]


def normal_forms(old: Task, new: Task) -> tuple[Texts, Texts]:
    was, now = Program(old), Program(new)
    gone, come = was.edited_from(now), now.edited_from(was)
    kept = _kept_for(gone, come, was.project.importer, now.project.importer, was.idioms, now.idioms)
    for one in kept:
        if was.answers_like(one.old_answers) and now.answers_like(one.new_answers):
            return one.texts
    was.answers, now.answers = {}, {}
    if was.reflects() or now.reflects():
        return {}, {}
    drop_added_metrics(was, [*gone], now, [*come])
    _normalise(was, [*gone])
    _normalise(now, [*come])
    texts = ({}, {}) if _still_differ(was, gone, now, come) else (_texts(was, gone), _texts(now, come))
    kept.appendleft(_Rewritten(was.answers, now.answers, texts))
    return texts


@lru_cache(8)
def _kept_for(*edit: Hashable) -> deque[_Rewritten]:
    return deque(maxlen=8)


def _normalise(program: Program, edited: list[Code]) -> None:
    codes = _with_helpers(program, edited)
    for code in codes:
        spell_out_constants(program, code)
        rename_locals(program, code)  # so that each name means one variable
    drop_messages(program, codes)
    inline_expressions(program, codes)
    sort_sets(program, edited)
    for code in edited:
        rename_locals(program, code)  # again, as some have gone


def _still_differ(was: Program, gone: tuple[Code, ...], now: Program, come: tuple[Code, ...]) -> bool:
    """Whether it is plain that the bars stay apart, which spares each task that shares the edit a second loading."""
    before, after = _lasting(was, gone), _lasting(now, come)
    return any(_shape(before[name]) != _shape(after[name]) for name in before.keys() & after.keys())


def _lasting(program: Program, edited: tuple[Code, ...]) -> dict[tuple[str, str], Code]:
    """The definitions that count in full, and that no rewrite of another can have taken out of the bar."""
    named = {one for code in edited for one in _named_from(program, code)[1:]} if edited[1:] else set()
    own = (code for code in edited if code not in named and len(code.module.binders(code.statement.name)) == 1)
    return {(code.module.path, code.statement.name): code for code in own if program.counts_whole(code)}


def _named_from(program: Program, first: Code) -> list[Code]:
    found = [first]
    for user in found:  # grows as it goes
        found += [code for code in program.code_named_in(user.statement) if code not in found]
    return found


def _shape(code: Code) -> str:
    return shape_of([code.node], code.module.path).digest


def _texts(program: Program, edited: tuple[Code, ...]) -> Texts:
    modules: dict[Module, list[Code]] = {}
    for code in edited:
        modules.setdefault(code.module, []).append(code)
    return {module.path: _rewritten(program, module, codes) for module, codes in modules.items()}


def _with_helpers(program: Program, edited: list[Code]) -> list[Code]:
    """Those that may be inlined must have their normal form first."""
    found = list(edited)
    for user in found:  # grows as it goes
        found += [code for code in program.code_named_in(user.statement) if _is_straight(code) and code not in found]
    return found


def _is_straight(code: Code) -> bool:
    node, simple = code.statement.node, ast.Return | ast.Assign | ast.AnnAssign | ast.Expr
    return type(node) is ast.FunctionDef and all(isinstance(line, simple) for line in node.body)


def _rewritten(program: Program, module: Module, codes: list[Code]) -> bytes:
    lines = module.parsed.text.split("\n")
    idle = _idle_logging(program, codes) if codes[0].whole_file else []
    for code in reversed(codes):
        first, node = code.statement.line, code.statement.node
        last = first + code.statement.text.count("\n")
        rest = lines[last - 1].encode()[node.end_col_offset :].strip()
        if node.col_offset == 0 and (not rest or rest.startswith(b"#")):  # it has its lines to itself
            text = "pass" if code in idle else ast.unparse(ast.fix_missing_locations(code.node))
            lines[first - 1 : last] = [text]
    imports = {name: dotted for code in codes for name, dotted in code.imports.items()}
    lines += [_import(name, dotted) for name, dotted in sorted(imports.items())]
    return "\n".join(lines).encode()


def _import(name: str, dotted: str) -> str:
    module, _, last = dotted.rpartition(".")
    return f"from {module} import {last} as {name}" if module else f"import {last} as {name}"


def _idle_logging(program: Program, codes: list[Code]) -> list[Code]:
    """Where a whole file is in the bar, so are its logger and its `import logging`, even once nothing uses them."""
    idle: list[Code] = []
    for code in reversed(codes):
        match code.node:
            case ast.Import([ast.alias("logging", None)]):
                name = "logging"
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if value and is_logger(program, code, value):
                name = ".".join(piece for target in targets_of(code.node) for piece in scopes.dotted(target))
            case _:
                continue
        others = [one for one in program.code if one is not code and one not in idle]
        imported = (alias.name for one in others if type(one.node) is ast.ImportFrom for alias in one.node.names)
        used = {scopes.last_name(node) for one in others for node in scopes.walk(one.node)} | set(imported)
        if name.isidentifier() and name not in used:
            idle.append(code)
    return idle
