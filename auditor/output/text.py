"""A report as a compiler would print it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from itertools import groupby

from auditor.core.model.report import SEVERITIES, Finding, Report
from auditor.core.model.settings import GRADES, ReadOptions
from auditor.core.model.task import Change
from auditor.core.model.window import Window
from auditor.core.model.words import count, day, listed, short, when
from auditor.output.causes import Cause, by_reason, causes_of, edits_first, first_of_many
from auditor.output.terminal import paint, plain

_IN_FULL = {"error": 5, "warning": 2, "note": 0}
_AFTER_THE_FIRST_RULE = 2  # in full, at most
_IN_BRIEF = {"error": 20, "warning": 5, "note": 3}
_CHANGES, _LINES, _WIDTH = 6, 8, 160


def render_text(report: Report, colour: bool = False, everything: bool = False, closing: bool = True) -> str:
    zone = ReadOptions(report.timezone).zone
    blocks: list[list[str]] = []
    for _, group in groupby(edits_first(report.findings), lambda one: (one.waived, one.severity, one.rule)):
        findings = list(group)
        causes = list(map(Cause, findings)) if everything else causes_of(findings)
        full = len(causes) if everything else _IN_FULL[causes[0].finding.severity]
        if blocks and len(causes) > full:
            full = min(full, _AFTER_THE_FIRST_RULE)
        blocks += [list(_in_full(cause, zone, colour, report.command)) for cause in causes[:full]]
        blocks += [list(_in_brief(causes[full:], colour, report.command))] if causes[full:] else []
    blocks += [list(_closing(report, zone, colour))] if closing else []
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _heading(finding: Finding, colour: bool) -> str:
    label = "waived" if finding.waived else finding.severity
    return paint(f"{label}[{finding.rule}]", "note" if finding.waived else label, colour)


def _shows_each(command: str) -> str:
    return f"{'--all' if command in ('audit', 'check') else '--format json'} shows each."


def _in_full(cause: Cause, zone: tzinfo, colour: bool, command: str) -> Iterator[str]:
    def field(name: str, text: str) -> str:
        return f"  {paint(f'{name:>8}:', 'dim', colour)} {plain(text)}"

    finding = cause.finding
    yield f"{_heading(finding, colour)}: {paint(plain(finding.message), 'bold', colour)}"
    if cause.others:
        yield field("also", f"{cause.also()} {_shows_each(command)}")
    if finding.path:
        yield field("at", f"{finding.path}:{finding.line}" if finding.line else finding.path)
    if commit := finding.commit:
        yield field(
            "commit", f'{commit.id[:10]} by {commit.author}, {when(commit.committed, zone)}, "{commit.subject[:100]}"'
        )
    if finding.old_bar and finding.bar and finding.old_bar != finding.bar:
        yield field("bar", f"{short(finding.old_bar)} -> {short(finding.bar)}")
    for change in finding.changes[:_CHANGES]:
        elsewhere = change.path and change.path != finding.path and change.path not in change.what
        yield field("changed", f"{change.what} ({change.path})" if elsewhere else change.what)
        yield from old_beside_new(change, colour, indent=12)
    if finding.changes[_CHANGES:]:
        yield field("changed", f"{len(finding.changes) - _CHANGES:,} more; --format json lists them")
    if cause.repeated:
        yield field("changed", cause.shown_above)
    yield from (field(*fact) for fact in _effects(finding))
    if finding.basis and finding.because:
        yield field("basis", f"{finding.basis}: {finding.because}")
    yield field("reason", finding.waiver.reason) if finding.waiver else field("next", finding.remedy)


def _effects(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.effect:
        yield "effect", finding.effect
    if finding.runs:
        yield "runs", f"{finding.runs[0]:,} before the edit, {finding.runs[1]:,} after"
    if finding.flips:
        from auditor.output.rates import flips_sentence

        yield "flips", flips_sentence(finding.flips)


def old_beside_new(change: Change, colour: bool, indent: int) -> Iterator[str]:
    """Of long values, only the stretch that differs."""
    old, new = ([] if text is None else text.splitlines() or [""] for text in (change.old, change.new))
    same = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    skip = max(0, same - 1) if max(len(old), len(new)) > _LINES else 0
    for sign, style, lines in (("-", "old", old[skip:]), ("+", "new", new[skip:])):
        shown = [line if len(line) <= _WIDTH else f"{line[:_WIDTH]}..." for line in lines[:_LINES]]
        for line in [*shown, *(["..."] if lines[_LINES:] else [])]:
            yield " " * indent + paint(f"{sign} {plain(line)}", style, colour)


def _in_brief(causes: list[Cause], colour: bool, command: str) -> Iterator[str]:
    most = _IN_BRIEF[causes[0].finding.severity]
    for cause in causes[:most]:
        finding = cause.finding
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        details = ", ".join(filter(None, [place, finding.commit and finding.commit.id[:10], finding.direction]))
        words = [finding.message, details and f"({details})", cause.also(4)]
        yield f"{_heading(finding, colour)}: {plain(' '.join(filter(None, words)))}"
    if rest := [finding for cause in causes[most:] for finding in cause.findings]:
        names = listed(dict.fromkeys(finding.task or finding.path or "" for finding in rest), 4)
        yield f"{_heading(rest[0], colour)}: and {len(rest):,} more, on {plain(names)}. {_shows_each(command)}"


def span_of(window: Window, zone: tzinfo) -> str:
    if window.end == float("inf"):
        return f"from {day(window.start, zone)} on" if window.bounded else "with no bounds"
    last = day(window.end - 1, zone)
    return f"up to {last}" if window.start == float("-inf") else f"{day(window.start, zone)} to {last}"


def _closing(report: Report, zone: tzinfo, colour: bool) -> Iterator[str]:
    from auditor.output import rates

    for waiver in by_reason(report.waivers):
        yield plain(f"Waiver for {waiver.tasks} at {waiver.subject}: {waiver.reason}")
    for sentence in report.unchecked:
        yield f"{paint('Not checked:', 'warning', colour)} {plain(sentence)}"
    if report.window:
        yield plain(f"Window: {report.window.name}, {span_of(report.window, zone)} ({report.timezone}).")
    yield plain(report.checked)
    if grades := Counter(report.extra.get("registration", {}).values()):
        yield f"Registration: {', '.join(f'{grades[grade]:,} {grade}' for grade in reversed(GRADES) if grades[grade])}."
    yield from (paint(plain(line), "bold", colour) for line in rates.headlines(report.rates))
    yield from (f"  {plain(line)}" for line in rates.details(report.rates))
    if start := first_of_many(report.failing):  # it has scrolled off the screen
        yield f"Start with the first finding: {plain(start.message)}"
    yield outcome_line(report, colour)


def outcome_line(report: Report, colour: bool = False) -> str:
    open_findings = [finding for finding in report.findings if not finding.waived]
    counts = [count(n, name) for name in SEVERITIES if (n := sum(f.severity == name for f in open_findings))]
    counts += [f"{n:,} waived"] if (n := len(report.findings) - len(open_findings)) else []
    outcome = paint("Failed", "error", colour) if report.failing else paint("Clean", "new", colour)
    strictly = " (--strict fails on warnings)" if any(f.severity == "warning" for f in report.failing) else ""
    return f"{outcome}: {', '.join(counts) or 'no findings'}{strictly}."
