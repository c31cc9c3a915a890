"""Counts with outcomes that nobody declared, and with a condition."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import rollmill
from helpers import counts, write
from rollmill._api import operations

# Later trials keep bringing outcomes that earlier ones lacked, and fractions among them.
GAME = """
def play(chance):
    rolls = 1
    while chance.die() != 6:
        rolls += 1
    chance.given(rolls > 2)
    return {"rolls": rolls, "pay": 0.5 if rolls > 40 else 1.0, "rolls_value": rolls % 2 == 0}
"""
TRIALS = 30_001


@pytest.fixture
def game(here):
    return write("waiting.py", GAME)


def totals(run):
    return counts(run), set(run.results.counted)


def test_they_resume_shrink_shard_and_merge(game):
    plain, short = (totals(rollmill.run(game, trials=trials)) for trials in (TRIALS, 5000))
    assert 0.68 < min(plain[1]) / TRIALS < 0.71
    assert totals(rollmill.run(game, trials=5000, out="out")) == short
    assert totals(rollmill.run(game, trials=TRIALS, out="out")) == plain
    assert totals(rollmill.run(game, trials=5000, out="out")) == short
    for number in 1, 2, 3:
        rollmill.run(game, trials=TRIALS, shard=f"{number}/3", out=str(number))
    operations.merge([Path("1"), Path("3")], Path("some"))
    operations.merge([Path("some"), Path("2"), Path("out")], Path("all"))
    assert totals(rollmill.load("all")) == plain
    assert totals(rollmill.run(game, trials=TRIALS, out="some")) == plain


def test_seeds_with_different_outcomes_pool(game):
    runs = [rollmill.run(game, trials=30, seed=seed, out=str(seed)) for seed in (1, 2)]
    operations.merge([Path("1"), Path("2")], Path("both"))
    one, other, both = (
        +Counter({key: hits for key, (_, hits) in counts(run).items()})
        for run in (*runs, rollmill.load("both"))
    )
    assert one.keys() != other.keys()
    assert both == one + other


def test_records_are_the_first_counted_trials_under_their_own_numbers(game):
    run = rollmill.run(game, trials=TRIALS, records=1e9, out="all")
    records, rolls = run.records(), run.results.query("metric == 'rolls' and count > 0")
    assert records.rolls.value_counts().to_dict() == dict(
        zip(rolls.value, rolls["count"], strict=True)
    )
    for trials in 1, 100, 4097, 20_000:
        counted = rollmill.run(game, trials=trials + 10).results.counted[0]
        assert (records.trial < trials + 10).sum() == counted
    for shard in None, "1/2":
        fewer = rollmill.run(game, trials=TRIALS, records=5000, shard=shard, out=f"{bool(shard)}")
        assert list(fewer.records().trial) == list(records.trial[:5000])


def test_numbers_in_records_may_turn_to_fractions_and_keep_clear_of_a_metric(game):
    run = rollmill.run(game, trials=TRIALS, records=1e9, out="out")
    file = pd.read_parquet(next(Path("out/records").iterdir()))
    own = ["trial", "rolls", "rolls_value_", "pay", "pay_value", "rolls_value"]
    assert list(file) == [*own, "experiment", "cell", "seed"]
    assert list(file.pay_value) == [0.5 if rolls > 40 else 1 for rolls in file.rolls_value_]
    assert file.pay_value.min() == 0.5 and set(file.rolls_value) == {"yes", "no"}
    assert [run.records()[name].dtype.kind for name in ("rolls", "pay")] == ["i", "f"]
