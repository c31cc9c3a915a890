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
    arguments = ()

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


def chosen(monkeypatch, own, table, lanes):
    """`lanes` makes the kernel for a width of vector."""
    monkeypatch.setattr(tiers, "has_wide_vectors", lambda: True)
    monkeypatch.setattr(tiers, "by_table", lambda *_: table)
    monkeypatch.setattr(tiers, "in_lanes", lambda _, width, *__: lanes(width))
    return tiers.in_chunks_if_faster(own, Stop())


def test_a_busy_spell_that_ends_between_candidates_does_not_favour_the_later(clock, monkeypatch):
    """As with `risk`: load hardly slows the cell's own kernel, and the others by half or more."""
    load = [1.6]
    own = Kernel(clock, lambda _, trials: 100e-9 * trials)
    table = Kernel(clock, lambda _, trials: 28e-9 * trials * load[0])

    def lanes(width):
        load[0] = 1
        return Kernel(clock, lambda _, trials: 40e-9 * trials)

    assert chosen(monkeypatch, own, table, lanes) is table


@pytest.mark.parametrize(
    ("times", "winner"),
    [
        ({"table": 1.05, 16: 1.12, 8: 1.08}, "table"),
        ({"table": 1.2, 16: 1.3, 8: 1.15}, "own"),
        ({"table": 0.6, 16: 0.36, 8: 0.38}, 16),
        ({"table": 0.6, 16: 0.7, 8: 0.5}, 8),
    ],
)
def test_the_fastest_candidate_wins_unless_it_is_clearly_slower_than_the_cells_own(
    clock, monkeypatch, times, winner
):
    kernels = {
        name: Kernel(clock, lambda _, trials, share=share: 1e-7 * trials * share)
        for name, share in (times | {"own": 1}).items()
    }
    assert chosen(monkeypatch, kernels["own"], kernels["table"], kernels.get) is kernels[winner]
