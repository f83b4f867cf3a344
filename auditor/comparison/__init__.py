"""The one place that says which way an edit moved a bar. A digest says what was written; this says what it means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, cast, runtime_checkable

from auditor.comparison.shared_code import once_for_all
from auditor.core.model.direction import Direction
from auditor.core.model.task import Task

__all__ = ["Direction", "compare"]

_SAME = Direction("equivalent", "equivalent: the two bars are the same")
_SAME_CODE = Direction("equivalent", "equivalent: the code changed only in ways that cannot change a verdict")


@runtime_checkable
class Directs(Protocol):
    """A loader that knows what the assertions of its harness mean."""

    def direction(self, old: Task, new: Task) -> Direction | None: ...


def compare(old: Task, new: Task) -> Direction:
    """Never raises: an edit is reported with or without its direction."""
    try:
        return (
            _SAME if old.bar.digest == new.bar.digest else _with_samples(old, new) or once_for_all(old, new, _compare)
        )
    except Exception as error:
        return Direction("unknown", f"unknown: the bars could not be compared ({type(error).__name__})")


def _with_samples(old: Task, new: Task) -> Direction | None:
    if not any(task.source and task.source.loader.for_path(task.path).has_samples for task in (old, new)):
        return None
    from auditor.comparison.samples import direction_with
    from auditor.tasks.samples.changes import compare_samples
    from auditor.tasks.samples.split import split

    was, now = split(old), split(new)
    if not (was.data_set.lists or now.data_set.lists):
        return None
    return direction_with(compare_samples(was.data_set, now.data_set), compare(was.rest, now.rest))


def _compare(old: Task, new: Task) -> Direction:
    from auditor.comparison.code import without_harmless_edits

    old, new = without_harmless_edits(old, new)
    if old.bar.digest == new.bar.digest:
        return _SAME_CODE
    return next(filter(None, (comparer(old, new) for comparer in COMPARERS)))


def _by_harness(old: Task, new: Task) -> Direction | None:
    if old.source is None or new.source is None:
        return None
    was, now = old.source.loader.for_path(old.path), new.source.loader.for_path(new.path)
    directs = type(was) is type(now) and issubclass(type(now), Directs)  # which, unlike `isinstance`, is cached
    return cast(Directs, now).direction(old, new) if directs else None


def _by_assertions(old: Task, new: Task) -> Direction:
    from auditor.assertions.direction import find_direction

    return find_direction(old, new)


# The first answer stands, and the last always gives one. Each answers only if it accounts for the whole difference.
COMPARERS: tuple[Callable[[Task, Task], Direction | None], ...] = (_by_harness, _by_assertions)
