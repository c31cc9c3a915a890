"""Giving entries their questions and baselines, whether they come from a config or a folder."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from rollmill._errors import ConfigError, at_key, key_error, located
from rollmill.config.baselines import baseline_for, read_baseline
from rollmill.config.conditions import Compared, Joined, OutcomeIn
from rollmill.config.model import CHANCE, DUEL, Cell, Entry, Question
from rollmill.config.objectives import Aim, with_objective
from rollmill.config.outcomes import NotInCellError
from rollmill.config.questions import read_question
from rollmill.games.metrics import YES_NO, Metric
from rollmill.games.model import Headline
from rollmill.games.parameters import read_list
from rollmill.parsing.names import coined, quoted, read_coined_table

MOST_QUESTIONS = 100


def with_questions(entries: Sequence[Entry], typed: object) -> list[Entry]:
    """Put each question to every cell that has its metric, in place of any earlier questions."""
    asked: list[list[Question]] = [[] for _ in entries]
    with at_key("ask"):
        for name, text in _named(typed).items():
            with located(quoted(name)):
                fitted = _fitted(partial(read_question, name, text), entries)
                for own, question in zip(asked, fitted, strict=True):
                    own += [question] if question else []
    return [
        replace(entry, questions=tuple(own), objective=None)
        for entry, own in zip(entries, asked, strict=True)
    ]


def with_aim(entries: Sequence[Entry], aim: Aim) -> list[Entry]:
    """Give what `maximize` or `minimize` names to every cell that has its metrics."""
    with at_key(aim.key):
        questions = _fitted(aim.question, entries)
    return [
        with_objective(entry, question, aim.key == "maximize") if question else entry
        for entry, question in zip(entries, questions, strict=True)
    ]


def _named(typed: object) -> dict[str, Any]:
    if isinstance(typed, Mapping):
        if len(typed) > MOST_QUESTIONS:
            raise ConfigError(f"there may be {MOST_QUESTIONS} questions, not {len(typed)}")
        return read_coined_table(typed)
    example = '["score >= 300", "mean(score)"]'
    texts = [typed] if isinstance(typed, str) else read_list(typed, example, MOST_QUESTIONS)
    return {coined(str(text)): text for text in texts}


def _fitted(
    read: Callable[[Sequence[Metric]], Question], entries: Sequence[Entry]
) -> list[Question | None]:
    """A question must suit some cell. Where none does, the nearest miss explains why."""
    questions: list[Question | None] = []
    errors: list[ConfigError] = []
    for at, entry in enumerate(entries):
        if at and entry.cell.metrics == entries[at - 1].cell.metrics:
            questions.append(questions[-1])
            continue
        try:
            questions.append(read(entry.cell.metrics))
        except NotInCellError as error:
            errors.append(error)
            questions.append(None)
    if errors and not any(questions):
        raise min(errors, key=lambda error: ("Did you" not in str(error), "metric" in str(error)))
    return questions


def with_baseline(entries: Sequence[Entry], typed: object) -> list[Entry]:
    """Give the baseline to every cell that has one among `entries`."""
    with at_key("baseline"):
        baseline = read_baseline(typed)
        baselines = baseline_for(entries, baseline)
    return [replace(entry, baseline=own) for entry, own in zip(entries, baselines, strict=True)]


def check_answerable(entries: Sequence[Entry]) -> None:
    for entry in entries:
        for question in *entry.questions, *entry.headlines, *(c.question for c in entry.claims):
            if entry.cell.method != "plain":
                _check_estimated(question, entry.cell)
            if question.kind == DUEL and not entry.baseline:
                raise key_error(
                    "ask",
                    f"{question.expression} needs a baseline to play against: a swept key and one "
                    "of its values, such as --baseline strategy=greedy",
                )


def _check_estimated(question: Question, cell: Cell) -> None:
    """Splitting knows the chance of the top outcome alone, and nothing of those below it."""
    metric = cell.metrics[0]
    top = Fraction(metric.numbers[0] or 0)
    known = OutcomeIn(metric.outcomes), Compared("==", top), Compared(">=", top)
    if question.derived or question.condition not in known:
        raise key_error(
            "ask",
            f"{cell.method} estimates only {metric.name} == {top}; "
            f'for {quoted(question.expression)}, use method = "plain"',
        )


def asked_afresh(entries: Sequence[Entry], flags: Mapping[str, Any]) -> list[Entry]:
    """Apply `ask`, `baseline`, `maximize` and `minimize` across all experiments, where given."""
    ask, baseline = flags.get("ask"), flags.get("baseline")
    saved = {each.name: each.expression for entry in entries for each in entry.questions}
    aim = Aim.read(flags, saved if ask is None else ask)
    entries = list(entries) if ask is None else with_questions(entries, ask)
    entries = entries if aim is None else with_aim(entries, aim)
    entries = entries if baseline is None else with_baseline(entries, baseline)
    if any(each is not None for each in (ask, baseline, aim)):
        check_answerable(entries)
    return entries


def headlines_of(own: Sequence[Headline], metrics: tuple[Metric, ...]) -> tuple[Question, ...]:
    """Return a game's own headlines, or else the plainest figure of its leading metrics."""
    questions = []
    for headline in own:
        # A game names its headline once, for parameters under which it may not apply.
        with suppress(NotInCellError):
            question = read_question(headline.name, headline.question, metrics)
            questions.append(replace(question, row=headline.row, percent=headline.percent))
    return tuple(questions) or _plain_headlines(metrics)


@lru_cache(maxsize=256)
def _plain_headlines(metrics: tuple[Metric, ...]) -> tuple[Question, ...]:
    questions = []
    for metric in metrics[: 1 if len(metrics) > 4 else None]:
        name = metric.name
        if metric.outcomes == YES_NO:
            questions.append(Question(name, name, name, CHANCE, OutcomeIn(YES_NO[:1])))
        elif metric.may_have_mean:
            questions.append(Question(f"mean({name})", f"mean({name})", name, "mean"))
        elif metric.outcomes[-1:] in (("never",), ("none",)):
            text = f"{name} != {metric.outcomes[-1]}"
            rest = Joined("not", (OutcomeIn(metric.outcomes[-1:]),))
            questions.append(Question(text, text, name, CHANCE, rest))
    return tuple(questions)
