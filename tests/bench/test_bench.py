"""Verdicts come from made-up timings here; no test depends on how long anything takes."""

from itertools import cycle

import pandas as pd
import pytest

from helpers import cli, cli_rows, write
from rollmill.bench import suite
from rollmill.bench.baseline import Baseline, judge_ratio, speed_ratio
from rollmill.bench.timing import Sample, Speed, Spread
from rollmill.games.poker import Poker
from rollmill.runs.machine import cpu_name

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
    assert "another CPU type, Abacus" in cli(*QUICK, "--against=foreign.parquet").stderr
    assert "not a file from" in cli(*QUICK, "--against", write("junk", "junk"), code=2).stderr
