"""Drawing cards one by one, each uniform among those left, and judging the events."""

import numpy as np
from numpy.typing import NDArray

from rollmill.games.cards.program import ADD, SET, Program
from rollmill.sampling.blocks import BLOCK, Counts, DigitPlan, Rows, Scratch, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_digits
from rollmill.sampling.lanes import LANES_16, filled, load, store
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally
from rollmill.sampling.urn import take_items


def play(
    stream: Stream, trials: int, plan: DigitPlan, replace: bool, program: Program, rows: Rows
) -> list[int]:
    counts = np.zeros(program.outputs[:, 1].sum(), np.int64)
    tables = program.ends, program.steps, program.outputs
    _play(stream, trials, plan, replace, *tables, rows, new_scratch(), counts)
    return list(counts.tolist())


@kernel
def _play(
    stream: Stream,
    trials: int,
    plan: DigitPlan,
    replace: bool,
    ends: NDArray[np.int64],
    steps: NDArray[np.int64],
    outputs: NDArray[np.int64],
    rows: Rows,
    scratch: Scratch,
    counts: Counts,
) -> None:
    for left in range(trials, 0, -BLOCK):
        draw_digits(stream, plan, rows, scratch)
        take_items(rows[: len(plan)], ends, replace, rows[len(plan) :])
        for step in range(len(steps)):
            _run_step(steps[step], rows)
        first = 0
        for event in range(len(outputs)):
            row, outcomes = outputs[event, 0], outputs[event, 1]
            tally(rows[row], left, counts[first : first + outcomes], scratch)
            first += outcomes


@inline
def _run_step(step: NDArray[np.int64], rows: Rows) -> None:
    action, target, source, threshold, factor = (
        step[0],
        rows[step[1]],
        rows[step[2]],
        step[3],
        step[4],
    )
    if action == SET:
        for at in range(0, BLOCK, LANES_16):
            store(target, at, filled(rows, factor))
    elif action == ADD:
        for at in range(0, BLOCK, LANES_16):
            store(target, at, load(target, at) + load(source, at) * factor)
    else:
        for at in range(0, BLOCK, LANES_16):
            store(target, at, load(target, at) + ((load(source, at) >= threshold) & factor))
