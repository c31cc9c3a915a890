"""Asking a user's strategy at every position, so that `advise` can value the moves under it."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from rollmill._errors import ConfigError
from rollmill.games.own.decisions.positions import Described, Positions
from rollmill.games.own.decisions.strategies import OPTIMAL, DecisionError, Strategies, shares_of
from rollmill.games.own.engines import in_python
from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.solver.float_chances import simplest_fraction
from rollmill.solver.graphs.graph import BehaviourStrategy, odds_of
from rollmill.usercode import child
from rollmill.usercode.failures import running


def left_open(program: Program) -> Program:
    """Return the program with the decisions of players 1 and 2 still to be made."""
    assert program.strategies
    listed, is_by_player = program.strategies.listed, program.strategies.is_by_player
    return replace(
        program, strategies=Strategies((OPTIMAL, OPTIMAL, *listed[2 * is_by_player :]), True)
    )


def asked_strategy(program: Program, positions: Positions) -> BehaviourStrategy:
    return in_python(_asked, program, positions)


def _asked(program: Program, positions: Positions) -> BehaviourStrategy:
    strategies = Copy(program).strategies
    assert strategies
    moves, mixed = np.zeros(len(positions), np.int32), {}
    for row, fields in enumerate(positions.fields.tolist()):
        place, keywords = positions.sites[positions.site[row]]
        options, *seen = values = [positions.values[at] for at in fields if at >= 0]
        try:
            strategy = strategies.of(int(positions.player[row]), place)
            answer: int | list[Fraction] = [Fraction(1)] * len(options)
            if callable(strategy):
                _check_plain(values)
                with child.prints_held(), running(f"the strategy, at {seen}"):
                    returned = strategy(list(options), **dict(zip(keywords, seen, strict=True)))
                answer = shares_of(returned, options, place)
        except DecisionError as error:
            raise ConfigError(str(error)) from None
        if isinstance(answer, int):
            moves[row] = answer
        else:
            mixed[row] = odds_of([simplest_fraction(float(share)) for share in answer])
    return BehaviourStrategy(moves, mixed)


def _check_plain(value: object) -> None:
    if isinstance(value, Described):
        raise ConfigError(
            f"advice under your own strategy takes options and keywords that are numbers, text or "
            f"tuples of them, not {value}; leave the strategy out to get advice for optimal"
        )
    for item in value if isinstance(value, tuple | list) else ():
        _check_plain(item)
