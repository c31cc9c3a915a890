"""Exact answers never hold up or fail a simulation."""

import threading

import pytest

import rollmill
from helpers import counts, saved_trials, wait_until
from rollmill.config import deadline
from rollmill.games.poker import Poker


@pytest.mark.parametrize("error", [MemoryError, RecursionError, SystemExit])
def test_a_failed_exact_answer_costs_only_itself(monkeypatch, caplog, error):
    solve, sweep = Poker.solve, {"cards": [5, 6]}
    plain = counts(rollmill.run("poker", sweep=sweep, trials=1000))

    def failing(setup):
        if setup.cards == 5:
            raise error
        return solve(setup)

    monkeypatch.setattr(Poker, "solve", failing)
    run = rollmill.run("poker", sweep=sweep, trials=1000)
    assert counts(run) == plain
    assert list(run.results.exact.isna()) == list(run.results.cards == 5)
    assert f"cards = 5: failed: {error.__name__}" in caplog.text


def test_trials_are_played_and_saved_while_the_answer_is_worked_out(here, monkeypatch):
    solve = Poker.solve
    monkeypatch.setattr(
        Poker, "solve", lambda s: wait_until(lambda: saved_trials("out")) and solve(s)
    )
    assert rollmill.run("poker", trials=1000, out="out").results.exact.notna().all()


def test_a_time_limit_leaves_slow_answers_to_later_runs_which_take_them_first(here, monkeypatch):
    solve, released, solved = Poker.solve, threading.Event(), []

    def one_a_run(setup):
        if solved:
            released.wait(60)
        solved.append(setup)
        return solve(setup)

    rollmill.run("poker", sweep={"cards": [5, 6]}, trials=1)
    monkeypatch.setattr(Poker, "solve", one_a_run)
    monkeypatch.setattr(deadline, "_GRACE_SECONDS", 3)
    known = []
    for _ in range(2):
        solved.clear()
        rows = rollmill.run("poker", sweep={"cards": [5, 6]}, time="0.1s", out="out").results
        known.append(set(rows.cards[rows.exact.notna()]))
        assert rows.trials.min() > 0
    released.set()
    assert known == [{5}, {5, 6}]
