"""From a target, flags and settings to a plan."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, key_error, located
from rollmill._paths import bundled
from rollmill.config.allowances import SOLVE_KEYS
from rollmill.config.asking import check_answerable, with_aim, with_baseline, with_questions
from rollmill.config.bounds import with_bounds
from rollmill.config.budgets import read_budgets
from rollmill.config.claims import ClaimReader
from rollmill.config.command_lines import words_for
from rollmill.config.deadline import Deadline
from rollmill.config.experiments import COMMON_KEYS, Experiment, Prepared
from rollmill.config.files import Source, Target, find_source
from rollmill.config.lines import blamed_on
from rollmill.config.model import DEFAULT_ALPHA, DUEL, Claim, Entry, Plan
from rollmill.config.objectives import AIM_KEYS, Aim
from rollmill.config.sweeps import MOST_CELLS, outer_key, read_keys
from rollmill.games import game_file
from rollmill.games.model import Setup
from rollmill.parsing.names import as_json, canonical, quoted, read_table, unknown
from rollmill.usercode.loading import each_file_once

_TOP_KEYS = (
    *("seed", "trials", "precision", "watch", "time", "alpha", "ask", "baseline", "experiment"),
    *("bounds", *SOLVE_KEYS, *AIM_KEYS),
)


def read_plan(
    target: Target,
    flags: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    to_play: bool = True,
    started: float | None = None,
) -> Plan:
    """Validate everything. `flags` replace top-level keys, and `settings` experiments' keys.

    A run gives the moment that it `started`, so that its time limit covers the loading too.
    """
    flags = {key: value for key, value in (flags or {}).items() if value is not None}
    settings = read_keys(settings or {})
    flagged = read_budgets(flags)
    source = find_source(target)
    with blamed_on(source, ()):
        top = read_table(source.table, _TOP_KEYS)
        budgets = read_budgets(top) | flagged
        if flags.keys() & AIM_KEYS:
            top = {key: value for key, value in top.items() if key not in AIM_KEYS}
        typed = top.get("experiment", [])
        if not isinstance(typed, list | tuple):
            raise key_error("experiment", "start each one with [[experiment]], in double brackets")
        if not typed:
            raise ConfigError('nothing to run; add [[experiment]] and a line game = "poker"')
    load = partial(_load, source, top, budgets, flags, settings, to_play)
    plan = load() if started is None else Deadline(started, budgets.get("time")).limit_loading(load)
    file, function = game_file(target) or (Path(source.label).name, "")
    is_users = file and source.folder != bundled("configs")
    return replace(
        plan,
        command=words_for(target, flags, settings),
        folder=source.folder,
        file=source.folder / file if is_users else None,
        function=function,
    )


@each_file_once()
def _load(
    source: Source,
    top: dict[str, Any],
    budgets: dict[str, Any],
    flags: dict[str, Any],
    settings: dict[str, Any],
    to_play: bool,
) -> Plan:
    """Load the games and strategies, which runs the user's code, and list the cells."""
    experiments = _read_experiments(source, list(top["experiment"]), settings, flags)
    entries: list[Entry] = []
    setups: list[Setup] = []
    warnings: list[str] = []
    aims: list[Aim | None] = []
    for at, experiment in enumerate(experiments):
        with blamed_on(source, (at,), experiment.settings), located(_named(experiment)):
            ask = experiment.table.get("ask", (top | flags).get("ask"))
            aim = Aim.read(experiment.own_keys, ask) or Aim.read(top | flags, ask)
            cells = list(experiment.prepare(budgets, aim, to_play))
            if aim and (experiment.own_keys.keys() - settings.keys()) & set(AIM_KEYS):
                # An experiment's own aim must suit it. A shared one need only suit some other.
                with_aim([cell.entry for cell in cells], aim)
        aims += [aim] * len(cells)
        setups += [cell.setup for cell in cells]
        own = _with_claims(source, at, experiment, cells, warnings)
        with blamed_on(source, (at,), experiment.settings), located(_named(experiment)):
            entries += _with_own_questions(experiment, cells, own, warnings)
    with blamed_on(source, (), flags):
        entries = _with_aims(_with_shared_questions(entries, top | flags), aims)
        entries = with_bounds(entries, top["bounds"]) if "bounds" in top else entries
        check_answerable(entries)
    config = top | flags | {"experiment": [experiment.table for experiment in experiments]}
    return Plan(
        name=source.name,
        entries=tuple(entries),
        entry_setups=tuple(setups),
        seed=budgets.get("seed", 0),
        alpha=budgets.get("alpha", DEFAULT_ALPHA),
        seconds=budgets.get("time"),
        config=as_json(config),
        warnings=tuple(warnings),
    )


def _read_experiments(
    source: Source, tables: list[Any], settings: dict[str, Any], flags: Mapping[str, Any]
) -> list[Experiment]:
    for key in settings.keys() & {"name", "game", *_TOP_KEYS} - {
        *COMMON_KEYS,
        *SOLVE_KEYS,
        *AIM_KEYS,
        "bounds",
    }:
        flag = (
            f"; to simulate, use --{key} with run"
            if key in ("seed", "trials", "precision", "time")
            else ""
        )
        raise ConfigError(f"{quoted(key)} is not a game's parameter, so it cannot be set{flag}")
    experiments: dict[str, Experiment] = {}
    cells = 0
    for at, table in enumerate(tables):
        with blamed_on(source, (at,), settings), located(_title(table, at)):
            experiment = Experiment(table, settings, flags, source.folder)
            if experiments.setdefault(experiment.name, experiment) is not experiment:
                raise key_error("name", "two experiments have it; give each a name of its own")
            cells += experiment.cells
            if cells > MOST_CELLS:
                raise key_error("sweep", f"makes {cells:,} cells, and the limit is {MOST_CELLS:,}")
    known = {key: None for experiment in experiments.values() for key in experiment.keys}
    for key in settings:
        if outer_key(key) not in known:
            raise ConfigError(f"no experiment has this setting: {unknown('key', key, known)}")
    for at, experiment in enumerate(experiments.values()):
        with blamed_on(source, (at,), settings), located(_named(experiment)):
            experiment.check_values()
    return list(experiments.values())


def _title(table: object, at: int) -> str:
    keys = {canonical(str(k)): v for k, v in table.items()} if isinstance(table, Mapping) else {}
    name = keys.get("name", keys.get("game"))
    return f"experiment {quoted(name) if isinstance(name, str) else at + 1}"


def _named(experiment: Experiment) -> str:
    return f"experiment {quoted(experiment.name)}"


def _with_claims(
    source: Source, at: int, experiment: Experiment, cells: list[Prepared], warnings: list[str]
) -> list[Entry]:
    claims: list[list[Claim]] = [[] for _ in cells]
    for number, typed in enumerate(experiment.claims):
        title = f"{_named(experiment)}: claim {number + 1}"
        with blamed_on(source, (at, number)), located(title):
            reader = ClaimReader(typed, experiment, number)
            fitting = [at for at, cell in enumerate(cells) if reader.where.fits(cell)]
            for place in fitting:
                claims[place] += reader.claims_about(cells[place])
            if not fitting and not reader.where.accepted.keys() & experiment.settings.keys():
                raise key_error("where", "matches no cell of this experiment")
            if not fitting:
                warnings.append(f"{title} is left out: no cell as set fits it")
    return [replace(cell.entry, claims=tuple(own)) for own, cell in zip(claims, cells, strict=True)]


def _with_own_questions(
    experiment: Experiment, cells: list[Prepared], entries: list[Entry], warnings: list[str]
) -> list[Entry]:
    table = experiment.table
    entries = with_questions(entries, table["ask"]) if "ask" in table else entries
    if "bounds" in experiment.own_keys:
        entries = with_bounds(entries, table["bounds"])
    if "baseline" not in table:
        return entries
    baseline = table["baseline"]
    keys = read_keys(baseline).keys() if isinstance(baseline, Mapping) else ()
    if "baseline" not in experiment.settings and any(
        key not in experiment.sweep and experiment.settings.keys() & {key, "sweep"} for key in keys
    ):
        warnings.append(f"{_named(experiment)}: the baseline is left out: its key is not swept")
        return [
            replace(entry, questions=tuple(each for each in entry.questions if each.kind != DUEL))
            for entry in entries
        ]
    return with_baseline(entries, _as_resolved(baseline, cells, experiment))


def _as_resolved(baseline: object, cells: list[Prepared], experiment: Experiment) -> object:
    """Spell a baseline's values as its cell shows them, as a function is shown by its name."""
    if not isinstance(baseline, Mapping):
        return baseline
    resolved = read_keys(baseline)
    for key, value in resolved.items():
        for cell in cells if key in experiment.sweep else ():
            if repr(cell.typed[key]) == repr(value):
                resolved[key] = cell.entry.swept[experiment.shown_key(key)]
    return resolved


def _with_shared_questions(entries: list[Entry], top: Mapping[str, Any]) -> list[Entry]:
    """What the top of the file or a flag gives goes to experiments with none of their own."""
    for key, field, give in (
        ("ask", "questions", with_questions),
        ("baseline", "baseline", with_baseline),
    ):
        if key in top:
            pairs = zip(entries, give(entries, top[key]), strict=True)
            entries = [own if getattr(own, field) else given for own, given in pairs]
    return entries


def _with_aims(entries: list[Entry], aims: list[Aim | None]) -> list[Entry]:
    """Each aim must suit some of the cells that have it."""
    for aim in filter(None, dict.fromkeys(aims)):
        places = [at for at, own in enumerate(aims) if own == aim]
        for at, entry in zip(places, with_aim([entries[at] for at in places], aim), strict=True):
            entries[at] = entry
    return entries
