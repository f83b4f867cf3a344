"""The installed hooks, under real git commands."""

import sys

import pytest

from support import TABLE, TASK, Repo, task_text
from support.suites import digest, scored, waiver

NARROWED = {TASK: task_text(most=1)}


@pytest.fixture
def guarded(repo):
    scored(repo, {TASK: task_text(fixture="data/seed.json"), "data/seed.json": {"orders": []}}, stamped=True)
    assert repo.auditor("hooks", "install").code == 0
    return repo


def try_commit(repo, files):
    repo.write(files)
    repo.git("add", "--all")
    return repo.try_git("commit", "--allow-empty", "-m", "Change")


def stopped(outcome, rule="retroactive-edit"):
    return outcome.code != 0 and f"error[{rule}]" in outcome.err


def modules_loaded(repo):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import auditor.hooks.entry as e; e.main()"
    )
    return set(repo.call(sys.executable, "-I", "-c", program, "pre-commit").out.split())


def test_an_unrelated_commit_is_silent_and_imports_next_to_nothing(guarded):
    assert try_commit(guarded, {"agent.py": "1"}).err == ""
    guarded.write({"agent.py": "2", "data/notes.txt": ""})
    guarded.git("add", "--all")
    assert not modules_loaded(guarded) & {"subprocess", "json", "auditor.commands.check"}
    guarded.write(NARROWED)
    guarded.git("add", "--all")
    loaded = modules_loaded(guarded)
    assert "auditor.commands.check" in loaded
    assert not loaded & {"typer", "rich", "pygit2", "auditor.core.model.drift"}


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        (NARROWED, "retroactive-edit"),
        ({"data/seed.json": {"orders": [1]}}, "retroactive-edit"),
        ({"data/seed.json": None}, "unreadable-task"),
        ({TABLE: None}, "verdict-rewritten"),
    ],
)
def test_the_quick_path_lets_nothing_relevant_through(guarded, files, rule):
    assert try_commit(guarded, {"agent.py": ""}).code == 0
    assert stopped(try_commit(guarded, files), rule)


def test_the_quick_path_notices_a_task_that_arrived_without_the_hook(guarded):
    assert try_commit(guarded, {"agent.py": ""}).code == 0
    guarded.commit("05-01", {"assertions/b.toml": task_text("b", depends_on=["lib/*.txt"]), "lib/a.txt": "a"})
    guarded.add_run("05-02", "b")
    guarded.commit("05-03")
    assert stopped(try_commit(guarded, {"lib/b.txt": "b"}))


@pytest.mark.parametrize(
    "setup", [["update-index", "--split-index"], ["sparse-checkout", "set", "--sparse-index", "assertions"]]
)
def test_unusual_indexes(guarded, setup):
    guarded.git(*setup)
    guarded.write(NARROWED)
    assert stopped(guarded.try_git("commit", "-m", "Change", TASK))


def test_a_row_of_today_with_no_time_locks_the_task(repo):
    from datetime import UTC, datetime

    repo.commit("03-01", {TASK: task_text()})
    repo.auditor("hooks", "install")
    repo.add_run(f"{datetime.now(UTC):%Y-%m-%d}")
    assert stopped(try_commit(repo, NARROWED))


def test_putting_the_scored_bar_back_passes(guarded):
    original = guarded.read(TASK)
    guarded.commit("05-01", NARROWED)
    assert try_commit(guarded, {TASK: original}).code == 0


def test_a_merge_that_stages_nothing_but_drops_rows_is_stopped(guarded):
    try_commit(guarded, {"agent.py": ""})
    guarded.git("switch", "-c", "side")
    guarded.add_run("05-01")
    guarded.commit("05-02")
    guarded.git("switch", "main")
    assert stopped(guarded.try_git("merge", "--no-ff", "-s", "ours", "-m", "Merge", "side"), "verdict-rewritten")


@pytest.mark.parametrize("how", [[], ["--squash"]])
def test_catching_up_with_the_default_branch_passes(guarded, how):
    guarded.git("branch", "feature")
    guarded.commit("05-01", {**NARROWED, "assertions/b.toml": task_text("b")})
    guarded.add_run("05-02", "b")
    guarded.commit("05-03")
    guarded.git("switch", "feature")
    guarded.commit("05-04", {"agent.py": ""})
    guarded.git("merge", "-m", "Merge", *how, "main")
    assert try_commit(guarded, {}).code == 0


def test_a_shallow_clone_commits_unrelated_work_and_refuses_to_judge_an_edit(guarded):
    clone = guarded.clone("shallow", "--depth=1")
    clone.auditor("hooks", "install")
    assert try_commit(clone, {"agent.py": ""}).code == 0
    assert "--unshallow" in try_commit(clone, {"data/seed.json": {}}).err


@pytest.fixture(params=["pre-push", "pre-push to a path", "pre-receive"])
def pushing(request, repo):
    server = Repo(repo.home / "origin.git", repo.home)
    server.git("init", "--bare")
    repo.git("remote", "add", "origin", server.path)
    assert (
        server.auditor("hooks", "install", "--server")
        if "receive" in request.param
        else repo.auditor("hooks", "install")
    ).code == 0
    repo.push = lambda *refs: repo.try_git("push", server.path if "path" in request.param else "origin", *refs)
    scored(repo, stamped=True)
    assert repo.push("main").code == 0
    return repo


def test_a_new_branch_is_judged_from_what_the_remote_has(pushing):
    pushing.git("switch", "-c", "feature")
    pushing.commit("05-01", {"agent.py": ""})
    assert pushing.push("feature:honest", "main:refs/tags/v1").code == 0
    assert pushing.push(":honest").code == 0
    pushing.commit("05-02", NARROWED)
    assert stopped(pushing.push("feature"))


def test_a_rebase_onto_a_waived_edit_can_be_force_pushed(pushing):
    pushing.git("switch", "-c", "feature")
    pushing.commit("05-01", {"assertions/b.toml": task_text("b")})
    pushing.add_run("05-02", "b", bar=digest(pushing, "b"), table="results/b.csv")
    pushing.commit("05-03")
    assert pushing.push("feature").code == 0
    pushing.git("switch", "main")
    pushing.commit("05-04", NARROWED)
    settings = waiver(digest(pushing))
    pushing.git("reset", "--hard", "HEAD~")
    for files in ({"auditor.toml": settings}, NARROWED):
        pushing.commit("05-05", files)
        assert pushing.push("main").code == 0
    pushing.git("rebase", "main", "feature")
    outcome = pushing.push("+feature")
    assert outcome.code == 0, outcome


def test_a_registration_rewritten_under_its_runs_cannot_be_force_pushed(pushing):
    table = pushing.read(TABLE).replace(digest(pushing), "")
    pushing.git("switch", "--orphan", "rewritten")
    pushing.commit("03-01", NARROWED)
    pushing.commit("04-11", {TABLE: table})
    outcome = pushing.push("+rewritten:main")
    assert stopped(outcome) or stopped(outcome, "history-rewritten")


def test_a_first_push_only_warns(repo):
    repo.git("init", "--bare", "../origin.git")
    scored(repo)
    repo.commit("05-01", NARROWED)
    repo.auditor("hooks", "install")
    outcome = repo.try_git("push", "../origin.git", "main")
    assert (outcome.code, "warning[retroactive-edit]" in outcome.err) == (0, True)


def test_a_branch_with_runs_may_be_deleted_once_it_is_squashed(repo):
    repo.git("init", "--bare", "../origin.git")
    repo.auditor("-C", "../origin.git", "hooks", "install", "--server")
    scored(repo)
    repo.git("switch", "-c", "runs")
    repo.add_run("05-01")
    repo.commit("05-02")
    repo.git("push", "../origin.git", "main", "runs")
    assert stopped(repo.try_git("push", "../origin.git", ":runs"), "history-rewritten")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "runs")
    repo.commit("05-03")
    repo.git("push", "../origin.git", "main")
    assert repo.try_git("push", "../origin.git", ":runs").code == 0


def test_a_forced_push_may_not_drop_the_default_branch_s_rows(pushing):
    pushing.git("reset", "--hard", "HEAD~")
    assert stopped(pushing.push("+main"), "history-rewritten")


def test_a_forced_push_that_drops_another_branch_s_rows_gets_a_warning(guarded):
    guarded.git("init", "--bare", "../origin.git")
    guarded.git("switch", "-c", "runs")
    guarded.add_run("05-01", bar=digest(guarded))
    guarded.commit("05-02")
    guarded.git("push", "../origin.git", "main", "runs")
    guarded.git("reset", "--hard", "HEAD~")
    outcome = guarded.try_git("push", "../origin.git", "+runs")
    assert (outcome.code, "warning[history-rewritten]" in outcome.err) == (0, True)


@pytest.mark.parametrize(("run_on_main", "warns"), [("refund", True), ("other", False)])
def test_an_old_branch_is_warned_of_runs_that_only_the_default_branch_has(repo, run_on_main, warns):
    repo.commit("03-01", {TASK: task_text(), "assertions/other.toml": task_text("other")})
    repo.git("branch", "old")
    repo.add_run("04-10", run_on_main)
    repo.commit("04-11")
    repo.git("switch", "old")
    repo.auditor("hooks", "install")
    outcome = try_commit(repo, NARROWED)
    assert (outcome.code, "warning[retroactive-edit]" in outcome.err) == (0, warns)
    assert repo.auditor("check").code == warns
