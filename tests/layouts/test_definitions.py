"""Classes as tasks: what each one's bar holds, over a history."""

import pytest

from auditor import audit, log

FILES = {
    "auditor.toml": '[[suite]]\ndefinitions = "checks/*.py"\nlabels = ["tags"]\n',
    "lib/__init__.py": "",
    "lib/words.py": 'BANNED = ["key"]\nLIMIT = 1\n\ndef count(text):\n    return sum(w in text for w in BANNED)\n',
    "lib/base.py": (
        "from lib.words import count\n\n"
        'class Base:\n    tags = ["x"]\n    def check(self, text):\n        return count(text) > self.most\n'
    ),
    "checks/a.py": (
        "from lib import words\nfrom lib.base import Base\n\n"
        "class A(Base):\n    most = words.LIMIT\n    seen = words.BANNED\n\nclass Sub(A):\n    most = 3\n"
    ),
    "checks/b.py": "from lib.base import Base\n\nclass B(Base):\n    most = 2\n",
}
ALL = {"a.A", "a.Sub", "b.B"}


def edited_by(repo, files):
    commit = repo.commit("05-01", files)
    return {event.task for event in log(repo=repo.path).events if event.commit.id == commit and event.kind == "edited"}


@pytest.mark.parametrize(
    ("path", "old", "new", "tasks"),
    [
        ("lib/words.py", '"key"', '"door"', ALL),
        ("lib/words.py", "= 1", "= 5", {"a.A", "a.Sub"}),
        ("lib/base.py", ">", ">=", ALL),
        ("lib/base.py", '"x"', '"y"', set()),
        ("checks/a.py", "= 3", "= 4", {"a.Sub"}),
        ("checks/a.py", "words.BANNED", "words.count", {"a.A", "a.Sub"}),  # both are in the walk of the base
        ("checks/b.py", "class", "from lib import words\nwords.BANNED.clear()\nclass", {"b.B"}),
        ("checks/b.py", "class", "Base.check = len\nclass", {"b.B"}),
        ("checks/b.py", "class", "import lib.words\ndef f():\n    lib.words.BANNED.clear()\nf()\nclass", {"b.B"}),
        ("checks/b.py", "class", "import lib.words\ndef _f():\n    lib.words.BANNED.clear()\nclass", set()),
    ],
)
def test_a_change_edits_the_classes_that_reach_it(repo, path, old, new, tasks):
    repo.commit("03-01", FILES)
    assert edited_by(repo, {path: FILES[path].replace(old, new)}) == tasks


def test_a_patch_of_what_the_base_reaches_is_followed(repo):
    patched = "import lib.patch\n" + FILES["checks/b.py"]
    repo.commit("03-01", {**FILES, "checks/b.py": patched, "lib/patch.py": "from lib import words\n"})
    for word in ("a", "b"):
        assert edited_by(repo, {"lib/patch.py": f"from lib import words\nwords.BANNED = ['{word}']\n"}) == {"b.B"}


def test_moving_a_base_to_another_module_is_no_edit(repo):
    repo.commit("03-01", FILES)
    moved = {path: text.replace("lib.base", "root") for path, text in FILES.items()}
    assert edited_by(repo, {**moved, "root.py": FILES["lib/base.py"], "lib/base.py": ""}) == set()


@pytest.mark.parametrize("reads", ["open('lib/words.txt').read()", "glob.glob('lib/*.txt')"])
@pytest.mark.parametrize("path", ["lib/words.txt", "lib/more.txt", "lib/other.py"])
def test_a_change_of_a_data_file_that_a_base_reads_is_a_possible_edit(repo, reads, path):
    words = f"import glob\nBANNED = {reads}\n" + FILES["lib/words.py"].partition("\n")[2]
    repo.commit("03-01", {**FILES, "lib/words.py": words, "lib/words.txt": "key"})
    repo.commit("03-02", {"lib/words.txt": "door"})
    for task in sorted(ALL):
        repo.add_run("04-10", task=task)
    repo.commit("04-11")
    repo.commit("05-01", {path: "window"})
    is_read = path == "lib/words.txt" or (path == "lib/more.txt" and "glob" in reads)
    found = {(finding.rule, finding.task) for finding in audit(repo.path).findings if finding.task}
    assert found == {("possible-edit", task) for task in ALL if is_read}


@pytest.mark.parametrize("reader", ["a", "b"])
def test_a_reworded_error_in_a_base_is_an_edit_only_for_the_class_that_reads_it(repo, reader):
    base = "class Base:\n    def check(self, text):\n        raise ValueError('empty')\n"
    plain = "from lib.base import Base\nclass C(Base):\n    most = 1\n"
    reads = "    def run(self):\n        try:\n            self.check('')\n        except ValueError as error:\n"
    reads += "            return 'empty' in str(error)\n"
    classes = {f"checks/{name}.py": plain + reads * (name == reader) for name in "ab"}
    repo.commit("03-01", {**FILES, **classes, "lib/base.py": base})
    repo.commit("05-01", {"lib/base.py": base.replace("empty", "blank")})
    edits = [event for event in log(repo=repo.path).events if event.kind == "edited"]
    assert len(edits) == 2
    assert {event.task for event in edits if event.direction != "equivalent"} == {f"{reader}.C"}
