"""What a whole run keeps of its bare kernel's rate, saving included, and what two workers add."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean, median
from typing import Any
from unittest import mock

import rollmill
from rollmill.bench.targets import Workload
from rollmill.bench.timing import find_benchmarks
from rollmill.games.yahtzee_turn.bitwise import turns
from rollmill.games.yahtzee_turn.bitwise.kernel import play_turns
from rollmill.sampling.streams import open_stream

ROUNDS, BATCHES = 11, 100


def bare_rate(workload: Workload, threads: int) -> float:
    trials = BATCHES * workload.setup.batch_trials
    streams = [open_stream(0, workload.cell.id, batch) for batch in range(threads)]
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(workload.setup.play, streams, [trials] * threads))
    return threads * trials / (time.perf_counter() - start)


def run_rate(workload: Workload, workers: int) -> float:
    trials = workers * BATCHES * workload.setup.batch_trials
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        rollmill.run(workload.cell.game, trials=trials, workers=workers, out=folder)
        return trials / (time.perf_counter() - start)


def share_in_kernel(workload: Workload) -> float:
    """Unlike a ratio of two rates, this does not wander with the machine's speed."""
    seconds = []

    def timed(*arguments: Any) -> None:
        start = time.perf_counter()
        play_turns(*arguments)
        seconds.append(time.perf_counter() - start)

    with mock.patch.object(turns, "play_turns", timed):
        rate = run_rate(workload, 1)
    return sum(seconds) * rate / (BATCHES * workload.setup.batch_trials)


def main() -> None:
    workload = find_benchmarks(["turn-abandon"])["turn-abandon"]
    rollmill.run(workload.cell.game, trials=1)
    rounds = []
    for _ in range(ROUNDS):
        # A bare kernel comes before and after each run, so that a drift in speed cancels out.
        before, one, after = bare_rate(workload, 1), run_rate(workload, 1), bare_rate(workload, 1)
        two, both = run_rate(workload, 2), bare_rate(workload, 2)
        rounds.append((one / geometric_mean([before, after]), two / one, both / after))
    kept, scaling, allowed = map(median, zip(*rounds, strict=True))
    print(f"A run keeps {kept:.1%} of the bare kernel's rate.")
    inside = median(share_in_kernel(workload) for _ in range(3))
    print(f"It spends {inside:.1%} of its time inside the kernel.")
    print(f"Two workers give {scaling:.2f} times one; two bare kernels give {allowed:.2f}.")


if __name__ == "__main__":
    main()
