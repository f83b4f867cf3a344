"""Two tasks, loaded again from code in which the edits that cannot change a verdict have been undone.

The loader then decides whether anything else differs, so a proof here covers all that a digest covers.
"""

from __future__ import annotations

from collections.abc import Mapping

from auditor.core import limits
from auditor.core.errors import BadInput
from auditor.core.model.task import Part, Task
from auditor.tasks.memo import Memo
from auditor.tasks.replaced import ReplacedFiles

SCRIPTS = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")

_SCRIPTS_READ = Memo(limits.MIB // 16)  # many tasks share one script


def without_harmless_edits(old: Task, new: Task) -> tuple[Task, Task]:
    """Each task judges every run as the one given does. They are the very same where nothing could be undone."""
    if not (_can_reload(old) and _can_reload(new)):
        return old, new
    scripts = _same_scripts(old, new)
    was, now = _python(old, new)
    one, other = _reload(old, was | scripts), _reload(new, now)
    return (one, other) if one and other else (old, new)


def _can_reload(task: Task) -> bool:
    return task.source is not None and task.source.digest == task.bar.digest


def _code_in(task: Task, suffixes: tuple[str, ...]) -> list[Part]:
    """A fixture is shown to the agent as it is, comments and all."""
    return [part for part in task.bar.parts if part.path.endswith(suffixes) and part.role != "fixture"]


def _python(old: Task, new: Task) -> tuple[dict[str, bytes], dict[str, bytes]]:
    was, now = _code_in(old, (".py",)), _code_in(new, (".py",))
    if not (was and now) or {part.digest for part in was} == {part.digest for part in now}:
        return {}, {}
    from auditor.comparison.python.prefilter import may_be_harmless

    if not may_be_harmless(was, now):
        return {}, {}
    from auditor.comparison.python.normal_form import normal_forms

    return normal_forms(old, new)


def _same_scripts(old: Task, new: Task) -> dict[str, bytes]:
    """The new text of each script that changed only in its comments and layout."""
    assert old.source and new.source
    was, now = ({part.path: part.digest for part in _code_in(task, SCRIPTS)} for task in (old, new))
    found = {}
    for path in (path for path in was if path in now and was[path] != now[path]):
        from auditor.comparison.javascript import syntax_digest

        before, after = (_SCRIPTS_READ.get(one.files, path, syntax_digest, 0) for one in (old.source, new.source))
        if before and before == after:
            found[path] = new.source.files.read(path) or b""
    return found


def _reload(task: Task, replaced: Mapping[str, bytes]) -> Task | None:
    source = task.source
    assert source
    if not replaced:
        return task
    files = ReplacedFiles(source.files, replaced)
    try:
        loaded: list[Task] = source.loader.load_task(task.path, task.id, files)
    except BadInput:
        return None
    same = [one.loaded_by(source.loader, files) for one in loaded if one.rank == task.rank]
    # A file can be in a bar just because a message names it, and must not leave with the message.
    return same[0] if len(same) == 1 and _data_of(same[0]) == _data_of(task) else None


def _data_of(task: Task) -> set[tuple[str, str]]:
    code = {(part.role, part.path) for part in _code_in(task, (".py", *SCRIPTS))}
    return {(part.path, part.digest) for part in task.bar.parts if (part.role, part.path) not in code}
