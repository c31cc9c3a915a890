from pathlib import Path

import pandas as pd
import pytest

import rollmill
from helpers import recorded
from rollmill import ConfigError


def test_records_of_all_trials_add_up_to_the_counts(here):
    run = rollmill.run("tour", trials=20_001, records=1e9, out="out")
    for (cell, metric), rows in run.results.groupby(["cell", "metric"]):
        records = pd.read_parquet(f"out/records/{cell}.parquet")
        assert list(records.trial) == list(range(20_001))
        seen = rows[rows["count"] > 0]
        assert records[metric].value_counts().to_dict() == dict(
            zip(seen.outcome, seen["count"], strict=True)
        )


def test_fewer_records_are_the_first_of_more(here):
    more = recorded("more", "poker", 9000)
    run = rollmill.run("poker", trials=1e6, records=5000, out="fewer")
    fewer = pd.read_parquet(f"fewer/records/{run.results.cell[0]}.parquet")
    assert list(map(list, fewer.cards)) == [row["cards"] for row in more[:5000]]


def test_a_whole_game_is_recorded_turn_by_turn(here):
    for row in recorded("out", "yahtzee-game", 200, strategy="greedy"):
        assert [len(row[name]) for name in ("dice", "held", "boxes")] == [13] * 3
        assert {
            f"box:{box}": str(points)
            for box, points in zip(row["boxes"], row["points"], strict=True)
        }.items() <= row.items()


def test_weighted_estimates_have_no_records(here):
    with pytest.raises(ConfigError, match="records"):
        rollmill.run("yahtzee-game", strategy="perfect", method="splitting", records=5, out="out")
    assert not Path("out").exists()


def test_an_event_named_trial_keeps_its_column_and_the_numbers(here):
    rows = recorded("out", "cards", 3, events={"trial": "count(red | black)"})
    assert [(row["trial_"], row["trial"]) for row in rows] == [(0, "5"), (1, "5"), (2, "5")]
