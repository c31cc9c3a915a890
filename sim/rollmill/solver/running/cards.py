"""Decks as counts of each card, and shuffled lists whose cards are drawn only when looked at.

The unseen cards of a shuffled list are equally likely to be in any order, so a place that is
looked at for the first time holds a uniform draw from them.
"""

from collections.abc import Iterable, Mapping
from operator import index
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from rollmill.solver.equality import exact_key
from rollmill.solver.planning.changes import of_each_item
from rollmill.solver.planning.observations import BAG, Abstraction
from rollmill.solver.running.multisets import Face, Hand, look_alikes
from rollmill.usercode.chance import CountedDeck

if TYPE_CHECKING:
    from rollmill.solver.running.draws import EveryDraw

# A place that has not been looked at, and one whose card the state has forgotten.
_UNSEEN, _GONE = "\0unseen", "\0gone"


class Request(NamedTuple):
    """What later steps want of a draw."""

    # For each hand.
    wanted: list[Abstraction]
    # Whether nothing looks at the pack again.
    is_last: bool


class DeckOfKinds(CountedDeck):
    def __init__(self, chance: "EveryDraw", kinds: tuple[Any, ...], counts: Iterable[int]) -> None:
        self.chance, self._kinds, self._counts = chance, kinds, list(counts)  # type: ignore[assignment]

    @classmethod
    def counted(cls, chance: "EveryDraw", cards: Mapping[Any, int]) -> "DeckOfKinds":
        checked = CountedDeck(chance, cards)
        return cls(chance, tuple(cards), map(checked.count, cards))

    @classmethod
    def listed(cls, chance: "EveryDraw", cards: Iterable[Any]) -> "DeckOfKinds":
        piles: dict[Any, list[Any]] = {}
        for card in cards:
            chance.budget.spend(1)
            key = exact_key(card) if chance.world.is_immutable(card) else (id, id(card))
            piles.setdefault(key, []).append(card)
        kinds = tuple(pile[0] for pile in piles.values())
        # With both 1 and True in a hand, `remove` and `max` would show the order of dealing.
        if chance.assumptions.views and chance.have_twins(kinds):
            chance.assumptions.withdraw("views")
        return cls(chance, kinds, map(len, piles.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return DeckOfKinds, (self.chance, self._kinds, tuple(self._counts))

    def draw(self) -> Any:
        if not any(self._counts):
            raise IndexError("the deck is empty; check len(deck) before drawing")
        return self._kinds[self.draw_kind()]

    def count(self, card: object) -> int:
        return sum(n for kind, n in zip(self._kinds, self._counts, strict=True) if kind == card)

    def draw_kind(self) -> int:
        kind = self.chance.pick(self._counts)
        self._counts[kind] -= 1
        return kind

    def draw_kinds(self, wanted: int) -> list[int]:
        """Draw cards together, in no order."""
        if wanted < 2:
            return [self.draw_kind() for _ in range(wanted)]
        places = [Face(at, count) for at, count in enumerate(self._counts) if count]
        (kinds,) = self.chance.one_of(lambda: self.chance.drawer.dealt(places, [Hand(wanted, BAG)]))
        for kind in kinds:
            self._counts[kind] -= 1
        return kinds

    def faces(self) -> list[Face]:
        return [Face(*pile) for pile in zip(self._kinds, self._counts, strict=True) if pile[1]]

    def merged(self, wanted: Abstraction) -> "DeckOfKinds":
        """Return a deck with one kind for all the cards that later steps cannot tell apart."""
        faces = look_alikes(self.faces(), of_each_item(wanted), self.chance.observer)
        if len(faces) == sum(map(bool, self._counts)):
            return self
        return DeckOfKinds(
            self.chance, tuple(card for card, _ in faces), (count for _, count in faces)
        )

    def cards(self, counts: Iterable[int] | None = None) -> list[Any]:
        piles = zip(self._kinds, self._counts if counts is None else counts, strict=True)
        return [kind for kind, count in piles for _ in range(count)]

    def card(self, kind: int) -> Any:
        return self._kinds[kind]

    def copy(self) -> "DeckOfKinds":
        return DeckOfKinds(self.chance, tuple(self._kinds), self._counts)

    def none_of_each(self) -> tuple[int, ...]:
        return (0,) * len(self._kinds)


class Shuffled:
    """Stands for a list. What it cannot do raises, and the game starts again with real lists."""

    def __init__(
        self, pool: DeckOfKinds, places: Iterable[Any], gone: Iterable[int] | None
    ) -> None:
        self._pool, self._places = pool, list(places)
        # How many of each kind the forgotten places hold, if that is known.
        self._gone = None if gone is None else list(gone)

    @classmethod
    def of(cls, pool: DeckOfKinds) -> "Shuffled":
        return cls(pool, [_UNSEEN] * len(pool), pool.none_of_each())

    def __reduce__(self) -> tuple[Any, ...]:
        return Shuffled, (self._pool, tuple(self._places), self._gone and tuple(self._gone))

    def _forgotten(self) -> NoReturn:
        self._pool.chance.assumptions.withdraw("forgetful")
        raise TypeError("a card was forgotten")

    def _turn(self, at: int, kind: int) -> Any:
        card = self._places[at] = self._pool.card(kind)
        if self._pool.chance.assumptions.forgetful:
            self._places[at] = _GONE
            if self._gone:
                self._gone[kind] += 1
        return card

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return self.cut(at, in_order=True)
        if self._places[at] is _GONE:
            self._forgotten()
        is_unseen = self._places[at] is _UNSEEN
        return self._turn(at, self._pool.draw_kind()) if is_unseen else self._places[at]

    def cut(self, span: slice, in_order: bool) -> Any:
        inside = range(len(self))[span]
        unseen = [at for at in inside if self._places[at] is _UNSEEN]
        is_rest = span.stop is None or span.stop < 0
        if is_rest and 2 * len(unseen) > sum(place is _UNSEEN for place in self._places):
            return self._handed_over(inside)
        if in_order or not self._pool.chance.assumptions.forgetful:
            return [self[at] for at in inside]
        # These places are never looked at again, so the order that they get is of no account.
        seen = [self[at] for at in inside if self._places[at] is not _UNSEEN]
        return seen + list(map(self._turn, unseen, self._pool.draw_kinds(len(unseen))))

    def unseen_in(self, span: slice) -> DeckOfKinds | None:
        """Return the cards that these places are drawn from, if none has been looked at."""
        return self._pool if all(place is _UNSEEN for place in self._places[span]) else None

    def _handed_over(self, inside: range) -> "Shuffled":
        """Give the unseen cards to a slice. This list can no longer turn them up."""
        if not self._pool.chance.assumptions.forgetful:
            for at, place in enumerate(self._places):
                if place is _UNSEEN and at not in inside:
                    self._turn(at, self._pool.draw_kind())
        rest = Shuffled(self._pool.copy(), (self._places[at] for at in inside), None)
        rest._lost_track()
        self._places = [_GONE if place is _UNSEEN else place for place in self._places]
        self._lost_track()
        return rest

    def _lost_track(self) -> None:
        is_clear = not any(place is _GONE for place in self._places)
        self._gone = list(self._pool.none_of_each()) if is_clear else None

    def __delitem__(self, at: Any) -> None:
        # An unseen card that is thrown away stays in the pool, which changes no chance.
        before = sum(place is _GONE for place in self._places)
        del self._places[at]
        if sum(place is _GONE for place in self._places) < before:
            self._lost_track()

    def pop(self, at: int = -1) -> Any:
        if self._places[index(at)] is _GONE:
            self._forgotten()
        card = self._places.pop(at)
        return self._pool.draw() if card is _UNSEEN else card

    def insert(self, at: int, card: Any) -> None:
        self._places.insert(at, card)

    def append(self, card: Any) -> None:
        self._places.append(card)

    def extend(self, cards: Iterable[Any]) -> None:
        self._places.extend(list(cards))

    def reverse(self) -> None:
        self._places.reverse()

    def index(self, card: Any) -> int:
        for at in range(len(self)):
            if self[at] == card:
                return at
        raise ValueError("no such card")

    def cards(self) -> list[Any]:
        """Return all the cards, in no order."""
        if sum(place is _UNSEEN for place in self._places) != len(self._pool):
            return [self[at] for at in range(len(self))]
        if self._gone is None:
            self._forgotten()
        seen = [place for place in self._places if place is not _UNSEEN and place is not _GONE]
        return [*self._pool.cards(), *self._pool.cards(self._gone), *seen]

    def count(self, card: Any) -> int:
        return self.cards().count(card)

    def __contains__(self, card: Any) -> bool:
        return card in self.cards()

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("only a real list can be compared")

    def __repr__(self) -> NoReturn:
        raise TypeError("only a real list can be shown")


def merged(wanted: Abstraction, pack: Any) -> Any:
    """Merge the look-alike cards of a pack that has just been made."""
    if type(pack) is Shuffled:
        return Shuffled.of(pack._pool.merged(wanted))
    return pack.merged(wanted) if type(pack) is DeckOfKinds else pack
