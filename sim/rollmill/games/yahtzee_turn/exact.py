"""Exact chances of a turn, by counting the ways from one hold to the next.

Each roll has sides^dice equally likely ways, as if held dice were thrown and ignored.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from math import factorial, prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn.policy import TurnPolicy
from rollmill.games.yahtzee_turn.rules import TurnRules, throws

# From a stage, or None for the last roll, and the dice held, to the ways to each next hold, or
# after the last roll to each number of matches, and whether the goal shows.
_Ways: TypeAlias = Callable[[int | None, Dice], Counter[tuple[Any, bool]]]


def turn_chances(rules: TurnRules, policy: TurnPolicy) -> dict[str, list[Fraction]]:
    ways_from, (first,) = _ways(rules, policy), policy.first_holds
    # Ways to each hold: in all, and without the goal having shown.
    states: dict[Any, list[int]] = {first: [1, 1]}
    total, reached_on = 1, []
    for stage in (*policy.order, None):
        following: dict[Any, list[int]] = defaultdict(lambda: [0, 0])
        first_shown = 0
        for held, (every, waiting) in states.items():
            for (kept, shown), ways in ways_from(stage, held).items():
                following[kept][0] += every * ways
                if shown:
                    first_shown += waiting * ways
                else:
                    following[kept][1] += waiting * ways
        states, total = following, total * rules.sides**rules.dice
        reached_on.append(Fraction(first_shown, total))
    counts = range(rules.fewest_matches, rules.dice + 1)
    never = Fraction(sum(waiting for _, waiting in states.values()), total)
    return {
        "matches": [Fraction(states[count][0], total) for count in counts],
        "reached-on": [*reached_on, never],
    }


def turn_pairs(rules: TurnRules, policy: TurnPolicy) -> NDArray[Any]:
    """Return the chance of each number of matches with each first roll to show the goal."""
    ways_from, (first,) = _ways(rules, policy), policy.first_holds
    stages = (*policy.order, None)
    # Ways to each hold, by the roll that first showed the goal. The last is that none has.
    states: dict[Any, NDArray[Any]] = {first: np.array([*[0] * len(stages), 1], object)}
    for roll, stage in enumerate(stages):
        following: dict[Any, Any] = defaultdict(int)
        for held, before in states.items():
            reached = before.copy()
            reached[roll], reached[-1] = before[-1], 0
            for (kept, shown), ways in ways_from(stage, held).items():
                following[kept] += (reached if shown else before) * ways
        states = following
    table = np.zeros((rules.dice + 1, len(stages) + 1), object)
    for count, ways_by_roll in states.items():
        table[count] = ways_by_roll * Fraction(1, rules.sides ** (rules.dice * len(stages)))
    return table[rules.fewest_matches :]


def goal_chances(rules: TurnRules, policy: TurnPolicy) -> dict[Dice, Fraction]:
    """Return the chance that the goal shows after each first hold, working back from the end."""
    ways_from = _ways(rules, policy)
    holds = [policy.first_holds, *(policy.stages[stage].next_holds for stage in policy.order)]
    # Ways from each hold in which it never shows.
    misses: dict[Any, int] = dict.fromkeys(range(rules.dice + 1), 1)
    for stage, before in zip((None, *policy.order[::-1]), holds[::-1], strict=True):
        misses = {
            held: sum(
                ways * misses[kept]
                for (kept, shown), ways in ways_from(stage, held).items()
                if not shown
            )
            for held in before
        }
    total = rules.sides ** (rules.dice * len(holds))
    return {held: 1 - Fraction(ways, total) for held, ways in misses.items()}


def _ways(rules: TurnRules, policy: TurnPolicy) -> _Ways:
    meets_goal, matches = cache(rules), cache(rules.matches)

    @cache
    def orders(throw: Dice) -> int:
        return factorial(len(throw)) // prod(map(factorial, Counter(throw).values()))

    @cache
    def ways_from(stage: int | None, held: Dice) -> Counter[tuple[Any, bool]]:
        rest = throws(rules.dice - len(held), rules.sides)
        hands = [tuple(sorted(held + throw)) for throw in rest]
        after: Iterable[Any] = (
            map(matches, hands) if stage is None else policy.stages[stage].keeps[held]
        )
        ways: Counter[tuple[Any, bool]] = Counter()
        for throw, hand, kept in zip(rest, hands, after, strict=True):
            ways[kept, meets_goal(hand)] += orders(throw) * rules.sides ** len(held)
        return ways

    return ways_from
