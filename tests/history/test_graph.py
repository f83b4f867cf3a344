"""The graph's shortcuts against plain sets, on random graphs."""

import random

import pytest

from auditor.core.model.commit import Commit
from auditor.history.graph import Graph


def random_commits(rng, size):
    commits = {}
    for number in range(size):
        parents = rng.sample(list(commits)[-8:], min(len(commits), rng.choice([0, 1, 1, 1, 1, 2, 2, 3])))
        commits[f"c{number}"] = Commit(f"c{number}", "tree", tuple(parents), 0, rng.randrange(1000))
    return commits


def ancestors(commits):
    reach = {}
    for commit in commits.values():
        reach[commit.id] = {commit.id}.union(*(reach[parent] for parent in commit.parents))
    return reach


def first_parents(commits, oid):
    return [oid, *first_parents(commits, commits[oid].parents[0])] if commits[oid].parents else [oid]


@pytest.mark.parametrize("seed", range(25))
def test_ancestry_is_exact_and_moving_the_tip_equals_starting_afresh(seed):
    rng = random.Random(seed)
    commits = random_commits(rng, 45)
    reach, graph = ancestors(commits), Graph()
    for tip in rng.sample(list(commits.values()), 4):
        graph.move_to(tip, commits.__getitem__)
        fresh = Graph()
        fresh.move_to(tip, commits.__getitem__)
        assert vars(Graph.from_columns(graph.columns(), graph.merged)) == vars(fresh)
        assert set(graph.ids) == reach[tip.id]
        latest = graph.latest_dates(now=1000)
        for one, oid in enumerate(graph.ids):
            assert latest[one] == max(commits[each].committed for each in reach[oid])
            assert graph.ids[graph.landing(one)] == [c for c in first_parents(commits, tip.id) if oid in reach[c]][-1]
            for other, other_id in enumerate(graph.ids):
                assert graph.reaches(one, other) == (other_id in reach[oid])
                assert graph.on_first_parents(other, one) == (other_id in first_parents(commits, oid))
                common = [graph.numbers[each] for each in reach[oid] & reach[other_id]]
                assert graph.merge_base(one, other) == max(common, default=None)
