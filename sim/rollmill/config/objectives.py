"""The keys `maximize` and `minimize`, which name the figure that the user wants best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from rollmill._errors import ConfigError, at_key, key_error
from rollmill.config.derived import Derived, Meets, ValueOf, factors_of
from rollmill.config.evaluation import value_in_one_trial
from rollmill.config.model import CHANCE, Entry, Question
from rollmill.config.outcomes import NotInCellError, metric_named
from rollmill.config.questions import read_question
from rollmill.games.metrics import Metric
from rollmill.games.model import Setup
from rollmill.games.objective import Objective
from rollmill.parsing.names import coined, quoted

AIM_KEYS = ("maximize", "minimize")


class Aim(NamedTuple):
    """One of the two keys, as typed."""

    key: str
    name: str
    text: str

    @classmethod
    def read(cls, table: Mapping[str, Any], ask: object = None) -> "Aim | None":
        """Its value is a question, or the name of one in `ask`."""
        keys = [key for key in AIM_KEYS if table.get(key) is not None]
        if len(keys) > 1:
            raise key_error(
                "minimize", "cannot be given together with maximize; keep one of the two"
            )
        if not keys:
            return None
        if not isinstance(typed := table[keys[0]], str) or not typed.strip():
            raise key_error(
                keys[0], f'expected a question such as "mean(score)", not {quoted(typed)}'
            )
        named = {coined(str(k)): v for k, v in ask.items()} if isinstance(ask, Mapping) else {}
        return cls(keys[0], coined(typed), str(named.get(coined(typed), typed)))

    def question(self, metrics: Sequence[Metric]) -> Question:
        """A numeric metric's name alone stands for its mean."""
        metric = metric_named(self.text, metrics)
        text = f"mean({metric.name})" if metric and metric.may_have_mean else self.text
        question = read_question(text if self.name == self.text else self.name, text, metrics)
        if question.kind not in (CHANCE, "mean"):
            raise ConfigError(
                'takes a chance or a mean, such as "score >= 300" or "mean(score)", '
                f"not {quoted(text)}"
            )
        return question


def aimed(setup: Setup, aim: Aim | None) -> Setup:
    """Tell a game what its decisions are for. A game that lacks the metric goes without."""
    if aim is None:
        return setup.without_a_goal()
    with at_key(aim.key):
        try:
            question = aim.question(setup.metrics)
        except NotInCellError:
            pass
        else:
            return setup.aiming_at(_objective(question, aim.key == "maximize", setup.metrics))
    return setup.without_a_goal()


def _objective(question: Question, maximize: bool, metrics: Sequence[Metric]) -> Objective:
    name, condition = question.metric, question.condition
    derived = question.derived or Derived(Meets(name, condition) if condition else ValueOf(name))
    factors = None if derived.given else factors_of(derived.value)
    return Objective(
        text=question.expression,
        key=derived.name,
        maximize=maximize,
        is_chance=question.kind == CHANCE,
        metrics=derived.metrics,
        has_condition=derived.given is not None,
        value=partial(value_in_one_trial, derived, tuple(metrics)),
        linear={key: factor for key, factor in factors.items() if key} if factors else None,
        constant=(factors or {}).get(None, Fraction(0)),
    )


def with_objective(entry: Entry, question: Question, maximize: bool) -> Entry:
    """Put the question first, unless the entry asks it already, perhaps under another name."""
    asked = list(filter(question.means_the_same, entry.questions))
    question = asked[0] if asked else question
    if not asked and any(each.name == question.name for each in entry.questions):
        question = replace(question, name=f"{question.name} (the goal)")
    others = (each for each in entry.questions if each is not question)
    return replace(entry, questions=(question, *others), objective=question, maximize=maximize)
