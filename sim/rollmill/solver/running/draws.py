"""A `chance` that runs a step again and again, until its draws have had every result."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from operator import index
from typing import Any

import numpy as np

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.limits import Obstacle
from rollmill.solver.planning.views import ORDER, Demand
from rollmill.solver.reading.world import World
from rollmill.solver.running import counts
from rollmill.solver.running.cards import Deck, Shuffled
from rollmill.solver.running.dice import throws
from rollmill.solver.running.distributions import ONE
from rollmill.solver.running.hands import Piles, look_alikes
from rollmill.solver.sets import in_any_order
from rollmill.usercode.chance import Chance

RUN_COST = 6
_MOST_DRAWS = 400
# A list this short is shuffled at once.
_FEW_CARDS = 4


class _Fork:
    """A draw on the present path."""

    __slots__ = ("count", "options", "taken", "total")

    def __init__(self, count: int, total: int, options: list[tuple[int, int]] | None) -> None:
        self.taken, self.count, self.total, self.options = 0, count, total, options


class EveryDraw(Chance):
    """Shares the argument checks of the `chance` that plays, and none of its sampling."""

    def __init__(self, world: World, assumptions: Assumptions) -> None:
        self.world, self.budget, self.assumptions = world, world.budget, assumptions
        self._path: list[_Fork] = []
        self._at = 0
        # The chance of the present path.
        self.weight = self.total = 1
        self.is_exact = True
        self._alike: dict[tuple[Any, ...], tuple[Any, Piles | None]] = {}
        self._throws: dict[tuple[int, int, Demand], tuple[list[tuple[int, ...]], list[int]]] = {}

    def paths(self) -> Iterator[None]:
        path, runs, before = self._path, 0, self.budget.spent
        path.clear()
        while True:
            self._at, self.weight, self.total, self.is_exact = 0, 1, 1, True
            yield
            while path and path[-1].taken + 1 == path[-1].count:
                path.pop()
            if not path:
                return
            path[-1].taken += 1
            runs += 1
            if runs % 4096 == 0:
                self.budget.foresee_roughly((self.budget.spent - before) / self._share_done(), 20)

    def _share_done(self) -> float:
        done = 0.0
        for fork in reversed(self._path):
            done = (fork.taken + done) / fork.count
        return max(done, 1e-100)

    def _fork(self, fork: _Fork) -> None:
        if len(self._path) == _MOST_DRAWS:
            raise Obstacle("it keeps drawing inside a method or an expression")
        self.budget.foresee(fork.count * RUN_COST)
        self._path.append(fork)

    def _take(self) -> int:
        fork = self._path[self._at]
        self._at += 1
        self.total *= fork.total
        self.budget.spent += 1
        if fork.options is None:
            return fork.taken
        place, weight = fork.options[fork.taken]
        self.weight *= weight
        return place

    def pick(self, weights: Iterable[int], total: int | None = None) -> int:
        """Return a place among whole weights, which are read only on the first visit.

        They are out of their sum, or out of `total` if a tail has been cut off.
        """
        self.is_exact &= total is None
        if self._at == len(self._path):
            options = [(place, weight) for place, weight in enumerate(weights) if weight]
            self._fork(_Fork(len(options), total or sum(weight for _, weight in options), options))
        return self._take()

    def _below(self, bound: int) -> int:
        if self._at == len(self._path):
            self._fork(_Fork(bound, bound, None))
        return self._take()

    def _weighted(self, totals: Sequence[int]) -> int:
        return self.pick(high - low for low, high in pairwise((0, *totals)))

    def _unit(self) -> float:
        raise Obstacle("it draws a real number, which can take any value")

    def binomial(self, n: int, p: Any) -> int:
        if index(n) < 1 or not 0 <= p <= 1:
            return super().binomial(n, p)
        return self.pick(counts.binomial_weights(index(n), Fraction(_as_meant(p)), self.budget))

    def poisson(self, mean: Any) -> int:
        if not 0 < mean < math.inf:
            return super().poisson(mean) if mean else 0
        return self.pick(counts.poisson_weights(Fraction(_as_meant(mean)), self.budget), ONE)

    def sample(self, items: Iterable[Any], k: int) -> list[Any]:
        pool = self._pool(items)
        if not 0 <= index(k) <= len(pool):
            raise ValueError(f"cannot take {k} of {len(pool)} items")
        return [pool.draw() for _ in range(k)]

    def _pool(self, items: Iterable[Any]) -> Any:
        return self.deck(list(items) if isinstance(items, Mapping) else items)

    def coin(self, p: Any = 0.5) -> bool:
        return super().coin(_as_meant(p))

    def choice(self, items: Any, weights: Iterable[Any] | None = None) -> Any:
        if weights is None:
            return super().choice(_listed(items))
        self.budget.spend(10)
        return super().choice(items, list(map(_as_meant, weights)))

    def dice(self, n: int, sides: int = 6) -> tuple[int, ...]:
        return self.dice_for(ORDER, n, sides)

    def dice_for(self, demand: Demand, n: int, sides: int = 6) -> tuple[int, ...]:
        """Throw dice, with one throw standing for all that the demand cannot tell from it."""
        key = (index(n), index(sides), demand)
        if n < 0 or sides < 1:
            return super().dice(n, sides)
        if key not in self._throws:
            self._throws[key] = throws(*key, self.budget)
        listed, ways = self._throws[key]
        return listed[self.pick(ways)]

    def look_alikes(
        self, kinds: Sequence[Any], counts: Sequence[int], demand: Demand
    ) -> Piles | None:
        # Each path through a step asks the same of the same cards.
        key = (*map(id, kinds), *counts, demand)
        if key not in self._alike:
            self.budget.spend(len(kinds) * (1 + len(demand)))
            # The cards are kept, so that their ids stay theirs.
            self._alike[key] = tuple(kinds), look_alikes(zip(kinds, counts, strict=True), demand)
        return self._alike[key][1]

    def deck(self, cards: Any) -> Any:
        if isinstance(cards, Mapping):
            return Deck.counted(self, cards)
        return Deck.listed(self, cards.cards() if type(cards) is Shuffled else _listed(cards))

    def shuffled(self, items: Iterable[Any]) -> Any:
        pool = self._pool(items)
        if len(pool) > _FEW_CARDS and self.assumptions.lazy_shuffles:
            return Shuffled.of(pool)
        return [pool.draw() for _ in range(len(pool))]


def _listed(items: Any) -> Any:
    return in_any_order(items) if isinstance(items, set | frozenset) else items


def _as_meant(number: Any) -> Any:
    is_float = isinstance(number, float | np.floating) and 0 < number < math.inf
    return simplest_fraction(float(number)) if is_float else number


@lru_cache(maxsize=1024)
def simplest_fraction(number: float) -> Fraction:
    """Return the fraction with the smallest denominator that rounds to a positive float."""
    if number.is_integer():
        return Fraction(number)
    low, high = ((Fraction(number) + Fraction(math.nextafter(number, to))) / 2 for to in (0, 2**60))
    # The continued fraction of the two ends, for as long as they agree.
    terms = []
    while (whole := math.floor(low)) + 1 >= high and low > whole:
        terms.append(whole)
        low, high = 1 / (high - whole), 1 / (low - whole)
    simplest = Fraction(math.floor(low) + 1)
    if simplest >= high:
        simplest = low + Fraction(1, math.floor(1 / (high - low)) + 1)
    for term in reversed(terms):
        simplest = term + 1 / simplest
    return simplest
