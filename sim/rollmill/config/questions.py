"""Reading a question: the chance of a condition, a statistic or a duel, perhaps with a `given`."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from rollmill._errors import ConfigError
from rollmill.config.conditions import OutcomeIn
from rollmill.config.derived import Applied, Derived, Literal, Meets, Term, ValueOf, is_condition
from rollmill.config.model import CHANCE, CORRELATION, DUEL, QUANTILE, Question
from rollmill.config.outcomes import SIGN, find_metric, metric_named, read_outcomes
from rollmill.config.terms import TermReader
from rollmill.config.tokens import OPEN, QuestionToken, Tokens, is_bracketed, split_at, tokens_of
from rollmill.games.metrics import YES_NO, Metric
from rollmill.parsing.expressions import LONGEST_EXPRESSION
from rollmill.parsing.figures import read_share
from rollmill.parsing.names import canonical, quoted, unknown

_NAMES = ("mean", "sd", "median", QUANTILE, "min", "max", CORRELATION, DUEL)
_STATISTICS = {
    **{name: name for name in _NAMES},
    **{"average": "mean", "avg": "mean", "std": "sd", "stdev": "sd", "corr": CORRELATION},
    **dict.fromkeys(("p", "pr", "chance", "prob", "probability"), CHANCE),
}
_DEEPEST, _MOST_OPERATORS = 20, 100
_YES = OutcomeIn(YES_NO[:1])


def read_question(name: str, typed: object, metrics: Sequence[Metric]) -> Question:
    """Read a question about a game that has these metrics.

    >>> metrics = [Metric.numeric("score", range(9)), Metric.yes_no("won")]
    >>> question = read_question("q", "mean(2 * score) given won", metrics)
    >>> question.kind, question.derived.metrics
    ('mean', ('score', 'won'))
    """
    if not isinstance(typed, str) or not typed.strip():
        raise ConfigError(f'expected a question such as "score >= 300", not {quoted(typed)}')
    if len(typed) > LONGEST_EXPRESSION:
        raise ConfigError(f"a question may have {LONGEST_EXPRESSION:,} characters")
    tokens = tokens_of(typed.strip(), metrics)
    _check_size(typed, tokens)
    reader = TermReader(metrics)
    subject, given = _without_given(tokens)
    kind, subject = _without_statistic(subject, metrics)
    subject, inner_given = _without_given(subject)
    if given and inner_given:
        raise ConfigError('it has "given" twice; join the conditions with "and"')
    question = Question(name, typed.strip(), "", kind)
    question, value, paired = _read_subject(question, subject, reader)
    condition = reader.condition(given or inner_given) if given or inner_given else None
    return _simplest(question, Derived(value, condition, paired), metrics)


def outcome_question(typed: object, metric: Metric) -> Question:
    """Return the chance of what a claim's or a watch's `outcome` gives, named by those outcomes."""
    condition = read_outcomes(typed, metric)
    if isinstance(condition, OutcomeIn):
        return chance_of(metric.name, condition.outcomes)
    spans = [str(each).strip() for each in (typed if isinstance(typed, list | tuple) else [typed])]
    sign = SIGN.match(spans[0]) if len(spans) == 1 else None
    rule = f"{sign[0]} {spans[0][sign.end() :].strip()}" if sign else f"in ({', '.join(spans)})"
    return Question(",".join(spans), f"{metric.name} {rule}", metric.name, CHANCE, condition)


def chance_of(metric: str, outcomes: Sequence[str]) -> Question:
    expression = f"{metric} = {' or '.join(outcomes)}"
    return Question(",".join(outcomes), expression, metric, CHANCE, OutcomeIn(tuple(outcomes)))


def statistic_of(metric: str, statistic: str) -> Question:
    share = Fraction(1, 2) if statistic == "median" else None
    kind = QUANTILE if share else statistic
    return Question(statistic, f"{statistic}({metric})", metric, kind, share=share)


def _check_size(text: str, tokens: Tokens) -> None:
    if sum(token in (OPEN, QuestionToken("not")) for token in tokens) > _DEEPEST:
        raise ConfigError(f"a question may have {_DEEPEST} brackets and negations")
    if sum(map(text.count, "+-*/%^×÷−")) > _MOST_OPERATORS:
        raise ConfigError(f"a question may have {_MOST_OPERATORS} arithmetic operators")
    opened, closed = (tokens.count(QuestionToken(mark)) for mark in "()")
    if opened != closed:
        raise ConfigError(f'a "{")" if opened > closed else "("}" is missing')


def _without_given(tokens: Tokens) -> tuple[Tokens, Tokens]:
    (subject, *conditions), _ = split_at(tokens, "given")
    if len(conditions) > 1:
        raise ConfigError('it has "given" twice; join the conditions with "and"')
    if not subject or conditions == [[]]:
        place = "at the end" if subject or not conditions else 'before "given"'
        raise ConfigError(f"a metric or an outcome is missing {place}")
    return subject, conditions[0] if conditions else []


def _without_statistic(tokens: Tokens, metrics: Sequence[Metric]) -> tuple[str, Tokens]:
    """Return the kind of question, and what it is asked of."""
    first, rest = tokens[0], tokens[1:]
    if not (first.is_word and is_bracketed(rest) and first.text.isidentifier()):
        return CHANCE, tokens
    if (kind := _STATISTICS.get(canonical(first.text))) is None:
        if metric_named(first.text, metrics) or canonical(first.text) == "abs":
            return CHANCE, tokens
        raise unknown("statistic", first.text, _NAMES)
    if kind == CHANCE and split_at(rest[1:-1], "|")[1]:
        raise ConfigError('here | could mean "given" or "or"; write the word that you mean')
    return kind, rest[1:-1]


def _read_subject(
    question: Question, tokens: Tokens, reader: TermReader
) -> tuple[Question, Term, Term | None]:
    kind, (parts, _) = question.kind, split_at(tokens, ",")
    if kind == CHANCE:
        return question, reader.condition(tokens), None
    if kind == CORRELATION:
        if len(parts) != 2 or not all(parts):
            raise ConfigError("correlation takes two numbers, as in correlation(score, turns)")
        return question, reader.number(parts[0]), reader.number(parts[1])
    if kind == QUANTILE:
        share = read_share(parts[1][0].text)[0] if list(map(len, parts))[1:] == [1] else None
        if share is None or share >= 1 or not parts[0]:
            raise ConfigError("quantile takes a metric and a share below 1: quantile(score, 0.9)")
        return replace(question, share=share), reader.number(parts[0]), None
    if parts[1:]:
        example = f"mean({kind}(a, b))" if kind in ("min", "max") else f"{kind}(a + b)"
        raise ConfigError(f"{kind} over all trials takes one number; for two, ask {example}")
    if kind == "median":
        question = replace(question, kind=QUANTILE, share=Fraction(1, 2))
    value = reader.term(tokens)
    # Ranked outcomes have no numbers, but one can beat another.
    is_ranked = isinstance(value, ValueOf) and find_metric(value.metric, reader.metrics).ranked
    return question, value if kind == DUEL and is_ranked else reader.number(tokens), None


def _simplest(question: Question, derived: Derived, metrics: Sequence[Metric]) -> Question:
    """Derive a metric only where the question is not about one metric as it is counted."""
    if not derived.metrics:
        raise ConfigError(f"it names no metric; choose from {', '.join(m.name for m in metrics)}")
    value, metric = derived.value, find_metric(derived.metrics[0], metrics)
    question = replace(question, metric=metric.name)
    is_lone = isinstance(value, ValueOf)
    if question.kind == "max" and any(
        each.open_ended and ValueOf(each.name) in Derived(value).terms for each in metrics
    ):
        raise ConfigError(f"{question.expression} has no answer: there is no largest value")
    if question.kind == "mean" and is_lone and metric.outcomes == YES_NO:
        derived = replace(derived, value=(value := Meets(metric.name, _YES)))
    if question.kind in (CHANCE, "mean") and is_condition(value):
        if isinstance(value, Meets) and not derived.given:
            return replace(question, kind=CHANCE, condition=value.condition)
        return replace(question, kind=CHANCE, condition=_YES, derived=derived)
    if is_lone and not (derived.given or derived.paired):
        if metric.may_have_mean or (question.kind == DUEL and not metric.is_ordered_by_number):
            return question
        texts = [each for each in metric.outcomes if metric.number(each) is None]
        if texts and metric.outcomes != YES_NO:
            raise ConfigError(
                f"{quoted(metric.name)} is not a numeric metric, since it can be {texts[0]}; "
                f"ask {question.expression} given {metric.name} != {texts[0]}"
            )
    if is_condition(value):
        # Any other statistic takes yes and no as the numbers 1 and 0.
        derived = replace(derived, value=Applied("+", (value, Literal(Fraction(0)))))
    return replace(question, derived=derived)
