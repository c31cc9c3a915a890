from fractions import Fraction

import pytest

import rollmill
from helpers import chances, prepare, recorded
from rollmill import ConfigError

MATCH = "thumbs-match"


def test_two_players_have_the_known_odds_and_length():
    assert chances(MATCH, "winner")["1"] == Fraction(11, 20)
    assert chances(MATCH, "winner", again=True)["1"] == Fraction(8, 15)
    calls = chances(MATCH, "calls")
    assert calls["5"] == Fraction(203, 1296)
    assert list(calls)[-1].startswith(">=")
    assert 0 < list(calls.values())[-1] < 1e-18
    assert rollmill.exact(MATCH, table="summary").exact_mean[0] == 27 / 4


@pytest.mark.parametrize(
    ("strategy", "known"),
    [("mixed", [0.36583, 0.33190, 0.30228]), ("informed", [0.40169, 0.32580, 0.27251])],
)
def test_three_players_have_the_known_odds(strategy, known):
    found = chances(MATCH, "winner", players=3, strategy=strategy).values()
    assert [round(float(chance), 5) for chance in found] == known


def test_six_players_are_played_and_agree():
    run = rollmill.run(MATCH, players=6, trials=1e5)
    assert run.ok
    assert list(run.results[run.results.metric == "winner"].verdict) == ["agrees"] * 6


def never_raises(view):
    return {(0, 0): 1} if view.calling else {0: 1}


def test_each_seat_plays_its_own_strategy():
    # The first calls right a half of the time, and so does the second, who guesses 0 or 1.
    found = chances(MATCH, "winner", hands=1, strategy=[never_raises, "mixed"])
    assert found == {"1": Fraction(2, 3), "2": Fraction(1, 3)}
    assert chances(MATCH, "calls", strategy=never_raises) == {"3": 1}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"strategy": lambda view: (0, 1) if view.calling else 0}, "might never end"),
        (
            {"strategy": lambda v: (0, int(v.hands + v.others[0] < 4)) if v.calling else 0},
            r"\[1, 2\]",
        ),
        ({"strategy": lambda v: {(0, 0): 1e-6, (0, 1): 1 - 1e-6} if v.calling else 0}, "so rare"),
        ({"strategy": lambda view: 3}, "from 0 to 1"),
        ({"strategy": lambda view: 0}, r"a pair \(raise, call\)"),
        ({"strategy": ["mixed"] * 3}, "3 are listed for 2 players"),
        ({"players": 11}, "at most 1,024"),
    ],
)
def test_endless_and_illegal_play_is_refused(params, message):
    with pytest.raises(ConfigError, match=message):
        prepare(MATCH, **params)


@pytest.mark.parametrize("again", [False, True])
def test_recorded_calls_replay_to_the_recorded_winner(tmp_path, again):
    for row in recorded(tmp_path, MATCH, 1000, players=3, again=again):
        hands, seat = [2, 2, 2], 0
        for caller, call, *raised in zip(row["caller"], row["call"], *row["fingers"], strict=True):
            assert all(hands)
            assert caller == seat + 1
            assert all(0 <= thumbs <= most for thumbs, most in zip(raised, hands, strict=True))
            hands[seat] -= call == sum(raised)
            seat = seat if again and call == sum(raised) else (seat + 1) % 3
        assert (row["winner"], row["calls"]) == (str(hands.index(0) + 1), str(len(row["call"])))
