"""The process behind a `Revision`: it answers each benchmark's name with a rate.

It is run as a script, and may find an earlier rollmill on its path. So it uses only the few names
that every release has.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from rollmill import ConfigError, RunError
from rollmill.bench.timing import Benchmark, find_benchmarks

_THREADS = 9


def serve(targets: list[str], settings: dict[str, object]) -> None:
    # Whatever a game prints, even from a process of its own, must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    benchmarks: dict[str, Benchmark] = {}
    errors = []
    for names in [[each] for each in targets] or [[]]:
        try:
            found = find_benchmarks(names, settings) if settings else find_benchmarks(names)
            benchmarks |= {name: Benchmark(name, workload) for name, workload in found.items()}
        except (ConfigError, RunError) as error:
            errors.append(str(error))
    compiled = {name: getattr(each.setup, "is_compiled", True) for name, each in benchmarks.items()}
    print(json.dumps({"compiled": compiled, "errors": errors}), file=answers)
    # As in `take_samples`, so that no one place of a stack in memory decides the result.
    threads = {name: cycle(range(_THREADS)) for name in benchmarks}
    pools = [ThreadPoolExecutor(1) for _ in range(_THREADS)]
    for name in map(json.loads, sys.stdin):
        benchmark = benchmarks[name]
        trials = getattr(benchmark, "sample_trials", benchmark.setup.batch_trials // 4)
        seconds = pools[next(threads[name])].submit(benchmark.play, trials).result()
        print(trials / seconds, file=answers)


if __name__ == "__main__":
    serve(*json.loads(sys.argv[1]))
