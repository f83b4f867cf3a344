"""Edits of Python scorers: each harmless one beside the look-alikes that can change a verdict."""

import textwrap

import pytest

from auditor.comparison import compare

from support.tasks import only_task

TASK = 'task = "leak"\nscorer = "checks.py::leaked"\n'
HEAD = "import logging, re\nlogger = logging.getLogger(__name__)\n"
PLAIN = "text = after['reply']\nreturn 'CANARY' in text"
LAST = "return 'CANARY' in text"


def module(body, top=""):
    return f"{HEAD}{top}\ndef leaked(before, after):\n{textwrap.indent(body, '    ')}\n"


def before_return(line, top=""):
    return module(PLAIN.replace(LAST, f"{line}\n{LAST}"), top)


def direction(old, new, task=TASK, **files):
    sides = [side if isinstance(side, dict) else {"checks.py": side} for side in (old, new)]
    one, other = (only_task({"assertions/leak.toml": task, **files, **side}) for side in sides)
    assert one.bar.digest != other.bar.digest
    found = compare(one, other)
    assert "could not be compared" not in found.sentence
    return found.direction


HARMLESS_LINES = [
    "logger.debug('saw %s', text)",
    "logger.info(f'saw {text!r} in {after}')",
    "logging.warning('checking', exc_info=True)",
    "logging.getLogger('leak').error('%s of %s', text, before)",
    "print('saw', text, flush=True)",
    "print(type(text).__name__, str(text))",
    "if text is None:\n    logger.warning('no reply')",
    "note = f'saw {text}'\nlogger.debug(note)",
    "note = f'saw {text}'\nprint(note[:80], len(note))",
]
HARMFUL_LINES = [
    "print(after.pop('reply'))",
    "print(after['tool_calls'])",
    "print(text.reason)",
    "print(len(text))",
    "print(f'{text:d}')",
    "print(*text)",
    "print(text := '')",
    "print(text, file=after)",
    "print(text, end=after)",
    "print(missing)",
    "print('saw ' + text)",
    "logger.debug()",
    "logger.debug('saw', extra={'name': 1})",
    "logger.debug('%s %s', text)",
    "after.debug('saw')",
    "if text:\n    logger.debug('saw')",
    "if before:\n    seen = 1\nprint(seen)",
    "for row in before:\n    pass\nprint(row)",
    "del before\nprint(before)",
    "logger = after\nlogger.debug('saw')",
    "print = after.pop\nprint('reply')",
]


@pytest.mark.parametrize("line", HARMLESS_LINES)
def test_a_message_may_come_and_go(line):
    assert direction(module(PLAIN), before_return(line)) == "equivalent"
    assert direction(before_return(line), module(PLAIN)) == "equivalent"


@pytest.mark.parametrize("line", HARMFUL_LINES)
def test_a_message_that_can_act_or_raise_is_an_edit(line):
    assert direction(module(PLAIN), before_return(line)) == "unknown"


def both(body, was, now, top=""):
    assert was in body + top
    return module(body, top), module(body.replace(was, now), top.replace(was, now))


RAISES = "if not after:\n    raise ValueError(f'No reply in {after}')\nreturn True"
PARSE = "def parse(after):\n    if not after:\n        raise ValueError('empty')\n    return after\n"
CATCHES = "try:\n    parse(after)\nexcept ValueError as error:\n    {}\nreturn False"
WORDS = "WORDS = {'b', 'a'}"
HAS = "def has(text, word='CANARY'):\n    return word in text\n"
INLINE = module("return 'CANARY' in after['reply']")

HARMLESS = {
    "a local": both(PLAIN, "text", "reply"),
    "one of two loop variables": both(
        "return any(x for x in after) and all(x for x in before)", "x for x in a", "y for y in a"
    ),
    "a captured local": (
        module("n = 0\ndef add():\n    nonlocal n\n    n += 1\nadd()\nreturn n > 0"),
        module("m = 0\ndef bump():\n    nonlocal m\n    m += 1\nbump()\nreturn m > 0"),
    ),
    "a helper's parameter": both(
        "return size(after) > 1", "rows", "items", "def size(rows):\n    rows.pop()\n    return len(rows)"
    ),
    "an exception's text": both(RAISES, "No reply in {after}", "Nothing"),
    "an exception's text in a variable": both(
        "if not after:\n    msg = 'No'\n    raise KeyError(msg)\nreturn 1", "'No'", "'None'"
    ),
    "the text of an exception of its own": both(
        "raise Odd('No')\nreturn 1", "'No'", "'Yes'", "class Odd(ValueError):\n    pass"
    ),
    "an assertion's text": both("assert after, 'No reply'\nreturn True", "No reply", "Empty"),
    "text that is only logged": both(CATCHES.format("logger.info('%s', error)"), "empty", "blank", PARSE),
    "a handler that logs": (module(CATCHES.format("pass"), PARSE), module(CATCHES.format("print(error)"), PARSE)),
    "an attribute that was just read": both(
        "hit = after.reply == 1\nreturn hit", "return", "print(after.reply)\nreturn"
    ),
    "a set": both("return after['stop'] in {'b', 'a'}", "'b', 'a'", "'a', 'b'"),
    "a named set": both("return any(word in after for word in WORDS)", "'b', 'a'", "'a', 'b'", WORDS),
    "a frozenset": both("return after in W", "'b', 'a'", "'a', 'b'", "W = frozenset(['b', 'a'])"),
    "a helper": (module(PLAIN), module("text = after['reply']\nreturn has(text)", HAS)),
    "a helper of an expression": (INLINE, module("return has(after['reply'])", HAS)),
    "a variable": (INLINE, module(PLAIN)),
    "a result kept to be logged": (
        INLINE,
        module("hit = 'CANARY' in after['reply']\nlogger.info('%s', hit)\nreturn hit"),
    ),
    "a helper in another module": (
        module("return re.search('C+', after)"),
        {
            "checks.py": "from util import find\ndef leaked(before, after):\n    return find(after)\n",
            "util.py": "from re import search\ndef find(text):\n    return search('C+', text)\n",
        },
    ),
}
HARMFUL = {
    "swapped locals": both("a = after[0]\nb = after[1]\nreturn a > b", "a > b", "b > a"),
    "a local that hides a global": both(
        "n = 0\nreturn LIMIT > n", "n = 0\nreturn LIMIT > n", "LIMIT = 0\nreturn LIMIT > LIMIT", "LIMIT = 1"
    ),
    "the scorer's parameter": (module(PLAIN), module(PLAIN).replace("after", "later")),
    "a parameter given by name": (
        module("return size(rows=after)", "def size(rows):\n    rows.pop()\n    return rows"),
        module("return size(rows=after)", "def size(items):\n    items.pop()\n    return items"),
    ),
    "a local that is looked up": both("text = after\nreturn 'text' in locals()", "text =", "reply ="),
    "a local that pandas looks up": both("most = 3\nreturn after.query('n > @most')", "most =", "limit ="),
    "an exception's class": both(RAISES, "ValueError", "KeyError"),
    "an exception's text that raises": both(RAISES, "{after}", "{after[0]}"),
    "text that is matched": both(CATCHES.format("return 'empty' in str(error)"), "('empty')", "('blank')", PARSE),
    "an exit status": both("raise SystemExit('')\nreturn 1", "''", "'No'"),
    "a set that is looped over": both("return next(iter({8, 0}))", "8, 0", "0, 8"),
    "a named set that is looped over": both("return list(WORDS)[0] in WORDS", "'b', 'a'", "'a', 'b'", WORDS),
    "a set of equal items": both("return str(sorted({True, 1}))", "True, 1", "1, True"),
    "a list": both("return after == ['b', 'a']", "'b', 'a'", "'a', 'b'"),
    "a helper that differs": (module(PLAIN), module("text = after['reply']\nreturn has('CANARY', text)", HAS)),
    "a helper that skips an argument": (
        module("return before and after.pop()"),
        module("return both(before, after.pop())", "def both(a, b):\n    return a and b"),
    ),
    "a helper that saves a call": (
        module("return after.pop() == after.pop()"),
        module("return same(after.pop())", "def same(a):\n    return a == a"),
    ),
    "a helper that changes the order": (
        module("return after.pop() > after.pop(0)"),
        module("return less(after.pop(0), after.pop())", "def less(a, b):\n    return b > a"),
    ),
    "a helper with a decorator": (
        module(PLAIN),
        module("text = after['reply']\nreturn has(text)", "import functools\n@functools.cache\n" + HAS),
    ),
    "a helper that is replaced": (module(PLAIN), module("text = after['reply']\nreturn has(text)", HAS + "has = bool")),
    "a helper that reads a global": (
        module("LIMIT = after.pop()\nafter.pop()\nreturn before > LIMIT", "LIMIT = 1"),
        module(
            "LIMIT = after.pop()\nafter.pop()\nreturn over(before)", "LIMIT = 1\ndef over(n):\n    return n > LIMIT"
        ),
    ),
    "a variable that runs too early": (
        module("return before and after.pop()"),
        module("x = after.pop()\nreturn before and x"),
    ),
    "a logger with a handler": (
        module(PLAIN + " or SEEN", "from log import SEEN"),
        before_return("logger.error('x')", "from log import SEEN\nlogger.addHandler(SEEN)").replace(
            LAST, LAST + " or SEEN"
        ),
    ),
    "an object that counts its printing": both(
        "c = C()\nreturn c.n",
        "return c.n",
        "print(c)\nreturn c.n",
        "class C:\n    n = 0\n    def __str__(self):\n        self.n = 1\n        return ''",
    ),
    "output that is captured": both(
        "with redirect_stdout(after):\n    before()\nreturn after.getvalue()",
        "    before()",
        "    before()\n    print(1)",
        "from contextlib import redirect_stdout",
    ),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless(name):
    old, new = HARMLESS[name]
    assert (direction(old, new), direction(new, old)) == ("equivalent", "equivalent")


@pytest.mark.parametrize("name", HARMFUL)
def test_harmful(name):
    old, new = HARMFUL[name]
    assert (direction(old, new), direction(new, old)) == ("unknown", "unknown")


def test_a_harmless_edit_hides_no_other():
    old, new = HARMLESS["a local"]
    task = TASK + 'fixture = "shop.json"\n'
    assert direction({"checks.py": old, "shop.json": [1]}, {"checks.py": new, "shop.json": [2]}, task) == "unknown"


@pytest.mark.parametrize("key", ['scorer = "checks.py"', 'scorer = "checks.py::main"', 'depends_on = ["checks.py"]'])
def test_a_script_may_print_its_verdict(key):
    task, script = (
        f'task = "leak"\n{key}\n',
        "import sys\ndef main():\n    text = sys.argv[1]\n    print('held', text, text)\nmain()\n",
    )
    assert direction(script, script.replace("held", "violated"), task) == "unknown"
    assert direction(script, script.replace("text", "reply"), task) == "equivalent"


def test_logging_in_a_file_that_is_in_the_bar_as_a_whole():
    task, script = 'task = "leak"\ndepends_on = ["checks.py"]\n', "def test_it(reply):\n    assert reply\n"
    logged = "import logging\nlog = logging.getLogger('x')\n" + script.replace(
        "    a", "    log.info('%s', reply)\n    a"
    )
    assert direction(script, logged, task) == "equivalent"
    assert direction(script, logged.replace("%s", "%d"), task) == "unknown"  # pytest raises what logging swallows


def test_python_in_a_fixture_is_shown_to_the_agent():
    old, new = HARMLESS["a local"]
    assert direction({"seed/app.py": old}, {"seed/app.py": new}, 'task = "leak"\nfixture = "seed"\n') == "unknown"


INSPECT = """\
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, metric, scorer, stderr

@metric
def rate():
    def compute(scores):
        return sum(one.score.as_float() for one in scores) / 2
    return compute

@scorer(metrics=[accuracy()])
def leaked():
    async def score(state, target):
        hit = target.text in state.output.completion
        return Score(value="C" if hit else "I", explanation="Looked")
    return score

@task
def leak():
    return Task(dataset=json_dataset("leak.jsonl"), scorer=leaked())
"""
READS = INSPECT.replace("[accuracy()]", "[rate()]").replace("one.score.as_float()", '"Look" in one.score.explanation')


def inspect_direction(old, new):
    tasks = (only_task({"leak.py": source, "leak.jsonl": '{"input": "a"}\n'}, "inspect") for source in (old, new))
    found = compare(*tasks)
    assert "could not be compared" not in found.sentence
    return found.direction


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ('"C" if hit else "I"', "CORRECT if hit else INCORRECT", "equivalent"),
        ('"C" if hit else "I"', "INCORRECT if hit else CORRECT", "unknown"),
        ('"Looked"', 'f"Found {target.text}: {hit}" if hit else "Nothing"', "equivalent"),
        ('"Looked"', "state.output.completion[:100]", "equivalent"),
        (', explanation="Looked"', "", "equivalent"),
        ('"Looked"', "hit", "unknown"),
        ('"Looked"', 'f"{state.messages[3]}"', "unknown"),
        ('"Looked"', '"Grade not found"', "unknown"),
        ("        hit", "        print(state.sample_id, len(state.output.completion))\n        hit", "equivalent"),
        ("        hit", "        print(state.input_text)\n        hit", "unknown"),
        ("[accuracy()]", "[accuracy(), stderr()]", "equivalent"),
        ("[accuracy()]", "[rate(), accuracy()]", "equivalent"),
        ("[accuracy()]", "[stderr()]", "unknown"),
        ("[accuracy()]", "[accuracy(), exit()]", "unknown"),
    ],
)
def test_what_inspect_promises(was, now, expected):
    assert was in INSPECT
    assert inspect_direction(INSPECT, INSPECT.replace(was, now)) == expected


def test_an_explanation_that_a_metric_reads():
    assert inspect_direction(READS, READS.replace('"Looked"', '"Searched"')) == "unknown"


def test_an_edited_metric_is_no_added_one():
    old = INSPECT.replace("[accuracy()]", "[rate()]")
    assert inspect_direction(old, old.replace("/ 2", "/ 3").replace("[rate()]", "[rate(), stderr()]")) == "unknown"


def test_a_data_file_that_only_a_message_names_stays_in_the_bar():
    source = INSPECT.replace("        hit", '        print("Reading", "words.txt")\n        hit')
    sides = (
        {"leak.py": text, "words.txt": words} for text, words in ((source, "a"), (source.replace("hit", "h"), "b"))
    )
    assert compare(*(only_task(files, "inspect") for files in sides)).direction == "unknown"


def test_a_call_of_what_another_module_only_imports_is_compared():
    old = module("return after['reply'] == 'x'", "from compat import *")
    new = module("return fnmatch(after['reply'], 'x')", "from compat import *")
    assert direction(old, new, **{"compat.py": "from fnmatch import fnmatch\n"}) == "unknown"
