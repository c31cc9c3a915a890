"""Playing one trial again."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rollmill._errors import ConfigError, RunError, at_key
from rollmill.config.derived import Applied, Derived, Meets
from rollmill.config.files import Target
from rollmill.config.model import CHANCE, Entry, Plan
from rollmill.config.plans import read_plan
from rollmill.config.questions import read_question
from rollmill.games.model import Setup
from rollmill.games.replays import Drawn, Ending, Event
from rollmill.parsing.names import quoted, unknown
from rollmill.parsing.numbers import read_whole
from rollmill.runs.replaying import CellTrials

_LAST_TRIAL = 10**18
# A search covers this many default runs, unless it is told otherwise.
_RUNS_SEARCHED = 10


@dataclass(frozen=True, repr=False)
class Replay:
    """One trial. Each of its `draws` has the keys `draw`, `value`, `file` and `line`."""

    trial: int
    draws: list[dict[str, Any]]
    # Each metric's value. None if the trial failed the game's condition, or ended in an `error`.
    result: dict[str, Any] | None
    error: str | None = None

    def __repr__(self) -> str:
        draws = (draw_line(Drawn(**each)) for each in self.draws)
        return "\n".join([f"Trial {self.trial:,}", *draws, ending_line(self.result, self.error)])


def replay(
    source: Target | None = None,
    /,
    *,
    trial: int | str | None = None,
    where: str | None = None,
    seed: int | str | None = None,
    trials: float | str | None = None,
    experiment: str | None = None,
    **settings: Any,
) -> Replay:
    """Play one trial again: number `trial`, as records count them, or the first that meets `where`.

    The named arguments work as the flags of `rollmill replay` do, and any others as `--set`.

    >>> won = replay("craps", where="win and rolls == 3")
    >>> len(won.draws), won.result
    (3, {'win': True, 'rolls': 3})
    >>> replay("craps", trial=won.trial) == won
    True
    """
    target = settings.pop("target", None) if source is None else source
    plan = read_plan(target, {"seed": seed}, settings, to_play=False)
    cell = chosen_cell(plan, experiment)
    number = chosen_trial(cell, trial, where, trials)

    def show(event: Event) -> None:
        if isinstance(event, str):
            sys.stdout.write(event)

    return played(cell, number, show)[0]


def chosen_cell(plan: Plan, experiment: str | None) -> CellTrials:
    pairs: list[tuple[Entry, Setup]] = list(zip(plan.entries, plan.entry_setups, strict=True))
    names = list(dict.fromkeys(entry.experiment for entry in plan.entries))
    if experiment is not None:
        if experiment not in names:
            raise unknown("experiment", experiment, names)
        pairs = [(entry, setup) for entry, setup in pairs if entry.experiment == experiment]
    entry, setup = pairs[0]
    if cells := len({each.cell.id for each, _ in pairs} - {entry.cell.id}):
        choice = [f"--experiment {quoted(names[0])}"] if experiment is None and names[1:] else []
        choice += [f"--set {key}={quoted(value)}" for key, value in entry.swept.items()]
        raise ConfigError(f"there are {cells + 1:,} cells; choose one, as with {' '.join(choice)}")
    if setup.method != "plain":
        raise ConfigError(f"{setup.method} plays no single trials; add --set method=plain")
    return CellTrials(setup, plan.seed, entry.cell.id)


def chosen_trial(cell: CellTrials, trial: object, where: str | None, trials: object) -> int:
    if trial is None and where is None:
        raise ConfigError('say which trial, as in --trial 0 or --where "result >= 10"')
    with at_key("trial"):
        first = read_whole(trial or 0, 0, _LAST_TRIAL)
    if where is None:
        return first
    with at_key("where"):
        condition = _read_condition(where, cell.setup)
    with at_key("trials"):
        most = _RUNS_SEARCHED * cell.setup.default_trials if trials is None else trials
        searched = range(first, first + read_whole(most, 1, _LAST_TRIAL))
    try:
        found = cell.first_meeting(condition, searched)
    except (ConfigError, RunError) as error:
        if error.trial is None:
            raise
        raise RunError(f"the search stopped at trial {error.trial}, where {error}") from None
    if found is None:
        raise RunError(
            f"none of {len(searched):,} trials meets {quoted(where)}; "
            f"to search further, add --trials {100 * len(searched)}"
        )
    return found


def played(cell: CellTrials, trial: int, show: Callable[[Event], None]) -> tuple[Replay, Ending]:
    draws: list[dict[str, Any]] = []

    def note(event: Event) -> None:
        if isinstance(event, Drawn):
            draws.append(event._asdict())
        show(event)

    ending = cell.replay(trial, note)
    return Replay(trial, draws, ending.result, ending.error), ending


def draw_line(drawn: Drawn) -> str:
    value = json.dumps(drawn.value, ensure_ascii=False)
    if drawn.file is None:
        return f"  {drawn.draw}: {value}"
    return f"  {drawn.file}, line {drawn.line}: {drawn.draw} gave {value}"


def ending_line(result: dict[str, Any] | None, error: str | None) -> str:
    if result is None:
        return f"Failed: {error}" if error else "Not counted: the trial fails the game's condition."
    named = {True: "yes", False: "no"}
    values = (named[each] if isinstance(each, bool) else quoted(each) for each in result.values())
    return f"Result: {', '.join(map('{} = {}'.format, result, values))}"


def _read_condition(typed: str, setup: Setup) -> Derived:
    question = read_question("where", typed, setup.metrics)
    if question.kind != CHANCE or question.condition is None:
        raise ConfigError(f'expected a condition such as "score >= 300", not {quoted(typed)}')
    derived = question.derived or Derived(Meets(question.metric, question.condition))
    return Derived(Applied("and", (derived.given, derived.value))) if derived.given else derived
