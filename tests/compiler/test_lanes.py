"""Trials played side by side in vector lanes have the counts of those played one by one."""

import pytest

from games.own.playing import KEY, compiled, handed_over
from rollmill.compiler.vectors.values import NotInLanesError
from rollmill.games.own.compiled import tiers
from rollmill.games.own.engines import Stop

PAYS = [(0, 0.5), (3, -1.0), (200, 2.5), (-7, 0.0), (1, 1.0), (1000, 4.0)]


def nested_loops(chance):
    turns = score = 0
    while score < 30:
        turns, total = turns + 1, 0
        while total < 10 and (die := chance.die()) != 1:
            total += die
        score += total * (total >= 10)
    return {"turns": turns, "score": score // 3 - score % 7}


def lists_and_tables(chance):
    seen, worth = [0, 0, 0, 0], 0.0
    while max(seen) < 3:
        seen[chance.choice([0, 1, 2, 3], [1, 2, 3, 4.5])] += 1
        whole, part = PAYS[chance.die() - 1]
        worth += whole * part if chance.coin(0.1 * seen[3]) else 0.25
    chance.given(seen[0] < 2)
    return {
        "worth": worth,
        "most": "abcd"[seen.index(3)],
        "dice": chance.dice(min(3, max(1, seen[1])))[-1],
    }


def seldom_too_large(chance):
    pot = 2**49
    while chance.coin():
        pot *= 2
    return pot


@pytest.mark.parametrize(
    ("game", "shape"),
    [(nested_loops, (8, 2)), (lists_and_tables, (8, 1)), ("risk", (16, 1)), ("mana-base", (8, 1))],
)
def test_lanes_count_as_the_usual_kernel_does(game, shape):
    # Only the trials after the last whole chunk are left to it.
    assert handed_over(game, lambda usual: tiers.in_lanes(usual, *shape, Stop())) == 1


def test_a_chunk_with_a_trial_that_bails_out_is_left_to_the_usual_kernel():
    usual = compiled(seldom_too_large)
    expected = usual.counts(KEY, range(20_000), Stop())
    assert max(map(int, expected.hits["result"])) > 2**61
    assert tiers.in_lanes(usual, 8, 1, Stop()).counts(KEY, range(20_000), Stop()) == expected


def test_long_lists_are_not_played_in_lanes():
    with pytest.raises(NotInLanesError):
        tiers.in_lanes(compiled("birthday"), 8, 1, Stop())


def test_a_cell_moves_to_a_better_kernel_only_after_playing_for_a_while(monkeypatch):
    first, better = compiled("craps"), compiled("coupons")
    engine = tiers.TieredEngine(first, [lambda *_: 1 / 0, lambda *_: better])
    for _ in range(3):
        engine.counts(KEY, range(100), Stop())
    assert engine.current is first
    monkeypatch.setattr(tiers, "_SECONDS_IN_A_TIER", -1)
    for expected in first, better, better:
        engine.counts(KEY, range(100), Stop())
        assert engine.current is expected
