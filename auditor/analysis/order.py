"""Did a run come before a revision? docs/proof.md gives the reasoning in full."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple, cast

from auditor.analysis.fixed_paths import was_there_unreadable
from auditor.analysis.sample_history import SampleEdit
from auditor.analysis.task_runs import CommittedRun, TaskRuns
from auditor.analysis.task_timeline import TaskTimeline
from auditor.core.model.commit import JOINED, Commit
from auditor.core.model.report import Finding
from auditor.core.model.run import ASSUMED, Run
from auditor.history.index import EDITED, REGISTERED, Revision
from auditor.history.ledger import UNCOMMITTED


class Proof(NamedTuple):
    """Why a run is taken to precede a revision. If not `certain`, an honest workflow can look the same."""

    basis: str
    run: Run
    because: str
    certain: bool = True


class Order:
    def __init__(self, timeline: TaskTimeline, has_rows: bool = True) -> None:
        """`has_rows` is false for the order of no samples, which not even an unread row can have scored."""
        self.has_rows = has_rows
        self.timeline, self.context, self.history, self.graph = (
            timeline,
            timeline.context,
            timeline.history,
            timeline.graph,
        )
        self._scored: dict[int, Proof | None] = {}
        self._unreadable: dict[tuple[int, bool], int | None] = {}
        self._affected: dict[int, Order] = {}
        self._lineages: dict[int, set[str]] = {}
        self.findings: list[Finding] = []  # on this task, of the rules that have run

    def scored_at(self, edit: Revision) -> Proof | None:
        """Proof that the task had a run when it was edited, deleted or relabelled; None for a draft."""
        if not (self.timeline.records or self.timeline.runs or self.timeline.task in self.context.ledger.unread):
            return None
        if edit.commit not in self._scored:
            proof = self._by_ancestry(edit, self.timeline.records) or self._by_digest(edit)
            self._scored[edit.commit] = proof or self._by_unread_row(edit) or self._by_dates(edit)
        return self._scored[edit.commit]

    def is_scored(self, edit: Revision) -> bool:
        proof = self.scored_at(edit)
        return proof is not None and proof.certain

    def sample_edit(self, revision: Revision) -> SampleEdit | None:
        """What the revision did to the samples of a task that had been run, unless it changed more than those."""
        edit = self.timeline.samples.made_by(revision) if self.scored_at(revision) else None
        return edit if edit and edit.only_samples else None

    def affected_by(self, revision: Revision) -> Order:
        """The order of the runs whose verdicts an edit can bear on: all, or those of the samples that it edits."""
        if revision.commit not in self._affected:
            edit = self.sample_edit(revision)
            keys = self.timeline.samples.edited(edit, revision.new) if edit else None
            self._affected[revision.commit] = self if keys is None else self.of_samples(keys)
        return self._affected[revision.commit]

    def of_samples(self, keys: Collection[str]) -> Order:
        return Order(self.timeline.narrowed_to(self.timeline.samples.runs_of(keys)), has_rows=bool(keys))

    @cached_property
    def of_added_samples(self) -> list[Order]:
        """For each commit that added samples, the order of it and of those of their runs that may precede it."""
        timeline, samples = self.timeline, self.timeline.samples
        sampled = [run for run in timeline.in_window if run.sample] if timeline.edits else []
        if not sampled or not samples.data_set(timeline.bars[-1].new).lists:
            return []
        groups: dict[tuple[int, ...], list[Run]] = {}
        added: dict[str | None, list[Revision]] = {run.sample: samples.added_by(run.sample or "") for run in sampled}
        for run in sampled:
            if commits := tuple(revision.commit for revision in added[run.sample]):
                groups.setdefault(commits, []).append(run)
        records: dict[tuple[int, ...], list[CommittedRun]] = {commits: [] for commits in groups}
        for record in timeline.records:
            if commits := tuple(revision.commit for revision in added.get(record.run.sample, ())):
                records[commits].append(record)
        return [
            Order(timeline.narrowed_to(TaskRuns(records[commits], runs), added[runs[0].sample]))
            for commits, runs in groups.items()
        ]

    def _by_unread_row(self, edit: Revision) -> Proof | None:
        """A row with a bad date or verdict still shows that its task was run."""
        unread = self.context.ledger.unread.get(self.timeline.task)
        if not unread or not self.has_rows:
            return None
        commit, run = unread[-1]
        if commit == UNCOMMITTED and self.history.is_pending(edit.commit):
            return Proof("ancestry", run, f"{self.context.describe(run)} was recorded before this commit")
        return self._by_ancestry(edit, unread)

    def _by_ancestry(self, edit: Revision, records: Iterable[tuple[int, Run]]) -> Proof | None:
        graph, context = self.graph, self.context
        landing, merges = graph.landing(edit.commit), self._merges_bringing(edit)
        for commit, run in records:
            if commit >= landing:
                return None
            merge = next((merge for merge in merges if graph.reaches(graph.first[merge], commit)), None)
            if run.path == ASSUMED and (merge is not None or graph.precedes(commit, edit.commit)):
                because = f"{context.name(commit)} brought the task to the default branch, and `assume_scored` is set"
                return Proof("ancestry", run, because)
            if graph.precedes(commit, edit.commit):
                where = "an ancestor of the edit"
            elif merge is None:
                continue
            elif graph.ids[merge] == JOINED:
                where = "on the base branch"
            else:
                where = f"on the branch that {context.name(merge)} merged the edit into"
            return Proof("ancestry", run, f"{context.describe(run)} was committed in {context.name(commit)}, {where}")
        return None

    def _merges_bringing(self, edit: Revision) -> list[int]:
        """On its way to the mainline. A side that has had the same bar, as by a cherry-pick, is brought nothing."""
        graph, reaches = self.graph, self.graph.reaches
        alike = [r for r in self.timeline.bars if r.bar == edit.bar and edit.kind == EDITED]
        had = [edit.commit, *(r.commit for r in alike if not reaches(edit.commit, r.commit))]
        on_the_way = filter(graph.merged.__contains__, range(edit.commit + 1, graph.landing(edit.commit) + 1))
        return [m for m in on_the_way if reaches(m, edit.commit) and not any(reaches(graph.first[m], c) for c in had)]

    def _by_digest(self, edit: Revision) -> Proof | None:
        timeline = self.timeline
        if not any(timeline.every_run()):
            return None
        replaced = {r.old_bar for r in timeline.edits if self.graph.reaches(edit.commit, r.commit)} | {edit.old_bar}
        back = [r for r in timeline.descendants(edit) + ([edit] if edit in timeline.edits else []) if r.bar in replaced]
        for run in timeline.every_run():
            named = timeline.bar_reference(run)
            for by, bar in (("digest", run.bar and named.bar), ("commit", named.at_commit)):
                if bar and bar in replaced and not any(r.bar == bar and self._ran_under(r, run) for r in back):
                    because = f"{self.context.describe(run)} names, by its {by}, the bar that was replaced"
                    return Proof("digest", run, because)
        return None

    def _ran_under(self, revision: Revision, run: Run) -> bool:
        """Whether the run is of a bar that a draft went back to, and not of its first time."""
        named = self.timeline.bar_reference(run)
        if run.surely_before(self.graph.authored[revision.commit]):
            return False
        return not isinstance(named.commit, int) or self.graph.reaches(named.commit, revision.commit)

    def _repeats_a_draft_s_edit(self, edit: Revision) -> bool:
        """As a cherry-pick does. The bar that it brings was there before the runs, on another line."""
        dates, reaches = self.history.latest, self.graph.reaches  # these never fall along a line, so this ends
        return edit.kind == EDITED and any(
            twin.bar == edit.bar
            and dates[twin.commit] < dates[edit.commit]
            and not (reaches(twin.commit, edit.commit) or reaches(edit.commit, twin.commit))
            and self.scored_at(twin) is None
            for twin in self.timeline.edits
        )

    def _by_dates(self, edit: Revision) -> Proof | None:
        dates = self.history.latest  # a later edit on another line may be a twin, which would ask about this one
        for earlier in self.timeline.edits:
            if (
                earlier.commit < edit.commit
                and (dates[earlier.commit] <= dates[edit.commit] or self.graph.precedes(earlier.commit, edit.commit))
                and self.is_scored(earlier)
                and self.graph.precedes(earlier.commit, edit.commit)
            ):
                return self.scored_at(earlier)
        if not any(self.timeline.every_run()):
            return None
        if self._repeats_a_draft_s_edit(edit):
            return self._on_another_line(edit)
        by_clock = _strongest(self.by_clock(edit, run) for run in self.timeline.every_run())
        return by_clock if by_clock and by_clock.certain else _strongest([by_clock, self._on_another_line(edit)])

    def _on_another_line(self, edit: Revision) -> Proof | None:
        """A row with no version, recorded where the old bar still stood, may be of either bar."""
        for commit, run in self.timeline.records:
            if self.timeline.bar_reference(run).bar or self.is_witnessed(edit, run):
                continue
            if commit == UNCOMMITTED:
                if self.context.is_ahead_of(edit, run):
                    because = f"{self.context.describe(run)} was recorded while the base still has the old bar"
                    return Proof("ancestry", run, because)
            elif (
                not self.graph.reaches(commit, edit.commit)
                and self.history.bar_at(self.timeline.task, commit) == edit.old_bar
            ):
                because = (
                    f"{self.context.describe(run)} was committed in {self.context.name(commit)}, which still "
                    "has the old bar"
                )
                return Proof("ancestry", run, because, False)
        return None

    def by_clock(self, revision: Revision, run: Run) -> Proof | None:
        """What the dates say of a run against a registration, or against an edit of a draft."""
        if self.is_witnessed(revision, run):
            return None
        if run.started is None:
            return self._without_a_time(revision, run)
        latest = self.history.latest[revision.commit]
        # Whatever its date, a row that a hook can see was there before the edit that the hook is judging.
        seen = self.history.is_pending(revision.commit) and revision.kind != REGISTERED
        if not seen and not run.maybe_before(latest):
            return None
        the_run, commit = self.context.describe(run), self.context.name(revision.commit)
        if not seen and not run.surely_before(latest):
            return Proof("clock", run, f"{the_run} has no time exact enough to set against {commit}", False)
        if seen:
            because = f"{the_run} was recorded before this commit"
        elif latest == self.graph.committed[revision.commit]:
            because = f"{the_run} started before {commit} ({self.context.when(latest)})"
        else:
            because = f"{the_run} started before an ancestor of {commit} ({self.context.when(latest)})"
        excuse = self._excuse(revision, run)
        return Proof("clock", run, f"{because}, but {excuse}", False) if excuse else Proof("clock", run, because)

    def _lineage(self, revision: Revision) -> set[str]:
        """A rebase moves all of a draft's commits, while the runs name only the last bar."""
        if revision.commit not in self._lineages:
            self._lineages[revision.commit] = {r.bar for r in (revision, *self.timeline.descendants(revision))}
        return self._lineages[revision.commit]

    def is_witnessed(self, revision: Revision, run: Run) -> bool:
        if not self.context.witnessed or run.started is None:
            return False
        named = self.timeline.bar_reference(run).bar
        bars = self._lineage(revision) & {named} if named else self._lineage(revision)
        return any(
            self.context.witnessed.get((self.timeline.task, bar), run.started + 1) <= run.started for bar in bars
        )

    def _without_a_time(self, revision: Revision, run: Run) -> Proof | None:
        named, recorded = self.timeline.bar_reference(run), self.timeline.recorded_in(run)
        if isinstance(named.commit, int) and self.graph.reaches(named.commit, revision.commit):
            return None
        if recorded != UNCOMMITTED and self.graph.precedes(revision.commit, recorded):
            return None
        if self.history.is_pending(revision.commit) and revision.kind != REGISTERED and not named.bar:
            return Proof("ancestry", run, f"{self.context.describe(run)} was recorded before this commit")
        if recorded == UNCOMMITTED and revision.kind == REGISTERED:
            return None  # the report says once that such logs have no times
        because = (
            f"{self.context.describe(run)} has no time, and was not committed after "
            f"{self.context.name(revision.commit)}"
        )
        return Proof("ancestry", run, because, False)

    def _excuse(self, revision: Revision, run: Run) -> str | None:
        graph, commit, named = self.graph, revision.commit, self.timeline.bar_reference(run)
        names_it = named.bar in self._lineage(revision)
        authored = graph.authored[commit]
        if revision.kind == REGISTERED:
            authored = min(authored, graph.committed[commit])
        if (names_it or revision.kind == REGISTERED) and not run.surely_before(authored):
            return f"it was authored on {self.context.when(authored)}, as after a rebase"
        if names_it and named.gone:
            return "it names this very bar and a commit that is gone, as after a squash"
        off = named.commit
        predates = isinstance(off, Commit) and not run.surely_before(off.committed)
        if names_it and predates and self.history.bar_elsewhere(self.timeline.task, cast(Commit, off)) == named.bar:
            return "it names a commit off this history that predates it and holds this bar"
        recorded = self.timeline.recorded_in(run)
        # Two dates against one: the revision's, and that of the commit with the row, against an ancestor's.
        outvoted = recorded != UNCOMMITTED and graph.precedes(commit, recorded)
        outvoted = outvoted and graph.committed[recorded] < self.history.latest[commit]
        if outvoted and not run.surely_before(graph.committed[commit]):
            return "the dates of the later commits contradict that ancestor's"
        return None

    def before_relabelling(self, revision: Revision) -> Proof | None:
        """The same for a change outside the bar, on which a row's digest has nothing to say."""
        proof = self._by_ancestry(revision, self.timeline.records)
        proof = proof or _strongest(self.by_clock(revision, run) for run in self.timeline.every_run())
        return proof if proof and proof.certain else None

    @cached_property
    def early_runs(self) -> list[tuple[Revision, Proof]]:
        """The window's runs that may precede the task's registration."""
        runs, registrations = self.timeline.in_window, [r.commit for r in self.timeline.bars if r.kind == REGISTERED]
        if not runs or not registrations:
            return []
        first_recorded = next((commit for commit, _ in self.timeline.records), UNCOMMITTED)
        if first_recorded >= max(registrations):
            # No row is older than a registration, so only a run's time can put it first.
            since = max(self.history.latest[commit] for commit in registrations)
            runs = [run for run in runs if run.started is None or run.started < since]
        return list(filter(None, map(self.registered_after, runs)))

    def registered_after(self, run: Run) -> tuple[Revision, Proof] | None:
        """Where a task was registered on several lines, the one that speaks best for it counts."""
        worst: list[tuple[Revision, Proof]] = []
        recorded = self.timeline.recorded_in(run)
        for revision in (r for r in self.timeline.bars if r.kind == REGISTERED):
            if recorded != UNCOMMITTED and self.graph.precedes(recorded, revision.commit):
                because = (
                    f"{self.context.describe(run)} was committed in {self.context.name(recorded)}, an ancestor "
                    "of the registration"
                )
                worst.append((revision, Proof("ancestry", run, because)))
            elif proof := self.by_clock(revision, run):
                worst.append((revision, proof))
            else:
                return None
        return min(
            ((r, self._unless_unreadable(r, proof)) for r, proof in worst),
            key=lambda found: found[1].certain,
            default=None,
        )

    def _unless_unreadable(self, registration: Revision, proof: Proof) -> Proof:
        """The task may have been there before the run, in a file that could not be read then."""
        run = proof.run
        key = registration.commit, bool(run.bar) and self.timeline.bar_reference(run).bar == registration.bar
        if key not in self._unreadable:
            self._unreadable[key] = was_there_unreadable(self.history, registration, key[1])
        since = self._unreadable[key]
        if since is None or run.surely_before(self.history.latest[since]):
            return proof
        if (recorded := self.timeline.recorded_in(run)) != UNCOMMITTED and self.graph.precedes(recorded, since):
            return proof
        because = f"{proof.because}, but {self.context.name(since)} already had its file, which could not be read"
        return proof._replace(because=because, certain=False)


def _strongest(proofs: Iterable[Proof | None]) -> Proof | None:
    doubtful = None
    for proof in filter(None, proofs):
        if proof.certain:
            return proof
        doubtful = doubtful or proof
    return doubtful
