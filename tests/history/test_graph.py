"""The graph's shortcuts against plain sets, on random graphs."""

import random
from itertools import pairwise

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


@pytest.mark.parametrize("seed", range(25))
def test_a_branch_is_visited_after_its_parents_and_before_the_mainline_goes_on(seed):
    rng, graph = random.Random(seed), Graph()
    commits = random_commits(rng, 45)
    graph.move_to(commits["c44"], commits.__getitem__)
    start = rng.choice([0, *(commit + 1 for commit in graph.mainline[:3])])
    order, visited = graph.branches_first(start), set(range(start))
    assert sorted(order) == list(range(start, len(graph)))
    for last, commit in pairwise([None, *order]):
        ready = {one for one in order if one not in visited and visited.issuperset(graph.parents(one))}
        assert commit in ready
        forks = {one for one in ready if last in graph.parents(one) and one not in graph.mainline}
        assert not forks or commit in forks
        visited.add(commit)
