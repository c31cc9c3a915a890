"""Games whose best play is known, exactly and by simulation."""

from fractions import Fraction

import pytest

import deciding_games as games
import rollmill
from rollmill.games.own import answers, explored
from rollmill.games.own.decisions import solving
from rollmill.solver.explorer.listing import UnexplorableError

KNOWN = [
    (games.three_throws, {}, "14/3"),
    (games.throws_by_recursion, {}, "14/3"),
    (games.yahtzee_turn, {}, "347897/7558272"),
    ("pig", {"minimize": "turns"}, 12.5452323520),
    ("pig", {"minimize": "turns", "strategy": games.hold_at_20}, 12.6367694905),
    ("pig-for-two", {"maximize": "first_wins", "goal": 20}, 0.6155585498),
    (games.secretary_by_ranks, {}, "3349/8400"),
    ("secretary", {"maximize": "best_hired"}, 0.3710427787),
    (games.red_and_black, {}, "41984711742427/15997372030584"),
    (games.red_and_black_from_a_deck, {}, "41984711742427/15997372030584"),
    ("shut-the-box", {"maximize": "shut"}, "466473281/6530347008"),
    (games.monty_hall, {}, "2/3"),
    (games.monty_hall, {"peek": True}, "1/1"),
    (games.twenty_one, {}, -0.0574268560),
    (games.twenty_one, {"peek": True}, 0.0185556757),
    (games.morra, {}, "-1/12"),
    # Against 1 a quarter of the time, showing 2 gains 3/4 * 4 - 1/4 * 3.
    (games.morra, {"strategy": ["optimal", games.toss_up]}, "9/4"),
    (games.yubisuma, {"hands": 1}, "2/3"),
    (games.yubisuma, {"hands": 2}, "11/20"),
    (games.yubisuma, {"hands": 3}, "47/90"),
    (games.yubisuma, {"calls_again": True}, "8/15"),
    (games.kuhn_poker, {}, "-1/18"),
    (games.may_wait, {}, "-1/2"),
]


def name_of(value):
    return getattr(value, "__name__", None) or ("-".join(value) if type(value) is dict else None)


def answer(game, settings, **more):
    goal = {} if settings.keys() & {"maximize", "minimize"} else {"maximize": "result"}
    run = rollmill.run(game, trials=20_000, workers=1, **goal, **settings, **more)
    assert run.ok
    return run.answers.iloc[0]


def check(row, best):
    if isinstance(best, str):
        assert row.exact_fraction == best
    assert row.exact == pytest.approx(float(Fraction(best)), abs=1e-10)
    assert row.verdict == "agrees"


@pytest.mark.parametrize(("game", "settings", "best"), KNOWN, ids=name_of)
def test_the_best_value_is_found_proved_and_confirmed_by_trials(game, settings, best):
    row = answer(game, settings)
    check(row, best)
    assert row.gap == 0 or callable(settings.get("strategy"))


@pytest.mark.parametrize(
    "case", [0, 3, 8, 11, 15, 16, 17, 21], ids=lambda at: name_of(KNOWN[at][0])
)
def test_a_game_that_does_not_compile_is_solved_alike(case, monkeypatch):
    def refuse(graphs):
        raise UnexplorableError(explored.Exit(graphs._start, "is refused by the test"))

    monkeypatch.setattr(explored.GameGraphs, "_compile", refuse)
    for module in (solving, answers):
        monkeypatch.setattr(module, "read_sealed", lambda *_: None)
        monkeypatch.setattr(module, "write_sealed", lambda *_: None)
    game, settings, best = KNOWN[case]
    check(answer(game, settings), best)


def test_a_strategy_that_is_not_proved_best_has_a_gap_and_a_note(caplog):
    row = answer(games.absent_minded_driver, {})
    assert row.exact_fraction == "4/3"
    assert row.gap > 0
    assert "not proved" in caplog.text
