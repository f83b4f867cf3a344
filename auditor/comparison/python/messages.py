"""Takes out what is only shown to people: log calls, prints, and the text of exceptions and of explanations."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator

from auditor.comparison.python.facts import PREFIX
from auditor.comparison.python.flow import BlockPosition, Flow, Known, targets_of
from auditor.comparison.python.prefilter import LOG_METHODS
from auditor.comparison.python.program import Code, Program, parents_in
from auditor.comparison.python.variables import rename_locals
from auditor.tasks.python import scopes

# Words that show that the bar's own code may read a kind of message.
_READS_LOGS = r"\w*Handler|addFilter|caplog|assert(?:No)?Logs|setLog\w+|basicConfig|dictConfig|fileConfig"
_READS_OUTPUT = r"redirect_std\w+|cap(?:sys|fd)\w*|dup2|__std(?:out|err)__"
_RUNS_SCRIPTS = r"subprocess|popen|grep|stderr|stdout|tee"
_READS_ERRORS = (
    r"exc_info|format_exc\w*|traceback|raises|assertRaises\w*|excepthook|__a?exit__|__cause__|__context__"
    r"|gather|futures|tenacity|backoff|push"
)
_READS_SCORES = r"model_dump\w*|asdict|__dict__|vars|componentResults"
_MATCHED_ERROR = re.compile(r"Assert\w*Error|Failed:|\.py:\d|\n")  # test reports are told apart by such text
_NOT_TEXT = (SystemExit, StopIteration, StopAsyncIteration, BaseExceptionGroup, UnicodeError)
_PLACEHOLDER = re.compile(r"%(?:%|[-+ #0]*\d*(?:\.\d+)?([a-zA-Z])|(.?))")
_BLANK = "text"  # not empty, since promptfoo takes a failure with no reason for a pass


def drop_messages(program: Program, codes: list[Code]) -> None:
    cleaners = [_Cleaner(program, code) for code in codes if code.functions]
    for cleaner in cleaners:
        cleaner.drop_shown()
    raising = [one for one in cleaners if not one.code.statement.words.isdisjoint(("raise", "assert"))]
    if raising and not _reads_errors(program, codes):
        for cleaner in raising:
            cleaner.drop_error_text()
            cleaner.drop_leftovers()


def _reads_errors(program: Program, cleaned: list[Code]) -> bool:
    """Code that only logs an exception does not read it, so its messages are taken out before this is decided."""
    if program.mentions(_READS_ERRORS):
        return True
    catching = program.code_naming_exceptions()
    for code in sorted(catching, key=lambda code: (code not in cleaned, len(code.facts.nodes))):
        if code not in cleaned:
            rename_locals(program, code)
            _Cleaner(program, code).drop_shown()
        if _uses_an_exception(program, code):
            return True
    return False


def is_logger(program: Program, code: Code, node: ast.expr) -> bool:
    """Whether it is `logging.getLogger(…)`, or a name that only such a call gives a value."""
    if isinstance(node, ast.Call):
        named = all(scopes.dotted(one) == ("__name__",) or _is_string(one) for one in node.args)
        plain = named and len(node.args) < 2 and not node.keywords
        return plain and program.outside(code, node.func) == "logging.getLogger"
    home = program.definition(code, node)
    value = getattr(home and home.statement.node, "value", None)
    return home is not None and isinstance(value, ast.Call) and is_logger(program, home, value)


def _is_string(node: ast.AST | None) -> bool:
    return type(node) is ast.Constant and type(node.value) is str


class _Cleaner:
    def __init__(self, program: Program, code: Code) -> None:
        self.program, self.code, self.flow = program, code, Flow(program, code)
        self.is_script = code.whole_file or not program.returns_verdict
        self.is_piped = self.is_script and program.mentions(_RUNS_SCRIPTS)

    def drop_shown(self) -> None:
        self._drop_output()
        self._drop_explanations()
        self.drop_leftovers()

    def _drop_output(self) -> None:
        program = self.program
        is_captured = self.is_piped or program.mentions(_READS_OUTPUT) or program.assigns("stdout", "stderr")
        logs_are_read = is_captured or program.mentions(_READS_LOGS)
        prints_are_read = is_captured or self.is_script
        for step in self.flow.steps:
            match step.statement:
                case ast.Expr(ast.Call() as call) if all(self.flow.can_show(one, step.known) for one in call.args):
                    if (self._logs(call) and not logs_are_read) or (self._prints(call) and not prints_are_read):
                        _remove(step)

    def _logs(self, call: ast.Call) -> bool:
        match call:
            case ast.Call(ast.Attribute(logger, method), [message, *values], keywords) if method in LOG_METHODS:
                is_root = self.program.outside(self.code, logger) == "logging"
                options = all(
                    one.arg in ("exc_info", "stack_info") and type(one.value) is ast.Constant for one in keywords
                )
                is_plain = options and not self.program.assigns(method) and self._fits(message, len(values))
                return is_plain and (is_root or is_logger(self.program, self.code, logger))
        return False

    def _fits(self, message: ast.expr, values: int) -> bool:
        """`logging` swallows the error of a value that does not fit its placeholder, but under pytest it is raised."""
        if not values or not (isinstance(message, ast.Constant) and isinstance(message.value, str)):
            return not values
        kinds = [found[1] or "?" for found in _PLACEHOLDER.finditer(message.value) if found[0] != "%%"]
        return len(kinds) == values and set(kinds) <= set("sr" if self.program.defines_tests() else "srdfgi")

    def _prints(self, call: ast.Call) -> bool:
        def is_plain(option: ast.keyword) -> bool:
            if option.arg == "file":
                return self.program.outside(self.code, option.value) in ("sys.stderr", "sys.stdout")
            return (
                type(option.value) is ast.Constant
                if option.arg == "flush"
                else (option.arg in ("sep", "end") and _is_string(option.value))
            )

        return self.program.outside(self.code, call.func) == "builtins.print" and all(map(is_plain, call.keywords))

    def _drop_explanations(self) -> None:
        idioms = self.program.idioms
        if idioms.explanation_key not in self.code.statement.words or idioms.explanation_key is None:
            return
        if _reads_explanations(self.program, idioms.explanation_key):
            return
        for step in self.flow.steps:
            for score in self._returned(step.statement):
                if isinstance(score, ast.Dict):
                    self._drop_entry(score, step.known)
                elif isinstance(score, ast.Call) and idioms.score_class:
                    self._drop_keyword(score, step.known)

    def _returned(self, statement: ast.stmt) -> list[ast.expr]:
        """What it returns, or assigns to a variable that is only returned."""
        value = getattr(statement, "value", None)
        targets = targets_of(statement)
        if not (type(statement) is ast.Return or (len(targets) == 1 and self._is_only_returned(targets[0]))):
            return []
        return [value.body, value.orelse] if type(value) is ast.IfExp else [value] if value else []

    def _is_only_returned(self, target: ast.expr) -> bool:
        if not (type(target) is ast.Name and target.id.startswith(PREFIX)):
            return False
        parents = parents_in(self.code.node)
        return all(type(parents[one]) is ast.Return for one in _loads(self.code.node) if one.id == target.id)

    def _drop_keyword(self, call: ast.Call, known: Known) -> None:
        idioms = self.program.idioms
        given = [one for one in call.keywords if one.arg == idioms.explanation_key]
        is_score = self.program.outside(self.code, call.func) == idioms.score_class
        if given and is_score and all(one.arg for one in call.keywords) and not self._is_matched(given[0].value):
            if rest := self._without_text(given[0].value, known):
                given[0].value = rest
            else:
                call.keywords.remove(given[0])

    def _drop_entry(self, score: ast.Dict, known: Known) -> None:
        idioms = self.program.idioms
        keys = [key.value if isinstance(key, ast.Constant) else None for key in score.keys]
        if idioms.verdict_key and {idioms.verdict_key, idioms.explanation_key} <= set(keys):
            at = keys.index(idioms.explanation_key)
            value = score.values[at]
            if _starts_with_words(value) and not self._is_matched(value) and not self._without_text(value, known):
                score.values[at] = ast.Constant(_BLANK)

    def _is_matched(self, value: ast.expr) -> bool:
        pattern = self.program.idioms.matched_text
        texts = _strings(value if _starts_with_words(value) else self.code.node)
        return pattern is not None and any(map(pattern.search, texts))

    def drop_error_text(self) -> None:
        # Of several whole files, one may be a server that shows its errors to another.
        is_served = self.code.whole_file and len({code.module for code in self.program.code}) > 1
        for _, statement, known in () if self.is_piped else self.flow.steps:
            match statement:
                case ast.Assert(test, message) if message and not _is_matched_error(message):
                    if not any(type(one) is ast.NamedExpr for one in scopes.walk(test)):
                        statement.msg = self._without_text(message, known)
                case ast.Raise(ast.Call(called, [message], []) as call) if not _is_matched_error(message):
                    if not is_served and _takes_text(self.program, self.code, called):
                        call.args = list(filter(None, [self._without_text(message, known)]))

    def _without_text(self, node: ast.expr, known: Known) -> ast.expr | None:
        """What is left of a string once its wording is gone: all that could act or raise. None if nothing is."""
        flow = self.flow
        if any(type(one) is ast.NamedExpr for one in scopes.walk(node)):
            return node
        if flow.type_of(node, known) is str and flow.is_inert(node, known):
            return None
        match node:
            case ast.JoinedStr(pieces):
                return ast.JoinedStr([piece for piece in pieces if not flow.is_inert(piece, known)])
            case ast.IfExp(test, one, other):
                return ast.IfExp(test, *(self._without_text(side, known) or ast.Constant("") for side in (one, other)))
            case ast.BinOp(one, ast.Add(), other):
                left, right = (self._without_text(side, known) or ast.Constant("") for side in (one, other))
                return ast.BinOp(left, ast.Add(), right)
        return node

    def drop_leftovers(self) -> None:
        """The variables and branches that served only messages."""
        for _ in range(3):  # one may have served another
            used = {one.id for one in _loads(self.code.node)} | self._grown_otherwise()
            for step in reversed(self.flow.steps):
                if step.statement in step.block:
                    self._drop_leftover(step, used)
        for handler in (one for one in scopes.walk(self.code.node) if type(one) is ast.ExceptHandler):
            if handler.name and handler.name.startswith(PREFIX) and handler.name not in used:
                handler.name = None

    def _grown_otherwise(self) -> set[str]:
        """The variables that `+=` or the like reads, unless it surely adds text to text."""
        texts = {
            node
            for _, node, known in self.flow.steps
            if type(node) is ast.AugAssign
            and self.flow.type_of(ast.BinOp(node.target, node.op, node.value), known) is str
        }
        others = (one for one in scopes.walk(self.code.node) if type(one) is ast.AugAssign and one not in texts)
        shared = {name for one in scopes.walk(self.code.node) if type(one) is ast.Nonlocal for name in one.names}
        return {name for one in others for name in scopes.dotted(one.target)[:1]} | shared

    def _drop_leftover(self, step: BlockPosition, used: set[str]) -> None:
        node, known = step.statement, step.known
        if type(node) is ast.If:
            if all(map(scopes.inert, node.body + node.orelse)) and self.flow.can_test(node.test, known):
                _remove(step)
            return
        value, targets = getattr(node, "value", None), targets_of(node)
        names = [one.id for one in targets if type(one) is ast.Name and one.id.startswith(PREFIX)]
        if (
            value
            and len(targets) == len(names) == 1
            and names[0] not in used
            and self.flow.type_of(value, known) is str
        ):
            rest = self._without_text(value, known)
            step.block[step.block.index(node)] = ast.Expr(rest) if rest else ast.Pass()


def _remove(step: BlockPosition) -> None:
    step.block[step.block.index(step.statement)] = ast.Pass()


def _loads(node: ast.AST) -> Iterator[ast.Name]:
    return (one for one in scopes.walk(node) if type(one) is ast.Name and type(one.ctx) is not ast.Store)


def _strings(node: ast.AST) -> Iterator[str]:
    return (one.value for one in scopes.walk(node) if type(one) is ast.Constant and type(one.value) is str)


def _is_matched_error(message: ast.expr) -> bool:
    return any(map(_MATCHED_ERROR.search, _strings(message)))


def _starts_with_words(node: ast.expr) -> bool:
    match node:
        case ast.JoinedStr([first, *_]):
            return _starts_with_words(first)
        case ast.IfExp(_, one, other):
            return _starts_with_words(one) and _starts_with_words(other)
    return type(node) is ast.Constant and type(node.value) is str and bool(node.value.strip())


def _reads_explanations(program: Program, key: str) -> bool:
    written = {one for node in program.written if type(node) is ast.Dict for one in node.keys}
    for node in program.written:
        match node:
            case ast.Attribute(_, name) | ast.Constant(str(name)) if name == key and node not in written:
                return True
            case ast.MatchClass(kwd_attrs=names) if key in names:
                return True
    return program.mentions(_READS_SCORES) or key in program.other_words or _handles_scores(program)


def _handles_scores(program: Program) -> bool:
    """Whether some code calls a function that makes a score, and does more than return it or read its fields."""
    makers = {code.statement.name for code in program.code if program.idioms.explanation_key in code.statement.words}
    for code in program.code:
        parents = parents_in(code.statement.node) if not makers.isdisjoint(code.statement.words) else {}
        for node, parent in parents.items():
            is_made = type(node) is ast.Call and scopes.last_name(node.func) in makers
            if is_made and isinstance(parent, ast.FormattedValue | ast.Compare):
                return True
            if is_made and type(parent) is ast.Call and scopes.last_name(parent.func) in ("str", "repr", "dumps"):
                return True
    return False


def _takes_text(program: Program, code: Code, called: ast.expr, depth: int = 0) -> bool:
    """Whether it is a class of exceptions that does nothing with its one argument."""
    if (name := program.outside(code, called)) and name.startswith("builtins."):
        kind = getattr(builtins, name.removeprefix("builtins."), None)
        return isinstance(kind, type) and issubclass(kind, Exception) and not issubclass(kind, _NOT_TEXT)
    home = program.definition(code, called)
    match home and home.node:
        case ast.ClassDef(_, [base], [], body, []) if home and depth < 5 and all(map(scopes.inert, body)):
            return _takes_text(program, home, base, depth + 1)
    return False


def _uses_an_exception(program: Program, code: Code) -> bool:
    """Whether it does more with one that it has caught than raise it, or another in its place."""
    caught = {one.name for one in scopes.walk(code.node) if type(one) is ast.ExceptHandler and one.name}
    passed_on: set[ast.AST | None] = set()
    for node in (one for one in scopes.walk(code.node) if type(one) is ast.Raise) if caught else ():
        passed_on |= {node.exc, node.cause}
        if type(node.exc) is ast.Call and _takes_text(program, code, node.exc.func):
            fields = (one for one in scopes.walk(node.exc) if type(one) is ast.JoinedStr)
            passed_on |= {piece.value for one in fields for piece in one.values if type(piece) is ast.FormattedValue}
    return any(one.id in caught and one not in passed_on for one in _loads(code.node))
