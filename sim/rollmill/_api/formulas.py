"""Closed forms for a plan's questions: the steps behind `rollmill formula`."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from rollmill._errors import ConfigError, located
from rollmill.analysis.keys import Keys
from rollmill.analysis.table import Table
from rollmill.closed_forms.exact_values import exact_value_in
from rollmill.closed_forms.result import PROVED
from rollmill.closed_forms.samples import NoValueError, OutOfTimeError, Samples, Variable
from rollmill.config.allowances import read_solving_time
from rollmill.config.files import Source, Target, find_source
from rollmill.config.formula_values import formula_name, numeric_parameters
from rollmill.config.model import CHANCE, DUEL, Entry, Question
from rollmill.config.plans import read_plan
from rollmill.config.sweeps import read_keys
from rollmill.games.form_bounds import FormBound, Parametric
from rollmill.games.model import Setup
from rollmill.games.solutions import Probability
from rollmill.parsing.names import canonical, quoted, unknown
from rollmill.report.formula_wording import FoundFormula
from rollmill.runs.derived import solve_derived

if TYPE_CHECKING:
    import sympy

DEFAULT_SECONDS = 30
_PROGRESS_SECONDS = 3
_COLUMNS: dict[str, type] = dict.fromkeys(("question", "formula", "latex", "status", "valid"), str)
_log = logging.getLogger("rollmill")


def formula(
    target: Target,
    /,
    *,
    ask: str | None = None,
    variable: str | Sequence[str] | None = None,
    let: Mapping[str, object] | None = None,
    solve: str | None = None,
    **settings: Any,
) -> "sympy.Expr | None":
    """Return one question's closed form in one parameter or two, as a SymPy expression.

    The other keywords work as `--set` does. A warning says where a formula that is not proved was
    checked. If none is found, the result is None, and a warning says what was tried.

    >>> formula("thumbs", strategy="informed", ask="hit", variable="fingers")
    1/(fingers + 1)
    """
    import sympy

    variables = [variable] if isinstance(variable, str) else list(variable or ())
    searches = plan_searches(target, ask, variables, solve, settings)
    if searches[1:]:
        raise ConfigError(
            f"that is {len(searches)} formulas, and this function returns one; give one question "
            "as ask, and one value for each other parameter"
        )
    form = searches[0].run(let or {}).form
    if form.status != PROVED:
        _log.warning("%s", " ".join([form.standing, *form.remarks]))
    return None if form.text is None else sympy.sympify(form.text)


def plan_searches(
    target: Target, ask: object, variables: Sequence[str], solve: object, settings: dict[str, Any]
) -> list["Search"]:
    """Check all the input, and return a search for each question in each cell of a sweep."""
    source, flags = find_source(target), {"ask": ask or None}
    # Claims play no part, and would be worked out again for every value.
    settings = read_keys(settings) | {"claim": []}
    with located("solve"):
        seconds = read_solving_time(
            source.table.get("solve", f"{DEFAULT_SECONDS}s") if solve is None else solve
        )
        if not seconds:
            raise ConfigError("a formula is found from exact answers, so they cannot be off")
    plan = read_plan(source, flags, settings, to_play=False)
    asked = any(entry.questions for entry in plan.entries)
    cells = [
        pair
        for pair in zip(plan.entries, plan.entry_setups, strict=True)
        if pair[0].questions or not asked
    ]
    keys = _variable_keys(variables, [entry for entry, _ in cells])
    tables = next(each for key, each in source.table.items() if canonical(key) == "experiment")
    tables = dict(
        zip(dict.fromkeys(entry.experiment for entry in plan.entries), tables, strict=True)
    )
    searches: dict[object, Search] = {}
    for entry, setup in cells:
        if not set(keys) <= numeric_parameters(entry).keys():
            continue
        others = {key: value for key, value in entry.swept.items() if key not in keys}
        top = {key: each for key, each in source.table.items() if canonical(key) != "experiment"}
        alone = replace(source, table=top | {"experiment": [tables[entry.experiment]]}, text="")
        fixed: dict[str, Any] = {**settings, "sweep": {}, **read_keys(others)}
        for question in entry.questions or entry.headlines:
            if question.kind == DUEL:
                raise ConfigError(f"{question.expression} compares two cells, so it has no formula")
            search = Search(
                replace(entry, swept=others), setup, question, keys, alone, flags, fixed, seconds
            )
            searches.setdefault((entry.experiment, repr(others), question.name), search)
    if not searches:
        raise ConfigError('say what to find a formula for, as in --ask "mean(result)"')
    return list(searches.values())


def _variable_keys(typed: Sequence[str], entries: Sequence[Entry]) -> tuple[str, ...]:
    known = {key: None for entry in entries for key in numeric_parameters(entry)}
    names = [part.strip() for each in typed for part in str(each).split(",") if part.strip()]
    if not known:
        raise ConfigError(
            "the game has no parameter that is a number, so there is no formula to find"
        )
    if not names and len(known) == 1:
        return tuple(known)
    if not 1 <= len(names) <= 2:
        raise ConfigError(
            f"name one parameter or two for the formula to be in, as in --in {next(iter(known))}. "
            f"The game has {', '.join(known)}"
        )
    spelt = {canonical(formula_name(key)): key for key in known}
    keys = []
    for name in names:
        if canonical(formula_name(name)) not in spelt:
            raise unknown("numeric parameter", name, known)
        keys.append(spelt[canonical(formula_name(name))])
    if len(set(keys)) < len(keys):
        raise ConfigError(f"{quoted(keys[0])} is named twice; keep one")
    return tuple(keys)


@dataclass(frozen=True)
class Search:
    """One question of one cell, whose variables are free to change."""

    entry: Entry
    setup: Setup
    question: Question
    keys: tuple[str, ...]
    # What gives this cell alone, once the variables are set.
    source: Source
    flags: Mapping[str, Any]
    settings: Mapping[str, Any]
    seconds: float

    def run(self, let: Mapping[str, object]) -> FoundFormula:
        from rollmill.closed_forms.finding import find_closed_form
        from rollmill.closed_forms.letters import Letters

        numbers = numeric_parameters(self.entry)
        variables = tuple(
            Variable(key, formula_name(key), Fraction(numbers[key]), type(numbers[key]) is int)
            for key in self.keys
        )
        constants = {formula_name(key): Fraction(value) for key, value in numbers.items()}
        letters = Letters(let, [each.name for each in variables], constants)
        samples = Samples(self._within_budget(), variables)
        is_deviation = self.question.kind == "sd"
        form = find_closed_form(samples, letters, constants, self._bound, is_deviation)
        return FoundFormula(self.entry, self.question, self.keys, form)

    def _within_budget(self) -> Callable[[Mapping[str, Fraction], float], Probability]:
        deadline, told, taken = time.monotonic() + self.seconds, time.monotonic(), 0

        def work_out(values: Mapping[str, Fraction], share: float) -> Probability:
            nonlocal told, taken
            if (left := deadline - time.monotonic()) <= 0:
                raise OutOfTimeError
            if time.monotonic() > told + _PROGRESS_SECONDS:
                told, at = time.monotonic(), ", ".join(f"{k} = {v}" for k, v in values.items())
                _log.info("%s: %d exact values so far, now at %s", self.question.name, taken, at)
            taken += 1
            return self._exact(values, left * share)

        return work_out

    def _exact(self, values: Mapping[str, Fraction], seconds: float) -> Probability:
        question, setup = self.question, self.setup
        quick = setup.solve_at(values) if isinstance(setup, Parametric) else None
        if quick and (value := exact_value_in(*quick, question)) is not None:
            return value
        typed = {key: int(v) if v.denominator == 1 else v for key, v in values.items()}
        flags = {**self.flags, "solve": f"{max(seconds, 0.05):.2f}s"}
        try:
            plan = read_plan(
                self.source, flags, {**self.settings, **read_keys(typed)}, to_play=False
            )
            entry, setup = plan.entries[0], plan.entry_setups[0]
            solution = solve_derived(setup, entry.derived, setup.solution())
        except ConfigError as error:
            raise NoValueError(
                str(error).removeprefix(f"experiment {quoted(self.entry.experiment)}: ")
            ) from None
        own = (each for each in entry.questions or entry.headlines if each.name == question.name)
        asked = next(own, None)
        value = exact_value_in(setup.metrics, solution, asked) if asked else None
        if value is None:
            raise NoValueError(solution.obstacle or "the question has no exact answer there")
        # A game that gets the float nearest to a third has not been asked about a third.
        is_rounded = any(float(each) != each for each in values.values())
        return float(value) if is_rounded else value

    def _bound(self) -> FormBound | None:
        question, setup = self.question, self.setup
        if not isinstance(setup, Parametric) or question.kind not in (CHANCE, "mean", "sd"):
            return None
        if question.derived:
            return None
        bound = setup.form_bound(self.keys[0], question.metric)
        has_numbers = question.kind != CHANCE or any(map(str.isdigit, question.expression))
        return bound if bound and (bound.covers_numbers or not has_numbers) else None


def formula_table(found: Sequence[FoundFormula]) -> Table:
    """With several cells, the experiment and its swept keys come first."""
    keys = Keys([each.entry for each in found], taken=())
    several = len({(each.entry.experiment, repr(each.entry.swept)) for each in found}) > 1
    table = Table(_COLUMNS, keys.place_types(_COLUMNS) if several else {})
    for entry, question, _, form in found:
        row = {"question": question.name, "formula": form.text, "latex": form.latex}
        table.add(1, keys.of(entry) | row | {"status": form.status, "valid": form.valid})
    return table
