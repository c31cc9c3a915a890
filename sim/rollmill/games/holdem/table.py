"""Who may hold what, once the known cards are out of the deck."""

from collections.abc import Iterable, Sequence
from math import comb
from typing import NamedTuple

from rollmill._errors import ConfigError, key_error
from rollmill.games.holdem.overlap import seats_that_cannot_fit
from rollmill.games.holdem.ranges import HandRange, Weighted
from rollmill.games.poker.hands import CARD_NAMES
from rollmill.parsing.names import quoted

BOARD_CARDS = 5


class HoldemTable(NamedTuple):
    seats: tuple[Weighted, ...]
    board: tuple[int, ...]
    # The board, the dead cards and the known hands, in ascending order.
    out: tuple[int, ...]
    # The seats by how they are dealt: not at all, from a range, or from the top of the deck.
    known: tuple[int, ...]
    ranged: tuple[int, ...]
    random: tuple[int, ...]

    @property
    def ranges(self) -> tuple[Weighted, ...]:
        return tuple(self.seats[seat] for seat in self.ranged)

    @property
    def to_come(self) -> int:
        return BOARD_CARDS - len(self.board)


def lay_table(
    ranges: Sequence[HandRange], board: Sequence[int], dead: Sequence[int]
) -> HoldemTable:
    known = tuple(seat for seat, each in enumerate(ranges) if len(each.hands) == 1)
    places: dict[int, str] = {}
    for seat in known:
        _take_out(places, ranges[seat].hands[0][0], "hands", f"in player {seat + 1}'s hand")
    _take_out(places, board, "board", "on the board")
    _take_out(places, dead, "dead", "among the dead cards")
    if (most := len(CARD_NAMES) - BOARD_CARDS - 2 * len(ranges)) < len(dead):
        raise key_error(
            "dead", f"{len(ranges)} players and a board leave {most} cards, not {len(dead)}"
        )
    seats = tuple(
        each.hands if seat in known else _hands_left(seat, each, places)
        for seat, each in enumerate(ranges)
    )
    every = comb(len(CARD_NAMES) - len(places), 2)
    random = tuple(
        seat
        for seat, hands in enumerate(seats)
        if len(hands) == every and len({weight for _, weight in hands}) == 1
    )
    ranged = tuple(seat for seat in range(len(seats)) if seat not in known + random)
    if crowd := seats_that_cannot_fit({seat: seats[seat] for seat in ranged}):
        raise _overcrowded({seat: ranges[seat] for seat in crowd}, places)
    return HoldemTable(seats, tuple(board), tuple(sorted(places)), known, ranged, random)


def _take_out(places: dict[int, str], cards: Iterable[int], key: str, place: str) -> None:
    for card in cards:
        if card in places:
            both = f" {place}" if places[card] == place else f": {places[card]} and {place}"
            raise key_error(key, f"{CARD_NAMES[card]} is used twice{both}")
        places[card] = place


def _hands_left(seat: int, typed: HandRange, places: dict[int, str]) -> Weighted:
    left = tuple(each for each in typed.hands if places.keys().isdisjoint(each[0]))
    if left:
        return left
    needed = {card for hand, _ in typed.hands for card in hand}
    causes = (
        f"{_names(card for card in needed if places.get(card) == place)} {place}"
        for place in dict.fromkeys(place for card, place in places.items() if card in needed)
    )
    raise key_error(
        "hands",
        f"player {seat + 1}: no hand of {quoted(typed.text)} is left, with {_listed(causes)}",
    )


def _overcrowded(crowd: dict[int, HandRange], places: dict[int, str]) -> ConfigError:
    players = _listed(f"{seat + 1} ({quoted(each.text)})" for seat, each in crowd.items())
    needed = {card for each in crowd.values() for hand, _ in each.hands for card in hand}
    hopeless = seats_that_cannot_fit({seat: each.hands for seat, each in crowd.items()})
    without = "" if hopeless else f" without {_names(needed & places.keys())}"
    return key_error(
        "hands",
        f"players {players} cannot all be dealt{without}: "
        "some card would be used twice. Widen one of these ranges",
    )


def _names(cards: Iterable[int]) -> str:
    return " ".join(CARD_NAMES[card] for card in sorted(cards, reverse=True))


def _listed(parts: Iterable[str]) -> str:
    *most, last = parts
    return f"{', '.join(most)} and {last}" if most else last
