"""Proving that the length of a fair walk with no far end has an infinite mean.

    while money > 0:
        money += chance.choice([-1, 1])
        bets += 1
    return bets

Such a game has no last state, so it cannot be listed. But one round of its loop can be run along
every path, from a state that is really reached, while noting how each comparison depends on the
loop's variables. Suppose that all comparisons depend on just one sum of them, the *position*, and
would come out the same at any higher position. Suppose too that no path leaves the loop, and that a
round does not lower the position on average. Then the rounds until it first falls below its start
have an infinite mean, and so has any count that grows with them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.ir import INT, Instruction, Operand
from rollmill.compiler.ir.interpreter import constant_of, result_of
from rollmill.solver.explorer.needs import NeedsAnalysis, outcome_at
from rollmill.solver.float_chances import simplest_fraction
from rollmill.solver.graphs.graph import Array

_COMPARISONS = ("eq", "ne", "slt", "sle", "sgt", "sge", "smin", "smax")
# After any of these, Python might go on in a way that the IR does not show.
_REFUSED = ("guard", "bail", "discard", "call", "decide")
_MOST_INSTRUCTIONS, _MOST_RESULTS = 100_000, 1000


class _UnprovedError(Exception):
    pass


class _Round(NamedTuple):
    """One path to the head of the loop. A *slope* is how a number varies with each variable."""

    chance: Fraction
    # The values on arriving there, or None if the path returns.
    values: dict[Operand, Any] | None
    slopes: dict[Operand, Array]
    # For each comparison, the slope of its margin: the gap between its two sides.
    margins: list[Array | None]


def has_infinite_mean(function: ir.Function, metric: int) -> bool:
    """Tell whether that is proved of a metric of whole numbers. The function has no structs."""
    useful = NeedsAnalysis(function, [metric], ()).useful
    if any(each.op in _REFUSED for each in useful) or not _only_rises(function, metric):
        return False
    # With the course of the game left aside, the totals are the values that add into the metric.
    needs = NeedsAnalysis(function, [metric], [metric], effects=()).at_starts
    blocks, live = function.blocks(), ir.live_in(function)
    heads = [
        to for at, block in enumerate(blocks) for to in block.successors if to in blocks[: at + 1]
    ]
    for head in dict.fromkeys(heads):
        counts = [each for each in head.parameters if each in (needs[head].totals or ())]
        if counts and all(
            isinstance(each.type, ir.Scalar) for each in (*live[head], *head.parameters)
        ):
            try:
                _Loop(head, list(live[head]), useful).find_fair_state(function.entry, counts)
            except _UnprovedError:
                continue
            return True
    return False


def _only_rises(function: ir.Function, metric: int) -> bool:
    """Tell whether the metric is made by adding and multiplying numbers that are never below 0."""
    sources: dict[Operand, list[Operand]] = {}
    parts: list[Operand] = []
    for each in function.instructions():
        if each.op == "jump":
            for parameter, value in zip(each.targets[0].parameters, each.operands, strict=True):
                sources.setdefault(parameter, []).append(value)
        elif each.op in ("add", "mul"):
            sources[each] = list(each.operands)
        elif each.op == "zext" or (each.op == "draw" and each.detail.kind == "uniform"):
            sources[each] = []
        elif each.op == "return":
            parts.append(outcome_at(each.operands, metric)[1])
    for part in parts:
        if (part.data or 0) < 0 if isinstance(part, ir.Constant) else part not in sources:
            return False
        parts += [each for each in sources.get(part, ()) if each not in parts]
    return True


class _Path:
    """Takes some given results, and then the first of each draw. The others are left `waiting`."""

    def __init__(self, results: list[int], waiting: list[list[int]]) -> None:
        self._results, self._waiting, self._draws = results, waiting, 0
        self.chance = Fraction(1)

    def pick(self, odds: Sequence[Any]) -> int:
        if self._draws == len(self._results):
            first, *others = (at for at, weight in enumerate(odds) if weight > 0)
            self._waiting += ([*self._results, at] for at in others)
            self._results.append(first)
        result, self._draws = self._results[self._draws], self._draws + 1
        self.chance *= Fraction(odds[result], sum(odds))
        return result


class _Loop:
    def __init__(self, head: ir.BasicBlock, fixed: list[Operand], useful: set[Instruction]) -> None:
        """The `fixed` values are those from before the loop that are still of use."""
        self._head, self._fixed, self._useful, self._work = head, fixed, useful, 0
        self._variables: list[Operand] = [each for each in head.parameters if each.type is INT]
        self._units = np.eye(len(self._variables), dtype=object)

    def find_fair_state(self, entry: ir.BasicBlock, counts: Sequence[Operand]) -> None:
        """Go through the states at the head of the loop, until one gives the proof."""
        states = [next((each.values for each in self._rounds(entry, {}) if each.values), None)]
        seen = set()
        for start in filter(None, states):
            rounds = list(self._rounds(self._head, start))
            if self._is_fair(start, rounds, counts):
                return
            for values in filter(None, (each.values for each in rounds)):
                if (key := tuple(values.values())) not in seen:
                    seen.add(key)
                    states.append(values)
        raise _UnprovedError

    def _is_fair(
        self, start: dict[Operand, Any], rounds: list[_Round], counts: Sequence[Operand]
    ) -> bool:
        margins: list[Any] = [margin for each in rounds for margin in each.margins]
        if any(margin is None for margin in margins) or not all(each.values for each in rounds):
            return False
        directions = {tuple(margin // math.gcd(*margin)) for margin in margins}
        others = [each for each in start if each not in self._variables]
        for values, slopes in ((each.values or {}, each.slopes) for each in rounds):
            if any(values[each] != start[each] or each in slopes for each in others):
                return False

        def changes(weights: Any) -> list[Any]:
            """Return by path what is added to a sum of variables. Other changes count as falls."""
            terms = list(zip(weights, self._variables, strict=True))
            return [
                -math.inf
                if np.any(sum(w * slopes.get(each, 0) for w, each in terms) != np.array(weights))
                else sum(w * ((values or {})[each] - start[each]) for w, each in terms)
                for _, values, slopes, _ in rounds
            ]

        def drift(weights: Any) -> Any:
            return sum(each.chance * x for each, x in zip(rounds, changes(weights), strict=True))

        # A margin that never shrinks, as in `steps > 0`, cannot end the walk.
        positions = [each for each in directions if min(changes(each)) < 0]
        is_counted = any(drift(self._units[self._variables.index(each)]) > 0 for each in counts)
        return is_counted and len(positions) == 1 and drift(positions[0]) >= 0

    def _rounds(self, block: ir.BasicBlock, start: dict[Operand, Any]) -> Iterator[_Round]:
        """Yield every path, by running the code again for each series of results."""
        waiting: list[list[int]] = [[]]
        while waiting:
            path = _Path(waiting.pop(), waiting)
            arrival = self._run(block, dict(start), path.pick)
            yield _Round(path.chance, *arrival)

    def _run(
        self, block: ir.BasicBlock, values: dict[Operand, Any], pick: Callable[..., int]
    ) -> tuple[dict[Operand, Any] | None, dict[Operand, Array], list[Array | None]]:
        slopes: dict[Operand, Any] = (
            dict(zip(self._variables, self._units, strict=True)) if values else {}
        )
        margins: list[Array | None] = []
        while True:
            for each in block.instructions:
                self._work += 1
                if self._work > _MOST_INSTRUCTIONS:
                    raise _UnprovedError
                if each.op == "jump" or each in self._useful:
                    given = [
                        constant_of(x.type, x.data)
                        if isinstance(x, ir.Constant)
                        else values.get(x, 0)
                        for x in each.operands
                    ]
                    tilts = [slopes.get(x, 0) for x in each.operands]
                    values[each] = result_of(each, given, lambda *draw: _drawn(pick, *draw))
                    slopes[each] = _slope(each, given, tilts, values[each], margins)
            if each.op == "return":
                return None, {}, margins
            last = len(each.targets) - 1
            block = each.targets[
                not given[0] if each.op == "branch" else last and min(given[0], last)
            ]
            values.update(zip(block.parameters, given, strict=False))
            slopes.update(zip(block.parameters, tilts, strict=False))
            if block is self._head:
                kept = [*block.parameters, *self._fixed]
                tilted = {each: slopes[each] for each in kept if np.any(slopes.get(each, 0))}
                return {each: values.get(each, 0) for each in kept}, tilted, margins


def _slope(
    instruction: Instruction, given: list[Any], tilts: list[Any], result: Any, margins: list[Any]
) -> Any:
    """Return the slope of a result from those of its operands, and note a comparison's margin."""
    op, is_tilted = instruction.op, [isinstance(each, np.ndarray) and each.any() for each in tilts]
    if op == "jump" or not any(is_tilted):
        return 0
    if op in ("add", "sub"):
        return tilts[0] + tilts[1] * (1 if op == "add" else -1)
    if op == "mul" and not all(is_tilted):
        return tilts[0] * given[1] + tilts[1] * given[0]
    if op == "select":
        return tilts[1 if given[0] else 2]
    if op not in _COMPARISONS:
        raise _UnprovedError
    if np.any(tilt := tilts[0] - tilts[1]):
        gap = given[0] - given[1]
        margins.append(None if gap == 0 else tilt if gap > 0 else -tilt)
    return tilts[given.index(result)] if instruction.type is INT else 0


def _drawn(pick: Callable[..., int], draw: ir.DrawDetail, *operands: Any) -> Any:
    match draw.kind, operands:
        case "uniform", [results] if results <= _MOST_RESULTS:
            return pick([1] * results)
        case "tabled", [row]:
            return pick(draw.data[row])
        case "coin", [chance] if 0 < chance < 1:
            heads = simplest_fraction(chance)
            return bool(pick([1 - heads, heads])) != (draw.data is False)
        case "sorted_dice", [count]:
            return tuple(sorted(1 + pick([1] * draw.data[0]) for _ in range(count)))
    raise _UnprovedError
