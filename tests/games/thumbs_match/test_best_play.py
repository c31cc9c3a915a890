from fractions import Fraction as F
from itertools import product

import pytest

import rollmill
from helpers import chances, prepare


def first_wins(**parameters):
    return chances("thumbs-match", "winner", **parameters).get("1", 0)


@pytest.mark.parametrize(
    ("hands", "again", "value"),
    [(1, False, F(2, 3)), (2, False, F(11, 20)), (3, False, F(47, 90)), (2, True, F(8, 15))],
)
def test_the_value_of_the_match(hands, again, value):
    assert first_wins(hands=hands, again=again, strategy="optimal") == value


@pytest.mark.parametrize("again", [False, True])
def test_no_best_response_gains_against_the_equilibrium(again):
    (note,) = prepare("thumbs-match", hands=10, again=again, strategy="equilibrium").notes
    assert note.startswith("This is an equilibrium")


def timid(view):
    if view.calling:
        return {(0, 0): 0.5, (1, 2): 0.3, (0, sum(view.others)): 0.2}
    return {0: 0.7, view.hands: 0.3}


def pure_strategies():
    """Every way to choose one guess and one raise in each position with up to two hands each."""
    positions = list(product((1, 2), repeat=2))
    moves = [list(product(range(theirs + 1), range(mine + 1))) for mine, theirs in positions]
    for choice in product(*moves):
        table = dict(zip(positions, choice, strict=True))

        def play(view, table=table):
            guess, raised = table[view.hands, view.others[0]]
            return (0, guess) if view.calling else raised

        yield play


@pytest.mark.parametrize("seat", [0, 1])
def test_the_best_response_matches_a_search_of_every_pure_strategy(seat):
    from rollmill.games.strategies import Strategy
    from rollmill.games.thumbs_match.exact import _hit_chances, _winners_and_mean
    from rollmill.games.thumbs_match.moves import tabulate_moves

    def wins(play):
        pair = [Strategy("", each, 0) for each in (play, timid)][:: -1 if seat else 1]
        moves = tabulate_moves(pair, 2)
        try:
            return _winners_and_mean(moves, _hit_chances(moves), False)[0][seat]
        except rollmill.ConfigError:
            return 0

    first = first_wins(strategy=["optimal", timid][:: -1 if seat else 1])
    assert (1 - first if seat else first) == max(map(wins, pure_strategies()))


def test_the_gain_of_a_best_response_is_stated_and_confirmed_by_play():
    # One who always guesses the same is never right, and so always loses.
    (note,) = prepare("thumbs-match", strategy=["mixed", "informed"]).notes
    assert "seat 1 would win 100.0000%, a gain of 45 points" in note
    assert rollmill.run("thumbs-match", strategy=["optimal", timid], trials=1e5).ok


def test_best_play_is_refused_for_three():
    with pytest.raises(rollmill.ConfigError, match="solved for two players"):
        prepare("thumbs-match", players=3, strategy="optimal")


def test_advice_at_the_equilibrium_is_uniform_and_no_move_loses():
    sheet = prepare("thumbs-match", strategy="optimal").strategy_sheet()
    rows = sheet.table.to_pandas().query("player == 1 and hands == 2 and others == 2 and calling")
    assert list(rows.move) == ["call own + 0", "call own + 1", "call own + 2"]
    assert (set(rows.share), set(rows.exact), set(rows.loss)) == ({1 / 3}, {11 / 20}, {0})
    assert sheet.gap == 0
