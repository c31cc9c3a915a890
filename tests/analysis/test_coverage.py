"""Over many seeds, each interval covers the truth, and each verdict is seldom a false alarm.

The trials are drawn by NumPy from laws whose figures are worked out here. `make coverage` takes
many more seeds, and prints each rate.
"""

import os
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rollmill.analysis.precision import progress_of
from rollmill.analysis.results import analyse
from rollmill.config.asking import asked_afresh
from rollmill.config.model import Cell, Claim, Entry, Precision
from rollmill.config.questions import read_question
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Metric
from rollmill.games.model import Setup
from rollmill.games.solutions import Distribution, JointDistribution, Solution
from rollmill.games.tallies import Counts
from rollmill.games.together import CountsTogether, from_whole_table
from rollmill.parsing.figures import Figure
from rollmill.parsing.odds import Reading
from rollmill.runs.derived import play_derived, solve_derived
from rollmill.runs.goals import PrecisionState
from rollmill.runs.view import Shown, View

SEEDS = int(os.environ.get("ROLLMILL_SEEDS", 60))


class Law(Setup, CountsTogether):
    """Two metrics with these joint chances. Its stream is a NumPy generator."""

    record = None

    def __init__(self, xs, ys, weights):
        self.metrics = Metric.numeric("x", xs), Metric.numeric("y", ys)
        self.table = np.array(weights, float) / np.sum(weights)
        self.x, self.y = np.meshgrid(np.array(xs, float), np.array(ys, float), indexing="ij")

    def mean(self, values, given=True):
        return np.average(values, weights=self.table * given)

    def play_together(self, stream, trials, groups):
        counts = stream.multinomial(trials, self.table.ravel()).reshape(self.table.shape)
        return from_whole_table(self.metrics, trials, counts, groups)

    def play(self, stream, trials):
        return self.play_together(stream, trials, ()).counts

    def solve(self):
        margins = zip(self.metrics, (self.table.sum(1), self.table.sum(0)), strict=True)
        return Solution({m.name: Distribution.in_order(m.outcomes, p.tolist()) for m, p in margins})

    def solve_together(self, names):
        pairs = product(*(metric.outcomes for metric in self.metrics))
        return JointDistribution(dict(zip(pairs, self.table.ravel().tolist(), strict=True)))

    def truths(self):
        x, y, mean = self.x, self.y, self.mean
        covariance = mean(x * y) - mean(x) * mean(y)
        variances = [mean(each**2) - mean(each) ** 2 for each in (x, y)]
        below = np.cumsum(self.table.sum(1))
        return {
            "x >= 1 and y >= 1": mean((x >= 1) & (y >= 1)),
            "x > y": mean(x > y),
            "x >= 1 given y >= 1": mean(x >= 1, y >= 1),
            "mean(x)": mean(x),
            "mean(x - 2 * y)": mean(x - 2 * y),
            "mean(x) given y >= 1": mean(x, y >= 1),
            "sd(x)": variances[0] ** 0.5,
            "quantile(x, 0.7)": x[np.searchsorted(below, 0.7), 0],
            "correlation(x, y)": covariance / np.prod(variances) ** 0.5,
        }


LAWS = {
    "dice": Law(range(6), range(6), [[1 + 3 * (a == b) for b in range(6)] for a in range(6)]),
    "rare pair": Law([0, 1], [0, 1], [[9700, 140], [140, 20]]),
    "jackpot": Law([0, 2, 5000], [0, 1], [[3000, 2500], [2000, 2499], [0.2, 0.8]]),
}


def entry_of(metrics, number=0, experiment="e", **more):
    cell = Cell(str(number), "made-up", 1, "plain", tuple(metrics))
    return Entry(experiment, cell, {}, {"number": number}, **more)


def results_over_seeds(law, trials, entries, solution=None, alpha=1e-6):
    shown = [
        Shown(play_derived(law, entry.derived, np.random.default_rng(seed), trials))
        for seed, entry in enumerate(entries)
    ]
    solutions = {entry.cell.id: solution for entry in entries if solution}
    return analyse(View(entries, solutions=solutions, alpha=alpha), shown)


def assert_rare(name, misses, rate=0.05):
    """Fail if the misses are too many for that rate, at a level of 1 in 1,000."""
    print(f"\n{name:<58}{np.mean(misses):>7.2%} of {len(misses):,}", end=" ")
    assert stats.binom.sf(np.sum(misses) - 1, len(misses), rate) > 1e-3, name


def claim_of(text, metrics, low, high, sample=None):
    figure = Figure(F(low + high) / 2, F(low), F(high))
    return Claim(read_question(text, text, metrics), "", None, F(1), (Reading(figure),), sample)


@pytest.mark.parametrize(("name", "trials"), [("dice", 60), ("rare pair", 1000), ("jackpot", 3000)])
def test_each_interval_covers_and_a_right_simulation_seldom_disagrees(name, trials):
    law = LAWS[name]
    truths = law.truths()
    entries = [entry_of(law.metrics, seed) for seed in range(SEEDS)]
    entries = asked_afresh(entries, {"ask": list(truths)})
    solution = solve_derived(law, entries[0].derived, law.solve())
    # The seeds are the cells of one run, so this gives each of them 5%.
    results = results_over_seeds(law, trials, entries, solution, alpha=0.05 * SEEDS)
    for question, rows in results.table("answers").frame().groupby("question"):
        truth = truths[question]
        assert list(rows.exact) == pytest.approx([truth] * SEEDS)
        assert_rare(
            f"{name}: interval misses {question}", (truth < rows.ci_low) | (truth > rows.ci_high)
        )
    assert_rare(
        f"{name}: any disagrees", [bool(cell.verdicts["disagrees"]) for cell in results.cells]
    )


@pytest.mark.parametrize("bounds", [{"x": Bounds(0, 5000)}, {}], ids=["bounded", "unbounded"])
def test_with_no_exact_answer_a_claimed_mean_is_seldom_misjudged(bounds):
    law, metrics = LAWS["jackpot"], [Metric.undeclared("x"), Metric.undeclared("y")]
    truth = law.truths()["mean(x)"]
    # The second is the mean without the jackpot, which most samples suggest.
    claims = claim_of("mean(x)", metrics, truth, truth), claim_of("mean(x)", metrics, 0.7, 1.1)
    entries = [entry_of(metrics, seed, claims=claims, bounds=bounds) for seed in range(SEEDS)]
    verdicts = results_over_seeds(law, 5000, entries, alpha=0.05).table("claims").frame().verdict
    assert_rare(f"bounds {bool(bounds)}: a true mean is refuted", verdicts[::2] == "refuted")
    assert_rare(f"bounds {bool(bounds)}: a false mean holds", verdicts[1::2] == "holds")
    assert bounds or set(verdicts) == {"undecided"}


@pytest.mark.parametrize("width", [0.3, 0.05])
def test_a_stop_on_the_precision_of_a_skewed_mean_covers(width):
    law, metrics = LAWS["jackpot"], [Metric.undeclared("x"), Metric.undeclared("y")]
    watch = read_question("mean(x)", "mean(x)", metrics)
    unbounded = entry_of(metrics, questions=(watch,), precision=Precision(width, True, watch))
    entry, shown = replace(unbounded, bounds={"x": Bounds(0, 5000)}), []
    for seed in range(SEEDS):
        stream = np.random.default_rng(seed)
        earlier, tally = Counts(), law.play(stream, 4096)
        assert progress_of(unbounded, Solution(), tally) is PrecisionState.UNBOUNDED
        while progress_of(entry, Solution(), tally, earlier) is not PrecisionState.PRECISE:
            earlier, tally = tally, tally + law.play(stream, tally.trials)
        shown.append(Shown(tally))
    rows = analyse(View([entry] * SEEDS), shown).table("answers").frame()
    truth = law.truths()["mean(x)"]
    assert_rare(
        f"a stop at {width:.0%} misses the mean", (truth < rows.ci_low) | (truth > rows.ci_high)
    )


@pytest.mark.parametrize("sides", [6, 20])
def test_a_fair_die_is_seldom_refuted_by_counts_of_all_its_faces(sides):
    metrics, rolls = [Metric.numeric("face", range(sides))], 50 * sides
    solution = Solution({"face": Distribution({str(n): F(1, sides) for n in range(sides)})})

    def is_refuted(counts):
        claims = tuple(
            claim_of(f"face == {face}", metrics, 0, 0, (int(hits), rolls))
            for face, hits in enumerate(counts)
        )
        view = View([entry_of(metrics, claims=claims)], solutions={"0": solution})
        return analyse(view, [Shown()]).refutes

    draws = np.random.default_rng(sides).multinomial(rolls, [1 / sides] * sides, SEEDS)
    assert_rare(f"a fair d{sides} has a face refuted", list(map(is_refuted, draws)))
    assert is_refuted([90, 10, *[50] * (sides - 2)])


@pytest.mark.parametrize("cells", [2, 8])
def test_among_equal_cells_the_best_is_seldom_left_out(cells):
    metrics, rng = [Metric.yes_no("win")], np.random.default_rng(cells)
    chances = [0.3] * cells + [0.2]
    places = list(product(range(SEEDS), enumerate(chances)))
    entries = [entry_of(metrics, number, str(seed)) for seed, (number, _) in places]
    wins = [int(rng.binomial(4000, chance)) for _, (_, chance) in places]
    shown = [Shown(Counts.in_order(metrics, 4000, [won, 4000 - won])) for won in wins]
    results = analyse(View(asked_afresh(entries, {"maximize": "win"})), shown)
    best = pd.DataFrame(results.table("answers").rows()).best.to_numpy().reshape(SEEDS, -1)
    assert_rare(f"any of {cells} equal cells is left out of best", ~best[:, :-1].all(axis=1))
    assert not best[:, -1].any()
