"""Users' own games and configs as benchmarks, each known by a name that survives an edit."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from rollmill._errors import ConfigError
from rollmill.config.files import find_source
from rollmill.config.model import Cell
from rollmill.config.plans import read_plan
from rollmill.games import game_file
from rollmill.games.model import Setup
from rollmill.parsing.names import assignments, quoted

MOST_BENCHMARKS = 200


class Workload(NamedTuple):
    cell: Cell
    setup: Setup


def workloads_of(targets: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Workload]:
    """Name a game by its file, and a config's cell by the file, the experiment and swept values."""
    workloads: dict[str, Workload] = {}
    files = [PurePath(each).name for each in targets]
    for typed, file in zip(targets, files, strict=True):
        source = find_source(typed)
        # A name holds no folder, so that it is the same on every machine.
        is_file = bool(source.label or game_file(typed))
        stem = file if is_file and files.count(file) == 1 else typed
        plan = read_plan(source, {}, settings, to_play=False)
        if len(workloads) + len(plan.entries) > MOST_BENCHMARKS:
            raise ConfigError(
                f"{quoted(typed)} has {len(plan.entries):,} cells, and bench times "
                f"{MOST_BENCHMARKS} at most; narrow its sweep with --set KEY=VALUE"
            )
        for entry, setup in zip(plan.entries, plan.entry_setups, strict=True):
            own = (
                {} if source.label else {k: v for k, v in settings.items() if k not in entry.swept}
            )
            parts = [PurePath(entry.experiment).name] * bool(source.label)
            parts += filter(None, [assignments(own | entry.swept)])
            workloads[" ".join([stem, *parts])] = Workload(entry.cell, setup)
    return workloads
