"""An own game's state graphs, and its exact answer from them.

A game that compiles is explored in machine code. One that decides and does not compile is explored
in Python, far more slowly, since no other solver knows decisions.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.context import UntranslatableError
from rollmill.compiler.ir import Exit
from rollmill.games.metrics import number_named
from rollmill.games.own.chains import GraphAnswers
from rollmill.games.own.compiled.deciding import CompiledDecisions
from rollmill.games.own.compiled.trial import start_of, translate_trial
from rollmill.games.own.decisions.positions import Positions
from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.games.solutions import Distribution, JointDistribution, Moments, Probability, Solution
from rollmill.solver.budget import Budget
from rollmill.solver.carrying import Growth
from rollmill.solver.explorer.exploring import Explorer, UnexplorableError
from rollmill.solver.graphs.compounding import compounded_mean
from rollmill.solver.graphs.graph import StateGraph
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
        self._whole_numbers: set[str] = set()
        with self._falling_back():
            self._compile()

    def groups(self, metrics: Sequence[str]) -> list[list[str]]:
        if self._explorer:
            return self._explorer.groups(metrics, self._whole_numbers)
        return [[metric] for metric in metrics]

    def graph(self, metrics: Sequence[str], with_totals: bool = True) -> GameGraph:
        """With `with_totals`, a metric that is only added to is left out of the states."""
        if self._explorer:
            with self._falling_back():
                totals = self._whole_numbers if with_totals else ()
                found = self._explorer.explore(metrics, totals, self._budget)
                return GameGraph(*self._decisions.labelled(found))
        from rollmill.games.own.decisions.stepping import graph_in_python

        growths = [Growth.SUM] * with_totals
        return GameGraph(*graph_in_python(self._program, metrics, growths, self._budget))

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
        others = {self._metrics[tag.metric] for tag in tags if tag.type is not int}
        self._whole_numbers = set(self._metrics) - others
        self._explorer = Explorer(
            function,
            self._metrics,
            lambda tag, bits: tags[tag - 1].name(bits),
            start,
            self._decisions.most_fields,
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
            self._explorer = None
            if not self._copy.strategies:
                raise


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
                    answers = GraphAnswers(graphs.graph(group).graph, budget)
                    for metric in group:
                        distribution, known = answers.about(metric)
                        distributions |= {metric: distribution} if distribution else {}
                        moments |= {metric: known} if known else {}
                    condition = answers.condition if program.code.conditions else None
            except (UnexplorableError, Mistake, Stopped):
                raise
            except Obstacle as obstacle:
                # Its traceback would keep all the states alive.
                obstacles.append(obstacle.with_traceback(None))
    gave_up = any(isinstance(each, Exhausted) for each in obstacles)
    wide = (name for name in moments if name not in distributions)
    reasons = [
        *map(str, obstacles),
        *(f"{name} has too many values; its mean is exact" for name in wide),
    ]
    return Solution(distributions, condition, next(iter(reasons), None), gave_up, moments=moments)


def explored_together(program: Program, wanted: Sequence[str], budget: Budget) -> JointDistribution:
    with kernels_for_free(budget):
        found = GameGraphs(program, budget).graph(wanted, with_totals=False)
        return GraphAnswers(found.graph, budget).joint(wanted)


def compounded(program: Program, metric: str, budget: Budget) -> Moments | None:
    """Return the mean of a metric that is multiplied up without end, if it is one."""
    from rollmill.games.own.decisions.stepping import graph_in_python

    growths = Growth.PRODUCT, Growth.POWER
    graph, _ = graph_in_python(program, [metric], growths, budget)
    finals = [number_named(end[metric]) if end else None for end in graph.ends]
    positive = [Fraction(final) for final in finals if final is not None and final > 0]
    if metric not in graph.rewards or len(positive) < len(finals):
        return None
    mean = compounded_mean(graph, graph.rewards[metric], positive, budget)
    return None if mean is None else Moments(mean)
