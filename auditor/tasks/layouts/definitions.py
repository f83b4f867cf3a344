"""`definitions`: each public top-level class or function is a task, with all that it reaches."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from auditor.core.files.globs import Globs
from auditor.core.model.suite import SuiteSettings
from auditor.core.model.task import Files, Task
from auditor.core.model.traits import Traits
from auditor.tasks.digest import bar_of
from auditor.tasks.layouts.definition_reach import reach_of
from auditor.tasks.layouts.shared import SharedFiles
from auditor.tasks.layouts.templates import Template, place_of
from auditor.tasks.python import scopes
from auditor.tasks.python.code import ParsedStatement, shape_of
from auditor.tasks.python.imports import Project
from auditor.tasks.python.module import Module, Statement
from auditor.tasks.python.reach import Reach, ReachWalk
from auditor.tasks.python.shape import Shape
from auditor.tasks.python_loader import Definition, PythonLoader

DEFAULT_ID = "{$stem}.{$name}"

_NO_PROMPT = Reach("", "", (), ())


class DefinitionsLoader(PythonLoader):
    def __init__(self, suite: SuiteSettings) -> None:
        super().__init__(Traits("definitions", many_unrun_tasks=True))  # base classes and helpers are never run
        self.suite, self._is_own = suite, lru_cache(1 << 14)(Globs(suite.paths).matches)
        self.id, self.shared = Template("".join(suite.ids[:1]) or DEFAULT_ID), SharedFiles(suite, self.memo)
        self._free = tuple((*outside.prompt, *outside.labels) for outside in suite.outside)

    def advice(self, task_id: str) -> str:
        return f"Restore {task_id}, and put the change in a copy of it under a new name."

    def may_define_tasks(self, text: str) -> bool:
        return "class " in text or "def " in text

    def definitions(self, project: Project, module: Module) -> Iterator[Definition]:
        """Of two definitions of one name, Python keeps the later."""
        for name, statement in {one.name: one for one in module.imported if one.defines}.items():
            if _matches(name, self.suite.names) if self.suite.names else not name.startswith("_"):
                task_id = self.id.fill(None, place_of(module.path) | {"$name": name})[0]
                yield Definition(task_id, module, statement, None, ())

    def bar_and_prompt(self, project: Project, statement: Statement) -> tuple[Reach, Reach]:
        bar, reached = reach_of(statement, self._shape)
        prompt = self.suite.outside[0].prompt
        classes = list(filter(self._owns, reached)) if prompt else []
        asked = [(one, member) for one in classes for member in _body(one) if _sets(member, prompt)]
        if not asked:
            return bar, _NO_PROMPT
        said = ReachWalk(project)
        return bar, said.finish([said.statement(one, "", shape_of([member], one.module.path)) for one, member in asked])

    def _shape(self, statement: Statement, is_base: bool) -> Shape | None:
        """Less the prompt and the labels, for the suite's own classes, and for their bases wherever those are."""
        if not (is_base or self._owns(statement)):
            return None
        return _shape_without(statement.code, self._free)

    def _owns(self, statement: Statement) -> bool:
        return isinstance(statement.node, ast.ClassDef) and self._is_own(statement.module.path)

    def _task(self, definition: Definition, files: Files) -> Task:
        task = super()._task(definition, files)
        if not (self.suite.scorer or self.suite.depends_on):
            return task
        named = self.shared.named(None, place_of(task.path) | {"$name": definition.statement.name})
        if not any(named):
            return task
        shared = self.shared.follow(named, files, task.path)
        content = {"definition": task.bar.content["scorer"], **shared.content}
        bar = bar_of(content, task.bar.written, task.bar.parts + task.bar.nearby + shared.parts)
        return replace(task, bar=bar, notes=task.notes + shared.notes, missing=shared.missing)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _body(statement: Statement) -> list[ast.stmt]:
    return statement.node.body if isinstance(statement.node, ast.ClassDef) else []


def _sets(member: ast.stmt, patterns: tuple[str, ...]) -> bool:
    """Whether a line of a class gives a value to attributes of these names, and to no others."""
    if not isinstance(member, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return False
    targets = member.targets if isinstance(member, ast.Assign) else [member.target]
    return all(_matches((scopes.holder(target) or ("",))[0], patterns) for target in targets)


@lru_cache(1024)
def _shape_without(code: ParsedStatement, free: tuple[tuple[str, ...], ...]) -> Shape:
    """Without the attributes that each set of patterns names."""
    node = copy.copy(code.node)
    if not isinstance(node, ast.ClassDef):
        return code.shape
    node.body, size = [one for one in node.body if not all(_sets(one, names) for names in free)], len(node.body)
    return code.shape if len(node.body) == size else shape_of([node], code.path)
