"""Checking random programs three ways: in Python, compiled, and by the solvers.

Run `python tests/compiler/fuzzing.py --programs 20000`, or `make fuzz`. It prints each program on
which they differ, and then exits with 1.
"""

import argparse
import faulthandler
import gc
import os
import pickle
import resource
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

if __name__ in ("__main__", "__mp_main__"):
    sys.path[0] = str(Path(__file__).parents[1])

from compiler.random_calls import CallWriter
from compiler.random_objects import ObjectWriter
from every_path import assert_agrees, walked
from games.own.playing import KEY, compiled_rows
from games.own.random_programs import Writer
from rollmill.compiler.front.translation import UntranslatableError
from rollmill.games.own.compiled import runner
from rollmill.games.own.exact import solve_function
from rollmill.games.own.explored import explored
from rollmill.games.own.program import Code, Program
from rollmill.games.own.returns import named_outcomes
from rollmill.sampling.internals import machine_code
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.explorer import listing
from rollmill.solver.limits import Obstacle
from rollmill.usercode.chance import Chance
from rollmill.usercode.children import MOST_BYTES
from rollmill.usercode.fingerprint import Fingerprint
from rollmill.usercode.loading import load_file

TRIALS = 200
# How often the game's globals are looked at, in trials.
STRETCH = 20


def writer_for(seed):
    """Most programs define classes. The library calls are few, and are soon all paired up."""
    return Writer if seed % 10 == 9 else CallWriter if seed % 50 == 7 else ObjectWriter


def is_thorough(seed):
    """One program in five is longer, and also goes through LLVM's optimiser, which is slow."""
    return seed % 250 < 50


def program_for(seed):
    if writer_for(seed) is ObjectWriter and not is_thorough(seed):
        return ObjectWriter(seed).program(most_statements=1)
    return writer_for(seed)(seed).program()


def check(seed, folder):
    """Raise if any two ways differ. Return which ways gave an answer."""
    file = Path(folder) / f"program_{seed}.py"
    file.write_text(program_for(seed), encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        play = load_file(file).play
        untouched, expected = Fingerprint({"game": play}).digest, []
        for first in range(0, TRIALS, STRETCH):
            expected += [_in_python(play, number) for number in range(first, first + STRETCH)]
            # rollmill refuses a game that changes its globals, and one may double them each trial.
            if Fingerprint({"game": play}).digest != untouched:
                return []
        metrics = next((tuple(row) for row in expected if row), ("result",))
        program = Program(Code.of(play), pickle.dumps({}), metrics)
        ways = _check_compiled(program, expected)
        if writer_for(seed) is ObjectWriter and None not in expected:
            ways += _check_solvers(play, program, ways and is_thorough(seed) and seed % 4 == 0)
    return ways


def _in_python(play, number):
    try:
        returned = play(Chance(KEY.words(number)))
    except Exception:
        return None
    return named_outcomes(returned)


def _check_compiled(program, expected):
    """Compiled code may leave any trial to Python, and must leave each in which Python raises."""
    try:
        rows, _ = compiled_rows(program, TRIALS)
    except UntranslatableError:
        return []
    for number, (row, wanted) in enumerate(zip(rows, expected, strict=True)):
        assert row is None or row == tuple((wanted or {}).values()), (number, row, wanted)
    return ["compiled"] if any(rows) else []


def _check_solvers(play, program, also_explore):
    try:
        walk = walked(play, most_paths=3000)
    except Exception:
        assert not solve_function(play, {}).distributions, "the solver missed an error"
        return []
    ways = []
    solution = solve_function(play, {}, Budget(Allowance(seconds=2)))
    assert not solution.is_mistake, solution.obstacle
    if solution.obstacle is None:
        assert_agrees(solution, walk)
        ways.append("solved")
    try:
        solution = explored(program, program.metrics, Budget()) if also_explore else None
    except Obstacle:
        return ways
    if solution and solution.obstacle is None:
        assert_agrees(solution, walk)
        ways.append("explored")
    return ways


def _start_worker():
    faulthandler.enable()
    # A program may double a text on each turn of a loop, and must then fail, not fill the machine.
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    # The programs' machine code would only fill the cache.
    machine_code.write_sealed = lambda *_: None
    gc.set_threshold(200_000)


def _compiled(effort, assembly, *_):
    return machine_code.MachineCode(assembly, machine_code.object_code(assembly, effort))


def _report(seed):
    effort = machine_code.FULL_EFFORT if is_thorough(seed) else machine_code.LEAST_EFFORT
    # What earlier programs left is not scanned again by each collection.
    gc.collect()
    gc.freeze()
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(runner, "machine_code", partial(_compiled, effort)),
        mock.patch.object(listing, "machine_code", partial(_compiled, machine_code.LEAST_EFFORT)),
    ):
        try:
            return check(seed, folder)
        except Exception:
            print(f"Program {seed}:\n{program_for(seed)}\n{traceback.format_exc()}", flush=True)
            return ["differed"]


def _summary(programs, ways):
    counts = (f"{ways[way]:,} {way}" for way in ("compiled", "solved", "explored", "differed"))
    return f"{programs:,} programs: {', '.join(counts)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.programs)
    ways = Counter()
    with ProcessPoolExecutor(options.workers, get_context("spawn"), _start_worker) as pool:
        for done, found in enumerate(pool.map(_report, seeds), 1):
            ways.update(found)
            if done % 100 == 0 or done == len(seeds):
                print(_summary(done, ways), flush=True)
    raise SystemExit(ways["differed"] > 0)


if __name__ == "__main__":
    main()
