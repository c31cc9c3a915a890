import math
from fractions import Fraction

import numpy as np
import pytest

from rollmill.solver.budget import Budget
from rollmill.solver.graphs import chains
from rollmill.solver.graphs.chains import AbsorbingChain
from rollmill.solver.graphs.graph import CHANCE, END, StateGraph, odds_of
from rollmill.solver.graphs.totals import total_chances
from rollmill.solver.limits import Obstacle
from small_graphs import finals_of, graph_of, mean_by_inversion, random_graph


@pytest.fixture
def in_floats(monkeypatch):
    return lambda: monkeypatch.setattr(chains, "_MOST_EXACT_EDGES", 0)


def figures(graph):
    chain = AbsorbingChain(graph, Budget())
    chances = chain.chances(range(len(graph.ends)))
    return [*chain.moments(finals_of(graph), {"x": 1}), *map(chances.get, sorted(chances))]


def walk(size, up):
    """Gambler's ruin on 0 to `size`, from the middle, with a reward of 1 for each bet."""
    places = np.roll(np.arange(size + 1), -(size // 2))
    is_end = (places == 0) | (places == size)
    steps = places[~is_end, None] + [1, -1]
    target = ((steps - size // 2) % (size + 1)).ravel().astype("i4")
    first = np.cumsum([0, *np.where(is_end, 0, 2)])
    mover, label = np.where(is_end, END, CHANCE).astype("i1"), (places == size).astype("i4")
    ends = [{"x": "0"}, {"x": "1"}]
    return StateGraph(
        first, target, mover, label, [odds_of([up, 1 - up])], ends, {"x": target * 0 + 1}
    )


@pytest.mark.parametrize("seed", range(40))
def test_fractions_match_a_matrix_inverse_and_floats_keep_within_their_bounds(seed, in_floats):
    graph = random_graph(seed)
    if (mean := mean_by_inversion(graph)) is None:
        with pytest.raises(Obstacle, match="may never end"):
            figures(graph)
        return
    exact = figures(graph)
    assert exact[0] == (mean, 0)
    in_floats()
    for truth, (value, error) in zip(exact, figures(graph), strict=True):
        assert abs(Fraction(value) - truth.value) <= error < 1e-9


def test_a_chain_that_mixes_slowly_is_still_bounded_tightly(in_floats):
    in_floats()
    chain = AbsorbingChain(walk(100_000, Fraction(1, 2)), Budget())
    chance = chain.chances("ab")["b"]
    (bets,) = chain.moments([0, 0], {"x": 1}, 1)
    assert abs(chance.value - 0.5) <= chance.error < 1e-9
    assert abs(bets.value - 50_000**2) <= bets.error < 1e-9 * 50_000**2


def test_a_tiny_chance_keeps_its_digits(in_floats):
    in_floats()
    chance = AbsorbingChain(walk(400, Fraction(1, 3)), Budget()).chances("ab")["b"]
    assert abs(Fraction(chance.value) - Fraction(1, 2**200 + 1)) <= chance.error < 1e-9 * 2.0**-200


def test_many_ends_are_solved_forwards(in_floats):
    edges = [(0, Fraction(1, 2), 0), *((end, Fraction(end, 30), 0) for end in range(1, 6))]
    graph = graph_of({0: ("draw", edges)} | {end: ("end", end) for end in range(1, 6)})
    truth = [Fraction(end, 15) for end in range(1, 6)]
    assert [each.value for each in figures(graph)[2:]] == truth
    in_floats()
    for (value, error), right in zip(figures(graph)[2:], truth, strict=True):
        assert abs(Fraction(value) - right) <= error < 1e-13


def test_throws_until_a_six_are_geometric():
    throw = [(0, Fraction(5, 6), 1), (1, Fraction(1, 6), 1)]
    chain = AbsorbingChain(graph_of({0: ("draw", throw), 1: ("end", 0)}), Budget())
    assert [each.value for each in chain.moments([Fraction(0)], {"x": 1})] == [6, 66]
    chances, dropped, error = total_chances(chain, "x", [0], (6, math.sqrt(30)), Budget())
    for throws, chance in chances.items():
        truth = Fraction(5, 6) ** (throws - 1) / 6
        assert abs(Fraction(chance) - truth) <= error * chance
    assert (5 / 6) ** max(chances) <= dropped < 1e-20


def test_a_total_counts_only_trials_that_meet_the_condition(in_floats):
    """The throws until a six, given that all are even, have the famous mean of 3/2."""
    throw = [(0, Fraction(1, 3), 1), (1, Fraction(1, 6), 1), (2, Fraction(1, 2), 1)]
    graph = graph_of({0: ("draw", throw), 1: ("end", 0), 2: ("end", None)})
    assert figures(graph)[0].value == Fraction(3, 2)
    in_floats()
    assert abs(figures(graph)[0].value - 1.5) <= figures(graph)[0].error < 1e-12
