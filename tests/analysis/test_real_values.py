"""Metrics that take any float: every interval holds what the raw values would have given."""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rollmill
from helpers import write
from rollmill._api import operations
from rollmill.analysis.answers import IN_A_BIN, Sides, answer
from rollmill.analysis.cell_evidence import CellEvidence
from rollmill.config.model import DUEL, Question
from rollmill.config.questions import read_question
from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.solutions import Distribution, Solution
from rollmill.games.tallies import Counts

METRICS = (Metric.undeclared("x"),)
SHAPES = {
    "normal": lambda random, n: random.normal(-3, 20, n),
    "narrow": lambda random, n: random.normal(1e6, 0.01, n),
    "skewed": lambda random, n: random.lognormal(0, 4, n),
    "mostly zero": lambda random, n: random.normal(-1, 1, n).clip(0),
    "huge": lambda random, n: random.uniform(-1e150, 1e150, n),
    "tiny": lambda random, n: random.uniform(0, 1e-120, n),
}


def evidence(values, solution=None):
    tally = Counts.of(len(values), len(values), {}, {"x": values})
    return CellEvidence(METRICS, solution or Solution(), tally)


def ask(cell, text):
    return answer(read_question(text, text, METRICS), Sides(cell), 1e-6)


@pytest.mark.parametrize(
    ("shape", "trials"),
    [("normal", 2000), ("mostly zero", 2000), *((each, 110_000) for each in SHAPES)],
)
def test_figures_match_the_raw_values(shape, trials):
    values = SHAPES[shape](np.random.default_rng(1), trials)
    cell, sd = evidence(values), values.std(ddof=1)
    mean = ask(cell, "mean(x)")
    assert mean["estimate"] == pytest.approx(math.fsum(values) / trials, rel=1e-15, abs=0)
    assert ask(cell, "sd(x)")["estimate"] == pytest.approx(sd, rel=1e-6, abs=0)
    assert mean["ci_high"] - mean["ci_low"] > 3.9 * sd / trials**0.5
    assert shape == "skewed" or mean["ci_high"] - mean["ci_low"] < 5 * sd / trials**0.5
    assert [ask(cell, f"{end}(x)")["estimate"] for end in ("min", "max")] == [
        min(values),
        max(values),
    ]
    for share in 0.01, 0.5, 0.9:
        row, raw = (
            ask(cell, f"quantile(x, {share})"),
            np.quantile(values, share, method="inverted_cdf"),
        )
        assert row["ci_low"] <= raw <= row["ci_high"]
        assert abs(row["estimate"] - raw) <= min(0.01 * abs(raw), 0.02 * sd)
    for each in cell["x"].ranges:
        inside = (values >= each.start) & (values <= each.end)
        inside &= (values > each.start) | (not each.name.startswith("over"))
        inside &= (values < each.end) | (each.start == each.end) | each.name.endswith("more")
        assert each.trials == inside.sum(), each
    assert sum(cell["x"].counts) == trials and 5 < len(cell["x"].counts) < 100


def test_round_thresholds_are_exact_and_any_other_is_bounded():
    values = np.random.default_rng(2).normal(0.3, 1, 200_000).clip(0, 1.2345)
    values[:1000] = 0.25
    cell = evidence(values)
    for text in "x == 0", "x <= 0.25", "x < 0.25", "x > 1.2", "0.1 < x <= 1", "x > 1.23456":
        hits = pd.eval(text, local_dict={"x": values}).sum()
        assert (ask(cell, text)["estimate"], ask(cell, text)["note"]) == (hits / len(values), None)
    for text, is_near_the_cap in ("x > 1.005", False), ("x >= 1.2345", True), ("x < 1.232", True):
        row, share = ask(cell, text), pd.eval(text, local_dict={"x": values}).mean()
        assert row["ci_low"] <= share <= row["ci_high"] and row["note"] == IN_A_BIN
        assert row["estimate"] == (None if is_near_the_cap else pytest.approx(share, abs=2e-4))


def test_intervals_cover_over_seeds():
    truths = {"mean(x)": 1, "sd(x)": 1, "median(x)": math.log(2), "x > 2.345": math.exp(-2.345)}
    misses = dict.fromkeys(truths, 0)
    for seed in range(100):
        cell = evidence(np.random.default_rng(seed).exponential(1, 6000))
        for text, truth in truths.items():
            row = ask(cell, text)
            misses[text] += not row["ci_low"] <= truth <= row["ci_high"]
    assert max(misses.values()) <= 10


def test_a_duel_allows_for_trials_that_share_a_bin():
    random = np.random.default_rng(3)
    own, rival = (evidence(np.append(random.normal(mean, 1, 20_000), 0)) for mean in (101, 100))
    row = answer(Question("beats", "beats", "x", DUEL), Sides(own, rival), 1e-6)
    assert row["ci_low"] < stats.norm.cdf(0.5**0.5) < row["ci_high"] < 1


@pytest.mark.parametrize(("shift", "verdict"), [(0, "agrees"), (0.5, "disagrees")])
def test_a_binned_metric_is_checked_against_its_exact_answer(shift, verdict):
    outcomes = np.sqrt(np.arange(6000) + 0.5)
    chances = dict.fromkeys(map(outcome_name, outcomes.tolist()), Fraction(1, 6000))
    values = np.random.default_rng(4).choice(outcomes, 200_000) + shift
    cell = evidence(values, Solution({"x": Distribution(chances)}))
    exact = {"mean(x)": outcomes.mean(), "x < 50": 2500 / 6000, "median(x)": outcomes[2999]}
    for text, value in exact.items():
        assert (ask(cell, text)["exact"], ask(cell, text)["verdict"]) == (
            pytest.approx(value),
            verdict,
        )
    assert sum(cell["x"].exact) == 1


GAME = """def play(chance, top=1):
    x = chance.uniform(0, top)
    return {"x": x, "half": chance.die(3) / 2, "late": x if x < 0.9 else "never"}
"""


def test_shards_of_a_real_valued_game_merge_to_the_whole_run(here):
    settings = {"trials": 4400, "ask": ["x > 0.12345", "median(x)"], "workers": 1}
    settings |= {"sweep": {"top": [1, 0.5]}, "records": 4400}
    whole = rollmill.run(write("game.py", GAME), **settings, out="whole")
    for shard in "12":
        rollmill.run("game.py", **settings, shard=f"{shard}/2", out=shard)
    for order in "12", "21":
        operations.merge(list(map(Path, order)), Path(order))
        for table in "results", "summary", "answers":
            pd.testing.assert_frame_equal(
                getattr(rollmill.load(order), table), getattr(whole, table)
            )
    rows = whole.results.query("top == 1")
    assert set(rows.outcome[rows.metric == "half"]) == {"0.5", "1", "1.5"}
    assert set(rows.groupby("metric")["count"].sum()) == {4400}
    values = whole.records().query("top == 1").x
    assert whole.answers.estimate[0] == (values > 0.12345).mean()
    assert list(pd.read_parquet("whole/records").query("top == 1").x.map(float)) == list(values)
    assert "resolved to 3 significant digits" in " ".join(repr(whole).split())
    assert "x, histogram" in whole.report("report.html").read_text()
