"""A `chance` that runs a step again and again, until its draws have had every result."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from operator import index
from typing import Any

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.equality import has_twins
from rollmill.solver.float_chances import as_meant
from rollmill.solver.limits import Obstacle
from rollmill.solver.planning.observations import LENGTH, ORDER, SORTED, Abstraction, before, only
from rollmill.solver.reading.world import World
from rollmill.solver.running import counts
from rollmill.solver.running.cards import DeckOfKinds, Request, Shuffled
from rollmill.solver.running.distributions import ONE
from rollmill.solver.running.multisets import Dice, Face, PoolDrawer
from rollmill.solver.running.partial_pools import Pools
from rollmill.solver.running.sums import SumWeights, sum_of_many
from rollmill.solver.running.values import Freezer
from rollmill.solver.sets import in_any_order
from rollmill.usercode.chance import Chance

_SUM_ONLY = only("sum") | LENGTH
RUN_COST = 6
_MOST_DRAWS = 400
# A list this short is shuffled at once.
_FEW_CARDS = 4


class _Fork:
    """A draw on the present path."""

    __slots__ = ("count", "options", "request", "results", "taken", "total")

    def __init__(self, count: int, total: int, options: list[tuple[int, int]] | None) -> None:
        self.taken, self.count, self.total, self.options = 0, count, total, options
        self.results: Sequence[Any] = ()
        self.request: Request | None = None


class EveryDraw(Chance):
    """Shares the argument checks of the `chance` that plays, and none of its sampling."""

    def __init__(
        self, world: World, assumptions: Assumptions, solve_roll: Callable[[str], SumWeights]
    ) -> None:
        self.world, self.budget, self.assumptions = world, world.budget, assumptions
        self.observer = Freezer(world).observer
        self.drawer = PoolDrawer(self.observer, self.budget)
        self._path: list[_Fork] = []
        self._at = self._runs = self._spent_before = 0
        # The chance of the present path.
        self.weight = self.total = 1
        # Whether no path so far has had a tail cut off.
        self.is_exact = True
        self._throws: dict[tuple[int, int, Abstraction], Pools] = {}
        self._rolls = cache(solve_roll)

    def start_paths(self) -> None:
        self._path.clear()
        self._at, self.weight, self.total, self.is_exact = 0, 1, 1, True
        self._runs, self._spent_before = 0, self.budget.spent

    def next_path(self) -> bool:
        """Get ready to run the step again, unless its draws have had every result."""
        path = self._path
        while path and path[-1].taken + 1 == path[-1].count:
            path.pop()
        if not path:
            return False
        path[-1].taken += 1
        self._at, self.weight, self.total = 0, 1, 1
        self._runs += 1
        if self._runs % 4096 == 0:
            spent = self.budget.spent - self._spent_before
            self.budget.foresee_roughly(spent / self._share_done(), 20 if path[1:] else 2)
        return True

    def paths(self) -> Iterator[None]:
        self.start_paths()
        yield
        while self.next_path():
            yield

    def paths_foreseen(self) -> float:
        return max(math.prod(fork.count for fork in self._path), self.drawer.foreseen)

    def _share_done(self) -> float:
        done = 0.0
        for fork in reversed(self._path):
            done = (fork.taken + done) / fork.count
        return max(done, 1e-100)

    def _fork(self, fork: _Fork) -> None:
        if len(self._path) == _MOST_DRAWS:
            raise Obstacle("it keeps drawing inside a method or an expression")
        self._path.append(fork)
        self.budget.foresee(fork.count * RUN_COST)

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
        return self.pick(counts.binomial_weights(index(n), Fraction(as_meant(p)), self.budget))

    def poisson(self, mean: Any) -> int:
        if not 0 < mean < math.inf:
            return super().poisson(mean) if mean else 0
        return self.pick(counts.poisson_weights(Fraction(as_meant(mean)), self.budget), ONE)

    def sample(self, items: Iterable[Any], k: int) -> list[Any]:
        pool = self._pool(items)
        if not 0 <= index(k) <= len(pool):
            raise ValueError(f"cannot take {k} of {len(pool)} items")
        return [pool.draw() for _ in range(k)]

    def _pool(self, items: Iterable[Any]) -> Any:
        return self.deck(list(items) if isinstance(items, Mapping) else items)

    def coin(self, p: Any = 0.5) -> bool:
        return super().coin(as_meant(p))

    def choice(self, items: Any, weights: Iterable[Any] | None = None) -> Any:
        if weights is None:
            return super().choice(_listed(items))
        self.budget.spend(10)
        return super().choice(items, list(map(as_meant, weights)))

    def one_of(
        self, listed: Callable[[], Pools], request: Request | None = None
    ) -> tuple[list[Any], ...]:
        """Return one of some pools, which are listed only on the first visit."""
        if self._at == len(self._path):
            examples, weights = listed()
            self._fork(_Fork(len(weights), sum(weights), list(enumerate(weights))))
            self._path[-1].results, self._path[-1].request = examples, request
        return self._next_pool()

    def _next_pool(self) -> tuple[list[Any], ...]:
        return tuple(map(list, self._path[self._at].results[self._take()]))

    def dealt_already(self, request: Request) -> tuple[list[Any], ...] | None:
        """Return the next hands at once, if an earlier path has listed them for this request."""
        is_listed = self._at < len(self._path) and self._path[self._at].request is request
        return self._next_pool() if is_listed else None

    def have_twins(self, items: Sequence[Any]) -> bool:
        return self.world.overrides_operators or has_twins(items)

    def roll(self, notation: str) -> int:
        totals = self._rolls(notation)
        place = self.pick(totals.weights.values(), None if totals.is_exact else totals.total)
        return list(totals.weights)[place]

    def dice(self, n: int, sides: int = 6) -> tuple[int, ...]:
        return self.dice_for(Request([ORDER], is_last=True), n, sides)

    def dice_for(self, request: Request, n: int, sides: int = 6) -> tuple[int, ...]:
        """Throw dice, with one throw standing for all that later steps cannot tell from it."""
        key = (index(n), index(sides), request.wanted[0])
        if n < 1 or sides < 1:
            return super().dice(n, sides)
        (throw,) = self.one_of(lambda: self._throws.get(key) or self._throw(*key))
        throw.sort()
        return tuple(throw)

    def _throw(self, n: int, sides: int, wanted: Abstraction) -> Pools:
        self.budget.foresee(n + 2 * sides)
        unordered, die = before(SORTED, wanted), dict.fromkeys(range(1, sides + 1), 1)
        sums = unordered <= _SUM_ONLY and sum_of_many(SumWeights(die, sides, True), n, self.budget)
        if sums and sums.is_exact:
            self.budget.foresee(len(sums.weights) * n // 20)
            pools = Pools(
                [(_adding_up_to(x, n),) for x in sums.weights], list(sums.weights.values())
            )
        else:
            pools = self.drawer.thrown([Dice([Face([face], 1) for face in die], n)], unordered)
        return self._throws.setdefault((n, sides, wanted), pools)

    def deck(self, cards: Any) -> Any:
        if isinstance(cards, Mapping):
            return DeckOfKinds.counted(self, cards)
        return DeckOfKinds.listed(
            self, cards.cards() if type(cards) is Shuffled else _listed(cards)
        )

    def shuffled(self, items: Iterable[Any]) -> Any:
        pool = self._pool(items)
        if len(pool) > _FEW_CARDS and self.assumptions.lazy_shuffles:
            return Shuffled.of(pool)
        return [pool.draw() for _ in range(len(pool))]


def _adding_up_to(total: int, dice: int) -> list[int]:
    face, higher = divmod(total, dice)
    return [face] * (dice - higher) + [face + 1] * higher


def _listed(items: Any) -> Any:
    return in_any_order(items) if isinstance(items, set | frozenset) else items
