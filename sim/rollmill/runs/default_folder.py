"""Choosing the results folder of a run that names none. `origins` says why that takes care."""

import logging
from itertools import count
from pathlib import Path

from rollmill.config.model import Plan
from rollmill.runs.batches import Shard
from rollmill.runs.origins import Origin, home_of
from rollmill.runs.store.reading import read_folder
from rollmill.runs.view import View

_log = logging.getLogger("rollmill")


def default_folder(plan: Plan, shard: Shard | None, results: Path) -> Path:
    """Return this config's own folder among the `results`, or else the first that is free."""
    part = f"-shard-{shard.number}-of-{shard.of}" if shard else ""
    usual = results / f"{plan.name}-{plan.seed}{part}"
    origin = Origin.of(plan, usual)
    names = (usual.with_name(f"{usual.name}-{number}") for number in count(2))
    # One that was deleted leaves a gap, so all that are there are looked at.
    numbered = (each for each in results.glob("*-[0-9]*") if _is_numbered(each, usual))
    views = {folder: read_folder(folder).view for folder in (usual, *sorted(numbered))}
    for folder, view in views.items():
        if (
            view.origin
            and view.origin.is_same_file(origin)
            and view.origin.function == plan.function
        ):
            return folder
    for folder, view in views.items():
        if view.entries and _has_moved(plan, origin, view, folder):
            return folder
    if not views[usual].entries:
        return usual
    free = next(folder for folder in names if not (folder in views and views[folder].entries))
    other = views[usual].origin
    _log.warning(
        "%s holds the results of %s, so this run uses %s; --out chooses any other folder",
        Path(results.name, usual.name),
        other.file if other and other.file else "another config",
        Path(results.name, free.name),
    )
    return free


def _is_numbered(folder: Path, usual: Path) -> bool:
    stem, _, number = folder.name.rpartition("-")
    return stem == usual.name and number.isdigit() and (folder / "manifest.json").is_file()


def _has_moved(plan: Plan, origin: Origin, view: View, folder: Path) -> bool:
    """Tell whether a folder is this config's from when the config lay elsewhere."""
    saved = {entry.cell.id for entry in view.entries}
    shares_a_cell = not saved.isdisjoint(plan.setups)
    if view.origin is None:
        # Before format 3, a folder did not say whose it was.
        listed = {(entry.experiment, Path(entry.cell.game).name) for entry in view.entries}
        return shares_a_cell or any(
            (entry.experiment, Path(entry.cell.game).name) in listed for entry in plan.entries
        )
    if view.origin.is_same_file(origin):
        return shares_a_cell
    if view.origin.file is None:
        # The other file may still be there, so nothing that it shows may be hidden.
        return saved <= plan.setups.keys()
    return shares_a_cell and not (home_of(folder) / view.origin.file).exists()
