"""Ranges of starting hands, as players and solvers write them."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from math import gcd, lcm
from typing import NamedTuple, TypeAlias

from rollmill._errors import ConfigError
from rollmill.games.card_names import RANK_LETTERS, Card, find_cards
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import plain_text, read_text

# Two cards, the higher first. A card is 4 * rank + suit.
Hand: TypeAlias = tuple[int, int]
# Hands in order, each with a whole weight above 0.
Weighted: TypeAlias = tuple[tuple[Hand, int], ...]

EVERY_HAND = tuple((high, low) for high in range(52) for low in range(high))

# Finer weights would leave the samplers' 64-bit integers too little room.
_WEIGHT_PLACES = 9
_ACE = len(RANK_LETTERS) - 1
_ANY = ("random", "any", "xx", "*", "100%")
_CLASS = re.compile(r"([2-9TJQKA])([2-9TJQKA])([SO]?)")
# Letters that stand for suits: AxKx is suited, and AxKy is offsuit.
_SUIT_VARIABLES = re.compile(r"([2-9TJQKA])([W-Z])([2-9TJQKA])([W-Z])")
_TOKEN = re.compile(r"\[/?[^\[\]]*\]|[^\s,;\[\]]+|[\[\]]")
_EXAMPLES = "write hands as in AsKh, AKs, AKo, QQ, 77+, ATs+, 99-22, AQo:0.75 or random"


class HandRange(NamedTuple):
    text: str
    hands: Weighted
    # What the reader made of anything that a user may have meant otherwise.
    notes: tuple[str, ...] = ()


class _Class(NamedTuple):
    """Hands such as `AKs`. `suits` is S, O or empty."""

    high: int
    low: int
    suits: str


def card_number(card: Card) -> int:
    return 4 * card.rank + card.suit


def read_range(value: object) -> HandRange:
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        value = ", ".join(value)
    if isinstance(value, int) and 22 <= value <= 99:
        value = str(value)
    if not isinstance(value, str):
        raise ConfigError(f'expected a hand or range such as "AsKh" or "QQ+", not {quoted(value)}')
    return _read_text(" ".join(plain_text(value.replace("\ufeff", "")).split()))


@lru_cache(maxsize=1024)
def _read_text(text: str) -> HandRange:
    cards = find_cards(text)
    if cards and len(cards) == 2:
        return HandRange("".join(map(str, cards)), ((_hand_of(cards), 1),))
    _refuse_loose_cards(text)
    weights: dict[Hand, Fraction] = {}
    notes = []
    for item, weight in _items(text):
        weights |= dict.fromkeys(_hands_of(item), weight)
        notes += _connector_note(item)
    if not weights:
        raise ConfigError(f"names no hand; {_EXAMPLES}")
    unit = lcm(*{weight.denominator for weight in weights.values()})
    if unit > 10**_WEIGHT_PLACES:
        unit = 10**_WEIGHT_PLACES
        notes.append(f"Weights are rounded to {_WEIGHT_PLACES} decimal places.")
    whole = {hand: round(weight * unit) for hand, weight in sorted(weights.items())}
    if not (common := gcd(*whole.values())):
        raise ConfigError(f"no hand of {quoted(text)} has a weight of 1e-{_WEIGHT_PLACES} or more")
    hands = tuple((hand, weight // common) for hand, weight in whole.items() if weight)
    return HandRange(text, hands, tuple(notes))


def _refuse_loose_cards(text: str) -> None:
    """Refuse `9h 9s 4d 6d`, in which nothing shows two hands, though `9h 9s, 4d 6d` is a range."""
    items = [item.strip() for item in re.split("[,;]", text)]
    for run in [text] if all(map(_is_one_card, items)) else items:
        cards = find_cards(run) or []
        if len(cards) > 2 and any(map(_is_one_card, re.split("[ ,;]", run))):
            raise ConfigError(
                f"a hand has two cards, and {quoted(run)} has {len(cards)}. Omaha is not dealt; "
                "for a range of several hands, write them as in AsKh,QdQc"
            )


def _is_one_card(text: str) -> bool:
    return len(find_cards(text) or ()) == 1


def _items(text: str) -> Iterator[tuple[str, Fraction]]:
    """Yield each item with its weight. Two lone cards in a row are one item."""
    if comma := re.search(r"[^\s,]*: ?0,\d+(?![^\s,])", text):
        raise ConfigError(
            f"{quoted(comma[0])} is ambiguous: use a decimal point, or a space after the comma"
        )
    joined = re.sub(r" ?([:@-]) ?", r"\1", re.sub("[‐‑‒–—]", "-", text))
    joined = re.sub(r" ([+%])", r"\1", re.sub(r"(?i)\bany (two|2)( cards)?\b", "any", joined))
    tag, lone = None, ""
    for token in _TOKEN.findall(joined):
        if token.startswith("["):
            tag = _next_tag(token, tag)
        elif not lone and _is_one_card(token):
            lone = token
        else:
            item, mark, typed = re.split("([:@]|$)", token, maxsplit=1)
            if lone and not _is_one_card(item):
                break
            default = Fraction(1) if tag is None else tag
            yield lone + item, _weight(typed, mark == "@", token) if mark else default
            lone = ""
    if lone:
        raise ConfigError(f"{quoted(lone)} is one card, and a hand has two; {_EXAMPLES}")
    if tag is not None:
        raise ConfigError("a weight in brackets is never closed; write [50]AKs,AQs[/50]")


def _next_tag(token: str, tag: Fraction | None) -> Fraction | None:
    """Return the weight that holds after `[50]` or `[/50]`."""
    closes = token.startswith("[/")
    if closes == (tag is None) or not token.endswith("]"):
        raise ConfigError(f"{quoted(token)} is out of place; write [50]AKs,AQs[/50]")
    if not closes:
        return _weight(token[1:-1], True, token)
    if token != "[/]" and _weight(token[2:-1], True, token) != tag:
        raise ConfigError(f"{quoted(token)} closes another weight; write [50]AKs,AQs[/50]")
    return None


def _weight(typed: str, percent: bool, token: str) -> Fraction:
    whole = 100 if percent or typed.endswith("%") else 1
    forms = "as in AQo:0.75, AQo@75 or [75]AQo[/75]"
    try:
        weight = read_text(typed.removesuffix("%")) / whole
    except ConfigError:
        raise ConfigError(f"cannot read the weight in {quoted(token)}; write it {forms}") from None
    if not 0 <= weight <= 1:
        raise ConfigError(f"the weight in {quoted(token)} must be from 0 to {whole}, {forms}")
    return weight


def _hands_of(item: str) -> list[Hand]:
    if item.lower() in _ANY:
        return list(EVERY_HAND)
    if cards := find_cards(item):
        if len(cards) != 2:
            raise ConfigError(f"a hand has two cards, and {quoted(item)} has {len(cards)}")
        return [_hand_of(cards)]
    return [hand for each in _classes_of(item) for hand in _members(each)]


def _hand_of(cards: list[Card]) -> Hand:
    low, high = sorted(map(card_number, cards))
    if low == high:
        raise ConfigError(f"{cards[0]} is used twice in one hand")
    return high, low


def _classes_of(item: str) -> list[_Class]:
    ends = [_find_class(end) for end in item.removesuffix("+").split("-")]
    first, last = ends[0], ends[-1]
    if not first or not last or len(ends) + item.endswith("+") > 2:
        raise ConfigError(f"unknown hand {quoted(item)}; {_EXAMPLES}")
    if any(end.high == end.low and end.suits for end in (first, last)):
        raise ConfigError(
            f"a pair is neither suited nor offsuit; drop the letter in {quoted(item)}"
        )
    if item.endswith("+"):
        pair = first.high == first.low
        last = _Class(_ACE, _ACE, "") if pair else first._replace(low=first.high - 1)
    if first.suits == last.suits:
        lows = range(min(first.low, last.low), max(first.low, last.low) + 1)
        gap = first.high - first.low
        if gap == last.high - last.low:
            return [_Class(low + gap, low, first.suits) for low in lows]
        if first.high == last.high and first.high not in lows:
            return [first._replace(low=low) for low in lows]
    raise ConfigError(
        f"the ends of {quoted(item)} are not of one kind; write 99-22, AQs-A8s or T9s-65s"
    )


def _find_class(text: str) -> _Class | None:
    plain = text.upper().replace("10", "T")
    if named := _SUIT_VARIABLES.fullmatch(plain):
        one, suit, other, other_suit = named.groups()
        plain = one + other + ("S" if suit == other_suit else "O" * (one != other))
    match = _CLASS.fullmatch(plain)
    if not match:
        return None
    low, high = sorted(map(RANK_LETTERS.index, match.group(1, 2)))
    return _Class(high, low, match[3])


def _members(hands: _Class) -> Iterator[Hand]:
    cards = {4 * rank + suit for rank, suit in product(hands[:2], range(4))}
    for low, high in combinations(sorted(cards), 2):
        both_ranks = {low // 4, high // 4} == {hands.high, hands.low}
        if both_ranks and hands.suits in ("", "S" if low % 4 == high % 4 else "O"):
            yield high, low


def _connector_note(item: str) -> list[str]:
    """Some tools read `76s+` as all higher connectors."""
    found = _find_class(item[:-1]) if item.endswith("+") else None
    if not found or found.low != found.high - 1 or found.high == _ACE:
        return []
    hand, suits = item[:-1], found.suits.lower()
    return [
        f"{item} is {hand} alone, as + raises only the kicker. For a run, write AK{suits}-{hand}."
    ]
