"""The birthday problem as people write it, and searches that only look like it."""

import itertools
import math
from fractions import Fraction

import pytest

from every_path import assert_agrees, walked
from rollmill.games.own.exact import solve_function


def every_pair(chance, people=23):
    days = [chance.die(365) for _ in range(people)]
    for i in range(people):
        for j in range(i + 1, people):
            if days[i] == days[j]:
                return True
    return False


def every_earlier_one(chance):
    days, shared = chance.dice(23, 365), False
    for i in range(1, len(days)):
        for j in range(i):
            if days[j] == days[i]:
                shared = True
                break
    return shared


def combinations(chance):
    days = [chance.die(365) for _ in range(23)]
    return {"result": any(a == b for a, b in itertools.combinations(days, 2))}


def sorted_neighbours(chance):
    days = sorted(chance.die(365) for _ in range(23))
    return any(a == b for a, b in itertools.pairwise(days))


def zipped_dice(chance):
    days = chance.dice(23, 365)
    return any(a == b for a, b in zip(days, days[1:]))  # noqa: B905, RUF007


def sorted_in_place(chance):
    days = []
    for _ in range(23):
        days.append(chance.die(365))
    days.sort()
    for i in range(22):  # noqa: SIM110
        if days[i] == days[i + 1]:
            return True
    return False


def remembered(chance):
    seen = set()
    for day in chance.dice(23, 365):
        if day in seen:
            return True
        seen.add(day)
    return False


BIRTHDAYS = [every_pair, every_earlier_one, combinations, sorted_neighbours, zipped_dice]


@pytest.mark.parametrize("play", [*BIRTHDAYS, sorted_in_place, remembered])
def test_a_shared_birthday_is_solved_however_it_is_sought(play):
    chances = solve_function(play, {}).distributions["result"].chances
    assert chances["no"] == Fraction(math.perm(365, 23), 365**23)


def unsorted_neighbours(chance):
    days = [chance.die(4) for _ in range(4)]
    return any(days[i] == days[i - 1] for i in range(1, 4))


def sorted_by_a_key(chance):
    days = sorted((chance.die(4) for _ in range(4)), key=lambda day: day % 2)
    return any(a == b for a, b in itertools.pairwise(days))


def some_pairs(chance):
    days = [chance.die(5) for _ in range(4)]
    return {
        "outer": any(days[i] == days[j] for i in range(2) for j in range(i + 1, 4)),
        "inner": any(days[i] == days[j] for i in range(4) for j in range(i + 1, 3)),
    }


def some_neighbours(chance):
    days = chance.dice(4, 6)
    return any(days[i] == days[i + 1] for i in range(2))


def the_place_of_the_match(chance):
    days = [chance.die(4) for _ in range(4)]
    for i in range(4):
        for j in range(i):
            if days[i] == days[j]:
                return i
    return -1


def what_was_seen(chance):
    seen = []
    for day in chance.dice(3, 5):
        if day in seen:
            return 0
        seen.append(day)
    return sum(seen)


def items_that_equal_nothing(chance):
    days = [chance.choice([1, 2, math.nan]) for _ in range(3)]
    return any(a == b for a, b in itertools.combinations(days, 2))


def the_sort_is_still_needed(chance):
    days = [chance.die(5) for _ in range(3)]
    days.sort()
    return days[0] + 10 * any(a == b for a, b in itertools.pairwise(days))


PARTIAL = [unsorted_neighbours, sorted_by_a_key, some_pairs, some_neighbours]
OTHERS = [the_place_of_the_match, what_was_seen, items_that_equal_nothing, the_sort_is_still_needed]


@pytest.mark.parametrize("play", PARTIAL + OTHERS)
def test_another_search_keeps_its_own_answer(play):
    assert_agrees(solve_function(play, {}), walked(play))
