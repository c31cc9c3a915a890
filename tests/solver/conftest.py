"""The solver's tests measure time in steps, so that no result depends on the machine's speed."""

import pytest

from rollmill.solver.budget import STEPS_A_SECOND, Budget


@pytest.fixture(autouse=True)
def _time_in_steps(monkeypatch):
    monkeypatch.setattr(Budget, "_clock", lambda budget: budget.spent / STEPS_A_SECOND)
