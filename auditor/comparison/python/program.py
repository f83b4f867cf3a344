"""The Python code in one bar, as copies that may be rewritten, and what can be said of it as a whole."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, cast

from auditor.comparison.python.facts import PREFIX, Facts, facts_of
from auditor.comparison.shared_code import READERS
from auditor.core.model.task import Files, Part, Task
from auditor.tasks.digest import Reference, Unordered
from auditor.tasks.idioms import Idioms
from auditor.tasks.memo import Memo
from auditor.tasks.python import scopes
from auditor.tasks.python.edges import part_digest
from auditor.tasks.python.imports import Project, Target
from auditor.tasks.python.module import Module, Statement, tracked
from auditor.tasks.python.pruning import copied
from auditor.tasks.python.script import script_content
from auditor.tasks.tracker import Tracker

F = TypeVar("F", bound=Callable[..., Any])
Answers = dict[tuple[Callable[..., Any], tuple[Hashable, ...]], Any]

_REFLECTION = ("getsource", "getsourcelines", "currentframe", "_getframe", "f_locals", "__code__")


@dataclass(frozen=True)
class Code:
    """One top-level statement. Each program has its own copy of the node."""

    statement: Statement
    whole_file: bool

    @property
    def module(self) -> Module:
        return self.statement.module

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.statement.code)

    @cached_property
    def imports(self) -> dict[str, str]:
        """Made-up names, and the modules that they must be bound to."""
        return {}

    @cached_property
    def node(self) -> ast.stmt:
        return copied(self.statement.node)

    @property
    def is_opaque(self) -> bool:
        return self.facts.is_opaque

    @property
    def functions(self) -> list[scopes.Function]:
        """The function that it defines, or the methods of its class."""
        members = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        return [] if self.is_opaque else [one for one in members if isinstance(one, scopes.Function)]

    @property
    def inner_names(self) -> set[str]:
        return self.facts.inner_names


def _question(method: F) -> F:
    """Keeps each answer, so that `answers_like` can tell whether another program would be rewritten in the same way."""

    @wraps(method)
    def ask(program: Program, *arguments: Hashable) -> Any:
        if (key := (method, arguments)) not in program.answers:
            program.answers[key] = method(program, *arguments)
        return program.answers[key]

    return cast(F, ask)


class Program:
    """A rewrite may learn of the rest of the bar only through the public methods, all of which rest on a question."""

    def __init__(self, task: Task) -> None:
        assert task.source
        loader = task.source.loader.for_path(task.path)
        self._task, self.project = task, Project(loader.memo, _tracker_for(task.source.files, loader.memo), task.path)
        self.idioms: Idioms = getattr(loader, "idioms", Idioms())
        self.answers: Answers = {}
        self._others: list[Part] = []
        self._code = {code.statement: code for code in self._gather(task)}
        self._unions: dict[str, set[str]] = {}

    def _gather(self, task: Task) -> Iterator[Code]:
        lines: dict[str, set[int | None]] = {}
        for part in task.bar.parts:
            if self._is_python(part):
                lines.setdefault(part.path, set()).add(part.line)
            else:
                self._others.append(part)
        for path, wanted in lines.items():
            module = self.project.module(path)
            for line, statement in _with_lines(module) if module else ():
                if None in wanted or line in wanted:
                    yield Code(statement, None in wanted)

    def _is_python(self, part: Part) -> bool:
        if not part.path.endswith(".py") or part.role == "fixture":
            return False
        content = None if part.line else self.project.memo.get(self.project.files, part.path, script_content)
        return bool(part.line) or (content is not None and content.digest == part.digest)

    def edited_from(self, other: Program) -> tuple[Code, ...]:
        """The rest reads the same on both sides, so it can stay as it is."""
        texts = {(one.module.path, one.text) for one in other._code}
        return tuple(code for one, code in self._code.items() if (one.module.path, one.text) not in texts)

    def answers_like(self, answers: Answers) -> bool:
        return all(method(self, *arguments) == answer for (method, arguments), answer in answers.items())

    @property
    @_question
    def code(self) -> list[Code]:
        """Prefer a narrower question: after this one, only a bar with the very same code shares the work."""
        return list(self._code.values())

    @property
    def written(self) -> list[ast.AST]:
        """Every node, as it was before any rewrite."""
        return [node for code in self.code for node in code.facts.nodes]

    @_question
    def code_using(self, name: str) -> list[Code]:
        return [code for code in self._code.values() if name in code.facts.words]

    @_question
    def code_named_in(self, user: Statement) -> list[Code]:
        return [code for one, code in self._code.items() if one.name in user.words]

    @_question
    def code_naming_exceptions(self) -> list[Code]:
        return [code for code in self._code.values() if code.facts.names_an_exception]

    @_question
    def _code_of(self, statement: Statement) -> Code | None:
        return self._code.get(statement)

    @_question
    def _has_any(self, fact: str, names: tuple[str, ...]) -> bool:
        if fact not in self._unions:
            self._unions[fact] = set[str]().union(*(getattr(code.facts, fact) for code in self._code.values()))
        return not self._unions[fact].isdisjoint(names)

    def has_string(self, text: str) -> bool:
        return self._has_any("strings", (text,))

    def defines(self, *names: str) -> bool:
        """Whether it has a function or method of one of these names."""
        return self._has_any("defined", names)

    def assigns(self, *attributes: str) -> bool:
        """Whether it may assign or delete one of these, on any object."""
        return self._has_any("assigned", attributes)

    @_question
    def defines_tests(self) -> bool:
        return any(name.startswith("test") for code in self._code.values() for name in code.facts.defined)

    @_question
    def deletes_attributes(self) -> bool:
        return any(code.facts.deletes_attributes for code in self._code.values())

    @_question
    def renames(self, name: str) -> bool:
        """Whether one of its modules imports this under another name."""
        return name in self._renamed

    @cached_property
    def _renamed(self) -> set[str]:
        return {name for module in {one.module for one in self._code} for _, name in module.parsed.aliases}

    def uses(self, *words: str) -> bool:
        """Whether it uses or defines a name or an attribute, or imports it under another name."""
        return self._has_any("words", words) or any(map(self.renames, words))

    def reflects(self) -> bool:
        return self.uses(*_REFLECTION)

    @property
    @_question
    def other_words(self) -> frozenset[str]:
        """Those that show a reader of messages, in scripts in other languages and in what the task itself says."""
        texts = [repr(self._task.bar.written), *(part.text or "" for part in self._others if part.role != "fixture")]
        wanted = "|".join(filter(None, [READERS, self.idioms.explanation_key]))
        return frozenset(word for text in texts for word in re.findall(rf"\b(?:{wanted})\b", text))

    @_question
    def mentions(self, pattern: str) -> bool:
        """Whether a whole word of the Python code, or one of `other_words`, matches."""
        found = any(map(re.compile(pattern).fullmatch, self._renamed | self.other_words))
        return found or any(code.facts.mentions(pattern) for code in self._code.values())

    @cached_property
    def _python(self) -> list[Reference]:
        return [one for one in _references(self._task.bar.content) if one.kind == "python" and one.parts]

    @cached_property
    def _roots(self) -> list[Statement]:
        firsts = [next(((part.path, part.line) for part in one.parts if part.line), ("", 0)) for one in self._python]
        paths = {path for path, _ in firsts}
        return [one for one in self._code if one.module.path in paths and (one.module.path, one.line) in firsts]

    @_question
    def is_root(self, code: Code) -> bool:
        """Whether the harness itself may call or read it."""
        return code.statement in self._roots

    @_question
    def counts_whole(self, code: Code) -> bool:
        """False where the bar leaves out some of it, such as a prompt."""
        statement = code.statement
        place = statement.module.path, statement.line
        own = [part for part in self._task.bar.parts if (part.path, part.line) == place]
        return bool(own) and all(part.digest == part_digest(statement.shape, part.data) for part in own)

    @property
    @_question
    def returns_verdict(self) -> bool:
        """False for a script, whose verdict may be what it prints."""
        called = [statement.node for statement in self._roots]
        return bool(called) and all("::" in one.name for one in self._python) and all(map(_is_called, called))

    def resolve(self, code: Code, node: ast.AST) -> Target | None:
        """The one thing that a global name, with its attributes, surely stands for."""
        names = scopes.dotted(node)
        if not names or names[0] in code.inner_names or names[0].startswith(PREFIX):
            return None
        target, *others = self.project.resolve(code.module, names)
        is_patched = self.assigns(*names, *target.attributes, target.name or "")
        if target.attributes[:1] == ("builtins",) and not hasattr(builtins, names[0]):
            return None  # it is defined nowhere
        return None if others or is_patched or target.doubt or names[0] in code.module.parsed.declared else target

    def outside(self, code: Code, node: ast.AST) -> str | None:
        """Its full dotted name, if it leads out of the repository."""
        target = self.resolve(code, node)
        return ".".join(target.attributes) if target and target.module is None else None

    def definition(self, code: Code, node: ast.AST) -> Code | None:
        """The statement that alone gives a name its value."""
        target = self.resolve(code, node)
        if target is None or target.module is None or target.name is None or target.attributes:
            return None
        return self.sole_source(target.module, target.name)

    def sole_source(self, module: Module, name: str) -> Code | None:
        binders = list(module.bound.get(name, ()))
        if len(binders) != 1 or name in module.parsed.declared:
            return None
        is_plain = binders[0].defines or isinstance(binders[0].node, ast.Assign | ast.AnnAssign)
        return self._code_of(binders[0]) if is_plain else None


def _tracker_for(files: Files, memo: Memo) -> Tracker:
    """The tasks of one commit have the same statements, and look each name up once. Files on disk may change."""
    return _shared_tracker(cast(Hashable, files), memo) if hasattr(files, "tree") else Tracker(files)


@lru_cache(4)
def _shared_tracker(files: Files, memo: Memo) -> Tracker:
    return Tracker(files)


@tracked
def _with_lines(module: Module) -> list[tuple[int, Statement]]:
    return [(statement.line, statement) for statement in module.statements]


def _is_called(node: ast.stmt) -> bool:
    """Whether a harness calls it with a run, and takes what it returns or raises."""
    if not isinstance(node, scopes.Function):
        return isinstance(node, ast.ClassDef)
    returns = any(type(one) is ast.Return and one.value for one in scopes.own_nodes(node.body))
    takes_run = bool(node.decorator_list or scopes.parameters(node.args))
    return node.name.startswith("test") or (returns and takes_run and node.name != "main")


def _references(value: Any) -> Iterator[Reference]:
    if type(value) is Reference:
        yield value
    elif type(value) in (dict, list, Unordered):
        items = value.values() if type(value) is dict else value.items if type(value) is Unordered else value
        for item in items:
            yield from _references(item)


def replace_nodes(root: ast.AST, rewrite: Callable[[ast.AST], ast.AST | None]) -> None:
    """Puts what `rewrite` returns in place of each node below `root`, and does not look inside it."""
    waiting = [root]
    for parent in waiting:  # grows as it goes
        for field, value in ast.iter_fields(parent):
            items = list(value) if type(value) is list else [value]
            for at, item in enumerate(items):
                if isinstance(item, ast.AST) and (made := rewrite(item)) is not None:
                    items[at] = made
                elif isinstance(item, ast.AST):
                    waiting.append(item)
            setattr(parent, field, items if type(value) is list else items[0])


def parents_in(root: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: parent for parent in scopes.walk(root) for child in scopes.children(parent)}
