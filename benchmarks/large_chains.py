"""States a second and bytes a state, as the explorer lists and solves ever larger chains.

Each size is solved in a new process, on one core. The time includes compiling the game.
"""

import pickle
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import psutil

from rollmill.games.own.chains import GraphAnswers
from rollmill.games.own.explored import GameGraphs
from rollmill.games.own.program import Code, Program
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.graphs import chains


def race(chance: Any, goal: int) -> bool:
    """No cycles: two players add up a die each in turn."""
    mine, theirs, is_first = 0, 0, True
    while True:
        mine += chance.die()
        if mine >= goal:
            return is_first
        mine, theirs, is_first = theirs, mine, not is_first


def pig(chance: Any, goal: int) -> bool:
    """Many cycles: Pig for two, who both hold at 20."""
    mine, theirs, total, is_first = 0, 0, 0, True
    while mine + total < goal:
        die = chance.die()
        total = 0 if die == 1 else total + die
        if die == 1 or (total >= 20 and mine + total < goal):
            mine, theirs, total, is_first = theirs, mine + total, 0, not is_first
    return is_first


def measure(name: str, goal: int) -> tuple[int, float, float, float]:
    budget = Budget(Allowance(seconds=600, memory=8 * 10**9))

    def graphs_for(size: int) -> GameGraphs:
        program = Program(Code.of(globals()[name]), pickle.dumps({"goal": size}), ("result",))
        return GameGraphs(program, budget)

    # A small one loads the kernels.
    chains._MOST_EXACT_EDGES = 0
    GraphAnswers(graphs_for(30).graph(["result"]).graph, budget).about("result")
    graphs, before = graphs_for(goal), psutil.Process().memory_info().rss
    start = time.process_time()
    graph = graphs.graph(["result"]).graph
    listed = time.process_time()
    GraphAnswers(graph, budget).about("result")
    solved = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return len(graph), listed - start, solved - listed, peak * _peak_unit() - before


def _peak_unit() -> int:
    return 1 if sys.platform == "darwin" else 1024


def main() -> None:
    print(f"{'game':8}{'states':>12}{'list, s':>10}{'solve, s':>10}{'states/s':>12}{'bytes':>8}")
    for name, goal in ("race", 800), ("race", 2500), ("pig", 180), ("pig", 540):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            states, listing, solving, size = pool.submit(measure, name, goal).result()
        rate = states / (listing + solving)
        print(
            f"{name:8}{states:12,}{listing:10.2f}{solving:10.2f}{rate:12,.0f}{size / states:8.0f}"
        )


if __name__ == "__main__":
    main()
