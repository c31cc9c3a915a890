"""How a plan fits a folder: what must be refused, and what the user must be told."""

from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path

from rollmill._errors import ConfigError
from rollmill.config.model import Entry, Plan
from rollmill.parsing.names import assignments, first_few_counted, quoted
from rollmill.runs.batches import Shard
from rollmill.runs.store.layout import SUPERSEDED
from rollmill.runs.view import View

_MOST_NAMED = 6


def check_fit(plan: Plan, shard: Shard | None, saved: View, folder: Path | None) -> None:
    """Refuse a plan that does not suit the shard, or what the folder holds."""
    if saved.seeds and plan.seed not in saved.seeds:
        raise ConfigError(
            f"{folder} holds seed {', '.join(map(str, saved.seeds))}, not {plan.seed}; "
            "give this seed its own --out, then pool the folders with rollmill merge"
        )
    for entry in plan.entries if shard else ():
        if entry.precision:
            raise ConfigError("shard: no shard can judge precision alone; use trials instead")
        if entry.trials is None:
            raise ConfigError("shard: needs trials, so that all shards split the same work")


def superseded(plan: Plan, saved: View) -> list[Entry]:
    """Return the folder's entries whose game the plan has in another version."""
    current = {Path(entry.cell.game).name: entry.cell.version for entry in plan.entries}
    return [
        entry
        for entry in saved.entries
        if current.get(Path(entry.cell.game).name, entry.cell.version) != entry.cell.version
    ]


def displaced(plan: Plan, saved: View) -> list[str]:
    """Return warnings about the cells that the folder shows, and that the plan does not list."""
    older = {entry.cell.id: entry.cell for entry in superseded(plan, saved)}
    unlisted = {each.cell.id: each for each in saved.entries if each.cell.id not in plan.setups}
    hidden = [entry for cell, entry in unlisted.items() if cell not in older]
    warnings = [
        f"saved cells of {game} are from version {version} of that game, and this release has "
        f"another, so these start afresh. The old ones are kept in the subfolder {SUPERSEDED}, "
        "which compare and report can read"
        for game, version in sorted({(cell.game, cell.version) for cell in older.values()})
    ]
    if hidden:
        cells = "1 cell" if len(hidden) == 1 else f"{len(hidden):,} cells"
        warnings.append(
            f"this run hides {cells} that the folder showed: "
            f"{first_few_counted(map(_title, hidden), _MOST_NAMED)}. The counts stay saved, and "
            "return when the earlier config is run again; to see both, give each its own --out"
        )
    return warnings


def without_trials(entries: Sequence[Entry], unplayed: Collection[str]) -> str:
    """Name the cells that got no trial. Neighbours in a sweep are named by the first and last."""
    runs = [
        list(run)
        for (_, is_unplayed), run in groupby(
            entries, lambda entry: (entry.experiment, entry.cell.id in unplayed)
        )
        if is_unplayed
    ]
    names = [
        f"{quoted(run[0].experiment)} from {assignments(run[0].swept)} "
        f"to {assignments(run[-1].swept)}"
        if run[1:]
        else _name(run[0])
        for run in runs[:_MOST_NAMED]
    ]
    more = sum(map(len, runs[_MOST_NAMED:]))
    return (
        f"{sum(map(len, runs)):,} of {len(entries):,} cells got no trial before the run ended: "
        f"{'; '.join(names)}{f'; and {more:,} more' if more else ''}. "
        "The next run on this folder starts with them"
    )


def _title(entry: Entry) -> str:
    return f"{_name(entry)} (cell {entry.cell.id})"


def _name(entry: Entry) -> str:
    return ", ".join(filter(None, [quoted(entry.experiment), assignments(entry.swept)]))
