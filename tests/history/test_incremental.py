"""The walk keeps its results from commit to commit. They must be those of a fresh load, and cost only what changed."""

import random

import pytest

from auditor import log
from auditor.analysis import change_set
from auditor.analysis.check_context import CheckContext
from auditor.commands.check import report_on
from auditor.core.errors import BadInput
from auditor.core.files.disk import DiskFiles
from auditor.core.model.settings import ReadOptions, Settings
from auditor.git.repository import open_repository
from auditor.history import checkpoints
from auditor.history.graph import Graph
from auditor.history.history import History
from auditor.history.index_format import index_bytes, read_index
from auditor.history.tables import TableVersions
from auditor.history.walk import scope_of
from auditor.tasks import loader_for, read_suite, tracker
from auditor.tasks.digest import nearby_digest
from auditor.tasks.native import NativeLoader
from auditor.tasks.python import code
from auditor.tasks.python.reach import ReachWalk
from auditor.tasks.replaced import ReplacedFiles

from support import TASK, task_text
from support.python_histories import RandomSuite, commit_all

INSPECT = Settings(preset="inspect", tasks=("pkg/one.py", "pkg/two.py"), reading=ReadOptions(preset="inspect"))
SETTINGS = {"native": Settings(), "inspect": INSPECT}


def history_of(repo, settings=None, rev="main", **options):
    repository = open_repository(repo.path)
    tip = repository.objects.commit(repository.resolve(rev))
    return History(repository, tip, scope_of(settings or Settings()), **options)


def assert_as_if_fresh(history, preset=None):
    seen = set()
    for commit in range(len(history.graph)):
        fresh, files = type(loader_for(preset))(), history.files(commit)
        for path, source in history.index.sources.all_at(commit).items():
            if not fresh.claims(path):
                continue
            try:
                tasks = fresh.load(path, files)
            except BadInput:
                assert source.fault, (commit, path)
                continue
            assert not source.fault, (commit, path)
            found = [(one.task, one.bar, one.prompt, one.line, one.notes) for one in source.versions]
            assert found == [(one.id, one.bar.digest, one.prompt, one.line, one.notes) for one in tasks], commit
            assert [one.nearby for one in source.versions] == [nearby_digest(one.bar) for one in tasks], commit
            for task in tasks:
                state = history.task_state(task.id, commit)
                if state.readable_at == commit and repr(state.version) not in seen:
                    seen.add(repr(state.version))
                    assert history.load(state).bar.parts == task.bar.parts
    assert seen


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", SETTINGS)
def test_every_commit_has_the_bars_of_a_fresh_load(repo, kind, seed, monkeypatch):
    monkeypatch.setattr(tracker, "_CHANGES_BETWEEN_SWEEPS", 200 if seed % 2 else 2)
    commit_all(repo, RandomSuite(seed).history(30))
    history_of(repo, SETTINGS[kind], "main~6")  # so that the rest continues from a stored index
    history = history_of(repo, SETTINGS[kind])
    assert any(len(revisions) > 1 for revisions in history.index.revisions.values())
    assert_as_if_fresh(history, SETTINGS[kind].preset)


@pytest.mark.parametrize("seed", range(4))
def test_parsing_only_what_changed_gives_the_statements_of_the_whole(seed):
    kept = []
    for _, files in RandomSuite(seed).history(60):
        for path, text in files.items():
            if path.endswith(".py") and "def (" not in text:
                kept.append(found := code.statements_in(text, path))
                whole = code.statements_in(text, f"{len(kept)}.py")
                assert [(one.text, line) for one, line in found.items()] == [(o.text, at) for o, at in whole.items()]


def growing_module(size):
    files, commits = {"checks.py": ""}, []
    for number in range(size):
        added = f"def check_{number}(before, after):\n    return len(after) < {number}\n\n"
        task = f'task = "t{number}"\nscorer = "checks.py::check_{number}"\n'
        files = files | {"checks.py": added + files["checks.py"], f"assertions/t{number}.toml": task}
        commits.append(((number - 1,) if number else (), files))
    return commits


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_new_function_in_a_shared_module_reloads_no_other_task(repo, monkeypatch):
    commit_all(repo, growing_module(12))
    walks, loads = counting(monkeypatch, ReachWalk, "finish"), counting(monkeypatch, NativeLoader, "_load")
    assert len(history_of(repo).index.revisions) == len(loads) == len(walks) == 12


@pytest.mark.parametrize("seed", range(3))
def test_a_stored_index_reads_back_whole(repo, seed):
    commit_all(repo, RandomSuite(seed).history(20))
    index = history_of(repo).index
    read = read_index(index_bytes(index))
    assert index.revisions
    assert vars(read.graph) == vars(index.graph)
    for name in vars(index).keys() - {"graph"}:
        ours, theirs = (getattr(getattr(one, name), "changes", getattr(one, name)) for one in (index, read))
        assert ours == theirs, name


def test_package_roots_are_followed_and_other_settings_reload_nothing(repo, monkeypatch):
    roots = '[project]\nversion = "{}"\n[tool.setuptools.packages.find]\nwhere = ["{}"]\n'.format
    files = {"assertions/t.toml": 'task = "t"\nscorer = "checks.py::check"\n'}
    files |= {"checks.py": "from most import N\ndef check(): return N", "a/most.py": "N = 1", "b/most.py": "N = 2"}
    repo.commit("04-01", files | {"pyproject.toml": roots(1, "a")})
    repo.commit("04-02", {"pyproject.toml": roots(2, "a")})
    loads = counting(monkeypatch, NativeLoader, "_load")
    assert len(history_of(repo).revisions("t")) == len(loads) == 1
    repo.commit("04-03", {"pyproject.toml": roots(2, "b")})
    repo.commit("04-04", {"pyproject.toml": roots(3, "b")})
    repo.commit("04-05", {"b/most.py": "N = 3"})
    history = history_of(repo)
    assert [one.commit for one in history.revisions("t")] == [0, 2, 4]
    assert_as_if_fresh(history)


def test_an_edit_is_seen_after_a_link_is_pointed_at_a_copy(repo):
    task = 'task = "t"\nscorer = "checks.py::check"\n'
    repo.write({"assertions/t.toml": task, "checks.py": "from most import N\ndef check(): return N"})
    for day, target in enumerate(("a.py", "b.py"), 1):
        (repo.path / "most.py").unlink(missing_ok=True)
        (repo.path / "most.py").symlink_to(f"kept/{target}")
        repo.commit(f"04-0{day}", {"kept/a.py": "N = 1", "kept/b.py": "N = 1"})
    repo.commit("04-03", {"kept/b.py": "N = 2"})
    assert [(one.kind, one.commit) for one in history_of(repo).revisions("t")] == [("registered", 0), ("edited", 2)]


def test_tasks_that_share_a_large_folder_all_see_its_edit(repo):
    tasks = {f"assertions/{name}.toml": f'task = "{name}"\nfixture = "world"\n' for name in "abc"}
    repo.commit("04-01", tasks | {f"world/{number}.txt": "one" for number in range(30)})
    repo.commit("04-02", {"world/7.txt": "two"})
    repo.commit("04-03", {"world/more/new.txt": "three"})
    history = history_of(repo)
    assert [len(history.revisions(name)) for name in "abc"] == [3, 3, 3]
    assert_as_if_fresh(history)


def test_an_interrupted_walk_goes_on_from_where_it_was(repo, monkeypatch):
    commit_all(repo, growing_module(10))
    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "WALK_PER_SAVE", 0)

    def interrupt(_, done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        history_of(repo, progress=interrupt)
    visited = []
    history = history_of(repo, progress=lambda _, done, total: visited.append(done))
    assert visited == [7, 8, 9, 10]
    assert len(history.index.revisions) == 10
    assert_as_if_fresh(history)


def facts_of(index):
    timelines = (index.sources, index.task_states, index.copies, index.tables)
    return [list(one.items()) for one in (index.revisions, *(timeline.changes for timeline in timelines))]


@pytest.mark.parametrize("seed", range(4))
def test_an_interrupted_walk_of_branches_gives_what_one_in_commit_order_does(repo, seed, monkeypatch):
    commit_all(repo, RandomSuite(seed).history(40))
    with monkeypatch.context() as patch:
        patch.setenv("AUDITOR_NO_CACHE", "1")
        patch.setattr(Graph, "branches_first", lambda graph, start: list(range(start, len(graph))))
        plain = history_of(repo)
    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "WALK_PER_SAVE", 0)
    order = plain.graph.branches_first(0)
    assert order != sorted(order)

    def interrupt(_, done, total):
        if done == total - 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        history_of(repo, progress=interrupt)
    assert facts_of(history_of(repo).index) == facts_of(plain.index)


@pytest.mark.parametrize("seed", range(3))
def test_a_task_loaded_from_rewritten_files_is_that_of_a_fresh_load(repo, seed, monkeypatch):
    monkeypatch.setattr(tracker, "_CHANGES_BETWEEN_SWEEPS", 5)
    commit_all(repo, RandomSuite(seed).history(8))
    history, kept, chance = history_of(repo, INSPECT), loader_for("inspect"), random.Random(seed)
    versions, bars = [history.files(commit) for commit in range(len(history.graph))], set()

    def bar(loader, task, files):
        path = history.revisions(task)[0].new.version.path
        try:
            return tuple(one.bar.digest for one in loader.load_task(path, task, files))
        except BadInput:
            return None

    for _ in range(40):
        donor, task = chance.choice(versions), chance.choice(sorted(history.index.revisions))
        paths = chance.sample([path for path in donor.under("") if path.endswith(".py")], 2)
        files = ReplacedFiles(chance.choice(versions[-3:]), {path: donor.read(path) for path in paths})
        bars.add(found := bar(kept, task, files))
        assert found == bar(type(kept)(), task, files)
    assert len(bars) > 2


def inspect_tasks(names):
    head = "from inspect_ai import Task, task\nfrom judging import judge\n"
    return head + "".join(f"@task\ndef {name}():\n    return Task(scorer=judge({name!r}))\n" for name in names)


def test_comparing_an_edit_loads_only_its_own_task(repo, monkeypatch):
    names, judge = [f"t{number}" for number in range(10)], "def judge(x):\n    {0} = x\n    return {0}, {0}\n"
    repo.commit(
        "04-01",
        {"auditor.toml": 'preset = "inspect"', "evals.py": inspect_tasks(names)} | {"judging.py": judge.format("a")},
    )
    repo.commit("04-02", {"judging.py": judge.format("b")})
    walks = counting(monkeypatch, ReachWalk, "finish")
    assert [event.direction for event in log(repo=repo.path).events if event.kind == "edited"] == ["equivalent"] * 10
    assert len(walks) <= 10 * 2 * 4  # a bar and a prompt on two sides, each as written and in its normal form


def test_reading_a_suite_looks_at_a_shared_module_once(repo, monkeypatch):
    repo.write({f"e{n}.py": inspect_tasks([f"t{n}"]) for n in range(10)} | {"judging.py": "def judge(x): return x"})
    looks = counting(monkeypatch, DiskFiles, "content_id")
    assert len(read_suite(DiskFiles(repo.path), Settings(preset="inspect", tasks=("e*.py",))).tasks) == 10
    assert [path for _, path in looks].count("judging.py") == 1


def test_a_blocked_commit_opens_only_the_tables_that_prove_a_run(repo, monkeypatch):
    repo.commit("04-01", {TASK: task_text()})
    for day in range(10, 20):
        repo.add_run(f"04-{day}")
        repo.commit(f"04-{day + 1}")
    repo.write({TASK: task_text(most=1)})
    repo.git("add", "--all")
    repository, reads = open_repository(repo.path), counting(monkeypatch, TableVersions, "compute")
    assert report_on(CheckContext(repository, change_set.staged(repository), with_work_tree=True)).failing
    assert len(reads) == 1
