"""The index as the cache holds it. A hook reads all of it, and a long walk writes it again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any

from auditor.core.errors import Problem
from auditor.core.model.settings import ReadOptions
from auditor.core.model.suite import suites_from_json
from auditor.core.model.task_settings import TaskSettings
from auditor.core.model.window import Window
from auditor.history.columns import columns_of, grouped, numbered, pack, rows_of, unpack
from auditor.history.graph import Graph
from auditor.history.index import Calendar, HistoryIndex, Revision, Scope, TableEdit, TaskFile, TaskState, Version
from auditor.results.linked_folders import FolderLink


def index_bytes(index: HistoryIndex) -> bytes:
    keys, sizes, changed_in, held = _flat(index.task_states.changes, 2)
    tasks, counts, kinds, commits, old, new = _flat(index.revisions, 4)
    copies = (state for changes in index.copies.changes.values() for _, states in changes for state in states or ())
    states, state_number = _distinct(filter(None, chain(held, old, new, copies)))
    own, present, origins, readable_at = columns_of(states) or [()] * len(TaskState._fields)
    files = (file for changes in index.sources.changes.values() for _, file in changes if file)
    versions, version_number = _distinct(chain(chain.from_iterable(file.versions for file in files), own))

    def source(file: TaskFile | None) -> Any:
        return file and (_ranges(version_number(file.versions)), file.points_to, file.fault, file.overrides)

    tables: dict[str, list[Any]] = {
        "graph": index.graph.columns(),
        "versions": columns_of(versions),
        "states": [version_number(own), present, origins, readable_at],
        "task_states": [keys, sizes, changed_in, state_number(held)],
        "revisions": [tasks, counts, kinds, commits, state_number(old), state_number(new)],
        "tables": _flat(index.tables.changes, 2),
        "table_edits": columns_of(index.table_edits),
    }
    rest = {
        "merged": list(index.graph.merged.items()),
        "scopes": index.scopes.changes,
        "calendars": index.calendars.changes,
        "links": index.links.changes,
        "sources": {path: [(at, source(s)) for at, s in c] for path, c in index.sources.changes.items()},
        "copies": {task: [(at, s and state_number(s)) for at, s in c] for task, c in index.copies.changes.items()},
        "path_readers": index.path_readers,
        "folder_readers": index.folder_readers,
        "top_folders": index.top_folders,
    }
    return pack(tables, rest)


def read_index(data: bytes) -> HistoryIndex:
    tables, rest = unpack(data)
    index = HistoryIndex(Graph.from_columns(tables["graph"], dict(rest["merged"])))
    versions = rows_of(Version, tables["versions"])
    own, present, origins, readable_at = tables["states"]
    columns: list[Iterable[Any]] = [map(versions.__getitem__, own), map(bool, present), origins, readable_at]
    states: list[Any] = [*rows_of(TaskState, columns), None]
    state = states.__getitem__

    def source(stored: Any) -> TaskFile:
        ranges, points_to, fault, overrides = stored
        own: list[Version] = []
        for at in range(0, len(ranges), 2):
            own += versions[ranges[at] : ranges[at + 1]]
        return TaskFile(own, points_to, fault and Problem.from_json(fault), overrides)

    index.scopes.load(rest["scopes"], scope_from_json)
    index.calendars.load(rest["calendars"], lambda c: Calendar(c[0], c[1], tuple(map(Window._make, c[2]))))
    index.links.load(rest["links"], lambda links: list(map(FolderLink._make, links)))
    index.sources.load(rest["sources"], source)
    index.copies.load(rest["copies"], lambda numbers: list(map(state, numbers)))
    keys, sizes, commits, values = tables["task_states"]
    index.task_states.changes = grouped(keys, sizes, zip(commits, map(state, values), strict=True))
    keys, sizes, commits, values = tables["tables"]
    index.tables.changes = grouped(keys, sizes, zip(commits, values, strict=True))
    keys, sizes, kinds, commits, old, new = tables["revisions"]
    index.revisions = grouped(keys, sizes, iter(rows_of(Revision, [kinds, commits, map(state, old), map(state, new)])))
    edits = zip(TableEdit._fields, tables["table_edits"], strict=False)  # with no edits there are no columns
    index.table_edits = rows_of(TableEdit, [map(bool, column) if name == "adds" else column for name, column in edits])
    index.path_readers = {path: set(readers) for path, readers in rest["path_readers"].items()}
    index.folder_readers = {path: set(readers) for path, readers in rest["folder_readers"].items()}
    index.top_folders = set(rest["top_folders"])
    return index


def _flat(groups: Mapping[str, list[Any]], width: int) -> list[tuple[Any, ...]]:
    """The keys, the size of each group, and then the columns of all their rows."""
    columns = columns_of(chain.from_iterable(groups.values())) or [()] * width
    return [tuple(groups), tuple(map(len, groups.values())), *columns]


def _distinct(items: Iterable[Any]) -> tuple[list[Any], Callable[[Iterable[Any]], list[int]]]:
    """With a function that gives the numbers of some of them, and -1 for None. Most are met many times."""
    met = {id(item): item for item in items}
    numbers = numbered(dict.fromkeys(met.values()))
    by_identity = dict(zip(met, map(numbers.__getitem__, met.values()), strict=True)) | {id(None): -1}
    return list(numbers), lambda some: list(map(by_identity.__getitem__, map(id, some)))


def _ranges(numbers: Iterable[int]) -> list[int]:
    """The start and the end of each run of consecutive numbers."""
    edges: list[int] = []
    for number in numbers:
        if edges and edges[-1] == number:
            edges[-1] += 1
        else:
            edges += number, number + 1
    return edges


def scope_from_json(data: Any) -> Scope:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    scope = Scope(*frozen(data))
    reading = ReadOptions(*scope.reading)
    reading = reading._replace(per_task=tuple(map(TaskSettings._make, reading.per_task)))
    return scope._replace(reading=reading, suites=suites_from_json(scope.suites))
