"""An own game's state graphs, and its exact answer from them.

A game that compiles is explored in machine code. One that decides and does not compile is explored
in Python, far more slowly, since no other solver knows decisions.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.context import UntranslatableError
from rollmill.compiler.ir import Exit
from rollmill.games.metrics import number_named
from rollmill.games.own.chains import GraphAnswers, sure_digits
from rollmill.games.own.compiled.deciding import CompiledDecisions
from rollmill.games.own.compiled.trial import start_of, translate_trial
from rollmill.games.own.decisions.positions import Positions
from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.games.own.returns import outcome_of
from rollmill.games.solutions import Distribution, JointDistribution, Moments, Probability, Solution
from rollmill.solver.budget import Budget
from rollmill.solver.carrying import Growth
from rollmill.solver.explorer.exploring import Explorer, MixedGroup
from rollmill.solver.explorer.listing import UnexplorableError
from rollmill.solver.graphs.chains import rational
from rollmill.solver.graphs.compounding import counted_mean
from rollmill.solver.graphs.graph import END, StateGraph
from rollmill.solver.limits import Exhausted, Mistake, Obstacle, Stopped
from rollmill.solver.warming import kernels_for_free
from rollmill.usercode.failures import staying_put
from rollmill.usercode.outside import reads_refused

_log = logging.getLogger("rollmill")


class GameGraph(NamedTuple):
    graph: StateGraph
    # What is seen at each of its information sets.
    positions: Positions


class GameGraphs:
    """Builds a game's graphs. Players whose strategy is still to be solved get decision nodes."""

    def __init__(self, program: Program, budget: Budget) -> None:
        self._program, self._metrics, self._budget = program, program.metrics, budget
        self._copy = copy = Copy(program)
        self._start = start_of(copy.function)
        self._explorer: Explorer | None = None
        self._decisions = CompiledDecisions(copy.strategies)
        # The metrics that are always numbers, and those that are always whole.
        self._numbers: set[str] = set()
        self._whole_numbers: set[str] = set()
        with self._falling_back():
            self._compile()

    def groups(self, metrics: Sequence[str]) -> list[list[str]]:
        if self._explorer:
            return self._explorer.groups(metrics, self._numbers)
        return [[metric] for metric in metrics]

    def graph(
        self, metrics: Sequence[str], with_totals: bool = True, may_split: bool = False
    ) -> GameGraph:
        """With `with_totals`, a metric that is only added to is left out of the states."""
        if self._explorer:
            with self._falling_back():
                totals = self._numbers if with_totals else ()
                found = self._explorer.explore(metrics, totals, self._budget, may_split)
                return GameGraph(*self._decisions.labelled(found))
        from rollmill.games.own.decisions.stepping import graph_in_python

        growths = [Growth.SUM] * with_totals
        return GameGraph(*graph_in_python(self._program, metrics, growths, self._budget))

    def open_means(self, metrics: Sequence[str]) -> dict[str, Moments]:
        """Return the means that can be found of metrics whose graph could not be built."""
        explorer, means = self._explorer, dict[str, Moments]()
        for metric in filter(self._numbers.__contains__, metrics):
            try:
                with self._falling_back():
                    mean = explorer and explorer.open_mean(metric, metric in self._whole_numbers)
            except Stopped:
                raise
            except Obstacle:
                continue
            means |= {metric: Moments(*sure_digits(mean))} if mean else {}
        return means

    def _compile(self) -> None:
        copy, start = self._copy, self._start
        if self._program.code.caches_outside_calls:
            raise UnexplorableError(Exit(start, "starts a game that caches calls to a library"))
        try:
            with staying_put(), reads_refused():
                function, tags = translate_trial(
                    copy.function, copy.arguments, self._metrics, start, self._decisions, True
                )
        except UntranslatableError as error:
            raise UnexplorableError(error.exit) from None
        for each in function.instructions():
            if each.op in ("bail", "guard") and each.detail.reason == SET_ORDER:
                raise UnexplorableError(each.detail)
        others = {self._metrics[tag.metric] for tag in tags if tag.type not in (int, float)}
        self._numbers = set(self._metrics) - others
        reals = {self._metrics[tag.metric] for tag in tags if tag.type is float}
        self._whole_numbers = self._numbers - reals

        def named(tag: int, bits: int, real: float) -> str:
            is_real = not tag or tags[tag - 1].type is float
            return outcome_of(real) if is_real else tags[tag - 1].name(bits)

        self._explorer = Explorer(
            function, self._metrics, named, start, self._decisions.most_fields
        )

    @contextmanager
    def _falling_back(self) -> Iterator[None]:
        try:
            try:
                yield
            except Exception as error:
                _log.debug("exploring failed", exc_info=True)
                raise UnexplorableError(Exit(self._start, "could not be explored")) from error
        except UnexplorableError:
            if not self._copy.strategies:
                raise
            self._explorer = None


def explored(program: Program, wanted: Sequence[str], budget: Budget) -> Solution:
    """Return the answers for the wanted metrics. It may raise `UnexplorableError`."""
    distributions: dict[str, Distribution] = {}
    moments: dict[str, Moments] = {}
    condition: Probability | None = None
    obstacles: list[Obstacle] = []
    with kernels_for_free(budget):
        graphs = GameGraphs(program, budget)
        groups = graphs.groups(wanted)
        for done, group in enumerate(groups):
            try:
                with budget.portion(2 / (len(groups) - done + 1)):
                    answers = GraphAnswers(graphs.graph(group, may_split=True).graph, budget)
                    for metric in group:
                        distribution, known = _about(metric, answers, graphs, budget)
                        distributions |= {metric: distribution} if distribution else {}
                        moments |= {metric: known} if known else {}
                    condition = answers.condition if program.code.conditions else None
                continue
            except MixedGroup:
                groups += ([metric] for metric in group)
                continue
            except (Mistake, Stopped):
                raise
            except Obstacle as obstacle:
                # Its traceback would keep all the states alive.
                failure = obstacle.with_traceback(None)
            may_be_open = isinstance(failure, Exhausted | UnexplorableError)
            means = graphs.open_means(group) if may_be_open else {}
            moments |= means
            if isinstance(failure, UnexplorableError):
                if not (moments or distributions):
                    raise failure
            elif sum(math.isinf(each.mean) for each in means.values()) < len(group):
                obstacles.append(failure)
    gave_up = any(isinstance(each, Exhausted) for each in obstacles)
    reasons = list(map(str, obstacles))
    for name in (name for name in moments if name not in distributions):
        mean = "infinite" if math.isinf(moments[name].mean) else "exact"
        reasons.append(f"{name} has too many values; its mean is {mean}")
    return Solution(distributions, condition, next(iter(reasons), None), gave_up, moments=moments)


def _about(
    metric: str, answers: GraphAnswers, graphs: GameGraphs, budget: Budget
) -> tuple[Distribution | None, Moments | None]:
    """A total whose chances cannot be had from its rewards may still fit in the states."""
    found = answers.about(metric)
    if not found[0] and answers.may_list_in_states(metric):
        with suppress(Exhausted, UnexplorableError), budget.portion(0.5):
            whole = graphs.graph([metric], with_totals=False).graph
            return GraphAnswers(whole, budget).about(metric)
    return found


def explored_together(program: Program, wanted: Sequence[str], budget: Budget) -> JointDistribution:
    with kernels_for_free(budget):
        found = GameGraphs(program, budget).graph(wanted, with_totals=False)
        return GraphAnswers(found.graph, budget).joint(wanted)


def compounded(program: Program, metric: str, budget: Budget) -> Moments | None:
    """Find in CPython the mean of a product of whole numbers, or of a power like `2 ** n`."""
    from rollmill.games.own.decisions.stepping import graph_in_python

    graph, _ = graph_in_python(program, [metric], (Growth.PRODUCT, Growth.POWER), budget)
    offset, finals, is_rounded = graph.offsets[metric], {}, False
    for node in np.flatnonzero(graph.mover == END).tolist():
        if end := graph.ends[graph.label[node]]:
            if (final := number_named(end[metric])) is None:
                return None
            finals[node], is_rounded = Fraction(final) - offset, is_rounded or "." in end[metric]
    weights = graph.chances(fmpq) * list(map(rational, graph.rewards[metric]))
    edges = zip(graph.sources().tolist(), graph.target.tolist(), weights, strict=True)
    if (mean := counted_mean(graph, edges, finals, budget)) is None:
        return None
    value = float(mean.value + offset) if is_rounded else mean.value + offset
    return Moments(*sure_digits(mean._replace(value=value)))
