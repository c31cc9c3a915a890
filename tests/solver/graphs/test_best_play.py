from fractions import Fraction

import pytest

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.best_play import Payoff, best_play, mean_payoff
from rollmill.solver.graphs.problems import NoBestPlay
from small_graphs import every_strategy, finals_of, graph_of, random_graph

HALF = Fraction(1, 2)


def solved(graph, maximize=True):
    finals = finals_of(graph)
    payoff = Payoff(finals, {} if None in finals else {"x": Fraction(1)}, maximize)
    found = best_play(graph, payoff, Budget())
    return mean_payoff(graph, found.strategy, payoff, Budget()).value, found


def ends(*values):
    return {value: ("end", value) for value in values}


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("player", [1, 2])
def test_one_player_matches_the_best_of_all_strategies(seed, player):
    # Costs alone, so that no cycle gains.
    graph = random_graph(seed, [player], rewards=(0, 0, 0, -1 if player == 1 else 1))
    means = every_strategy(graph).values()
    if not means:
        with pytest.raises(NoBestPlay):
            solved(graph)
        return
    mean, found = solved(graph)
    assert (mean, found.gap) == ((max if player == 1 else min)(means), 0)


@pytest.mark.parametrize("seed", range(40))
def test_a_player_who_cannot_see_everything_is_never_overrated(seed):
    graph = random_graph(seed, [1], hidden=True, cycles=False)
    best = max(every_strategy(graph).values())
    mean, found = solved(graph)
    assert mean >= best if found.strategy.mixed else mean == best


@pytest.mark.parametrize("seed", range(30))
def test_two_players_in_turn_reach_the_minimax(seed):
    graph = random_graph(seed, [1, 2], cycles=seed % 2, rewards=(0,))
    means = every_strategy(graph)
    if len(means) < 2**graph.information_sets:
        return
    mine = sorted(graph.label[graph.mover == 1])
    worst = {}
    for moves, mean in means.items():
        key = tuple(moves[at] for at in mine)
        worst[key] = min(worst.get(key, mean), mean)
    mean, found = solved(graph)
    assert (mean, found.gap) == (max(worst.values()), 0)


def test_passing_for_ever_is_not_taken_for_the_best():
    flip = "draw", [(-1, HALF, 0), (-3, HALF, 0)]
    graph = graph_of({"wait": (1, 0, [("wait", 0), ("flip", 0)]), "flip": flip} | ends(-1, -3))
    mean, found = solved(graph)
    assert (mean, found.gap) == (-2, 0)


def test_a_cycle_that_always_gains_has_no_best_strategy():
    with pytest.raises(NoBestPlay, match="ever longer"):
        solved(graph_of({"go": (1, 0, [(0, 0), ("go", 1)])} | ends(0)))


def test_the_absent_minded_driver_mixes_and_is_not_called_optimal():
    exits = {"a": (1, 0, [(0, 0), ("b", 0)]), "b": (1, 0, [(4, 0), (1, 0)])}
    mean, found = solved(graph_of(exits | ends(0, 1, 4)))
    assert mean == Fraction(4, 3)
    assert found.gap > 0


def test_a_forgetful_player_is_proved_best_by_trying_everything():
    """It sees a coin, says something, and must then name the coin having forgotten both."""
    nodes = {"flip": ("draw", [("h", Fraction(1, 3), 0), ("t", Fraction(2, 3), 0)])}
    for side in "ht":
        nodes[side] = 1, side, [(side * 2, 0), (side * 2, 0)]
        nodes[side * 2] = 1, "blank", [(int(side == "h"), 0), (int(side == "t"), 0)]
    mean, found = solved(graph_of(nodes | ends(0, 1)))
    assert (mean, found.gap) == (Fraction(2, 3), 0)


def test_kuhn_poker_is_worth_minus_one_eighteenth():
    deals = [(a, b) for a in range(3) for b in range(3) if a != b]
    nodes = {"deal": ("draw", [((*deal, ""), Fraction(1, 6), 0) for deal in deals])}
    for a, b in deals:
        win = 1 if a > b else -1
        nodes[a, b, ""] = 1, (a, ""), [((a, b, "p"), 0), ((a, b, "b"), 0)]
        nodes[a, b, "p"] = 2, (b, "p"), [(win, 0), ((a, b, "pb"), 0)]
        nodes[a, b, "b"] = 2, (b, "b"), [(1, 0), (2 * win, 0)]
        nodes[a, b, "pb"] = 1, (a, "pb"), [(-1, 0), (2 * win, 0)]
    mean, found = solved(graph_of(nodes | ends(-2, -1, 1, 2)))
    assert (mean, found.gap) == (Fraction(-1, 18), 0)


def test_a_matrix_game_that_is_replayed_has_an_irrational_value():
    """With payoffs [[v / 2, 1], [1, 0]], the value solves v = 1 / (2 - v / 2)."""
    nodes = {
        "row": (1, 0, [("top", 0), ("bottom", 0)]),
        "top": (2, 0, [("again", 0), (1, 0)]),
        "bottom": (2, 0, [(1, 0), (0, 0)]),
        "again": ("draw", [("row", HALF, 0), (0, HALF, 0)]),
    }
    mean, found = solved(graph_of(nodes | ends(0, 1)))
    assert (float(mean), found.gap) == (pytest.approx(2 - 2**0.5, abs=1e-11), 0)


@pytest.mark.parametrize(("maximize", "best"), [(True, 3), (False, 2)])
def test_the_mean_is_best_among_the_trials_that_count(maximize, best):
    rare = "draw", [(3, Fraction(1, 10), 0), (None, Fraction(9, 10), 0)]
    nodes = {"pick": (1, 0, [(None, 0), (2, 0), ("rare", 0)]), "rare": rare}
    assert solved(graph_of(nodes | ends(None, 2, 3)), maximize)[0] == best
