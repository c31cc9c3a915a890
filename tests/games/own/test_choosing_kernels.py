"""Timing a kernel against the one in hand, on a clock that only the kernels move."""

import math
from types import SimpleNamespace

import pytest

from rollmill.games.own.compiled import tiers
from rollmill.games.own.engines import Stop


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, thread_time=lambda: clock.now)
    monkeypatch.setattr(tiers, "time", clock)
    return clock


class Kernel:
    def __init__(self, clock, seconds, errs=False):
        """`seconds` takes the number of the call, from 1, and its trials."""
        self.clock, self.seconds, self.errs, self.calls = clock, seconds, errs, 0

    def counts(self, key, trials, stop):
        self.calls += 1
        self.clock.now += self.seconds(self.calls, len(trials))
        return len(trials) + self.errs


def test_the_cost_of_a_call_does_not_hide_a_faster_kernel(clock):
    old = Kernel(clock, lambda call, trials: (0.01 if call == 1 else 1e-4) + 2e-9 * trials)
    new = Kernel(clock, lambda _, trials: 1e-4 + 1e-9 * trials)
    assert tiers._share_of_time(new, old, Stop()) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("lucky", range(3, 12))
def test_one_quiet_moment_of_a_busy_machine_decides_nothing(clock, lucky):
    old = Kernel(clock, lambda call, trials: 1e-6 * trials * (1 if call == lucky else 2))
    new = Kernel(clock, lambda _, trials: 1e-6 * trials)
    assert tiers._share_of_time(new, old, Stop()) == pytest.approx(0.5)


def test_a_slow_game_is_timed_only_a_few_times(clock):
    old, new = (Kernel(clock, lambda _, trials: 1e-3 * trials) for _ in range(2))
    assert tiers._share_of_time(new, old, Stop()) == pytest.approx(1)
    assert old.calls <= 5


def test_a_kernel_that_counts_otherwise_is_never_faster(clock):
    old = Kernel(clock, lambda _, trials: 1e-6 * trials)
    new = Kernel(clock, lambda _, trials: 1e-9 * trials, errs=True)
    assert tiers._share_of_time(new, old, Stop()) == math.inf
