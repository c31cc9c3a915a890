"""Each kernel on one core, beside other ways to do its work, and as a share of its limit."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from statistics import median

import numpy as np

import loop_baselines
import numpy_baselines
import poker_peers
from rollmill.bench.targets import Workload
from rollmill.bench.timing import find_benchmarks
from rollmill.sampling.compiler import kernel
from rollmill.sampling.generator import fill
from rollmill.sampling.streams import Stream, aligned, open_stream

ROUNDS = 15
# The bits that a trial's draws hold: fifteen dice, or the cards or balls in order.
ENTROPY = {
    "turn-abandon": 15 * math.log2(6),
    "turn-target": 15 * math.log2(6),
    "turn-user": 15 * math.log2(6),
    "poker-5": math.log2(math.perm(52, 5)),
    "poker-7": math.log2(math.perm(52, 7)),
    "aces-in-5": math.log2(math.perm(52, 5)),
    "lotto-7-of-40": math.log2(math.perm(40, 8)),
    "thumbs-5": 5 * math.log2(3),
}
# A user's strategy is set against the baselines of `abandon`.
BASELINE_OF = {"turn-user": "turn-abandon"}
Contender = Callable[[], int]


@kernel
def _refill(stream: Stream, words: Stream, times: int) -> None:
    for _ in range(times):
        fill(stream, words)


def random_bits() -> int:
    words = aligned(2048, np.uint64)
    _refill(open_stream(0, "0", 0), words, 20_000)
    return 20_000 * 8 * words.nbytes


def own_kernel(workload: Workload) -> int:
    workload.setup.play(open_stream(0, workload.cell.id, 0), workload.setup.batch_trials)
    return workload.setup.batch_trials


def trials_of(play: Callable[[], list[int]], times: int) -> int:
    return sum(sum(play()) for _ in range(times))


def rates(contenders: Mapping[str, Contender]) -> dict[str, float]:
    """Time the contenders in turn, so that a slow spell falls on all, and take medians."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + ROUNDS):
        for name, contender in contenders.items():
            start = time.perf_counter()
            samples[name].append(contender() / (time.perf_counter() - start))
    return {name: median(own[1:]) for name, own in samples.items()}


def main() -> None:
    python, numba = loop_baselines.baselines(False), loop_baselines.baselines(True)
    print(f"{'workload':15}{'M/s':>7}{'of limit':>10}   times as fast as (M/s)")
    for name, bits in ENTROPY.items():
        base = BASELINE_OF.get(name, name)
        contenders: dict[str, Contender] = {
            "rollmill": partial(own_kernel, find_benchmarks([name])[name]),
            "bits": random_bits,
            "Python": partial(trials_of, partial(python[base], 3000), 1),
            "NumPy": partial(trials_of, numpy_baselines.BASELINES[base], 10),
            "Numba": partial(trials_of, partial(numba[base], 200_000), 1),
        }
        measured = rates(contenders | (poker_peers.peers(int(name[-1])) if "poker" in name else {}))
        own, limit = measured.pop("rollmill"), measured.pop("bits") / bits
        others = (f"{who} {own / rate:,.0f}x ({rate / 1e6:.3g})" for who, rate in measured.items())
        print(f"{name:15}{own / 1e6:7,.0f}{own / limit:10.0%}   {', '.join(others)}")


if __name__ == "__main__":
    main()
