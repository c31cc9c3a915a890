"""Dealing from the graph of compatible hands, against every deal listed by brute force."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from scipy import stats

from helpers import prepare, shares, stream
from rollmill.games.holdem import compatible
from rollmill.games.holdem.playing import walking
from rollmill.games.holdem.playing.aliases import card_pair, new_drawn
from rollmill.games.holdem.ranges import read_range
from rollmill.sampling.blocks import BLOCK, new_scratch

TABLES = [
    ["KK+"] * 3,
    ["AA,AsKs:0.3,KhKd", "KK:0.5,AhQh", "AA,AsKs:0.3,KhKd"],
    ["AcAd,AhKh:0.7,KcKd:0.2", "AKs,QcQd:0.9", "AsAh,KsQc:0.6,KhQd"],
]


def graph_of(hands, monkeypatch, most_weight):
    # With little room in a word, the ways are rounded and some walks are made again.
    monkeypatch.setattr(compatible, "_MOST_WEIGHT", most_weight)
    ranges = [read_range(text).hands for text in hands]
    deals = {}
    for chosen in product(*ranges):
        if len({card for hand, _ in chosen for card in hand}) == 2 * len(hands):
            deals[tuple(card_pair(hand) for hand, _ in chosen)] = prod(w for _, w in chosen)
    return compatible.deal_graph(ranges), deals


def steps_from(walk, node):
    """The exact chance of each edge, from the words that its alias table gives it."""
    shift, first, words = node >> 16 & 63, node >> 32, Counter()
    for column in range(2 ** (64 - shift)):
        below = (int(walk.limits[first + column]) - (column << shift)) % 2**64
        one, other = walk.edges[2 * (first + column) :][:2].tolist()
        words[one] += below
        words[other] += 2**shift - below
    del words[0]
    return {edge: Fraction(n, words.total()) for edge, n in words.items() if n}


@pytest.mark.parametrize("most_weight", [2**56, 2**9])
@pytest.mark.parametrize("hands", TABLES)
def test_each_set_of_hands_has_exactly_the_chance_of_its_weight(hands, monkeypatch, most_weight):
    graph, deals = graph_of(hands, monkeypatch, most_weight)
    walk, groups = walking.plan_walk(graph), [list(dict.fromkeys(hands)).index(h) for h in hands]
    paths = {(walk.start,): Fraction(1)}
    for _ in hands:
        paths = {
            (*path, edge): chance * step
            for path, chance in paths.items()
            for edge, step in steps_from(walk, path[-1]).items()
            if edge != walking._DEAD_END
        }
    found = {str(sorted(edge % 2**16 for edge in path[1:])): p for path, p in paths.items()}
    expected = Counter()
    for deal, weight in deals.items():
        expected[str(sorted(g << 12 | pair for g, pair in zip(groups, deal, strict=True)))] += (
            weight
        )
    assert shares(found) == shares(expected)
    assert (sum(found.values()) < 1) == (most_weight < 2**56 and hands != TABLES[0])


@pytest.mark.parametrize("hands", TABLES)
def test_each_seat_is_dealt_by_the_product_of_the_weights(hands, monkeypatch):
    graph, deals = graph_of(hands, monkeypatch, 2**9)
    walk, space = walking.plan_walk(graph), walking.WalkSpace.for_players(3)
    source, drawn, seen = stream(), new_drawn(3), Counter()
    for _ in range(100):
        walking.walk_hands(source, walk, space, new_scratch(), drawn)
        seen.update(zip(*(drawn[:, :BLOCK] % 4096).tolist(), strict=True))
    assert seen.keys() <= deals.keys()
    expected = [seen.total() * weight / sum(deals.values()) for weight in deals.values()]
    assert stats.chisquare([seen[deal] for deal in deals], expected).pvalue > 1e-4


def test_ten_players_on_pairs_agree_with_counting_the_pairs_by_hand():
    # Each of seven ranks is held by none, one or two players, in 1, 6 and 3 ways.
    held = (each for each in product(range(3), repeat=7) if sum(each) == 10)
    ways = Counter()
    for players in held:
        ways[players[0]] += prod((1, 6, 3)[n] for n in players)
    setup = prepare("holdem", hands=["88+"] * 10)
    records, seen = setup.record(stream()), Counter()
    for chunk in (next(records) for _ in range(20)):
        aces = sum(chunk[f"cards:{seat}"].codes[:, 0] // 4 == 12 for seat in range(1, 11))
        seen.update(aces.tolist())
    expected = [seen.total() * ways[n] / ways.total() for n in range(3)]
    assert stats.chisquare([seen[n] for n in range(3)], expected).pvalue > 1e-4
    assert setup.identity["dealt_by"] == "graph"
