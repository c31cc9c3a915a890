"""Solved strategies as tables: picking positions from them, and keeping strategy.parquet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import ConfigError
from rollmill.analysis.keys import Keys
from rollmill.analysis.results import Results
from rollmill.config.model import Plan
from rollmill.games.advice import MOVE, MOVE_COLUMNS, PLAYER, StrategyAdviser
from rollmill.parsing.names import canonical, first_few, quoted, unknown
from rollmill.runs.store.writing import Store

STRATEGY_FILE = "strategy.parquet"
_MOST_NAMED = 12


def narrowed(table: pa.Table, at: Mapping[str, Any]) -> pa.Table:
    """Keep the positions at which these keywords have these values."""
    import pyarrow.compute as pc

    names = {canonical(name): name for name in table.column_names if name not in MOVE_COLUMNS}
    for done, (typed, wanted) in enumerate(at.items()):
        name = names.get(canonical(f"{typed}_seen")) or names.get(canonical(typed))
        if name is None:
            raise ConfigError(f"at: {unknown('keyword', typed, names.values())}")
        values = [value for value in table[name].unique().to_pylist() if value is not None]
        found = [value for value in values if value == wanted]
        found = found or [value for value in values if _loosely(value) == _loosely(wanted)]
        if not found:
            there = " there" * bool(done)
            raise ConfigError(
                f"at: no position has {name} = {quoted(wanted)}; {_choices(values)}{there}"
            )
        table = table.filter(pc.is_in(table[name], pa.array(found[:1], table[name].type)))
    return table


def _loosely(value: object) -> str:
    """A tuple may be typed as (1, 2), [1, 2] or 1,2."""
    return "".join(each for each in str(value).casefold() if each not in "()[]{}'\" ").rstrip(",")


def _choices(values: list[Any]) -> str:
    if len(values) > _MOST_NAMED and type(values[0]) in (int, float):
        return f"it goes from {min(values)} to {max(values)}"
    return (
        f"it can be {first_few(map(quoted, values), _MOST_NAMED)}" if values else "it is not seen"
    )


def with_keys(table: pa.Table, keys: Mapping[str, Any]) -> pa.Table:
    """Put columns with one value each in front. A keyword of the same name wins."""
    for name, value in reversed(list(keys.items())):
        if name not in (*table.column_names, "game", "params", "method"):
            table = table.add_column(0, name, pa.repeat(pa.scalar(value), len(table)))
    return table


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """Join sheets whose keywords may differ. One whose types clash becomes text."""
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for table in tables for field in table.schema):
        types.setdefault(field.name, set()).update({field.type} - {pa.null()})
    clashing = {k for k, own in types.items() if own - {pa.int64(), pa.float64()} and len(own) > 1}
    schemas = (
        pa.schema([(f.name, pa.string() if f.name in clashing else f.type) for f in table.schema])
        for table in tables
    )
    whole = pa.concat_tables(map(pa.Table.cast, tables, schemas), promote_options="permissive")
    lists = [table.column_names for table in tables]
    inner = dict.fromkeys(
        name for own in lists for name in own[own.index(PLAYER) : own.index(MOVE)]
    )
    keys = [name for name in types if name not in (*inner, *MOVE_COLUMNS)]
    return whole.select([*keys, *inner, *MOVE_COLUMNS])


def solved_sheets(plan: Plan) -> Iterator[pa.Table]:
    """Yield the table of each cell whose strategy was solved, with the keys that name the cell."""
    keys, seen = Keys(plan.entries, MOVE_COLUMNS), set()
    for entry, setup in zip(plan.entries, plan.entry_setups, strict=True):
        if isinstance(setup, StrategyAdviser) and entry.cell.id not in seen:
            seen.add(entry.cell.id)
            if setup.has_solved_strategy and (sheet := setup.strategy_sheet()):
                yield with_keys(sheet.table, keys.of(entry))


def save_strategies(store: Store, new: Iterable[pa.Table], inputs: Sequence[Path] = ()) -> None:
    """Write the new tables, and those of the folder's other cells that it or the inputs have."""
    if not store.folder:
        return
    tables = {table["cell"][0].as_py(): table for table in new}
    aimed = dict.fromkeys(entry.cell.id for entry in store.view.entries if entry.objective)
    for folder in (store.folder.path, *inputs):
        for cell in aimed:
            if cell not in tables and (table := _read(folder, cell)):
                tables[cell] = table
    if tables:
        with store.folder.replacing(STRATEGY_FILE) as file:
            pq.write_table(stacked(list(tables.values())), file, write_page_checksum=True)


def attach_strategies(results: Results, source: Path | Plan) -> Results:
    """Let each cell read its strategy's table when asked: from a folder, or from the plan."""

    @cache
    def in_plan() -> dict[str, pa.Table]:
        assert isinstance(source, Plan)
        return {table["cell"][0].as_py(): table for table in solved_sheets(source)}

    def read(cell: str) -> pa.Table | None:
        return _read(source, cell) if isinstance(source, Path) else in_plan().get(cell)

    for cell in results.cells:
        if cell.entry.objective:
            cell.read_strategy = partial(read, cell.entry.cell.id)
    return results


def _read(folder: Path, cell: str) -> pa.Table | None:
    """A file that is missing or damaged costs only a plot, and the next run writes it again."""
    path, wanted = folder / STRATEGY_FILE, [("cell", "=", cell)]
    with suppress(OSError, pa.ArrowException):
        if path.is_file():
            table = pq.read_table(path, filters=wanted, page_checksum_verification=True)
            return (
                table if len(table) and {PLAYER, *MOVE_COLUMNS} <= {*table.column_names} else None
            )
    return None
