"""Which old item became which new one."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import count
from operator import attrgetter
from typing import Any

from auditor.core.model.task import Part
from auditor.tasks.digest import Reference, Unordered, encode
from auditor.tasks.showing import show

_MOST_COMPARISONS = 400
_ALIKE = 0.5
_whole = attrgetter("name", "digest")


def pair_items(old: Unordered, new: Unordered) -> list[tuple[int | None, int | None]]:
    """The indexes of the items that differ, with None beside one that was added or removed."""
    gone, come = dict(enumerate(old.items)), dict(enumerate(new.items))
    _match(gone, come, lambda at: id(old.items[at]), lambda at: id(new.items[at]))  # most of a large file
    _match(gone, come, lambda at: encode(old.items[at]), lambda at: encode(new.items[at]))
    pairs = _match(gone, come, old.labels.__getitem__, new.labels.__getitem__)
    if len(gone) == len(come) == 1 or len(gone) * len(come) > _MOST_COMPARISONS:
        unnamed = ([at for at in left if not side.labels[at]] for left, side in ((gone, old), (come, new)))
        pairs += _take(gone, come, list(zip(*unnamed, strict=False)))
    if 0 < len(gone) * len(come) <= _MOST_COMPARISONS:
        pairs += _take(gone, come, _by_likeness(gone, come))
    return [*sorted(pairs), *((at, None) for at in gone), *((None, at) for at in come)]


def pair_parts(old: Reference, new: Reference) -> list[tuple[Part | None, Part | None]]:
    gone, come = dict(enumerate(old.parts)), dict(enumerate(new.parts))
    if new.kind != "folder":  # most parts are on both sides, which shows at little cost
        before, after = (dict(zip(map(_whole, side.parts), count())) for side in (old, new))
        if len(before) == len(gone) and len(after) == len(come):
            gone = {at: old.parts[at] for at in sorted(map(before.__getitem__, before.keys() - after.keys()))}
            come = {at: new.parts[at] for at in sorted(map(after.__getitem__, after.keys() - before.keys()))}

    def match(key: Callable[[Part, Reference], Hashable]) -> list[tuple[int, int]]:
        return _match(gone, come, lambda at: key(old.parts[at], old), lambda at: key(new.parts[at], new))

    match(lambda part, whole: (_name(part, whole), part.digest))
    pairs = match(lambda part, _: part.digest)
    if new.kind != "folder":  # only there does a name count
        pairs.clear()
    pairs += match(_name) + match(lambda part, _: part.name.rpartition("::")[2])
    if len(gone) == len(come) == 1 and new.kind != "folder":
        pairs += match(lambda *_: True)
    return [
        *((old.parts[was], new.parts[now]) for was, now in pairs),
        *((part, None) for part in gone.values()),
        *((None, part) for part in come.values()),
    ]


def _name(part: Part, whole: Reference) -> str:
    return part.name.removeprefix(whole.name) if whole.kind == "folder" else part.name


def _match(
    gone: dict[int, Any], come: dict[int, Any], old_key: Callable[[int], Hashable], new_key: Callable[[int], Hashable]
) -> list[tuple[int, int]]:
    """Takes out the items that have equal keys. A key of None matches nothing."""
    waiting: dict[Hashable, list[int]] = {}
    for at in reversed(come):
        waiting.setdefault(new_key(at), []).append(at)
    waiting.pop(None, None)
    return _take(gone, come, [(at, found.pop()) for at in gone if (found := waiting.get(old_key(at)))])


def _take(gone: dict[int, Any], come: dict[int, Any], wanted: list[tuple[int, int]]) -> list[tuple[int, int]]:
    taken = []
    for was, now in wanted:
        if was in gone and now in come:
            del gone[was], come[now]
            taken.append((was, now))
    return taken


def _by_likeness(gone: dict[int, Any], come: dict[int, Any]) -> list[tuple[int, int]]:
    from difflib import SequenceMatcher

    before, after = ({at: show(item).split() for at, item in side.items()} for side in (gone, come))
    scores = {(was, now): SequenceMatcher(None, before[was], after[now]).ratio() for was in gone for now in come}
    return [pair for pair in sorted(scores, key=scores.__getitem__, reverse=True) if scores[pair] >= _ALIKE]
