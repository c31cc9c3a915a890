"""Exact chances of card events, as ratios of counted draws."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import compress, product
from typing import Any, NamedTuple

from rollmill.games.cards.counting import MOST_HELD, OverBudgetError, StepLimit, count_draws
from rollmill.games.cards.deck import Deck
from rollmill.games.cards.events import Event, Number, Test
from rollmill.games.cards.tables import DrawTable
from rollmill.solver.budget import Allowance

# Steps of counting, after which an event is out of reach in the default time.
MOST_STEPS = 80_000_000
# Few enough to spend on every cell of a sweep, and on every event once the budget is gone.
_FEW_STEPS = 200_000
# Past this, a number of hands says less than a chance does.
_MOST_HANDS = 10**24
# The most combinations of numbers, and the most tests, that are solved together.
_MOST_COMBINED, _MOST_TESTS = 10**12, 10


class EventChances(NamedTuple):
    # Of each value, or of True and False, given the condition.
    chances: dict[Any, Fraction]
    # The equally likely hands that the chances count, where order does not matter.
    hands: int | None


def _limit(allowance: Allowance) -> StepLimit:
    return StepLimit(allowance.scaled_steps(MOST_STEPS), allowance.scaled_entries(MOST_HELD))


class CardCounter:
    def __init__(self, deck: Deck, draw: int, replace: bool, given: Test | None) -> None:
        self.deck, self.draw, self.replace = deck, draw, replace
        self.given = [] if given is None else [given]

    def condition(self, allowance: Allowance | None) -> Fraction | None:
        """Return the condition's chance, if it is within the allowance, or without one cheap."""
        table = DrawTable(self.deck, self.replace, self.given, Number())
        try:
            ways = count_draws(table, _limit(allowance) if allowance else StepLimit(_FEW_STEPS))
        except OverBudgetError:
            return None
        return Fraction(sum(ways.values()), table.total)

    def answers(
        self, events: Mapping[str, Event], condition: Fraction, allowance: Allowance
    ) -> dict[str, EventChances]:
        """Answer the events that are within reach. Together they get twice the budget of one."""
        answers, left = {}, 2 * _limit(allowance).steps
        for name, event in events.items():
            budget = _limit(allowance)
            budget.steps = min(budget.steps, max(left, _FEW_STEPS))
            with suppress(OverBudgetError):
                answers[name] = self._answer(event, condition, budget)
            left -= budget.spent
        return answers

    def together(
        self, events: Sequence[Event], condition: Fraction, allowance: Allowance
    ) -> dict[tuple[int, ...], Fraction] | None:
        """Return the chance of each combination of the events' values, if that is within reach.

        The numbers are the digits of one number. Draws are counted for each subset of the tests
        that hold, and inclusion and exclusion then tells in which of them the others fail.
        """
        tests = {at: event for at, event in enumerate(events) if not isinstance(event, Number)}
        value, digits, place = Number(), {}, 1
        for at, event in enumerate(events):
            if isinstance(event, Number):
                least, most = event.limits(self.deck, self.replace)
                value = value.plus(event.plus(Number(least), -1), place)
                digits[at], place = (place, least, most - least + 1), place * (most - least + 1)
        if place > _MOST_COMBINED or len(tests) > _MOST_TESTS:
            return None
        budget, chances = _limit(allowance), {}
        for holding in product((False, True), repeat=len(tests)):
            held = list(compress(tests.values(), holding))
            table = DrawTable(self.deck, self.replace, [*self.given, *held], value)
            try:
                counted = count_draws(table, budget)
            except OverBudgetError:
                return None
            for number, ways in counted.items():
                if ways:
                    chances[holding, number] = ways / (table.total * condition)
        for test in range(len(tests)):
            for (holding, number), chance in list(chances.items()):
                if holding[test]:
                    chances[(*holding[:test], False, *holding[test + 1 :]), number] -= chance
        joint = {}
        for (holding, number), chance in chances.items():
            row = {at: least + number // step % size for at, (step, least, size) in digits.items()}
            row.update(zip(tests, holding, strict=True))
            joint[tuple(row[at] for at in range(len(events)))] = chance
        return {row: chance for row, chance in joint.items() if chance}

    def _answer(self, event: Event, condition: Fraction, budget: StepLimit) -> EventChances:
        if isinstance(event, Number):
            table = DrawTable(self.deck, self.replace, self.given, event)
        else:
            table = DrawTable(self.deck, self.replace, [*self.given, event], Number())
        meeting = table.total * condition
        chances = {value: ways / meeting for value, ways in count_draws(table, budget).items()}
        if not isinstance(event, Number):
            chance = sum(chances.values(), Fraction(0))
            chances = {True: chance, False: 1 - chance}
        are_hands = not self.replace and table.stretches == [self.draw] and meeting <= _MOST_HANDS
        return EventChances(chances, int(meeting) if are_hands else None)
