"""The modules of the repository that run when a scorer is imported, whether or not it uses their names."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple, TypeVar

from auditor.core.errors import BadInput
from auditor.tasks.python.code import ParsedStatement
from auditor.tasks.python.imports import Importer, Project, ancestors
from auditor.tasks.python.module import Module, tracked
from auditor.tasks.python.parsed import ParsedFile
from auditor.tasks.python.scopes import ImportTarget
from auditor.tasks.tracker import Refusal

T = TypeVar("T")
Unreadable = dict[str, Refusal]

_serials = count()


class Layer(NamedTuple):
    """Some modules, their packages and all that they import at the top level, less what earlier layers hold."""

    roots: tuple[Module, ...]
    importer: Importer
    previous: Layer | None


class _Members(NamedTuple):
    modules: tuple[Module, ...]  # in the order in which they are met
    importer: Importer  # with what they put on `sys.path`
    unreadable: Unreadable


class _Difference(NamedTuple):
    is_general: bool  # it matters to every bar
    paths: set[str]  # of the modules that came or went
    statements: list[ParsedStatement]  # likewise
    words: frozenset[str]  # all that those statements mention
    renamed: set[str]  # the names that gained or lost an alias


class LoadedCode:
    """A layer's modules as they are in one version of the repository."""

    def __init__(self, members: _Members) -> None:
        self.members, self.serial = members, next(_serials)
        self.files = {module: module.parsed for module in members.modules}
        self._differences: dict[int, _Difference] = {}
        self._mentioning: dict[str, list[tuple[Module, ParsedStatement]]] = {}

    def mentioning(self, word: str) -> list[tuple[Module, ParsedStatement]]:
        if word not in self._mentioning:
            near = [(module, file) for module, file in self.files.items() if word in file.words]
            self._mentioning[word] = [(module, code) for module, file in near for code in file.mentioning(word)]
        return self._mentioning[word]

    @cached_property
    def aliases(self) -> list[tuple[str, str]]:
        return [alias for file in self.files.values() for alias in file.aliases]

    @cached_property
    def patchers(self) -> list[tuple[Module, ParsedStatement]]:
        return [(module, code) for module, file in self.files.items() for code in file.patchers]

    def since(self, old: LoadedCode) -> _Difference:
        if old.serial not in self._differences:
            self._differences[old.serial] = self._compare(old)
        return self._differences[old.serial]

    def _compare(self, old: LoadedCode) -> _Difference:
        modules = dict.fromkeys(module for module, _ in old.files.items() ^ self.files.items())
        changes = [_between(old.files.get(module), self.files.get(module)) for module in modules]
        is_general = (
            self.members.importer is not old.members.importer or self.members.unreadable != old.members.unreadable
        )
        if len(changes) == 1 and not is_general:
            return changes[0]
        return _Difference(
            is_general or any(change.is_general for change in changes),
            {path for change in changes for path in change.paths},
            [code for change in changes for code in change.statements],
            frozenset[str]().union(*(change.words for change in changes)),
            {name for change in changes for name in change.renamed},
        )


@lru_cache(64)  # a module is in the layers of most task files
def _between(old: ParsedFile | None, new: ParsedFile | None) -> _Difference:
    def differing(of: Callable[[ParsedFile], Iterable[T]]) -> set[T]:
        return set(of(old) if old else ()) ^ set(of(new) if new else ())

    statements = list(differing(lambda file: file.imported))
    return _Difference(
        bool(differing(lambda file: file.patchers)),
        differing(lambda file: [file.path]),
        statements,
        frozenset[str]().union(*(code.words for code in statements if not code.is_import)),
        {name for _, name in differing(lambda file: file.aliases)},
    )


class Interest:
    """What a walk has looked for in the loaded modules. No other change to them can alter its result."""

    def __init__(self) -> None:
        self.paths: set[str] = set()  # of the modules of which it asked whether they are loaded
        self.names: set[str] = set()
        self.writers: set[str] = set()
        self.in_subclasses = False

    def is_touched(self, old: LoadedCode, new: LoadedCode) -> bool:
        change = new.since(old)
        if change.is_general or not (self.paths.isdisjoint(change.paths) and self.names.isdisjoint(change.renamed)):
            return True
        if self.in_subclasses and any(code.bases or getattr(code.node, "keywords", ()) for code in change.statements):
            return True
        suspects = () if self.names.isdisjoint(change.words) else change.statements
        return any(code.may_affect(self.names, self.writers) for code in suspects)


class Loaded:
    """What one walk has loaded: first with the project's own file, and then with the code that it reaches."""

    def __init__(self, project: Project) -> None:
        self.project, self.interest = project, Interest()
        self.layers: dict[Layer, LoadedCode] = {}
        self.unreadable: Unreadable = {}
        if own := project.module(project.path):
            self._add_layer(Layer((own,), project.first_importer, None))

    @property
    def modules(self) -> list[Module]:
        """In the order of loading. What reads this depends on that order."""
        return [module for layer in self.layers for module in _members(layer.roots[0], layer).modules]

    def add(self, module: Module, links: list[ImportTarget]) -> None:
        """A module, and what some of its code imports."""
        if not links and module.path in self.interest.paths:
            return
        wanted = [module, *_imported(lambda: self.project.importer, module, links, self.unreadable)]
        self.interest.paths.update(one.path for one in wanted)
        if roots := tuple(one for one in wanted if not any(one in code.files for code in self.layers.values())):
            self._add_layer(Layer(roots, self.project.importer, next(reversed(self.layers), None)))

    def _add_layer(self, layer: Layer) -> None:
        first = layer.roots[0]
        code = self.layers[layer] = first.tracker.watch(self.interest.is_touched, first.group, _code_of, layer)
        self.unreadable |= code.members.unreadable
        self.project.importer = self.project.importer.adding(code.members.importer.added)


def _code_of(layer: Layer) -> LoadedCode:
    return LoadedCode(_members(layer.roots[0], layer))


@tracked
def _members(first: Module, layer: Layer) -> _Members:
    search = _LoadSearch(layer)
    search.meet(layer.roots)
    for module in search.waiting:  # grows as it goes
        search.load(module)
    return _Members(tuple(search.waiting), search.importer, search.unreadable)


class _LoadSearch:
    def __init__(self, layer: Layer) -> None:
        self.importer = layer.importer
        self.met: set[Module] = set()
        earlier = layer.previous
        while earlier:
            self.met.update(_members(earlier.roots[0], earlier).modules)
            earlier = earlier.previous
        self.waiting: list[Module] = []
        self.unreadable: Unreadable = {}

    def meet(self, modules: Iterable[Module]) -> None:
        for module in modules:
            if module not in self.met:
                self.met.add(module)
                self.waiting.append(module)
                self.importer = self.importer.adding(module.added)

    def load(self, module: Module) -> None:
        modules, unreadable, extends_path = _loaded_by(module, self.importer)
        if extends_path:  # which can change where the next import leads
            self.meet(_run_by(lambda: self.importer, module, self.unreadable))
        else:
            self.waiting += [one for one in modules if one not in self.met]
            self.met.update(modules)
            self.unreadable |= unreadable


@tracked
def _loaded_by(module: Module, importer: Importer) -> tuple[tuple[Module, ...], Unreadable, bool]:
    unreadable: Unreadable = {}
    modules = tuple(dict.fromkeys(_run_by(lambda: importer, module, unreadable)))
    return modules, unreadable, any(one.added for one in modules)


def _run_by(importer: Callable[[], Importer], module: Module, unreadable: Unreadable) -> Iterator[Module]:
    if importer().is_machinery(module.path):
        return
    folder = posixpath.dirname(module.path)
    yield from _at(importer(), (f"{above}/__init__.py" for above in ancestors(folder)[-2::-1]), unreadable)
    yield from _imported(importer, module, module.imports, unreadable)
    if module.discovers:
        yield from _at(importer(), (path for path in module.tracker.under(folder) if path.endswith(".py")), unreadable)


def _imported(
    importer: Callable[[], Importer], module: Module, links: Iterable[ImportTarget], unreadable: Unreadable
) -> Iterator[Module]:
    for link in links:
        if link.level or not importer().is_machinery("/".join((*link.module, *link.attributes)) + ".py"):
            try:
                found = importer().imported(module, link)
            except BadInput as error:
                unreadable[error.path or ""] = Refusal.of(error)
            else:
                yield from [found] if found else []


def _at(importer: Importer, paths: Iterable[str], unreadable: Unreadable) -> Iterator[Module]:
    for path in paths:
        try:
            found = None if importer.is_machinery(path) else importer.module(path)
        except BadInput as error:
            unreadable[path] = Refusal.of(error)
        else:
            yield from [found] if found else []
