"""Seeded random programs, against a walk over their paths."""

from types import FunctionType

import pytest

from every_path import assert_agrees, walked
from generated_games import Writer
from rollmill.games.own.exact import solve_function
from rollmill.solver.running import loops

GAMES_A_BATCH = 25


@pytest.mark.parametrize("batch", range(6))
def test_generated_games_have_the_chances_of_their_paths(batch, tmp_path, monkeypatch):
    monkeypatch.setattr(loops, "_SPARE_STEPS", 5000)
    checked = 0
    for seed in range(batch * GAMES_A_BATCH, (batch + 1) * GAMES_A_BATCH):
        file = tmp_path / f"game_{seed}.py"
        file.write_text(Writer(seed).game())
        names = {}
        FunctionType(compile(file.read_text(), file, "exec"), names)()
        walk = walked(names["play"], most_paths=800)
        if walk.counted and walk.unwalked < 0.02:
            assert_agrees(solve_function(names["play"], {}), walk)
            checked += 1
    assert checked >= GAMES_A_BATCH // 2
