"""Reading a claim, and working it out to numbers for each cell that it is about."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from rollmill._errors import ConfigError, at_key, bad_key, key_error, located
from rollmill.config.conditions import OutcomeIn
from rollmill.config.experiments import Experiment, Prepared
from rollmill.config.formula_commands import formula_command
from rollmill.config.formula_values import formula_name, numeric_parameters
from rollmill.config.model import CHANCE, DUEL, FLOAT_TOLERANCE, MOST_TRIALS, Claim, Question
from rollmill.config.outcomes import find_metric
from rollmill.config.questions import chance_of, outcome_question, read_question, statistic_of
from rollmill.config.variants import variant_hint
from rollmill.config.where import Where
from rollmill.games.metrics import Metric
from rollmill.games.model import Setup
from rollmill.parsing.figures import Figure, read_share
from rollmill.parsing.formulas import Evaluation, Formula, variable_name
from rollmill.parsing.names import choose, quoted, read_coined_table, read_table
from rollmill.parsing.numbers import read_number, read_whole
from rollmill.parsing.odds import Reading, read_value

_KEYS = (
    *("where", "metric", "outcome", "statistic", "ask", "value", "formula", "let"),
    *("seen", "of", "times", "within", "source"),
)
_STATISTICS = ("mean", "sd", "median", "min", "max")
_MOST_DEFINITIONS = 100
_LARGEST_FIGURE = 10**300


class ClaimReader:
    def __init__(self, typed: object, experiment: Experiment, number: int) -> None:
        self.experiment, self.game, self.number = experiment, experiment.game, number
        self.table = table = read_table(typed, _KEYS)
        self._check_keys()
        self.formula: Formula | None = self._optional("formula", Formula.read)
        self.times: Formula | None = self._optional("times", _read_times)
        self.definitions: dict[str, Formula] = self._optional("let", self._read_let) or {}
        self.within: Fraction = self._optional("within", _read_within) or Fraction(0)
        with at_key("where"):
            self.where = Where(table.get("where", {}), experiment)
        self.statistic = self._optional("statistic", lambda v: choose("statistic", v, _STATISTICS))
        played = self._optional("of", lambda typed: read_whole(typed, 1, MOST_TRIALS))
        self.sample = self._optional("seen", lambda typed: (read_whole(typed, 0, played), played))
        if self.definitions and not (self.formula or self.times):
            raise key_error("let", "has no effect on a value; it goes with a formula")
        self.names = self._names_used()
        self.for_each_outcome = "outcome" in map(str.lower, self.names)
        if self.for_each_outcome and (self.statistic or "ask" in table):
            raise key_error("formula", "the variable outcome goes with neither statistic nor ask")
        if not (self.for_each_outcome or table.keys() & {"statistic", "outcome", "ask"}):
            raise ConfigError('say what it is about: add outcome = ... or statistic = "mean"')

    def _check_keys(self) -> None:
        keys = self.table.keys()
        if ("seen" in keys) != ("of" in keys):
            raise ConfigError("a count from real play needs both keys: seen = 21 and of = 120")
        if len(keys & {"value", "formula", "seen"}) != 1:
            raise ConfigError('give either a value, such as "4.610%", a formula, or seen and of')
        if "outcome" in keys and "statistic" in keys:
            raise ConfigError("give either an outcome or a statistic, not both")
        for key in sorted(keys & {"metric", "outcome", "statistic"}) if "ask" in keys else ():
            raise key_error(key, "ask already says what the claim is about; keep one")
        for key in sorted(keys & {"times", "within"}) if "seen" in keys else ():
            raise key_error(key, "goes with a value or a formula, not with seen and of")
        if not isinstance(source := self.table.get("source", ""), str):
            raise key_error("source", f"expected text in quotes, not {quoted(source)}")

    def _optional(self, key: str, read: Any) -> Any:
        with at_key(key):
            return read(self.table[key]) if key in self.table else None

    def _read_let(self, typed: object) -> dict[str, Formula]:
        definitions = {}
        for name, text in read_coined_table(typed).items():
            if name == "outcome" or name in self.game.parameters.fields():
                raise ConfigError(f"{quoted(name)} already has a meaning; choose another name")
            with located(name):
                definitions[variable_name(name)] = Formula.read(text)
        if len(definitions) > _MOST_DEFINITIONS:
            raise ConfigError(f"may define {_MOST_DEFINITIONS} names, not {len(definitions)}")
        return definitions

    def _names_used(self) -> set[str]:
        pending = [each for each in (self.formula, self.times) if each]
        seen: set[str] = set()
        while pending:
            names = pending.pop().names
            pending += [self.definitions[name] for name in names - seen if name in self.definitions]
            seen |= names
        return seen - self.definitions.keys()

    def claims_about(self, cell: Prepared) -> list[Claim]:
        claims = self._claims_about(cell)
        if self.formula:
            command = partial(formula_command, self.experiment, cell, names=self.names)
            claims = [
                replace(each, formula_number=self.number, formula_command=command(each.question))
                for each in claims
            ]
        return [replace(each, hint=variant_hint(each, cell.setup)) for each in claims]

    def _claims_about(self, cell: Prepared) -> list[Claim]:
        setup, numbers = cell.setup, numeric_parameters(cell.entry)
        given = {formula_name(key): Fraction(value) for key, value in numbers.items()}
        if "ask" in self.table:
            text = str(self.table["ask"]).strip()
            return [self._claim(self._optional("ask", partial(_ask, text, setup)), given)]
        try:
            metric = find_metric(self.table.get("metric"), setup.metrics)
        except ConfigError as error:
            raise bad_key("metric", str(error)) from None
        if self.statistic:
            return [self._claim(self._statistic(metric), given)]
        if not self.for_each_outcome:
            return [self._claim(outcome_question(self.table["outcome"], metric), given)]
        return [
            self._claim(chance_of(metric.name, [outcome]), given | {"outcome": number})
            for outcome, number in self._numbered_outcomes(metric, setup).items()
        ]

    def _statistic(self, metric: Metric) -> Question:
        if not metric.may_have_mean:
            raise key_error("statistic", f"{quoted(metric.name)} is not a numeric metric")
        if self.statistic == "max" and metric.open_ended:
            raise key_error("statistic", f"{quoted(metric.name)} has no largest value")
        return statistic_of(metric.name, self.statistic)

    def _numbered_outcomes(self, metric: Metric, setup: Setup) -> dict[str, Fraction]:
        """Return those that a formula is checked for. Undeclared ones take the exact answer."""
        typed = self.table.get("outcome")
        condition = None if typed is None else outcome_question(typed, metric).condition
        named = condition.outcomes if isinstance(condition, OutcomeIn) else ()
        if not (metric.declared or named):
            exact = setup.solution().distributions.get(metric.name)
            if exact is None:
                raise key_error("formula", "with no exact answer, list the outcomes to check")
            # Near the cut of an endless tail, a chance is no longer right to its last digits.
            least = exact.dropped / FLOAT_TOLERANCE
            metric = Metric.undeclared(
                metric.name,
                (name for name, p in exact.chances.items() if p > least),
                metric.textual,
            )
        numbers = {outcome: metric.number(outcome) for outcome in named or metric.outcomes}
        chosen = {
            outcome: Fraction(number)
            for outcome, number in numbers.items()
            if number is not None and (condition is None or condition.holds(outcome, number))
        }
        if not chosen or len(chosen) < len(named):
            raise key_error("formula", "the variable outcome needs outcomes that are numbers")
        return chosen

    def _claim(self, question: Question, given: dict[str, Fraction]) -> Claim:
        source, is_chance = self.table.get("source"), question.kind in (CHANCE, DUEL)
        if self.sample:
            if not is_chance:
                raise key_error("seen", "counts an outcome, so it cannot judge a statistic")
            share = Reading(Figure.exactly(Fraction(*self.sample)))
            text = "{:,} of {:,}".format(*self.sample)
            return Claim(question, text, source, Fraction(1), (share,), self.sample)
        evaluation = Evaluation(self.definitions, given)
        with at_key("times"):
            times = evaluation.of(self.times) if self.times else Fraction(1)
            if times * _LARGEST_FIGURE < 1 or times > _LARGEST_FIGURE:
                raise ConfigError("must be above 0, from 1e-300 to 1e300")
        is_chance &= times == 1
        key = "formula" if self.formula else "value"
        with at_key(key):
            if self.formula:
                readings = [Reading(Figure.exactly(evaluation.of(self.formula)))]
            else:
                readings = _read_value(self.table["value"], is_chance)
            if max(abs(each.figure.value) for each in readings) > _LARGEST_FIGURE * min(
                Fraction(1), times
            ):
                raise ConfigError("is too large for a chance or a statistic")
        slack = max(self.within, FLOAT_TOLERANCE * evaluation.approximate)
        widened = (
            each._replace(figure=_widened(each.figure, slack, is_chance)) for each in readings
        )
        return Claim(question, str(self.table[key]), source, times, tuple(widened))


def _ask(name: str, setup: Setup, typed: object) -> Question:
    return read_question(name, typed, setup.metrics)


def _widened(figure: Figure, share: Fraction, is_chance: bool) -> Figure:
    value, low, high = figure
    # A chance of plain 0 or 1 means never or always, not something that rounds to it.
    if is_chance and high - low == 1:
        low = high = value
    return Figure(
        value, min(low, value - abs(value) * share), max(high, value + abs(value) * share)
    )


def _read_value(typed: object, is_chance: bool) -> list[Reading]:
    try:
        return read_value(typed, is_chance)
    except ConfigError as error:
        forms = '"4.610%", "0.046", "1 in 98", "220 to 1" or "6/7776"'
        raise ConfigError(f"{error} (a value looks like {forms})") from None


def _read_times(typed: object) -> Formula:
    is_number = isinstance(typed, str) and re.fullmatch(r"[\d,. ]+", typed)
    return Formula.read(read_number(typed) if is_number else typed)


def _read_within(typed: object) -> Fraction:
    share, percent = read_share(typed)
    if (share >= 1 and not percent) or share > 1000:
        raise ConfigError(f'expected a share such as "2%" or 0.02, not {quoted(typed)}')
    return share
