"""The ways in which a handful of dice can fall, as far as later steps can tell them apart."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import accumulate, combinations_with_replacement
from operator import sub

from rollmill.solver.budget import Budget
from rollmill.solver.planning import views
from rollmill.solver.planning.views import BAG, NAMELESS, Demand

Throw = tuple[int, ...]
_FEW = 60
_SUM_ONLY = views.only("sum") | views.LENGTH


def throws(n: int, sides: int, demand: Demand, budget: Budget) -> tuple[list[Throw], list[int]]:
    """Return sorted throws, and how many of the equally likely falls each stands for."""
    budget.foresee(n)
    sorted_throws = math.comb(n + sides - 1, n)
    demand = views.before_sorting(demand)
    if sorted_throws > _FEW and demand <= _SUM_ONLY:
        return _by_sum(n, sides, budget)
    if not demand >= BAG and sorted_throws > _FEW:
        return _one_at_a_time(n, sides, demand, budget)
    budget.foresee(sorted_throws * (10 + n))
    budget.spend(sorted_throws * (2 + n // 5))
    listed = list(combinations_with_replacement(range(1, sides + 1), n))
    orders = math.factorial(n)
    return listed, [orders // math.prod(map(math.factorial, Counter(t).values())) for t in listed]


def _by_sum(n: int, sides: int, budget: Budget) -> tuple[list[Throw], list[int]]:
    words = 1 + n * sides.bit_length() // 3000
    budget.foresee(n * n * sides * words // 10)
    ways = [1]
    for _ in range(n):
        budget.spend(1 + (len(ways) + sides) * words // 8)
        # One more die spreads each sum over a window, which running totals give at once.
        totals = list(accumulate([0] * sides + ways + [0] * (sides - 1)))
        ways = list(map(sub, totals[sides:], totals))
    listed = []
    for over in range(len(ways)):
        budget.spend(1 + n // 100)
        face, higher = divmod(over, n)
        listed.append((face + 1,) * (n - higher) + (face + 2,) * higher)
    return listed, ways


def _one_at_a_time(
    n: int, sides: int, demand: Demand, budget: Budget
) -> tuple[list[Throw], list[int]]:
    nameless = demand <= NAMELESS
    demand = demand if nameless else views.before_growing(demand) - views.GROWS
    ways: dict[Throw, int] = {(): 1}
    for thrown in range(n):
        first: dict[Hashable, Throw] = {}
        before, ways = ways, {}
        cost = 1 + sum(1 + thrown // (6 if view.each else 60) for view in demand)
        for throw in budget.pacing(before):
            faces = _unlike(throw, sides) if nameless else ((f, 1) for f in range(1, sides + 1))
            for face, times in faces:
                budget.spend(cost)
                at = bisect(throw, face)
                longer = (*throw[:at], face, *throw[at:])
                look = views.looks(demand, longer, lambda _: None)
                longer = longer if look is None else first.setdefault(look, longer)
                ways[longer] = ways.get(longer, 0) + before[throw] * times
    return list(ways), list(ways.values())


def _unlike(throw: Throw, sides: int) -> Iterable[tuple[int, int]]:
    """Return one face of those that show equally often, and how many such faces there are."""
    showing = Counter(throw)
    example = {times: face for face, times in showing.items()}
    faces = [(example[times], count) for times, count in Counter(showing.values()).items()]
    unseen = sides - len(showing)
    return [*faces, (len(showing) + 1, unseen)] if unseen else faces
