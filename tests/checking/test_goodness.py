"""The verdict on a log: its false alarms, its power, and the simulation as a stand-in."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import rollmill
from rollmill.checking import goodness
from rollmill.checking.goodness import FitTest, judge_fit
from rollmill.checking.observations import Observations
from rollmill.checking.references import Reference
from rollmill.games.metrics import Metric

D20 = np.full(20, 1 / 20)
# Most of these outcomes are expected far less than once, where chi-squared tables fail.
SPARSE = np.append(0.5 ** np.arange(1, 30), 0.5**29)


def observed(counts, weights, trials=0):
    metric = Metric.numeric("result", range(len(weights)))
    reference = Reference(metric, dict(zip(metric.outcomes, weights, strict=True)), trials)
    return Observations(reference, counts=Counter(dict(zip(metric.outcomes, counts, strict=True))))


@pytest.fixture
def quickly(monkeypatch):
    monkeypatch.setattr(goodness, "_FAIR_LOGS", range(199, 200))
    monkeypatch.setattr(FitTest, "blind_spot", lambda _: None)


@pytest.mark.parametrize("size", [30, 300, 30_000])
@pytest.mark.parametrize(("chances", "trials"), [(D20, 0), (SPARSE, 0), (D20, 500), (SPARSE, 500)])
def test_fair_logs_raise_false_alarms_at_no_more_than_the_stated_rate(
    quickly, size, chances, trials
):
    rng, logs, level = np.random.default_rng(size), 150, 0.2
    alarms = 0
    for counts in rng.multinomial(size, chances, logs):
        weights = rng.multinomial(trials, chances) if trials else chances
        alarms += judge_fit(observed(counts, weights, trials), level, rng).p_value <= level
    assert 0 < alarms <= stats.binom.ppf(0.99, logs, level)


def test_a_bias_at_the_edge_of_the_blind_spot_is_caught_four_times_in_five():
    rng, fair = np.random.default_rng(1), np.full(6, 1 / 6)
    blind = judge_fit(observed([50] * 6, fair), 0.05, rng).blind_spot
    assert (blind.outcome, blind.chance) == ("0", pytest.approx(1 / 6))
    for biased in blind.low, blind.high:
        logs = rng.multinomial(300, [biased, *[(1 - biased) / 5] * 5], 2000)
        # At this size, the chi-squared test is a fair judge of what can be caught.
        caught = stats.chisquare(logs, axis=1).pvalue <= 0.05
        assert caught.mean() == pytest.approx(0.8, abs=0.08)


def test_a_lean_towards_high_outcomes_is_caught_though_no_outcome_stands_out():
    counts = [0, 1] * 25 + [2] * 50
    assert stats.chisquare(counts).pvalue > 0.5
    fit = judge_fit(observed(counts, np.full(100, 0.01)), 0.01, np.random.default_rng(0))
    assert fit.p_value < 0.01


def test_one_outcome_that_is_far_too_rare_is_caught():
    counts = [15, 8, 4, 2, *[0] * 25, 1]
    fit = judge_fit(observed(counts, SPARSE), 0.01, np.random.default_rng(0))
    assert fit.p_value < 1e-4 and fit.outcomes[0].outcome == "29"


def two_metrics(chance):
    return {"face": chance.die(), "heads": chance.coin()}


def test_metrics_share_the_false_alarm_rate():
    log = {"face": [1, 2, 3, 4, 5, 6] * 10, "heads": [True] * 50 + [False] * 10}
    rows = rollmill.check(two_metrics, log, alpha="5%")
    assert list(rows.verdict) == ["fits", "does-not-fit"]
    assert list(rows.level) == [0.025, 0.025]


def test_a_simulation_stands_in_where_there_is_no_exact_answer():
    log = {"face": [1, 2, 3, 4, 5, 6] * 10, "heads": [True] * 50 + [False] * 10}
    rows = rollmill.check(two_metrics, log, solve=False, trials=5000)
    assert list(rows.verdict) == ["fits", "does-not-fit"]
    assert (set(rows.against), set(rows.trials)) == ({"simulation"}, {5000})


def height(chance):
    return chance.normal(170, 10)


@pytest.mark.parametrize(("mean", "verdict"), [(170, "fits"), (172, "does-not-fit")])
def test_real_values_are_compared_in_ranges(mean, verdict):
    log = np.random.default_rng(2).normal(mean, 10, 2000)
    assert list(rollmill.check(height, log, solve=False, trials=20_000).verdict) == [verdict]


def test_a_fair_log_is_not_called_unfair_for_being_rounded():
    log = np.random.default_rng(2).normal(170, 10, 5000)
    with pytest.raises(rollmill.ConfigError, match="rounded to multiples of 1,"):
        rollmill.check(height, log.round(), solve=False, trials=20_000)
    shifted = rollmill.check(height, (log + 2).round(2), solve=False, trials=20_000)
    assert list(shifted.verdict) == ["does-not-fit"]


def test_a_built_in_games_outcomes_go_by_their_usual_names():
    hands = {"High card": 503, "One pair": 420, "two pair": 49, "3 of a kind": 21, "Straight": 7}
    assert list(rollmill.check("poker", hands).verdict) == ["fits"]
