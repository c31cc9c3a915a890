import pytest

from games.own.playing import game_file
from helpers import stream
from rollmill import ConfigError
from rollmill.config.plans import read_plan


def test_a_long_sweep_plays_no_trial_of_its_late_cells_until_their_turn(here):
    file = game_file("def play(chance, n=1):\n    return {'x': n // (n < 99) if n > 97 else n > 0}")
    setups = read_plan(file, {"trials": 10}, {"sweep": {"n": "1..99"}}).entry_setups
    assert setups[97].play(stream(), 5).hits == {"x": {"98": 5}}
    assert setups[97].metrics != setups[0].metrics
    with pytest.raises(ConfigError, match="ZeroDivisionError"):
        setups[98].compile()


def test_cells_whose_metrics_depend_on_their_parameters_each_have_their_own(here):
    file = game_file(
        "def play(chance, n=1):\n    return {f'x{at}': 1 for at in range(1 + n // 90)}"
    )
    setups = read_plan(file, {"trials": 10}, {"sweep": {"n": "1..90"}}).entry_setups
    assert [len(setup.metrics) for setup in setups] == [1] * 89 + [2]
