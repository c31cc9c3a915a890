"""Ranking the moves at each of a plan's starts, or at each position of a game that decides."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from rollmill._api.strategies import narrowed, stacked, with_keys
from rollmill._errors import ConfigError, located
from rollmill.analysis.keys import Keys
from rollmill.analysis.table import Table
from rollmill.config.files import Target
from rollmill.config.model import Entry, Plan
from rollmill.config.plans import read_plan
from rollmill.games.advice import MOVE, MOVE_COLUMNS, Adviser, StrategyAdviser, StrategySheet
from rollmill.parsing.names import quoted
from rollmill.report.rankings import Ranking

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS: dict[str, type] = {"move": str, "exact": float, "loss": float}


def advise(target: Target, *, at: Mapping[str, Any] | None = None, **settings: Any) -> "DataFrame":
    """Rank every legal move, best first: its `exact` worth, and its `loss` against the best.

    The keywords work as `--set` does. `optimal` plays on after the move, unless a strategy is set.
    A game that calls `chance.decide` needs `maximize` or `minimize`. It gets rows for every
    position, or for those that `at` names.

    >>> advise("pig", goal=30, minimize="turns", at={"score": 0, "total": 12}).move.tolist()
    ['roll', 'hold']
    """
    plan = read_plan(target, {}, settings, to_play=False)
    if sheets := strategy_sheets(plan, at or {}):
        return sheets_table(sheets).to_pandas()
    return advice_table(list(rank_moves(plan))).frame()


def strategy_sheets(plan: Plan, at: Mapping[str, Any]) -> list[tuple[Entry, StrategySheet]]:
    """Return nothing if the plan's games do not call `chance.decide`."""
    pairs = list(zip(plan.entries, plan.entry_setups, strict=True))
    if not isinstance(at, Mapping):
        raise ConfigError(f'at: expected a dict such as {{"score": 40}}, not {quoted(at)}')
    sheets = []
    for entry, setup in pairs:
        if isinstance(setup, StrategyAdviser):
            with located(f"experiment {quoted(entry.experiment)}"):
                if (sheet := setup.strategy_sheet()) is None:
                    raise ConfigError("with these parameters, there is never a decision to make")
                sheets.append((entry, replace(sheet, table=narrowed(sheet.table, at))))
    if at and not sheets:
        raise ConfigError("at: is for games that call chance.decide; give this position by --set")
    return sheets


def sheets_table(sheets: list[tuple[Entry, StrategySheet]]) -> pa.Table:
    """With several cells, the keys that name each come first."""
    keys = Keys([entry for entry, _ in sheets], MOVE_COLUMNS)
    return stacked(
        [with_keys(s.table, keys.of(entry) if sheets[1:] else {}) for entry, s in sheets]
    )


def rank_moves(plan: Plan) -> Iterator[Ranking]:
    """Yield a ranking for each start. Cells that differ only in their first move have one."""
    starts = {}
    for entry, setup in zip(plan.entries, plan.entry_setups, strict=True):
        if not isinstance(setup, Adviser):
            raise ConfigError(
                f"{entry.cell.game} has no moves to advise on; "
                "rollmill list GAME shows whether a game takes a move"
            )
        params = {key: value for key, value in entry.params.items() if key != MOVE}
        starts[entry.experiment, repr(params)] = entry, params, setup
    for entry, params, adviser in starts.values():
        with located(f"experiment {quoted(entry.experiment)}"):
            yield Ranking(entry, params, adviser.advise())


def advice_table(rankings: list[Ranking]) -> Table:
    """With several starts, the experiment and its swept keys come first."""
    keys = Keys([ranking.entry for ranking in rankings], taken=())
    table = Table(_COLUMNS, keys.place_types(_COLUMNS) if rankings[1:] else {})
    for ranking in rankings:
        for move in ranking.advice.ranked():
            table.add(1, keys.of(ranking.entry) | move._asdict())
    return table
