"""Where a dotted name leads: to a definition or a module in the repository, or out of it."""

from __future__ import annotations

import ast
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from auditor.core.model.task import NEARBY, Files, Part
from auditor.tasks.memo import Memo
from auditor.tasks.python import roots
from auditor.tasks.python.module import Module, module_at
from auditor.tasks.python.scopes import ImportTarget, dotted
from auditor.tasks.python.search_path import Added
from auditor.tasks.submodules import declared_submodules, submodule_part
from auditor.tasks.tracker import Tracker

_MOST_HOPS = 100


class Target(NamedTuple):
    module: Module | None  # None outside the repository, where `attributes` is the whole dotted name
    name: str | None  # None for the module as a whole
    attributes: tuple[str, ...] = ()
    doubt: str | None = None  # why the whole module is taken


class ImportSearch(NamedTuple):
    """The imports of a harness that looks only in a file's own folder and in the root."""

    outside: tuple[tuple[str, ...], ...]  # modules that are not followed, though the repository holds them
    machinery: re.Pattern[str]  # the harness's own files, which count only where a name leads to them


class Project:
    """The repository as seen from one Python file. Made inside `Memo.derived`, it shares its work with other tasks."""

    def __init__(self, memo: Memo, files: Files, path: str, search: ImportSearch | None = None) -> None:
        self.memo, self.path, self.search = memo, path, search
        self.files = files if isinstance(files, Tracker) else Tracker(files)
        self._resolved: dict[tuple[Module, tuple[str, ...], ImportTarget | None], list[Target]] = {}

    @cached_property
    def first_importer(self) -> Importer:
        """Before any module has changed `sys.path`."""
        above = [] if self.search else ancestors(posixpath.dirname(self.path))
        starts = tuple(folder for folder in above if not _is_package(self.files, folder))
        return _importer(self.memo, self.files, _SearchPath(starts, self.search, ()))

    @cached_property
    def importer(self) -> Importer:
        return self.first_importer

    def module(self, path: str) -> Module | None:
        return module_at(self.memo, self.files, path)

    def resolve(self, module: Module, names: tuple[str, ...], link: ImportTarget | None = None) -> list[Target]:
        """What a global name may stand for: one thing, or more where a star import may bind it as well."""
        key = module, names, link
        if key not in self._resolved:
            self._resolved[key] = self.files.ask(module.group, Importer.resolve, self.importer, module, names, link)
        return self._resolved[key]

    def value_of(self, module: Module, node: ast.expr | None) -> tuple[Module, ast.expr | None]:
        """An expression, followed through names that are assigned just once."""
        for _ in range(_MOST_HOPS):
            names = dotted(node) if node else ()
            target = self.resolve(module, names)[0] if names else None
            if not (target and target.module and target.name) or target.attributes:
                break
            match [statement.node for statement in target.module.bound.get(target.name, ())]:
                case [ast.Assign(value=value) | ast.AnnAssign(value=value)]:
                    module, node = target.module, value
                case _:
                    break
        return module, node

    def literal(self, module: Module, node: ast.expr | None) -> Any:
        """The value of a constant expression, or None."""
        node = self.value_of(module, node)[1]
        try:
            return node and ast.literal_eval(node)
        except (ValueError, TypeError, RecursionError):
            return None


class _SearchPath(NamedTuple):
    starts: tuple[str, ...]  # the folders above the project's file that are not packages
    search: ImportSearch | None
    added: tuple[Added, ...]  # what the modules that are loaded put on `sys.path`


def _importer(memo: Memo, tracker: Tracker, path: _SearchPath) -> Importer:
    found: Importer = tracker.handles.get(path) or tracker.handles.setdefault(path, Importer(memo, tracker, path))
    return found


class Importer:
    """Follows imports. The files whose search paths are alike have one between them."""

    def __init__(self, memo: Memo, tracker: Tracker, path: _SearchPath) -> None:
        self.memo, self.tracker, self._path = memo, tracker, path
        self.starts, self.search, self.added = path

    def adding(self, folders: Iterable[Added]) -> Importer:
        if not (more := [one for one in folders if one.folder is not None and one not in self.added]):
            return self
        return _importer(self.memo, self.tracker, self._path._replace(added=(*self.added, *more)))

    def is_machinery(self, path: str) -> bool:
        return bool(self.search and self.search.machinery.match(path))

    def module(self, path: str) -> Module | None:
        return module_at(self.memo, self.tracker, path)

    def resolve(self, module: Module, names: tuple[str, ...], link: ImportTarget | None) -> list[Target]:
        if link:
            return self._follow(module, link, names[1:], ())
        if found := self._look_up(module, names, ()):
            return found
        outside = [star.module for star in module.stars if not self._find(module, star, ())]
        return [Target(None, None, (*source, *names)) for source in [("builtins",), *outside]]

    def imported(self, module: Module, link: ImportTarget) -> Module | None:
        """The innermost module that an import loads."""
        source, names = self._find(module, link, ()) or (None, ())
        if not (source and names and posixpath.basename(source.path) == "__init__.py"):
            return source
        below = self._descend(posixpath.dirname(source.path), names, 1, 1)
        return below[0] if below else source

    def _look_up(self, module: Module, names: tuple[str, ...], trail: tuple[tuple[str, str], ...]) -> list[Target]:
        step = module.path, names[0]
        if step in trail or len(trail) > _MOST_HOPS:
            return []
        trail, found = (*trail, step), []
        binding = module.binding(names[0])
        if binding.link:
            found += self._follow(module, binding.link, names[1:], trail)
        elif binding.is_own:
            found.append(Target(module, names[0], names[1:]))
        if binding.may_be_unseen:
            found.append(Target(module, None, names, "it binds names through globals(), locals() or exec"))
        for star in binding.stars:
            source = self._find(module, star, ())
            if source and self._look_up(source[0], names, trail):
                found.append(Target(source[0], None, names, f"{module.path} imports * from it"))
        return found

    def _follow(
        self, module: Module, link: ImportTarget, attributes: tuple[str, ...], trail: tuple[tuple[str, str], ...]
    ) -> list[Target]:
        located = self._find(module, link, attributes)
        if located is None:
            return [Target(None, None, (*[""] * link.level, *link.module, *link.attributes, *attributes))]
        source, names = located
        while names:
            if found := self._look_up(source, names, trail):
                return found
            folder, file = posixpath.split(source.path)
            below = self._descend(folder, names, 1, len(names)) if file == "__init__.py" else None
            if below is None:
                return [Target(source, None, names, f"it does not plainly define {names[0]}")]
            source, names = below
        return [Target(source, None, (), f"{module.path} uses it as a value")]

    def _find(
        self, module: Module, link: ImportTarget, attributes: tuple[str, ...]
    ) -> tuple[Module, tuple[str, ...]] | None:
        """The module that an import names, and the names that are left to look up in it."""
        return self.tracker.ask(module.group, Importer._search, self, module, link, attributes)

    def _search(
        self, module: Module, link: ImportTarget, attributes: tuple[str, ...]
    ) -> tuple[Module, tuple[str, ...]] | None:
        names, folder = link.module + link.attributes + attributes, posixpath.dirname(module.path)
        if link.level:
            if link.level > len(ancestors(folder)):
                return None
            return self._descend(ancestors(folder)[link.level - 1], names, len(link.module), link.depth)
        if self.search and any(names[: len(module)] == module for module in self.search.outside):
            return None
        for root in self._roots(module):
            if found := self._descend(root, names, len(link.module), link.depth):
                return found
        for root in () if self.search else self._installed(folder, names[0]):
            found = self._descend(root, names, len(link.module), link.depth)
            # In a `src` that is itself a package, `logging.py` does not stand for `logging`.
            if found and not (found[0].path == f"{root}/{names[0]}.py" and _is_package(self.tracker, root)):
                return found
        # A file in a package can still be run as a script, and then imports its neighbours by their bare names.
        found = self._descend(folder, names, len(link.module), link.depth)
        return found if found and found[0] is not module and any(map(found[0].binders, found[1][:1])) else None

    def _roots(self, module: Module) -> Iterator[str]:
        folder = posixpath.dirname(module.path)
        usual = [folder, ""] if self.search else [*ancestors(folder), "src", *self.starts]
        added = {one.folder: one.is_first for one in (*module.added, *self.added) if one.folder is not None}
        for root in dict.fromkeys([*filter(added.get, added), *usual, *added]):
            if root in added or not _is_package(self.tracker, root):
                yield root

    def submodules(self, module: Module, names: tuple[str, ...]) -> list[Part]:
        """Those that may hold what a dotted name leads to, where the repository's own files do not."""
        if names[0] == "builtins" or names[0] in sys.stdlib_module_names:
            return []
        return self.tracker.ask(module.group, Importer._submodules, self, module, names[:-1] or names)

    def _submodules(self, module: Module, names: tuple[str, ...]) -> list[Part]:
        """One that the import spells is in the bar. One that it may merely be installed or loaded from is nearby."""
        level, folder = names.count(""), posixpath.dirname(module.path)
        package, below = "".join(names[level:][:1]).lower(), "/".join(names[level:])
        found = []
        for root in ancestors(folder)[level - 1 : level] if level else self._roots(module):
            if part := submodule_part(self.tracker, "scorer", posixpath.join(root, below) or "."):
                if level or not f"{root}/".startswith(f"{part.path}/") or _package_in(part.path) == package:
                    return [part]
                found.append(part)
        declared = () if level else self.memo.get(self.tracker, ".gitmodules", declared_submodules) or ()
        alike = (submodule_part(self.tracker, "scorer", path) for path in declared if _package_in(path) == package)
        return [part._replace(standing=NEARBY) for part in (*found, *alike) if part]

    def _installed(self, folder: str, package: str) -> list[str]:
        """Where a package of the repository's own may have been installed from."""
        above = [*ancestors(folder), *self.starts]
        declared = self.tracker.summary("package roots", partial(_declared_roots, self.memo))
        sources = [f"{one}/src".lstrip("/") for one in above if not _is_package(self.tracker, one)]
        return list(dict.fromkeys([*sources, *roots.spelled_for(package, declared)]))

    def _descend(
        self, folder: str, names: tuple[str, ...], least: int, most: int
    ) -> tuple[Module, tuple[str, ...]] | None:
        """The first module that takes up `least` to `most` of the names. A folder need not be a package."""
        for used in range(least, min(most, len(names)) + 1):
            stem = "/".join((folder, *names[:used])).lstrip("/")
            module = self.module(f"{stem}/__init__.py".lstrip("/")) or (self.module(f"{stem}.py") if used else None)
            if module:
                return module, names[used:]
        return None


def _package_in(folder: str) -> str:
    return posixpath.basename(folder).replace("-", "_").lower()


def _is_package(tracker: Tracker, folder: str) -> bool:
    return bool(folder) and tracker.has(f"{folder}/__init__.py")


def _declared_roots(memo: Memo, files: Files) -> list[str]:
    return memo.get(files, roots.SETTINGS, roots.declared_roots) or []


@lru_cache(1024)
def ancestors(folder: str) -> list[str]:
    names = folder.split("/") if folder else []
    return ["/".join(names[:end]) for end in range(len(names), -1, -1)]
