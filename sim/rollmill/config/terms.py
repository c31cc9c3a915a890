"""Reading the conditions and the arithmetic of a question into a tree.

From the loosest to the tightest binding: `or`, `and`, `not`, comparisons and `in`, then `+ -`,
then `* / // %`, a leading minus, and `**`. A part that is about one metric alone becomes a plain
`Condition` on it, which needs nothing but that metric's counts.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from fractions import Fraction
from itertools import pairwise

from rollmill._errors import ConfigError
from rollmill.config.conditions import COMPARISONS, Joined, OutcomeIn
from rollmill.config.derived import (
    Applied,
    Derived,
    Literal,
    Meets,
    SameOutcome,
    Term,
    ValueOf,
    is_condition,
)
from rollmill.config.outcomes import (
    NotInCellError,
    compare,
    find_metric,
    known_outcome,
    metric_named,
    number_typed,
    read_span,
)
from rollmill.config.tokens import (
    QuestionToken,
    Tokens,
    is_bracketed,
    split_at,
    with_operators,
)
from rollmill.games.metrics import YES_NO, Metric
from rollmill.parsing.names import canonical, quoted, unknown

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_FUNCTIONS = ("abs", "min", "max")
_HIGHEST_POWER, _LARGEST_NUMBER = 10, 10**100
_NOT, _MINUS, _PLUS = map(QuestionToken, ("not", "-", "+"))


class TermReader:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        self.metrics = metrics
        self._last_metric: Metric | None = None

    def condition(self, tokens: Tokens) -> Term:
        term = self.term(tokens)
        if isinstance(term, ValueOf):
            metric = find_metric(term.metric, self.metrics)
            if metric.outcomes == YES_NO:
                return Meets(metric.name, OutcomeIn(YES_NO[:1]))
            hint = f"mean({metric.name}) or " if metric.may_have_mean else ""
            example = f"{metric.name} == {''.join(metric.outcomes[-1:]) or 1}"
            raise ConfigError(f"say what to ask of {quoted(metric.name)}, such as {hint}{example}")
        if isinstance(term, Literal) and self._last_metric:
            example = f"{self._last_metric.name} == {term.number}"
            raise ConfigError(f"name the metric each time, as in {example}")
        if not is_condition(term):
            raise ConfigError(
                "this is a number, so say what to ask of it: put it in mean(...), "
                "or compare it with something, as in ... >= 1"
            )
        return term

    def number(self, tokens: Tokens) -> Term:
        return self._numeric(self.term(tokens))

    def term(self, tokens: Tokens) -> Term:
        """Read a condition or a number."""
        for word, marks in ("or", ("or", "|")), ("and", ("and",)):
            parts, found = split_at(tokens, *marks)
            if found:
                return _joined(word, list(map(self.condition, _filled(parts, found))))
        if tokens[:1] == [_NOT]:
            return _joined("not", [self.condition(_filled([tokens[1:]], [])[0])])
        parts, found = split_at(tokens, "in")
        if found:
            return self._among(*_filled(parts, found))
        parts, signs = split_at(tokens, *COMPARISONS, "!=")
        if signs:
            pairs = zip(pairwise(_filled(parts, signs)), signs, strict=True)
            return _joined("and", [self._comparison(a, sign, b) for (a, b), sign in pairs])
        return self._sum(with_operators(tokens, self.metrics))

    def _among(self, left: Tokens, listed: Tokens, *more: Tokens) -> Term:
        if more:
            raise ConfigError('a condition can have only one "in"; join two with "and" or "or"')
        if left[-1] == _NOT:
            return _joined("not", [self._among(_filled([left[:-1]], [])[0], listed)])
        parts, commas = split_at(listed[1:-1], ",") if is_bracketed(listed) else ([listed], [])
        parts = _filled(parts[:-1] if commas and not parts[-1] else parts, commas)
        return _joined("or", [self._comparison(left, "==", part) for part in parts])

    def _comparison(self, left: Tokens, sign: str, right: Tokens) -> Term:
        if sign == "!=":
            return _joined("not", [self._comparison(left, "==", right)])
        if not self._lone_metric(left) and self._lone_metric(right):
            left, sign, right = right, _MIRRORED.get(sign, sign), left
        metric, other = self._lone_metric(left), self._lone_metric(right)
        self._last_metric = metric or self._last_metric
        is_word = len(right) == 1 and right[0].is_word
        if metric and is_word and self._is_outcome(right[0], metric, sign == "=="):
            span = read_span(right[0].text, metric) if sign == "==" else None
            return Meets(metric.name, span or compare(metric, sign, right[0].text))
        if metric and other:
            return self._between_metrics(metric, sign, other)
        term = self.number(left)
        if sign == "==" and len(right) == 1 and ".." in right[0].text:
            low, _, high = right[0].text.partition("..")
            ends = [self.number([QuestionToken(end, is_word=True)]) for end in (low, high)]
            return Applied("and", (Applied(">=", (term, ends[0])), Applied("<=", (term, ends[1]))))
        return Applied(sign, (term, self.number(right)))

    def _lone_metric(self, tokens: Tokens) -> Metric | None:
        is_lone = len(tokens) == 1 and tokens[0].is_word
        return metric_named(tokens[0].text, self.metrics) if is_lone else None

    def _is_outcome(self, word: QuestionToken, metric: Metric, is_equality: bool) -> bool:
        """Tell an outcome, as in `tier == 5+1`, from another metric or from arithmetic."""
        if known_outcome(word.text, metric) is not None or number_typed(word.text) is not None:
            return True
        if metric_named(word.text, self.metrics):
            # An own game's text can be spelt like one of its metrics. Quotes say that it is text.
            return (
                is_equality and word.is_whole and not metric.declared and word.text.isidentifier()
            )
        if word.is_whole:
            return True
        pieces = with_operators([word], self.metrics)
        is_tight = not re.search(r"[\s*]", word.text)
        if any(self._lone_metric([piece]) for piece in pieces):
            # An own game's text may have a metric's name in it, as `mine-wins` has.
            return is_equality and is_tight and not (metric.declared or self._is_sum(pieces))
        if is_equality and is_tight and pieces[1:] and not metric.declared:
            # It may also be a score line, such as `2-1`.
            return True
        if metric.is_ordered_by_number and pieces[1:] and self._is_sum(pieces):
            return False
        others = [each.name for each in self.metrics if each is not metric]
        is_near = get_close_matches(word.text, others, cutoff=0.8 if is_equality else 0.6)
        if is_near and (metric.may_have_mean or not (is_equality or metric.ranked)):
            error = unknown("metric", word.text, others)
            quote = "" if metric.declared else " If it is an outcome, put it in quotes."
            raise NotInCellError(f"{error}{quote}")
        return True

    def _is_sum(self, tokens: Tokens) -> bool:
        with suppress(ConfigError):
            return bool(self._sum(tokens))
        return False

    def _between_metrics(self, left: Metric, sign: str, right: Metric) -> Term:
        values = ValueOf(left.name), ValueOf(right.name)
        if left.ranked and right.ranked and left.outcomes == right.outcomes:
            return Applied(sign, values)
        same: Term = SameOutcome(left.name, right.name)
        for metric, other in (left, right), (right, left):
            # An own game's text may be the name of a metric, as in `winner == dealer`.
            if not metric.declared and metric.outcomes != YES_NO:
                same = Applied("or", (same, Meets(metric.name, OutcomeIn((other.name,)))))
        if sign == "==" and not (_has_numbers(left) and _has_numbers(right)):
            if left.declared and right.declared and not {*left.outcomes} & {*right.outcomes}:
                names = f"{quoted(left.name)} and {quoted(right.name)}"
                raise ConfigError(f"{names} have no outcome in common, so they are never equal")
            return same
        compared = Applied(sign, tuple(map(self._numeric, values)))
        may_be_text = left.values is None and right.values is None
        return Applied("or", (compared, same)) if sign == "==" and may_be_text else compared

    def _sum(self, tokens: Tokens, operators: tuple[str, ...] = ("+", "-")) -> Term:
        """Read operands that `operators` join, from left to right."""
        is_sum = "+" in operators
        parts, signs = split_at(tokens, *operators)
        operands = [parts[0]]
        between: list[str] = []
        for sign, part in zip(signs, parts[1:], strict=True):
            # After another operator, as in `2 * -x`, a minus belongs to what follows it.
            last = operands[-1][-1:]
            if is_sum and (not last or (not last[0].is_word and last[0].text != ")")):
                operands[-1] = [*operands[-1], QuestionToken(sign), *part]
            else:
                operands, between = [*operands, part], [*between, sign]
        term, *rest = (
            self._sum(each, ("*", "/", "//", "%")) if is_sum else self._power(each)
            for each in _filled(operands, between)
        )
        for sign, operand in zip(between, rest, strict=True):
            if sign in ("/", "//", "%") and operand == Literal(Fraction(0)):
                raise ConfigError("it divides by zero in every trial")
            term = Applied(sign, (self._numeric(term), self._numeric(operand)))
        return term

    def _power(self, tokens: Tokens) -> Term:
        signs = next((at for at, each in enumerate(tokens) if each not in (_MINUS, _PLUS)), 0)
        if signs:
            term = self._numeric(self._power(tokens[signs:]))
            if tokens[:signs].count(_MINUS) % 2 == 0:
                return term
            zero = Literal(Fraction(0))
            return (
                Literal(-term.number) if isinstance(term, Literal) else Applied("-", (zero, term))
            )
        parts, found = split_at(tokens, "**")
        base = self._atom(_filled(parts, found)[0])
        if not found:
            return base
        power = number_typed(parts[1][0].text) if len(parts) == len(parts[1]) + 1 == 2 else None
        if power is None or power not in range(_HIGHEST_POWER + 1):
            raise ConfigError(f"a power must be a whole number from 0 to {_HIGHEST_POWER}")
        if any(isinstance(each, Applied) and each.operator == "**" for each in Derived(base).terms):
            raise ConfigError("a power of a power is not allowed; multiply the two exponents")
        return Applied("**", (self._numeric(base), Literal(power)))

    def _atom(self, tokens: Tokens) -> Term:
        first, rest = tokens[0], tokens[1:]
        if is_bracketed(tokens):
            return self.term(_filled([tokens[1:-1]], [])[0])
        if first.is_word and is_bracketed(rest):
            return self._call(first.text, rest[1:-1])
        if rest or not first.is_word:
            stray = rest[0] if first.is_word else first
            stray = next((each for each in tokens if each.text in (",", "given")), stray)
            raise ConfigError(f"cannot read it from {quoted(stray.text)} on")
        if not metric_named(first.text, self.metrics):
            if (number := number_typed(first.text)) is not None:
                if abs(number) > _LARGEST_NUMBER or number.denominator > _LARGEST_NUMBER:
                    raise ConfigError(f"{first.text} is past the limits of 1e-100 and 1e100")
                return Literal(number)
            if self._last_metric and known_outcome(first.text, self._last_metric):
                example = f"{self._last_metric.name} == {first.text}"
                raise ConfigError(f"name the metric each time, as in {example}")
        return ValueOf(find_metric(first.text, self.metrics).name)

    def _call(self, name: str, inside: Tokens) -> Term:
        if (function := canonical(name)) not in _FUNCTIONS:
            raise ConfigError(
                f"{name}(...) cannot be part of a sum or a condition. Arithmetic is done for each "
                "trial, with + - * / // % **, abs, min and max, as in mean(a - b)"
            )
        operands = tuple(map(self.number, _filled(*split_at(inside, ","))))
        if (len(operands) == 1) != (function == "abs"):
            example = "abs(a - b)" if function == "abs" else f"{function}(a, b) >= 3"
            count = "one number" if function == "abs" else "two or more numbers of one trial"
            raise ConfigError(f"here {function} takes {count}, as in {example}")
        return Applied(function, operands)

    def _numeric(self, term: Term) -> Term:
        if isinstance(term, ValueOf):
            metric = find_metric(term.metric, self.metrics)
            if not _has_numbers(metric):
                raise ConfigError(
                    f"{quoted(metric.name)} is not a numeric metric; ask for a chance, "
                    f"as in {metric.name} == {''.join(metric.outcomes[:1]) or '...'}"
                )
        return term


def _has_numbers(metric: Metric) -> bool:
    return metric.may_have_mean or metric.is_ordered_by_number or metric.outcomes == YES_NO


def _filled(parts: list[Tokens], marks: Sequence[str]) -> list[Tokens]:
    """Return the parts that these marks stand between, none of which may be empty."""
    for at, part in enumerate(parts):
        if not part:
            place = f"before {quoted(marks[at])}" if at < len(marks) else "at the end"
            raise ConfigError(f"a metric or an outcome is missing {place}")
    return parts


def _joined(word: str, parts: list[Term]) -> Term:
    if len(parts) == 1 and word != "not":
        return parts[0]
    simple = [part for part in parts if isinstance(part, Meets)]
    if len(simple) == len(parts) and len({part.metric for part in simple}) == 1:
        return Meets(simple[0].metric, Joined(word, tuple(part.condition for part in simple)))
    return Applied(word, tuple(parts))
