"""All the sets of hands that share no card, as the paths of a graph.

It applies where many players have the same few narrow ranges, so that hands drawn apart would
nearly always clash. Players with the same range are interchangeable, so a deal can be listed in
one order: by each hand's lower card. A node is what is open after some hands of such a list: the
unused cards above the last hand's lower card, and how many players of each range still wait.

Ten players on `88+` can be dealt in over 10^12 ways, but only 128 nodes differ, because
once the list has reached the queens it no longer matters which eights are gone.

A node's `ways` is the weight of all paths from it. To fit a 64-bit word, each layer's ways are
divided by one scale and rounded up. Without weights in the ranges, the scale is 1 as a rule.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

from rollmill.games.holdem.overlap import rough_fit
from rollmill.games.holdem.ranges import Hand, Weighted

# Above this chance that hands drawn apart fit together, drawing them again is as fast.
_CROWDED_BELOW = 0.2
# So few sets of hands are simply listed, since the list stays in the processor's cache.
MOST_SETS = 4096
# It takes about a quarter of a second to list so many edges. Ranges with more hands than this, or
# with more states of the players who wait, have too many edges to be worth trying.
_MOST_EDGES, _MOST_HANDS, _MOST_WAITING = 250_000, 250, 48
_MOST_WEIGHT = 2**56


class OpenCards(NamedTuple):
    # A bit for each card that a later hand may hold.
    cards: int
    # For each distinct range, the players who have no hand yet.
    waiting: tuple[int, ...]


class HandChoice(NamedTuple):
    hand: Hand
    # The position of its range among the distinct ones.
    group: int
    weight: int
    then: OpenCards


Choices: TypeAlias = dict[OpenCards, list[HandChoice]]


class Layer(NamedTuple):
    # Only the nodes and choices that lead to a whole deal.
    choices: Choices
    ways: dict[OpenCards, int]
    scale: int


class DealGraph(NamedTuple):
    # A layer for each hand of the list. The first has one node, and the last leads to none.
    layers: list[Layer]
    # The seats, ordered by their ranges' groups.
    seats: list[int]


@lru_cache(maxsize=8)
def graph_if_crowded(ranges: tuple[Weighted, ...]) -> DealGraph | None:
    is_crowded = prod(map(len, ranges)) > MOST_SETS and rough_fit(ranges) < _CROWDED_BELOW
    return deal_graph(ranges) if is_crowded else None


def deal_graph(ranges: Sequence[Weighted]) -> DealGraph | None:
    """Return None if the graph is too large, or if rounding would spoil most walks through it."""
    players = Counter(ranges)
    if (
        sum(map(len, players)) > _MOST_HANDS
        or prod(n + 1 for n in players.values()) > _MOST_WAITING
    ):
        return None
    by_lower: dict[int, list[tuple[int, int, int]]] = {}
    for group, hands in enumerate(players):
        for (high, low), weight in hands:
            by_lower.setdefault(low, []).append((high, group, weight))
    in_play = sum({1 << card for hands in players for hand, _ in hands for card in hand})
    nodes, edges = [OpenCards(in_play, tuple(players.values()))], 0
    layers: list[Choices] = []
    for _ in ranges:
        layers.append({})
        for node in nodes:
            layers[-1][node] = list(_choices(node, by_lower))
            if (edges := edges + len(layers[-1][node])) > _MOST_EDGES:
                return None
        nodes = list({choice.then: None for each in layers[-1].values() for choice in each})
    scaled, exact = _weighed(layers, nodes, _MOST_WEIGHT), _weighed(layers, nodes, None)
    rounded = sum(scaled[0].ways.values()) * prod(layer.scale for layer in scaled)
    if rounded > 2 * sum(exact[0].ways.values()):
        return None
    groups = list(map(list(players).index, ranges))
    return DealGraph(scaled, sorted(range(len(ranges)), key=groups.__getitem__))


def _weighed(layers: list[Choices], ends: list[OpenCards], most: int | None) -> list[Layer]:
    """Add up the ways from the last layer back. No node's choices may weigh more than `most`."""
    ways, weighed = dict.fromkeys(ends, 1), []
    for depth in reversed(range(len(layers))):
        found = ((node, [c for c in own if c.then in ways]) for node, own in layers[depth].items())
        choices = {node: own for node, own in found if own}
        totals = {node: sum(c.weight * ways[c.then] for c in own) for node, own in choices.items()}
        earlier = layers[depth - 1].values() if depth else ()
        heaviest = max((sum(choice.weight for choice in own) for own in earlier), default=1)
        scale = max(totals.values()) // (most // heaviest) + 1 if most else 1
        ways = {node: -(-total // scale) for node, total in totals.items()}
        weighed.append(Layer(choices, ways, scale))
    return weighed[::-1]


def _choices(
    node: OpenCards, by_lower: dict[int, list[tuple[int, int, int]]]
) -> Iterator[HandChoice]:
    cards, waiting = node
    fewer = [(*waiting[:at], left - 1, *waiting[at + 1 :]) for at, left in enumerate(waiting)]
    while cards.bit_count() >= 2 * sum(waiting):
        low = (cards & -cards).bit_length() - 1
        cards &= cards - 1
        for high, group, weight in by_lower.get(low, ()):
            if waiting[group] and cards >> high & 1:
                then = OpenCards(cards ^ 1 << high, fewer[group])
                yield HandChoice((high, low), group, weight, then)
