"""Finding the optimal strategy for a goal, and what each move is worth, through the cache."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from rollmill._errors import ConfigError, bad_key
from rollmill.games.objective import Objective
from rollmill.games.own.decisions.positions import Positions
from rollmill.games.own.decisions.sheets import MoveSheet
from rollmill.games.own.decisions.tables import StrategyTable
from rollmill.games.own.program import Program
from rollmill.sampling.cache import read_sealed, write_sealed
from rollmill.sampling.sources import module_digest
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.graphs.graph import StateGraph
from rollmill.solver.limits import Exhausted, Mistake, Obstacle
from rollmill.solver.progress import ProgressLog

if TYPE_CHECKING:
    from rollmill.solver.graphs.best_play import Payoff, SolvedPlay

_FOLDER = "answers"


class SolvedStrategy(NamedTuple):
    # None if no player who is to play optimal ever decides.
    table: StrategyTable | None
    gap: float
    sheet: MoveSheet | None


def solved_strategy(
    program: Program, identity: object, objective: Objective, allowance: Allowance
) -> SolvedStrategy:
    """Solve for the players whose strategy is `OPTIMAL`, or say why not in a ConfigError."""
    # Positions are known by their lines, which are no part of a cell's identity.
    about = identity, program.code.decisions, objective.key, objective.maximize
    key = json.dumps([*about, module_digest(__name__)], sort_keys=True)
    if payload := read_sealed(_FOLDER, key):
        cached: SolvedStrategy = pickle.loads(payload)
        return cached
    sheet, gap = best_moves(program, objective, allowance)
    table = StrategyTable.of(sheet.positions, sheet.strategy) if sheet else None
    solved = SolvedStrategy(table, gap, sheet)
    write_sealed(_FOLDER, key, pickle.dumps(solved))
    return solved


def best_moves(
    program: Program, objective: Objective, allowance: Allowance
) -> tuple[MoveSheet | None, float]:
    """Return the best strategy with its moves' worths, and its gap."""
    from rollmill.solver.graphs.best_play import best_play

    with _solving(allowance) as budget:
        log = ProgressLog(budget)
        graph, positions, payoff = _problem(program, objective, budget)
        if not graph.players:
            return None, 0.0
        log.report(f"finding the best moves in {len(positions):,} positions")
        found = best_play(graph, payoff, budget)
    return _sheet(positions, found, payoff), found.gap


def sheet_of_fixed(
    program: Program, objective: Objective, allowance: Allowance
) -> MoveSheet | None:
    """Value each move of players 1 and 2, if the strategies that are given play on after it."""
    from rollmill.games.own.decisions.asking import asked_strategy, left_open
    from rollmill.solver.graphs.best_play import worths_under

    with _solving(allowance) as budget:
        graph, positions, payoff = _problem(left_open(program), objective, budget)
        if not graph.players:
            return None
        strategy = asked_strategy(program, positions)
        return _sheet(positions, worths_under(graph, strategy, payoff, budget), payoff)


def _sheet(positions: Positions, found: "SolvedPlay", payoff: "Payoff") -> MoveSheet:
    totals = tuple(payoff.factors)
    return MoveSheet(positions, found.strategy, found.worths, found.value, payoff.maximize, totals)


@contextmanager
def _solving(allowance: Allowance) -> Iterator[Budget]:
    from rollmill.solver.warming import kernels_for_free

    budget = Budget(replace(allowance, seconds=allowance.strategy_seconds))
    try:
        with kernels_for_free(budget):
            yield budget
    except Mistake as mistake:
        raise ConfigError(str(mistake)) from None
    except Exhausted as exhausted:
        reason = f"the best strategy could not be found within the solve budget: {exhausted}"
        raise bad_key(
            "solve", f"{reason}. Nothing was played; set a strategy of your own"
        ) from None
    except Obstacle as obstacle:
        raise ConfigError(f"no best strategy can be given: {obstacle}") from None


def _problem(
    program: Program, objective: Objective, budget: Budget
) -> tuple[StateGraph, Positions, "Payoff"]:
    """Return the game's graph, its positions and the payoff."""
    from rollmill.games.own.explored import GameGraphs
    from rollmill.solver.graphs.best_play import Payoff
    from rollmill.solver.graphs.components import renumbered

    # Only the mean of a sum, over all trials, can be paid out as it is earned.
    is_additive = objective.linear is not None and not program.code.conditions
    graph, positions = GameGraphs(program, budget).graph(objective.metrics, is_additive)
    graph = renumbered(graph)
    finals = [None if end is None else objective.value(end) for end in graph.ends]
    factors = {name: (objective.linear or {}).get(name, Fraction(0)) for name in graph.rewards}
    factors |= {name: factors[name] * unit.size for name, unit in graph.units.items()}
    return graph, positions, Payoff(finals, factors, objective.maximize)
