"""Drawing how many dice or cards of a pool show one face, given the counts of the earlier faces.

The count is binomial for dice and hypergeometric for cards. `reading/face_loops` finds the loops
that need no more. A state holds only the number under which the rest of the pool is listed here.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, NoReturn

from rollmill.solver.running.cards import DeckOfKinds, Request, Shuffled
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.running.multisets import Face


class _Unasked(NamedTuple):
    # Each face with its weight. Under None are the items that the game filters out.
    faces: tuple[tuple[int | str | None, int], ...]
    is_pack: bool
    size: int
    asked: frozenset[int | str] = frozenset()


class FaceCounter:
    def __init__(self, chance: EveryDraw) -> None:
        self._chance = chance
        self._pools: list[_Unasked] = []
        self._numbers: dict[_Unasked, int] = {}
        self._options = cache(self._options_for)

    def unasked(self, request: Request, source: Any, how: str, *given: Any) -> int:
        """Stand for a draw. The last argument makes the pool that the loop sees from its items."""
        reading: Callable[[list[Any]], Any] = given[-1]
        faces, size = self._supply(request, source, how, *given[:-1]) or self._give_up()
        weights: Counter[Any] = Counter()
        try:
            reading([face.item for face in faces])
            images = [list(reading([face.item])) for face in faces]
        except Exception:  # the general way will tell whether a trial can fail
            self._give_up()
        for image, face in zip(images, faces, strict=True):
            if not {int, str}.issuperset(map(type, image)):
                self._give_up()
            weights[next(iter(image), None)] += face.weight
        return self._number(_Unasked(tuple(weights.items()), how != "$dice", size))

    def _supply(
        self, request: Request, source: Any, how: str, *given: Any
    ) -> tuple[list[Face], int] | None:
        if how == "$dice":
            size, sides = source, (*given, 6)[0]
            if type(size) is type(sides) is int and size >= 0 and sides > 0:
                self._chance.budget.foresee(10 * sides)
                return [Face(face, 1) for face in range(1, sides + 1)], size
        elif request.is_last and type(source) in (Shuffled, DeckOfKinds):
            size = len(range(len(source))[given[0]]) if how == "$cut" else given[1]
            cards = source.unseen_in(slice(None)) if type(source) is Shuffled else source
            if cards and type(size) is int and 0 <= size <= len(source):
                return cards.faces(), size
        return None

    def faces(self, *pools: int) -> tuple[int | str, ...]:
        if None in pools:
            self._give_up()
        every = (face for pool in pools for face, _ in self._pools[pool].faces)
        return tuple(dict.fromkeys(face for face in every if face is not None))

    def ask(self, pool: int | None, face: Any) -> tuple[int, int]:
        """Return the rest of the pool, and how many show the face."""
        if pool is None or type(face) not in (int, str):
            self._give_up()
        weights, rests = self._options(pool, face)
        count = self._chance.pick(weights)
        return rests[count], count

    def _options_for(self, number: int, face: int | str) -> tuple[list[int], list[int]]:
        faces, is_pack, size, asked = self._pools[number]
        if face in asked:
            self._give_up()
        own, asked = dict(faces).get(face, 0), asked | {face}
        others = sum(weight for each, weight in faces if each not in asked)
        counts = range(1 + (min(size, own) if is_pack else size))
        self._chance.budget.spend(len(faces) // 10 + 3 * len(counts))
        if is_pack:
            weights = [math.comb(own, n) * math.comb(others, size - n) for n in counts]
        else:
            weights = [math.comb(size, n) * own**n * others ** (size - n) for n in counts]
        return weights, [self._number(_Unasked(faces, is_pack, size - n, asked)) for n in counts]

    def _number(self, pool: _Unasked) -> int:
        if (number := self._numbers.setdefault(pool, len(self._pools))) == len(self._pools):
            self._pools.append(pool)
        return number

    def _give_up(self) -> NoReturn:
        self._chance.assumptions.withdraw("face_counts")
        raise AssertionError("faces were counted although that had been withdrawn")
