"""Advice on a game that calls `chance.decide`, as text: some positions, or the whole strategy."""

import shlex
from collections.abc import Iterator
from itertools import groupby

from rollmill.config.model import Entry
from rollmill.games.advice import MOVE_COLUMNS, PLAYER, StrategySheet
from rollmill.parsing.names import shown
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.strategies import decisions_in
from rollmill.report.wording import number, percent, printable, wrapped

_MOST_RULES = 120
# More positions than this are given as rules, and not one by one.
_MOST_POSITIONS = 4


def sheet_lines(entry: Entry, sheet: StrategySheet) -> Iterator[str]:
    settings = (f"{key} = {shown(value)}" for key, value in entry.params.items())
    yield from wrapped(f"{entry.experiment}: {', '.join(settings)}")
    yield from wrapped(_standing(sheet))
    decisions = decisions_in(sheet.table)
    if sum(each.places.shape[1] for each in decisions) <= _MOST_POSITIONS:
        yield from _position_lines(sheet)
        return
    for decision in decisions:
        yield ""
        at_line = f", at line {decision.line}" * bool(decision.line)
        yield from [f"Player {decision.player}{at_line}:"] * bool(decisions[1:])
        rules = decision.rules()
        most = max(10, _MOST_RULES // len(decisions))
        for rule in rules[:most]:
            first, *rest = wrapped(rule, 6)
            yield from (first[4:], *rest)
        if rules[most:]:
            yield f"  ... and {len(rules) - most:,} more lines."
    example = max(decisions, key=lambda each: each.places.shape[1])
    middle = example.places[:, example.places.shape[1] // 2]
    at = zip(example.keywords, example.values, middle, strict=True)
    flags = [f"--at {shlex.quote(f'{key}={values[place]}')}" for key, values, place in at]
    yield from ("", "For what each move is worth, use --json, or name a position:")
    yield printable(f"  {' '.join(flags or ['--at player=1'])}")


def _standing(sheet: StrategySheet) -> str:
    goal = f"Player 1 wants {sheet.goal} as {'high' if sheet.maximize else 'low'} as it can be"
    goal += ", and player 2 the opposite." if 2 in sheet.table[PLAYER].unique().to_pylist() else "."
    value = (percent if sheet.is_chance else number)(sheet.value, 8)
    if sheet.value is None:
        return goal
    if sheet.gap is None:
        return f"{goal} This strategy gives {value}, and plays on after each move."
    if not sheet.gap:
        return f"{goal} Optimal play gives {value}."
    return (
        f"{goal} The best strategy that was found gives {value}. It is not proved to be the best "
        f"there is: another could gain up to {number(sheet.gap, 3)}."
    )


def _position_lines(sheet: StrategySheet) -> Iterator[str]:
    text = percent if sheet.is_chance else number

    def position(row: dict[str, object]) -> str:
        named = (f"{k} = {v}" for k, v in row.items() if k not in MOVE_COLUMNS and v is not None)
        return ", ".join(named)

    for title, rows in groupby(sheet.table.to_pylist(), position):
        grid = Grid(["move", sheet.goal, "loss", "share"], title=title)
        for row in rows:
            loss = {None: "never ends", 0: "best"}.get(row["loss"]) or text(row["loss"])
            grid.rows.append([row["move"], text(row["exact"], 8), loss, percent(row["share"])])
        yield ""
        yield from grid_lines(grid)
    for total in sheet.totals:
        yield from wrapped(f"A move's worth counts only what is added to {total} from here on.", 2)
