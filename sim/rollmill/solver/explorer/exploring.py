"""From a compiled trial to its state graph."""

import ctypes
import math
import struct
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.passes.arrays import ARENA_BYTES
from rollmill.sampling.internals.machine_code import MachineCode
from rollmill.solver.budget import Budget
from rollmill.solver.explorer import search, workspace
from rollmill.solver.explorer.draws import DrawsAsCuts
from rollmill.solver.explorer.needs import NeedsAnalysis
from rollmill.solver.explorer.scalars import without_structs
from rollmill.solver.explorer.search import Frontier
from rollmill.solver.explorer.shuffles import READ_AGAIN, Forgetting, lazily_shuffled
from rollmill.solver.explorer.steps import StepCode, write_step
from rollmill.solver.explorer.workspace import Note
from rollmill.solver.graphs.graph import CHANCE, END, Array, Odds, StateGraph, odds_of
from rollmill.solver.limits import Exhausted, Obstacle
from rollmill.solver.progress import ProgressLog
from rollmill.solver.running.draws import simplest_fraction
from rollmill.usercode.failures import Place

# What solving will need beside the graph, in bytes for each state and for each edge.
_SOLVING_BYTES = 80, 8
_MOST_EDGES = 2**31 - 2**24
_SAMPLE = 4000


class UnexplorableError(Obstacle):
    """The game reaches a line that compiled code leaves to Python."""

    def __init__(self, exit: ir.Exit) -> None:
        super().__init__(f"{exit.place.quoted()} {exit.reason}")
        self.exit = exit


class Exploration(NamedTuple):
    """A graph in which every decision is player 1's, and is labelled by its row in `decisions`."""

    graph: StateGraph
    # The numbers of the fields that each decision noted, ending with -1, and each field's words.
    decisions: Array
    words_of: Callable[[int], list[int]]


class Explorer:
    def __init__(
        self,
        function: ir.Function,
        metrics: Sequence[str],
        outcome_of: Callable[[int, int], str],
        place: Place,
        most_fields: int = 1,
    ) -> None:
        """`function` returns a (tag, bits) pair for each metric, which `outcome_of` names."""
        self._draws = DrawsAsCuts()
        self._function = without_structs(lazily_shuffled(self._draws.rewrite(function)))
        for callee in ir.functions_from(self._function)[1:]:
            for cut in (each for each in callee.instructions() if each.op == "decide"):
                raise UnexplorableError(ir.Exit(cut.detail, "draws in a function that recurses"))
        self._metrics, self._outcome_of = list(metrics), outcome_of
        self._place, self._most_fields = place, most_fields

    def groups(self, wanted: Sequence[str], may_be_totals: Collection[str]) -> list[list[str]]:
        """Group the metrics that need the same states, with those that need the least first."""
        groups: dict[frozenset[object], list[str]] = {}
        for metric in wanted:
            at = [self._metrics.index(metric)]
            cuts = NeedsAnalysis(self._function, at, at * (metric in may_be_totals)).at_cuts
            held = frozenset((cut, value) for cut in cuts for value in cuts[cut].needed)
            groups.setdefault(held, []).append(metric)
        return [groups[held] for held in sorted(groups, key=len)]

    def explore(
        self, wanted: Sequence[str], may_be_totals: Collection[str], budget: Budget
    ) -> Exploration:
        """List the states that these metrics need. Only metrics of whole numbers may be totals."""
        places = list(map(self._metrics.index, wanted))
        offered = [at for at in places if self._metrics[at] in may_be_totals]
        cuts = NeedsAnalysis(self._function, places, offered[: workspace.MOST_TOTALS]).at_cuts
        paid = {at for each in cuts.values() for by in (each.totals or {}).values() for at in by}
        totals = [at for at in places if at in paid]
        code = write_step(self._function, places, totals, self._place)
        machine_code = MachineCode(code.assembly)
        for forgetting in reversed(Forgetting):
            found = Frontier.at_start(len(totals), self._most_fields, budget)
            try:
                found = _searched(code, machine_code, found, forgetting, budget)
                break
            except UnexplorableError as error:
                if error.exit.reason != READ_AGAIN:
                    raise
        return self._exploration(found, wanted, [self._metrics[at] for at in totals], budget)

    def _exploration(
        self, found: Frontier, wanted: Sequence[str], totals: Sequence[str], budget: Budget
    ) -> Exploration:
        states, edges = found.progress.tolist()
        notes, words_of = found.fields_of[: found.notes.size[0]], found.fields.words
        heads = np.unique(notes[:, 0])
        odds: list[Odds] = []
        ends: list[dict[str, str] | None] = []
        # By the first field of a note, and then by note.
        mover, label = np.ones(found.fields.size[0], np.int8), np.zeros(found.fields.size[0], "i4")
        for head in heads.tolist():
            budget.spend(10)
            kind, *words = words_of(head)
            if kind == Note.END:
                mover[head], label[head] = END, len(ends)
                ends.append(self._outcomes(wanted, words))
            elif kind != Note.DECISION:
                mover[head], label[head] = CHANCE, len(odds)
                odds.append(self._odds(kind, words))
        mover, label = mover[notes[:, 0]], label[notes[:, 0]]
        decisions = notes[mover > 0]
        label[mover > 0] = np.arange(len(decisions))
        # A draw with n equal results has the note -n, so these entries go backwards from the end.
        noted = found.label[:states]
        counts = np.flatnonzero(np.bincount(-noted[noted < 0]))
        equal = np.zeros(counts[-1], np.int32)
        equal[-counts] = len(odds) + np.arange(len(counts))
        odds += [(1,) * count for count in counts]
        graph = StateGraph(
            found.first[: states + 1],
            found.target[:edges],
            np.append(mover, np.full(len(equal), CHANCE, np.int8))[noted],
            np.append(label, equal)[noted],
            odds,
            ends,
            {name: _narrowed(found.rewards[:edges, at]) for at, name in enumerate(totals)},
        )
        return Exploration(graph, decisions, words_of)

    def _outcomes(self, wanted: Sequence[str], words: list[int]) -> dict[str, str] | None:
        pairs = zip(wanted, words[::2], words[1::2], strict=False)
        named = {name: self._outcome_of(tag, bits) if tag else "0" for name, tag, bits in pairs}
        return named if words else None

    def _odds(self, kind: int, words: list[int]) -> Odds:
        if kind == Note.TABLED:
            return self._draws.rows[words[0]]
        if kind == Note.WHOLE_WEIGHTS:
            return tuple(words)
        floats = struct.unpack(f"{len(words)}d", struct.pack(f"{len(words)}q", *words))
        chances: list[Fraction] = list(map(simplest_fraction, floats))
        return odds_of([*chances, 1 - chances[0]] if kind == Note.COIN else chances)


def _searched(
    code: StepCode, machine_code: MachineCode, found: Frontier, forgetting: int, budget: Budget
) -> Frontier:
    words, arena = np.zeros(workspace.WORDS, np.int64), np.empty(ARENA_BYTES, np.uint8)
    words[workspace.ARENA_ADDRESS], words[workspace.FORGETTING] = arena.ctypes.data, forgetting
    step = ctypes.cast(machine_code.function("step", 1), ctypes.c_void_p).value or 0
    log = ProgressLog(budget)
    try:
        while (status := search.expand(step, words, found)) == search.PAUSED:
            states, edges = int(found.states.size[0]), int(found.progress[1])
            log.report(f"{states:,} states listed")
            budget.check()
            # The tables are freed before solving, so their room is used again.
            freed = found.states.slots.nbytes + 8 * states + int(found.states.starts[states])
            budget.reserve(_SOLVING_BYTES[0] * states + _SOLVING_BYTES[1] * edges - freed)
            if edges > _MOST_EDGES:
                raise Exhausted(seconds_needed=math.inf)
            found = found.with_room(budget)
    except Exhausted as exhausted:
        _blame(exhausted, code, found)
        raise
    if status == search.BAILED:
        raise UnexplorableError(code.exits[words[workspace.EXIT_TAKEN]])
    if status == search.OVERFLOWED:
        raise UnexplorableError(ir.Exit(code.cuts[0][0], "adds up numbers too large"))
    return found


def _blame(exhausted: Exhausted, code: StepCode, found: Frontier) -> None:
    """Name the variable with the most values in a sample of states, or else the busiest line."""
    count = int(found.states.size[0])
    sample = [found.states.words(at) for at in range(1, count, 1 + count // _SAMPLE)]
    seen = {
        (name, value)
        for words in sample
        for name, value in zip(code.cuts[words[0]][1], words[workspace.VALUES :], strict=False)
    }
    lines = Counter(code.cuts[words[0]][0] for words in sample)
    for place, _ in lines.most_common(1):
        exhausted.blame(f"over {count:,} were found, most of them at {place}", 20)
    for name, values in Counter(name for name, _ in seen if name).most_common(1):
        exhausted.blame(f"over {count:,} were found, and `{name}` has the most values", values)


def _narrowed(rewards: Array) -> Array:
    fits_a_byte = rewards.min() >= -128 and rewards.max() < 128
    return rewards.astype(np.int8 if fits_a_byte else np.int32)
