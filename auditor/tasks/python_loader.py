"""What the presets whose tasks are written in Python share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

from auditor.core.errors import BadInput
from auditor.core.files.text import decode
from auditor.core.model.task import Files, Task
from auditor.tasks.digest import bar_of, digest_of_texts, reference_to
from auditor.tasks.loader import Loader, Outline, is_installed, unreadable
from auditor.tasks.pointers import identified
from auditor.tasks.python.imports import Project
from auditor.tasks.python.module import Module, Statement
from auditor.tasks.python.reach import Reach, with_current_lines

T = TypeVar("T")


class Definition(NamedTuple):
    id: str
    module: Module
    statement: Statement
    version: str | None
    rank: tuple[int, ...]

    @property
    def place(self) -> str:
        return f"{self.module.path}::{self.statement.name}"


class PythonLoader(Loader):
    default_globs = ("**/*.py",)

    def claims(self, path: str) -> bool:
        return path.endswith(".py") and not is_installed(path)

    @abstractmethod
    def may_define_tasks(self, text: str) -> bool:
        """A cheap test that spares most files the parser."""

    @abstractmethod
    def definitions(self, project: Project, module: Module) -> Iterator[Definition]: ...

    @abstractmethod
    def bar_and_prompt(self, project: Project, statement: Statement) -> tuple[Reach, Reach]: ...

    def earlier(self, definition: Definition, files: Files) -> list[Definition]:
        """The definitions of the same ID that this one stands over, but that can still be run. Oldest first."""
        return []

    def outline(self, path: str, files: Files) -> list[Outline] | None:
        def outlines(tracked: Files) -> list[Outline]:
            return [Outline(one.id, one.statement.line, one.rank) for one in self._definitions_in(path, tracked)]

        return self._derived(files, "outline", path, outlines) if self._is_candidate(path, files) else []

    def _load(self, path: str, files: Files) -> list[Task]:
        def tasks(tracked: Files) -> list[Task]:
            return [self._kept_task(definition, tracked) for definition in self._definitions_in(path, tracked)]

        return list(self._derived(files, "tasks", path, tasks)) if self._is_candidate(path, files) else []

    def load_task(self, path: str, task_id: str, files: Files) -> list[Task]:
        def tasks(tracked: Files) -> list[Task]:
            return [self._kept_task(one, tracked) for one in self._definitions_in(path, tracked) if one.id == task_id]

        return list(self._derived(files, ("task", task_id), path, tasks))

    def _derived(self, files: Files, what: Hashable, path: str, make: Callable[[Files], T]) -> T:
        return self.memo.derived(files, (self, what, path), make, path)

    def _is_candidate(self, path: str, files: Files) -> bool:
        return bool(self.memo.get(files, path, self._may_define_tasks, weight=0))

    def _may_define_tasks(self, data: bytes, path: str) -> bool:
        return self.may_define_tasks(decode(data))

    def _definitions_in(self, path: str, files: Files) -> list[Definition]:
        def find(tracked: Files) -> list[Definition]:
            project = Project(self.memo, tracked, path)
            module = project.module(path) if self._is_candidate(path, tracked) else None
            return list(self.definitions(project, module)) if module else []

        return self._derived(files, "definitions", path, find)

    def _sides(self, definition: Definition, files: Files) -> tuple[Reach, Reach]:
        statement, path = definition.statement, definition.module.path

        def follow(tracked: Files) -> tuple[Reach, Reach]:
            # A project of its own, so that one task's imports are not another's.
            return self.bar_and_prompt(Project(self.memo, tracked, path), statement)

        bar, prompt = self._derived(files, statement, path, follow)
        return with_current_lines(bar), prompt

    def _kept_task(self, definition: Definition, files: Files) -> Task:
        """A data file near the code may change in every commit, so its ID goes in last."""
        task = self._derived(files, definition, definition.module.path, partial(self._task, definition))
        return task.with_nearby(identified(task.bar.nearby, files)) if task.bar.nearby else task

    def _task(self, definition: Definition, files: Files) -> Task:
        statement, path = definition.statement, definition.module.path
        try:
            versions = [(one, *self._sides(one, files)) for one in (*self.earlier(definition, files), definition)]
        except BadInput as error:
            raise unreadable(error, path, definition.id, statement.line) from None
        written, reached = {"scorer": definition.place}, {"scorer": versions[-1][:2]}
        for (old, bar, _), (new, next_bar, _) in pairwise(versions):
            if bar.digest != next_bar.digest:
                reached[f"scorer before {new.version}"] = old, bar
        content = {key: reference_to("python", bar.digest, one.place, bar.parts) for key, (one, bar) in reached.items()}
        return Task(
            definition.id,
            path,
            bar_of(content, written, sum((bar.parts for _, bar in reached.values()), ())),
            {"task": definition.id, **written},
            line=statement.line,
            prompt=digest_of_texts(tuple({prompt.digest: None for _, _, prompt in versions})),
            version=definition.version,
            rank=definition.rank,
            notes=tuple({note: None for _, bar in reached.values() for note in bar.notes}),
        )
