"""Exact chances of a turn: a forward pass over what is held, counting the ways to get there."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import factorial, prod
from typing import Any

from rollmill.games.yahtzee_turn.policy import Policy
from rollmill.games.yahtzee_turn.rules import Dice, Rules, throws


def turn_chances(rules: Rules, policy: Policy) -> dict[str, list[Fraction]]:
    """Each roll has sides^dice equally likely ways, as if held dice were thrown and ignored."""
    meets_goal, matches = cache(rules), cache(rules.matches)

    @cache
    def orders(throw: Dice) -> int:
        return factorial(len(throw)) // prod(map(factorial, Counter(throw).values()))

    @cache
    def moves(stage: int | None, held: Dice) -> Counter[tuple[Any, bool]]:
        """Count the ways to each next hold, or after the last roll to each number of matches."""
        rest = throws(rules.dice - len(held), rules.sides)
        hands = [tuple(sorted(held + throw)) for throw in rest]
        after: Iterable[Any] = map(matches, hands) if stage is None else policy.stages[stage][held]
        ways: Counter[tuple[Any, bool]] = Counter()
        for throw, hand, kept in zip(rest, hands, after, strict=True):
            ways[kept, meets_goal(hand)] += orders(throw) * rules.sides ** len(held)
        return ways

    # Ways to each hold: in all, and without the goal having shown.
    states: dict[Any, list[int]] = {(): [1, 1]}
    total, reached_on = 1, []
    for stage in (*policy.order, None):
        following: dict[Any, list[int]] = defaultdict(lambda: [0, 0])
        first_shown = 0
        for held, (every, waiting) in states.items():
            for (kept, shown), ways in moves(stage, held).items():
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
