"""The cells of a sweep share a kernel, and play the trials that they would alone."""

from pathlib import Path

import pytest

from games.own.playing import KEY
from rollmill.games import find_game
from rollmill.games.own.compiled import choosing
from rollmill.games.own.engines import PlainEngine, Stop


def wager(chance, dice=2, sides=6, p=0.5, doubled=False, name="pot"):
    pot = sum(chance.dice(dice, sides)) * (2 if doubled else 1)
    return {"won": chance.coin(p), "pot": pot + chance.die(sides) + len(name)}


@pytest.fixture
def kernels(monkeypatch):
    written, write = [], choosing.write_kernel
    monkeypatch.setattr(choosing, "write_kernel", lambda *given: written.append(1) or write(*given))
    return written


def sweep(function, cells):
    game = find_game(function)
    return [game.prepare(game.parameters.read(cell), Path()) for cell in cells]


def assert_plays_as_python(setup):
    in_python = PlainEngine(setup._program).counts(KEY, range(300), Stop())
    assert setup.play(KEY.stream(0), 300) == in_python
    assert setup.notes == ()


def test_numbers_are_arguments_until_a_cell_plays_for_long(kernels):
    cells = [
        (0, 1, 0.5, False),
        (2, 6, 0.1, True),
        (5, 6, 1.0, False),
        (13, 2, 0.0, True),
        (3, 2**40, 0.3, False),
    ]
    setups = sweep(
        wager, [dict(zip(("dice", "sides", "p", "doubled"), each, strict=True)) for each in cells]
    )
    for setup in setups:
        assert_plays_as_python(setup)
    assert len(kernels) == 1
    setups[2].reach_full_speed()
    assert_plays_as_python(setups[2])
    assert len(kernels) == 2


def test_cells_that_differ_in_more_than_numbers_have_a_kernel_for_each_difference(kernels):
    for setup in sweep(
        wager, [{"name": name, "sides": n} for name in ("a", "bb") for n in (3, 4, 5)]
    ):
        assert_plays_as_python(setup)
    assert len(kernels) == 2


def test_a_cell_that_the_shared_kernel_cannot_play_gets_its_own():
    def label(chance, scale=1.0):
        return f"{scale:.1f}" if chance.coin() else "none"

    for setup in sweep(label, [{"scale": each} for each in (0.5, 1.5, 2.5)]):
        assert_plays_as_python(setup)
