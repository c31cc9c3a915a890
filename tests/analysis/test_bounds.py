"""No verdict and no stop outruns its evidence."""

import pytest

import rollmill
from helpers import cli, write
from rollmill import ConfigError, RunError

TABLE = {"pays": [0, 2]}
MEANS = [{"statistic": "mean", "value": value} for value in ("0.9", "1.4")]


def jackpot(chance):
    """Its mean is 1.39999991, and nearly every sample suggests 0.9."""
    if chance.coin(1e-7):
        return {"pay": 5_000_000}
    return {"pay": 2 if chance.die(100) <= 45 else 0}


def opaque(chance):
    return {"pay": TABLE["pays"][chance.die(100) <= 45]}


def test_a_jackpot_in_the_code_widens_the_interval_and_leaves_claims_open():
    run = rollmill.run(jackpot, trials=1e6, solve=False, claim=MEANS)
    assert list(run.claims.verdict) == ["undecided", "undecided"]
    assert run.summary.ci_low[0] < 1.4 < run.summary.ci_high[0]


def test_a_scripts_range_is_read_too_and_explains_its_wide_interval(here):
    write("a.py", "import random\ndef play():\n    return 1e6 if random.random() < 1e-12 else 0")
    run = rollmill.run("a.py", trials=1000, solve=False)
    assert run.summary.ci_high[0] > 1000
    assert "could be as high as 1,000,000" in " ".join(repr(run).split())


def test_a_claimed_mean_is_undecided_until_its_range_is_given():
    claims = rollmill.run(opaque, trials=1e5, solve=False, claim=MEANS).claims
    assert list(claims.verdict) == ["undecided", "undecided"]
    assert "bounds = { pay = [least, most] }" in claims.hint[0]
    bounded = rollmill.run(opaque, trials=1e5, solve=False, claim=MEANS, bounds={"pay": [0, 2]})
    assert list(bounded.claims.verdict) == ["holds", "refuted"]


def test_one_known_end_refutes_only_on_its_own_side():
    claims = [{"statistic": "mean", "value": value} for value in ("0.5", "0.9", "1.4")]
    run = rollmill.run(opaque, trials=1e5, solve=False, claim=claims, bounds={"pay": [0, "inf"]})
    assert list(run.claims.verdict) == ["refuted", "undecided", "undecided"]


def test_a_trial_outside_the_bounds_is_an_error_even_if_it_was_saved_before(here):
    message = r"pay = 2, which is outside \[0, 1\]"
    with pytest.raises(RunError, match=message):
        rollmill.run(opaque, trials=100, solve=False, bounds={"pay": [0, 1]})
    rollmill.run(opaque, trials=100, solve=False, out="out")
    with pytest.raises(RunError, match=message):
        rollmill.run(opaque, trials=100, solve=False, out="out", bounds={"pay": [0, 1]})
    with pytest.raises(ConfigError, match="a trial can give pay = 5000000"):
        rollmill.exact(jackpot, bounds={"pay": [0, 2]})


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"totl": [0, 4]}, 'Did you mean "total"'),
        ({"total": [4, 0]}, "backwards"),
        ({"total": 4}, "the least and the most"),
        ({"total": [0, "many"]}, "expected a number"),
        ([0, 4], "expected a table"),
    ],
)
def test_bounds_that_make_no_sense_are_refused(bounds, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.exact("thumbs", bounds=bounds)


def test_a_mean_stops_a_cell_only_once_its_range_is_known():
    settings = {"watch": "mean(pay)", "precision": "5%", "trials": 1e5}
    unbounded = rollmill.run(opaque, solve=False, **settings)
    assert unbounded.summary.trials[0] == 1e5
    assert "more trials cannot reach it" in " ".join(repr(unbounded).split())
    for known in {"solve": False, "bounds": {"pay": [0, 2]}}, {}:
        run = rollmill.run(opaque, **known, **settings)
        assert run.summary.trials[0] == 4096 and "not reached" not in repr(run)
    assert rollmill.run(jackpot, **settings).summary.trials[0] == 1e5


def test_a_missed_precision_is_stated_with_the_trials_still_needed(here):
    # A chance of a third needs 1.96^2 * 2/9 / 0.001^2, or 853,700 trials.
    config = write("a.toml", 'precision = 0.001\nwatch = "hit"\n[[experiment]]\ngame = "thumbs"')
    said = [repr(rollmill.run(config, trials=1e5, out="out")), cli("compare", "out").stdout]
    said += [rollmill.load("out").report("page.html").read_text(encoding="utf-8")]
    for text in said:
        text = " ".join(text.split())
        assert "precision of ±0.001 for hit was not reached" in text
        assert "About 7.6e5 more trials are needed" in text
    assert "not reached" not in repr(rollmill.run(config, out="out"))


@pytest.mark.parametrize(
    ("outcome", "value", "verdict"),
    [
        ("yes", "2 to 1 against", "holds"),
        ("yes", "1 to 2 against", "refuted"),
        ("yes", "1 to 2 on", "holds"),
        ("yes", "2 to 1 on", "refuted"),
        ("no", "1 to 2 against", "holds"),
        ("no", "1 to 2 on", "refuted"),
        ("no", "2:1 on", "holds"),
    ],
)
def test_odds_that_name_their_side_are_read_as_they_say(outcome, value, verdict):
    claim = {"metric": "hit", "outcome": outcome, "value": value}
    assert rollmill.exact("thumbs", table="claims", claim=[claim]).verdict[0] == verdict
