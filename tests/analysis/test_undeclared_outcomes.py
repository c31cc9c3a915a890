"""Games whose outcomes turn up during play, with an endless tail or no exact answer."""

from fractions import Fraction as F

import pytest

import rollmill
from helpers import write
from rollmill.games.metrics import Metric, number_named, outcome_name


def tosses(chance):
    count = 1
    while chance.coin():
        count += 1
    return count


def third(chance, count=1):
    return {"share": chance.die(3) / 3, "word": chance.choice(["007", "Win"])}


@pytest.fixture
def unsolved(monkeypatch):
    from rollmill.games.own.setup import OwnSetup
    from rollmill.games.solutions import Solution

    monkeypatch.setattr(OwnSetup, "solve", lambda setup: Solution())


@pytest.mark.parametrize("value", [0, -3, 2.0, 1.5, 1 / 3, 1e-7, 1e22, 2**70, F(1, 3)])
def test_a_number_is_found_again_from_its_name(value):
    assert float(number_named(outcome_name(value))) == float(value)


@pytest.mark.parametrize("text", ["007", "1e3", "1.50", "+1", "2/4", "nan", "1_000", "-0"])
def test_text_that_only_looks_like_a_number_stays_text(text):
    assert number_named(text) is None


def test_outcomes_are_ordered_by_number_and_then_as_text():
    metric = Metric.undeclared("x", ["10", "bust", "9", "-1.5"])
    assert (metric.outcomes, metric.values) == (("-1.5", "9", "10", "bust"), None)


def test_questions_reach_floats_and_text_as_the_game_returns_them(caplog):
    ask = ["share == 1/3", "share <= 2/3", "word == 007", "word == Win", "word == Wim"]
    run = rollmill.run(third, ask=ask, trials=1e4, sweep={"count": [1]})
    assert list(run.answers.exact_fraction) == ["1/3", "2/3", "1/2", "1/2", "0/1"]
    assert (
        'no trial gave "Wim" as "word", so its chance shows as 0. Did you mean "Win"' in caplog.text
    )
    assert (run.results["count_"][0], run.results["count"].sum()) == (1, 20_000)


def test_a_claim_beyond_the_cut_of_an_endless_tail_is_not_decided():
    claims = [{"outcome": n, "formula": "0.5^outcome"} for n in (3, 300)]
    claims += [{"statistic": "mean", "formula": "2"}, {"statistic": "max", "value": 60}]
    verdicts = rollmill.exact(tosses, table="claims", claim=claims).verdict
    assert list(verdicts) == ["holds", "undecided", "holds", "undecided"]
    each = rollmill.exact(tosses, table="claims", claim=[{"formula": "0.5^outcome"}])
    assert (set(each.verdict), list(each.outcome[:3])) == ({"holds"}, ["1", "2", "3"])


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"statistic": "mean", "value": "2.0"}, "holds"),
        ({"statistic": "mean", "value": "2.000"}, "undecided"),
        ({"statistic": "mean", "value": "2.1"}, "refuted"),
        ({"outcome": "2+", "value": "50%"}, "holds"),
        ({"outcome": 1, "formula": "1/2"}, "undecided"),
        ({"outcome": 1, "seen": 48, "of": 100}, "holds"),
        ({"outcome": 1, "seen": 70, "of": 100}, "refuted"),
    ],
)
def test_with_no_exact_answer_a_claim_holds_once_its_interval_fits(unsolved, claim, verdict):
    run = rollmill.run(tosses, trials=1e6, claim=[claim], bounds={"result": [1, 100]})
    assert run.claims.verdict[0] == verdict


def test_a_run_with_no_exact_answer_is_a_full_answer(here, unsolved):
    run = rollmill.run(tosses, precision=0.002)
    assert set(run.results.verdict) == {"no-exact"}
    assert 0.001 < ((run.results.ci_high - run.results.ci_low) / 2).max() <= 0.002
    mean = run.summary.iloc[0]
    error = (2 / mean.trials) ** 0.5
    assert mean["mean"] == pytest.approx(2, abs=5 * error)
    assert mean.ci_high - mean.ci_low == pytest.approx(2 * 1.96 * error, rel=0.05)
    assert "range of result is not known" in " ".join(repr(run).split())
    assert "result, convergence" in run.report("page.html").read_text(encoding="utf-8")


def test_precision_counts_only_the_trials_that_meet_the_condition(here):
    write(
        "g.py", "def play(chance):\n    chance.given(chance.die(50) == 1)\n    return chance.coin()"
    )
    row = rollmill.run("g.py", precision=0.01).results.iloc[0]
    assert 9000 < row.counted < row.trials / 40
    assert row.estimate == row["count"] / row.counted


def test_a_parameter_named_like_a_config_key_is_refused():
    def play(chance, trials=3):
        return trials

    with pytest.raises(rollmill.ConfigError, match="name of a config key"):
        rollmill.run(play)


def test_a_parameter_may_be_called_target():
    def play(chance, target=3):
        return chance.die() >= target

    assert rollmill.exact(play, target=6).exact_fraction[0] == "1/6"
    assert len(rollmill.exact(target="poker")) == 10


def test_text_gets_neither_a_mean_nor_a_silent_comparison(caplog):
    assert "mean(word)" not in repr(rollmill.run(third, trials=100))
    rollmill.run(third, trials=100, ask=["word > 3", "mean(word)"])
    assert "word > 3 compares numbers, but" in caplog.text
    assert "mean(word) has no answer" in caplog.text


def tenths(chance):
    return {"pay": 0.1 + 0.1 * chance.die(3), "third": chance.die(3) / 3, "word": "x"}


@pytest.mark.parametrize(
    ("ask", "warning"),
    [
        ("pay <= 0.3", "treats 0.30000000000000004 and 0.3 as different"),
        ("third == 0.33", "Did you mean 0.3333333333333333?"),
        ("pay == 1-2", 'no trial gave "1-2"'),
        ("word == 3", 'no trial gave "3"'),
        ("third <= 2/3 or third == 7", None),
    ],
)
def test_a_question_that_just_misses_the_outcomes_gets_a_warning(caplog, ask, warning):
    rollmill.exact(tenths, ask=ask)
    assert warning in caplog.text if warning else not caplog.text
