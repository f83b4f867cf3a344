"""Findings, and the report that carries them to a format."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from auditor.core.errors import CLEAN, FINDINGS, INCOMPARABLE
from auditor.core.model.commit import Commit
from auditor.core.model.settings import Waiver
from auditor.core.model.task import Change
from auditor.core.model.window import Window

if TYPE_CHECKING:  # a hook has neither, and need not import them
    from auditor.core.model.flips import Flips
    from auditor.core.model.rates import Rates

SEVERITIES = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    message: str  # what is wrong, in a sentence or two that stand alone
    remedy: str  # what to do next
    task: str | None = None
    path: str | None = None
    line: int | None = None
    commit: Commit | None = None
    basis: str | None = None  # "digest", "ancestry", "clock" or "witness"
    because: str | None = None  # the evidence behind the basis, in a sentence
    bar: str | None = None  # the new digest
    old_bar: str | None = None
    changes: tuple[Change, ...] = ()
    direction: str | None = None
    effect: str | None = None  # the direction and its witness, in a sentence
    runs: tuple[int, int] | None = None  # how many lie before and after an edit
    waiver: Waiver | None = None
    key: str = ""  # tells apart findings of one rule on one task and bar
    samples: tuple[str, ...] = ()  # those of the task that it is about
    flips: Flips | None = None  # what an edit does to the runs before it, where they can be scored again
    cause: str = ""  # findings of one rule and commit that share it are shown as one, whatever their changes

    @property
    def waived(self) -> bool:
        return self.waiver is not None

    @property
    def fingerprint(self) -> str:
        """Survives a rebase, a moved file and a reworded message."""
        identity = "\0".join((self.rule, self.task or self.path or "", self.old_bar or "", self.bar or "", self.key))
        return hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class Report:
    command: str  # "audit", "check" or "lint"
    head: str | None
    findings: tuple[Finding, ...]  # errors first
    summary: Mapping[str, int]  # "tasks" and "runs", and other counts
    checked: str  # what was checked, in a sentence
    unchecked: tuple[str, ...] = ()  # what was not, and why
    window: Window | None = None
    timezone: str = "UTC"
    waivers: tuple[Waiver, ...] = ()
    strict: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)  # further top-level fields of the JSON
    rates: Rates | None = None  # of an audit
    folder: str = ""  # that of a suite in a subfolder, as "evals/". Paths start there.

    @property
    def failing(self) -> tuple[Finding, ...]:
        severities = SEVERITIES[: 2 if self.strict else 1]
        return tuple(f for f in self.findings if f.severity in severities and not f.waived)

    @property
    def exit_code(self) -> int:
        """Findings go before an undefined comparison, since a new baseline would not fix them."""
        rules = {finding.rule for finding in self.failing}
        return FINDINGS if rules - {"stale-baseline"} else INCOMPARABLE if rules else CLEAN


def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """Errors first and waived findings last, then by rule and task."""
    return tuple(
        sorted(findings, key=lambda f: (f.waived, SEVERITIES.index(f.severity), f.rule, f.task or "", f.path or ""))
    )
