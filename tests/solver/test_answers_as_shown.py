"""What the tables and the output make of an exact answer."""

import math

import pytest

import rollmill
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Allowance, Budget


def hits_of_two_dice(chance):
    hits = chance.die() >= 2
    if chance.die() >= 2:
        hits += 1
    return {"hits": hits}


def test_true_and_one_are_one_number():
    ask = ["hits >= 1", "hits == 0", "mean(hits)"]
    run = rollmill.run(hits_of_two_dice, trials=2000, workers=1, ask=ask, records=2000)
    assert list(run.answers.exact_fraction) == ["35/36", "1/36", "5/3"]
    assert list(run.results.outcome) == ["0", "1", "2"]
    assert run.ok
    assert run.records().hits.mean() == pytest.approx(run.answers.estimate[2])


def test_a_number_that_seldom_joins_booleans_counts_in_every_question(caplog):
    def play(chance):
        return 2 if chance.die(1000) == 1 else chance.coin()

    ask = ["result", "result >= 1", "result == 1", "mean(result)"]
    fractions = list(rollmill.exact(play, ask=ask).exact_fraction)
    assert fractions == ["1001/2000", "1001/2000", "999/2000", "1003/2000"]
    assert not caplog.records


def test_the_text_no_is_not_the_number_zero():
    def play(chance):
        return chance.choice(["no", 0, 1])

    assert list(rollmill.exact(play).outcome) == ["0", "1", "no"]


def streak(chance, length=80):
    heads = 0
    while chance.coin():
        heads += 1
    return heads >= length


@pytest.mark.parametrize("length", [70, 80, 400])
def test_a_chance_in_a_tail_that_was_cut_off_has_bounds_and_no_false_figure(length):
    with pytest.warns(UserWarning, match="tail that was cut off, and is under"):
        (answer,) = rollmill.exact(streak, length=length, ask="result").itertuples()
    assert math.isnan(answer.exact)
    assert answer.exact_low <= 2.0**-length <= answer.exact_high < 1e-20
    results = rollmill.exact(streak, length=length).set_index("outcome")
    assert results.exact_high["yes"] == answer.exact_high
    assert math.isnan(results.exact["yes"])


def test_a_chance_well_above_the_cut_keeps_its_figure():
    (answer,) = rollmill.exact(streak, length=20, ask="result").itertuples()
    assert answer.exact == pytest.approx(2.0**-20, rel=1e-14)


def test_the_output_gives_the_bound_in_place_of_zero():
    lines = repr(rollmill.run(streak, trials=100, workers=1)).splitlines()
    assert "under 2.2e-22" in next(line for line in lines if line.strip().startswith("yes"))


def test_a_mean_that_lies_wholly_in_the_tail_is_not_zero():
    def play(chance):
        return int(streak(chance))

    distribution = solve_function(play, {}).distributions["result"]
    assert (list(distribution.chances), distribution.moments) == (["0"], 0)


def test_an_unused_line_that_is_too_much_to_check_leaves_no_answer():
    def play(chance):
        first = chance.die()
        history = "".join([str(chance.die(9)) for _ in range(40)])
        _ = 1 / (first - 1 + len(set(history)) // 9)
        return first

    solution = solve_function(play, {}, Budget(Allowance(seconds=0.1)))
    assert not solution.distributions
    assert "might raise an error could not be checked" in solution.obstacle
    with pytest.raises(rollmill.ConfigError, match="ZeroDivisionError"):
        rollmill.run(play, trials=5000, workers=1, solve="off")


def test_a_missing_exact_value_comes_with_its_reason():
    def play(chance):
        return chance.uniform() < 0.5

    with pytest.warns(UserWarning, match="out of reach.*real number"):
        assert rollmill.run(play, trials=100, workers=1).results.exact.isna().all()
