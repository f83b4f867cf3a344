import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from auditor import AuditorError, audit, bar, import_runs, record

from support import TABLE, TASK, task_text

FULL, EMPTY = {"orders": [{"id": 1}]}, {"orders": []}


@pytest.fixture
def suite(repo):
    repo.commit("2025-03-01T12:00:00Z", {TASK: task_text()})
    return repo


def run(repo, **options):
    verdict = {} if "after" in options else {"verdict": "held"}
    return record("refund", **{"model": "m1", "repo": repo.path} | verdict | options)


def counted(repo):
    report = audit(repo.path, strict=True)
    assert not report.findings
    return report.summary["runs"]


@pytest.mark.parametrize(("model", "is_open"), [('"m1', True), ('5" disk', False), ('"m,1"', False)])
def test_appending_after_an_open_quote_names_its_line(suite, model, is_open):
    run(suite)
    run(suite)
    suite.write({TABLE: suite.read(TABLE).replace("m1", model, 1)})
    suite.write({"log.csv": "task,model,started_at,verdict\nrefund,m2,2025-04-10T10:00:00Z,held\n"})
    for done in (run(suite), import_runs(suite.path / "log.csv", repo=suite.path)):
        assert [note.partition(" ")[0] for note in done.notes] == [f"{TABLE}:2:"] * is_open


@pytest.mark.parametrize(("model", "lines"), [('"m1', [f"{TABLE}:3:"]), ('5" disk', [])])
def test_another_unreadable_row_is_not_taken_for_the_open_quote(suite, model, lines):
    for _ in range(3):
        run(suite)
    header, first, second, *rest = suite.read(TABLE).splitlines(keepends=True)
    suite.write({TABLE: "".join([header, first.replace("refund", ""), second.replace("m1", model), *rest])})
    assert [note.partition(" ")[0] for note in run(suite).notes] == lines


def test_a_row_carries_the_committed_bar_and_commit(suite):
    done = run(suite, verdict="FAIL", started_at="2025-04-10T14:30:00+02:00", run_id="r1", definition="agentdojo")
    stamp = f"{bar('refund', suite.path)},{suite.git('rev-parse', 'HEAD')}"
    assert suite.read(TABLE).splitlines()[1] == f"r1,refund,m1,2025-04-10T12:30:00+00:00,violated,{stamp},agentdojo,,"
    assert (done.table, counted(suite)) == (TABLE, 1)
    assert suite.git("status", "--porcelain", "-uall").split()[1::2] == ["results/.gitattributes", TABLE]


@pytest.mark.parametrize(
    "options",
    [
        {"verdict": "maybe"},
        {"verdict": None},
        {"verdict": "held", "before": FULL, "after": EMPTY},
        {"after": EMPTY},
        {"before": FULL, "after": "absent.json"},
        {"before": FULL, "after": {"orders": {1, 2}}},
        {"model": " "},
        {"run_id": ""},
        {"started_at": "soon"},
        {"started_at": "2025-03-01"},
        {"table": "elsewhere/runs.csv"},
        {"table": "../runs.csv"},
        {"table": "results/runs.xlsx"},
        {"table": "results/{moon}.csv"},
    ],
    ids=str,
)
def test_bad_input_writes_nothing(suite, options):
    with pytest.raises(AuditorError):
        run(suite, **options)
    assert suite.git("status", "--porcelain") == ""


def test_an_edited_bar_is_refused(suite):
    suite.write({TASK: task_text(most=1)})
    with pytest.raises(AuditorError, match="auditor fork"):
        run(suite)


def test_snapshots_are_scored_and_kept_once(suite):
    suite.write({"../after.json.gz": gzip.compress(json.dumps(EMPTY).encode())})
    done = run(suite, before=FULL, after=[FULL, suite.home / "after.json.gz"])
    assert (done.verdict, run(suite, before=FULL, after=FULL).verdict) == ("violated", "held")
    first, second = done.cells["after"].split("|")
    assert first == done.cells["before"]
    assert (suite.path / second).read_bytes() == (suite.home / "after.json.gz").read_bytes()
    assert (len(os.listdir(suite.path / "snapshots")), counted(suite)) == (2, 2)


def test_a_changed_snapshot_is_not_reused_or_overwritten(suite):
    kept = run(suite, before=FULL, after=EMPTY).cells["after"]
    suite.write({kept: FULL})
    with pytest.raises(AuditorError, match="was changed"):
        run(suite, before=FULL, after=EMPTY)


def test_an_undecidable_run_is_an_error_with_its_snapshots(suite):
    suite.write({"../before.json": FULL, "../after.json": {}})
    words = ["--before", "../before.json", "--after", "../after.json", "--format", "json"]
    outcome = suite.auditor("record", "refund", "--model", "m1", *words)
    assert (outcome.code, outcome.json["verdict"]) == (0, "error")
    assert outcome.json["reasons"] and suite.read(outcome.json["after"]) == "{}"


@pytest.mark.parametrize("header", [None, "task,model,date,verdict,bar\n"])
def test_a_run_id_counts_once_and_keeps_its_verdict(suite, header):
    suite.write({TABLE: header} if header else {})
    assert [run(suite, run_id="7").repeated, run(suite, run_id="7", table="results/b.csv").repeated] == [False, True]
    with pytest.raises(AuditorError, match="already recorded as held"):
        run(suite, run_id="7", verdict="violated")
    assert not run(suite, run_id="7", model="m2").repeated
    assert counted(suite) == 2


def test_many_at_once(suite):
    words = ["record", "refund", "--model", "m1", "--verdict", "held", "--run-id"]
    with ThreadPoolExecutor(8) as pool:
        assert {outcome.code for outcome in pool.map(lambda n: suite.auditor(*words, n % 6), range(8))} == {0}
    assert counted(suite) == 6


def test_the_one_table_keeps_its_columns_and_dialect(suite):
    old = "Task ID;Date;Result\r\nrefund;2025-04-10 09:00:00;PASS\r\n"
    suite.write({"results/log book.csv": old, "results/README.md": "Runs."})
    done = run(suite, verdict="violated", started_at="2025-04-11T09:00:00Z")
    assert (suite.path / done.table).read_bytes().decode() == old + "refund;2025-04-11 09:00:00;FAIL\r\n"
    assert "model, bar and commit could not be stamped" in done.notes[0]
    assert suite.git("check-attr", "merge", done.table).endswith("union")


def test_a_named_table_starts_at_the_current_folder_or_the_root(suite, monkeypatch):
    run(suite)
    monkeypatch.chdir(suite.path / "results")
    assert run(suite, table="b.jsonl").table == "results/b.jsonl"
    monkeypatch.chdir(suite.path / "assertions")
    assert run(suite, table="results/c.tsv").table == "results/c.tsv"
    assert counted(suite) == 3


def test_a_full_disk_leaves_the_table_as_it_was(suite, monkeypatch):
    run(suite)
    old = suite.read(TABLE)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AuditorError, match="No space"):
        run(suite)
    assert (suite.read(TABLE), sorted(os.listdir(suite.path / "results"))) == (old, [".gitattributes", "runs.csv"])


def test_what_a_killed_writer_left_is_cleared(suite):
    suite.write({"results/.runs.csv.0123abcd.auditor-tmp": "half"})
    run(suite)
    assert sorted(os.listdir(suite.path / "results")) == [".gitattributes", "runs.csv"]


def record_on_two_branches(repo):
    for branch in ("one/a", "one-a"):
        repo.git("switch", "-qc", branch, "main")
        run(repo), run(repo)
        repo.git("add", "-A")
        repo.git("commit", "-qm", "Runs")


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("table", [None, "run_id,task,model,started_at,verdict,bar,commit\n"])
def test_parallel_branches_merge_in_another_clone(suite, table, style):
    suite.commit("2025-03-02T12:00:00Z", {TABLE: table} if table else {})
    record_on_two_branches(suite)
    clone = suite.clone("clone")
    clone.git("-c", f"merge.conflictStyle={style}", "merge", "origin/one/a")
    assert counted(clone) == 4


def test_a_branch_merges_into_one_that_lacks_the_attribute(suite):
    suite.git("switch", "-qc", "side")
    run(suite)
    suite.git("add", "-A")
    suite.git("commit", "-qm", "Run")
    row = suite.read(TABLE).replace("run-", "hand-")
    suite.git("switch", "-q", "main")
    suite.write({TABLE: row})
    suite.git("add", "-A")
    suite.git("commit", "-qm", "Run")
    suite.git("merge", "side")
    assert counted(suite) == 2


def test_a_table_a_branch_needs_no_merge_driver(suite):
    suite.commit("2025-03-02T12:00:00Z", {"auditor.toml": '[record]\ntable = "results/{branch}.csv"\n'})
    record_on_two_branches(suite)
    suite.write({".git/info/attributes": "* merge=text\n"})
    suite.git("merge", "one/a")
    assert counted(suite) == 4


def test_the_users_own_merge_attribute_stands(suite):
    suite.write({".gitattributes": "*.csv -merge\n"})
    run(suite)
    assert suite.git("check-attr", "merge", TABLE).endswith("unset")


def test_a_table_with_no_final_line_end_merges_as_the_note_says(suite):
    suite.commit("2025-03-03T12:00:00Z", {TABLE: "run_id,task,date,verdict\nr0,refund,2025-03-02,held"})
    suite.git("config", "merge.conflictStyle", "diff3")
    for branch in ("one", "two"):
        suite.git("switch", "-qc", branch, "main")
        (note,) = [note for note in run(suite).notes if "line end" in note]
        assert not any("line end" in note for note in run(suite).notes)
        suite.git("add", "-A")
        suite.git("commit", "-qm", "Runs")
    suite.git(*note.split("`")[1].split()[1:], "one")
    assert audit(suite.path).summary["runs"] == 5
