"""Reading a claim, and working it out to numbers for each cell that it is about."""

import ast
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from rollmill._errors import ConfigError, located
from rollmill.config.model import FLOAT_TOLERANCE, Claim
from rollmill.config.outcomes import find_metric, find_outcome, numeric_outcomes
from rollmill.games.model import Game, Metric, Setup
from rollmill.games.parameters import read_list
from rollmill.parsing.figures import Figure, read_figure, read_share
from rollmill.parsing.formulas import Evaluation, Formula, variable_name
from rollmill.parsing.names import canonical, choose, quoted, read_coined_table, read_table

_KEYS = (
    *("where", "metric", "outcome", "statistic", "value", "formula", "let"),
    *("times", "within", "source"),
)
_STATISTICS = ("mean", "sd", "min", "max")
_MOST_DEFINITIONS = 100
_LARGEST_FIGURE = 10**300


class ClaimReader:
    def __init__(self, typed: object, game: Game) -> None:
        self.game = game
        self.table = table = read_table(typed, _KEYS)
        if ("value" in table) == ("formula" in table):
            raise ConfigError('give either a value, such as "4.610%", or a formula')
        if "outcome" in table and "statistic" in table:
            raise ConfigError("give either an outcome or a statistic, not both")
        if not isinstance(table.get("source", ""), str):
            raise ConfigError(f"source: expected text in quotes, not {quoted(table['source'])}")
        self.figure: Figure | None = self._optional("value", read_figure)
        self.formula: Formula | None = self._optional("formula", Formula.read)
        self.times: Formula | None = self._optional("times", Formula.read)
        self.definitions: dict[str, Formula] = self._optional("let", self._read_let) or {}
        self.within: Fraction = self._optional("within", _read_within) or Fraction(0)
        self.where: dict[str, list[Any]] = self._optional("where", self._read_where) or {}
        self.statistic = self._optional("statistic", lambda v: choose("statistic", v, _STATISTICS))
        if self.definitions and not (self.formula or self.times):
            raise ConfigError("let: has no effect on a value; it goes with a formula")
        self.for_each_outcome = self._uses_outcome()
        if self.for_each_outcome and self.statistic:
            raise ConfigError("formula: a claim about a statistic cannot use the variable outcome")
        if not (self.for_each_outcome or self.statistic or "outcome" in table):
            raise ConfigError('say what it is about: add outcome = ... or statistic = "mean"')

    def _optional(self, key: str, read: Any) -> Any:
        with located(key):
            return read(self.table[key]) if key in self.table else None

    def _read_let(self, typed: object) -> dict[str, Formula]:
        definitions = {}
        for name, text in read_coined_table(typed).items():
            if name == "outcome" or name in self.game.parameters.model_fields:
                raise ConfigError(f"{quoted(name)} already has a meaning; choose another name")
            with located(name):
                definitions[variable_name(name)] = Formula.read(text)
        if len(definitions) > _MOST_DEFINITIONS:
            raise ConfigError(f"may define {_MOST_DEFINITIONS} names, not {len(definitions)}")
        return definitions

    def _read_where(self, typed: object) -> dict[str, list[Any]]:
        """Return each parameter's accepted values. A list is one value, or else any of them."""
        accepted: dict[str, list[Any]] = {}
        for key, value in read_table(typed, self.game.parameters.model_fields).items():
            errors = []
            for option in (value, *(value if isinstance(value, list) else ())):
                try:
                    accepted.setdefault(key, []).append(self._parameter(key, option))
                except ConfigError as error:
                    errors.append(error)
            if len(errors) > bool(accepted[key]) or (errors and not isinstance(value, list)):
                raise errors[-1]
        return accepted

    def _parameter(self, key: str, value: object) -> Any:
        return _comparable(getattr(self.game.parameters.read({key: value}), key))

    def _uses_outcome(self) -> bool:
        pending = [each for each in (self.formula, self.times) if each]
        seen: set[str] = set()
        while pending:
            names = {node.id for node in ast.walk(pending.pop().tree) if isinstance(node, ast.Name)}
            pending += [self.definitions[name] for name in names - seen if name in self.definitions]
            seen |= names
        return any(name.lower() == "outcome" for name in seen - self.definitions.keys())

    def applies_to(self, parameters: Mapping[str, Any], setup: Setup) -> bool:
        return all(
            _comparable(parameters[key]) in accepted or setup.params.get(key) in accepted
            for key, accepted in self.where.items()
        )

    def claims_about(self, setup: Setup) -> list[Claim]:
        metric = find_metric(self.table.get("metric"), setup.metrics)
        given = {key: Fraction(v) for key, v in setup.params.items() if type(v) in (int, float)}
        outcomes = self._outcomes(metric)
        if not self.for_each_outcome:
            return [self._claim(metric, outcomes, given)]
        numbers = numeric_outcomes(metric)
        if not numbers or not numbers.keys() >= set(outcomes):
            raise ConfigError("formula: the variable outcome needs outcomes that are numbers")
        return [
            self._claim(metric, (outcome,), given | {"outcome": numbers[outcome]})
            for outcome in outcomes or numbers
        ]

    def _outcomes(self, metric: Metric) -> tuple[str, ...]:
        if self.statistic and metric.values is None:
            raise ConfigError(f"statistic: {quoted(metric.name)} is not a numeric metric")
        if self.statistic == "max" and metric.open_ended:
            raise ConfigError(f"statistic: {quoted(metric.name)} has no largest value")
        typed = self.table.get("outcome", ())
        if "outcome" in self.table:
            many = isinstance(typed, list | tuple)
            typed = (
                self._optional("outcome", lambda v: read_list(v, "[4, 5]", 10**5))
                if many
                else [typed]
            )
        return tuple(dict.fromkeys(find_outcome(each, metric) for each in typed))

    def _claim(
        self, metric: Metric, outcomes: tuple[str, ...], given: dict[str, Fraction]
    ) -> Claim:
        evaluation = Evaluation(self.definitions, given)
        with located("times"):
            times = evaluation.of(self.times) if self.times else Fraction(1)
            if times * _LARGEST_FIGURE < 1 or times > _LARGEST_FIGURE:
                raise ConfigError("must be above 0, from 1e-300 to 1e300")
        with located("formula" if self.formula else "value"):
            value = evaluation.of(self.formula) if self.formula else Fraction(0)
            value, low, high = self.figure or (value, value, value)
            if max(abs(value), abs(value / times)) > _LARGEST_FIGURE:
                raise ConfigError("is too large for a chance or a statistic")
        slack = abs(value) * max(self.within, FLOAT_TOLERANCE * evaluation.approximate)
        return Claim(
            metric=metric.name,
            outcomes=outcomes,
            statistic=self.statistic,
            text=str(self.table.get("value", self.table.get("formula"))),
            source=self.table.get("source"),
            times=times,
            claimed=value,
            low=min(low, value - slack),
            high=max(high, value + slack),
        )


def _read_within(typed: object) -> Fraction:
    share, percent = read_share(typed)
    if (share >= 1 and not percent) or share > 1000:
        raise ConfigError(f'expected a share such as "2%" or 0.02, not {quoted(typed)}')
    return share


def _comparable(value: Any) -> Any:
    """Let a built-in strategy match in any spelling."""
    return canonical(value) if isinstance(value, str) and ".py" not in value else value
