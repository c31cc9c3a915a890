"""Verdicts come from made-up timings here; no test depends on how long anything takes."""

import threading
import time
from itertools import chain, count, cycle, repeat

import pandas as pd
import pytest

from helpers import ROOT, cli, cli_rows, write
from rollmill.bench import clock, suite, timing
from rollmill.bench.baseline import Baseline, judge_ratio, speed_ratio
from rollmill.bench.timing import Sample, Speed, Spread
from rollmill.games.own.compiled import sweeps, tiers
from rollmill.games.poker import Poker
from rollmill.runs.machine import cpu_name
from rollmill.usercode.patience import StoppedError

USUAL = Speed(Spread(100, 99, 101), calibration_seconds=1)
QUICK = ["bench", "poker-5", "--time=0.01s", "--workers=2"]


@pytest.mark.parametrize(
    ("now", "verdict"),
    [
        ((100, 98, 102), "same"),
        ((77, 75, 79), "slower"),
        ((130, 125, 135), "faster"),
        ((85, 70, 100), "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(now, verdict):
    assert judge_ratio(speed_ratio(Speed(Spread(*now), 1), USUAL), 0.15) == verdict


def test_a_machine_much_busier_than_the_baselines_gives_no_verdict():
    busy = Speed(Spread(80, 79, 81), calibration_seconds=1.7)
    assert judge_ratio(speed_ratio(busy, USUAL), 0.15) == "inconclusive"


def run_with(monkeypatch, spells, baseline=None):
    """Run poker-5 on a made-up machine: each round has a calibration time and a kernel's time."""
    rounds = iter(spells)

    def take_samples(benchmarks, calibration, seconds):
        for load, taken in next(rounds):
            benchmarks[0].samples += [Sample(load, 1 / taken)] * 20

    monkeypatch.setattr(suite, "take_samples", take_samples)
    return suite.run_suite(["poker-5"], 0, 1, baseline, 0.15)


@pytest.mark.parametrize("sensitivity", [1.2, 1.45, 1.9])
@pytest.mark.parametrize(("cost", "verdict"), [(1, "same"), (1.29, "slower")])
@pytest.mark.parametrize("busy_first", [True, False])
def test_a_verdict_waits_for_a_load_like_the_baselines(
    monkeypatch, here, sensitivity, cost, verdict, busy_first
):
    quiet, busy = (1, 1), (1.3, sensitivity)
    then, now = (busy, quiet) if busy_first else (quiet, busy)
    suite.save_suite(run_with(monkeypatch, [[then]]), here / "base.parquet")
    spells = cycle([[(load, taken * cost)] for load, taken in (now, now, now, then)])
    table = run_with(monkeypatch, spells, Baseline.read(here / "base.parquet"))
    assert table.columns["verdict"] == [verdict]


@pytest.mark.parametrize(("cost", "verdict"), [(1, "same"), (1.29, "slower")])
def test_a_baseline_keeps_its_busy_moments_too(monkeypatch, here, cost, verdict):
    suite.save_suite(run_with(monkeypatch, [[(1, 1), (1.3, 1.9)]]), here / "base.parquet")
    baseline = Baseline.read(here / "base.parquet")
    (row,) = run_with(monkeypatch, cycle([[(1.3, 1.9 * cost)]]), baseline).rows()
    assert (row["verdict"], row["ratio"]) == (verdict, pytest.approx(1 / cost, rel=1e-3))


def test_a_slowdown_shows_against_a_busy_baseline_though_the_machine_stays_quiet():
    busy = Baseline("", {"poker-7": Speed(Spread(100, 97, 103), calibration_seconds=1.4)})
    for score, verdict in (78, "slower"), (100, "inconclusive"):
        now = Speed(Spread(score, score - 1, score + 1), 1)
        assert judge_ratio(busy.ratio("poker-7", [now]), 0.15) == verdict


def test_a_baseline_of_few_benchmarks_is_sampled_for_longer(monkeypatch):
    asked = []

    def take_samples(benchmarks, calibration, seconds):
        asked.append(seconds)
        benchmarks[0].samples.append(Sample(1, 1))

    monkeypatch.setattr(suite, "take_samples", take_samples)
    for saving in False, True:
        suite.run_suite(["poker-5"], 2, 1, None, 0.15, saving)
    assert asked == [2, 10]


def test_a_vague_baseline_gets_more_samples(monkeypatch):
    rounds = iter([range(80, 121, 5), [100] * 30])

    def take_samples(benchmarks, calibration, seconds):
        benchmarks[0].samples += [Sample(1, rate) for rate in next(rounds)]

    monkeypatch.setattr(suite, "take_samples", take_samples)
    (row,) = suite.run_suite(["poker-5"], 0, 1, None, 0.15, saving=True).rows()
    assert (row["samples"], row["score_low"], row["score_high"]) == (39, 100, 100)


def test_a_baseline_without_levels_of_load_still_opens(monkeypatch, here):
    stored = ROOT / "tests/fixtures/speed-baseline.parquet"
    pd.read_parquet(stored).drop(columns="busier_scores", errors="ignore").to_parquet("old.parquet")
    baseline = Baseline.read(here / "old.parquet")
    assert baseline.ratio("poker-5", [baseline.speeds["poker-5"]]).middle == 1


def test_time_spent_waiting_counts():
    assert clock.timed(lambda: time.sleep(0.05))[1] >= 0.04


def test_a_game_with_no_exact_answer_is_timed_and_does_not_fail():
    table = suite.run_suite(["holdem-six"], 0, 1, None, 0.15)
    assert (table.columns["check"], suite.has_failed(table)) == (["no-exact"], False)


def test_a_slow_exact_answer_is_given_up(monkeypatch):
    abandoned = threading.Event()

    def solve(setup):
        assert abandoned.wait(60)
        raise StoppedError

    monkeypatch.setattr(timing, "_SOLVING_SECONDS", 0.01)
    monkeypatch.setattr(Poker, "solve", solve)
    monkeypatch.setattr(Poker, "abandon", lambda setup: abandoned.set())
    assert suite.run_suite(["poker-5"], 0, 1, None, 0.15).columns["check"] == ["no-exact"]


def test_a_slow_spell_gets_more_samples_before_a_verdict(monkeypatch):
    def sampler(spells):
        def take_samples(benchmarks, calibration, seconds):
            score = next(spells)
            for benchmark in benchmarks:
                benchmark.samples += [Sample(1, score)] * 20

        return take_samples

    baseline = Baseline(cpu_name(), {"poker-5": USUAL})
    for spells, verdict in (iter([50, 100, 100, 100]), "same"), (cycle([50]), "slower"):
        monkeypatch.setattr(suite, "take_samples", sampler(spells))
        (row,) = suite.run_suite(["poker-5"], 0, 1, baseline, 0.15).rows()
        assert (row["verdict"], row["samples"] > 20) == (verdict, True)


@pytest.mark.parametrize(("cost", "verdict"), [(1, "same"), (1.29, "slower")])
def test_a_kernel_that_a_busy_moment_picked_is_chosen_again_before_a_verdict(
    monkeypatch, cost, verdict
):
    """The first two choices go to the slower kernel. Its samples would outnumber the rest."""
    picks_table, calls = chain([False, False], repeat(True)), count()

    def choose(engine, stop):
        return tiers.by_table(engine, stop) if next(picks_table) else engine

    def take_samples(benchmarks, calibration, seconds):
        (benchmark,) = benchmarks
        has_table = benchmark.setup._engine.current.loop_name == "table"
        score = (100 if has_table else 77) / cost
        benchmark.samples += [Sample(1, score)] * (20 if next(calls) else 1000)

    monkeypatch.setattr(sweeps, "in_chunks_if_faster", choose)
    monkeypatch.setattr(suite, "take_samples", take_samples)
    (row,) = suite.run_suite(["craps"], 0, 1, Baseline(cpu_name(), {"craps": USUAL}), 0.15).rows()
    assert (row["verdict"], row["ratio"]) == (verdict, pytest.approx(1 / cost))
    assert row["check"] == "agrees"


def test_fast_and_wrong_is_a_failure(monkeypatch):
    monkeypatch.setattr(Poker, "count", lambda setup, stream, trials: [trials] + [0] * 9)
    table = suite.run_suite(["poker-5"], 0, 1, None, 0.15)
    assert (table.columns["check"], suite.has_failed(table)) == (["disagrees"], True)


def test_a_saved_baseline_fails_a_slower_run_only_on_its_own_cpu(here):
    assert "poker-5" in cli(*QUICK, "--save=base.parquet").stdout
    saved = pd.read_parquet("base.parquet")
    assert (list(saved.benchmark), saved.cpu[0], saved.check[0]) == (
        ["poker-5"],
        cpu_name(),
        "agrees",
    )
    saved[["score", "score_low", "score_high"]] *= 1e6
    saved.to_parquet("unreachable.parquet")
    assert cli_rows(*QUICK, "--against=unreachable.parquet", code=1)[0]["verdict"] == "slower"
    saved.assign(cpu="Abacus").to_parquet("foreign.parquet")
    assert "another CPU type, Abacus" in cli(*QUICK, "--against=foreign.parquet", code=3).stderr
    assert "not a file from" in cli(*QUICK, "--against", write("junk", "junk"), code=2).stderr
