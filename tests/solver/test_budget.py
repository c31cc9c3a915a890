"""The time and memory that exact answers may take, from the config to the cache."""

from fractions import Fraction

import numpy as np
import psutil
import pytest

import rollmill
from helpers import prepare
from rollmill.config.plans import read_plan
from rollmill.games.own import answers, exact
from rollmill.games.solutions import Solution
from rollmill.solver.budget import Allowance, Budget


@pytest.fixture
def attempts(monkeypatch):
    """Replace the solver by one that needs a minute, and list the allowance of each call."""
    seen, saved = [], {}

    def solve(program, budget):
        seen.append(budget.allowance)
        too_little = budget.allowance.seconds < 60
        return Solution(obstacle="too many states" if too_little else None, gave_up=too_little)

    monkeypatch.setattr(answers, "solved_by_either", solve)
    monkeypatch.setattr(answers, "read_sealed", lambda _, key: saved.get(key))
    monkeypatch.setattr(answers, "write_sealed", lambda _, key, kept: saved.update({key: kept}))
    return seen


def test_giving_up_is_remembered_until_the_allowance_is_larger(attempts):
    setup = prepare("craps")
    tried = [Allowance(), Allowance(memory=2 * 10**9), Allowance(60)]
    for setup.allowance in (tried[0], tried[0], Allowance(1), *tried[1:], Allowance(99), tried[0]):
        solution = setup.solution()
    assert attempts == tried
    assert solution.obstacle is None


def test_being_stopped_is_not_remembered(attempts, monkeypatch):
    setup, solve = prepare("craps"), answers.solved_by_either
    with monkeypatch.context() as interrupted:
        interrupted.setattr(
            answers, "solved_by_either", lambda *all: setup.abandon() or solve(*all)
        )
        setup.solution()
    setup.solution()
    assert len(attempts) == 2


@pytest.mark.parametrize(
    ("top", "own", "flags", "allowance"),
    [
        ({}, {}, {}, Allowance(10, 10**9)),
        ({"solve": "5m", "solve_memory": "4 GB"}, {}, {}, Allowance(300, 4 * 10**9)),
        ({"solve": "5m"}, {"solve": False}, {}, Allowance(0)),
        ({}, {"solve": "1h"}, {"solve": "Off"}, Allowance(0)),
        ({"solve": False}, {}, {"solve": "true"}, Allowance()),
    ],
)
def test_a_flag_beats_an_experiment_which_beats_the_top_of_the_file(top, own, flags, allowance):
    plan = read_plan(top | {"experiment": [{"game": "poker"} | own]}, flags)
    for each in plan, read_plan(plan.config):
        found = each.entry_setups[0].allowance
        assert (found.seconds, found.memory) == (allowance.seconds, allowance.memory)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"solve": 5}, '"5m", or "off"'), ({"solve_memory": 4}, '"4GB"'), ({"solve": "x"}, "solve")],
)
def test_a_bad_allowance_is_refused(settings, message):
    with pytest.raises(rollmill.ConfigError, match=message):
        rollmill.exact("poker", **settings)


def test_a_parameter_named_solve_stays_the_games():
    def play(chance, solve=2):
        return chance.die(solve)

    assert len(rollmill.exact(play, solve=3)) == 3
    setup = read_plan(play, {"solve": "1m"}, {"solve": 4}).entry_setups[0]
    assert (setup.params, setup.allowance.seconds) == ({"solve": 4}, 60)


@pytest.mark.parametrize("game", ["thumbs", "craps"])
def test_solve_off_leaves_the_simulation_alone(game):
    results = rollmill.run(game, trials=100, workers=1, solve=False).results
    assert results.exact.isna().all()
    assert set(results.verdict) == {"no-exact"}


def test_built_in_games_go_as_far_as_the_allowance():
    setup = prepare("holdem", hands=["AKs", "QQ"], board="2c7d9h")
    setup.allowance = Allowance(seconds=1e-9)
    assert "--solve 20s is likely to do" in setup.solution().obstacle
    setup.allowance = Allowance()
    assert setup.solution().distributions


def test_large_states_end_at_the_memory_allowed():
    def play(chance):
        grid = np.zeros((300, 300))
        for _ in range(5):
            grid[chance.die(300) - 1, chance.die(300) - 1] += 1
        return int(grid.max())

    process, sizes = psutil.Process(), []
    allowance = Allowance(seconds=3600, memory=10**8)
    budget = Budget(allowance, lambda: sizes.append(process.memory_info().rss))
    solution = exact.solve_function(play, {}, budget)
    assert solution.gave_up
    assert "--solve-memory" in solution.obstacle
    assert max(sizes) - sizes[0] < allowance.memory


def test_a_fraction_as_a_parameter_stays_exact():
    def play(chance, p):
        return chance.coin(p) and chance.choice([True, False], [p, 1 - p])

    p = Fraction(10**20 + 1, 7 * 10**20)
    assert exact.solve_function(play, {"p": p}).distributions["result"].chances["yes"] == p * p


def test_metrics_are_solved_together():
    def play(chance):
        low, high = chance.dice(2, 2)
        return {"low": low, "same": low == high, "other": chance.die(10**9)}

    assert prepare(play).solve_together(["same", "low"]).chances == {
        ("yes", "1"): Fraction(1, 4),
        ("yes", "2"): Fraction(1, 4),
        ("no", "1"): Fraction(1, 2),
    }
