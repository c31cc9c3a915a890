"""Rules that a kernel and its exact answer both read, so that `agrees` cannot vouch for them."""

import operator
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb

import pytest

from helpers import chances, recorded, shares

RANKS = [
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "jack",
    "queen",
    "king",
    "ace",
]
SUITS = ["clubs", "diamonds", "hearts", "spades"]
CARDS = list(product(RANKS, SUITS))
SETS = {name: {card for card in CARDS if name in card} for name in RANKS + SUITS} | {
    "red": {card for card in CARDS if card[1] in ("hearts", "diamonds")},
    "black": {card for card in CARDS if card[1] in ("clubs", "spades")},
    "face": {card for card in CARDS if card[0] in ("jack", "queen", "king")},
}


def meets(matched, tier):
    main, *least = map(int, tier.split("+"))
    return matched[0] == main and all(map(int.__ge__, matched[1:], least))


def test_tiers_of_several_pools_and_bonus_balls_match_brute_force():
    tiers = ["2+0+1+1", "2+0+1", "1+1+0+1", "1+1", "2", "0+1+1+0", "0+0+0+1"]
    paid = {"2+0+1+1": 50, "2+0+1": 9, "1+1": 9, "2": 3, "none": 1}
    ways = Counter()
    for first, second in product(permutations(range(6), 3), permutations(range(5), 3)):
        parts = first[:2], first[2:], second[:1], second[1:]
        matched = [sum(ball < 2 for ball in part) for part in parts]
        ways[next((tier for tier in tiers if meets(matched, tier)), "none")] += 1
    pools = [{"size": 6, "pick": 2, "bonus": 1}, {"size": 5, "pick": 2, "drawn": 1, "bonus": 2}]
    params = {"pools": pools, "tiers": tiers, "prizes": paid}
    assert chances("lottery", "tier", **params) == shares(ways)
    payouts = Counter(paid.get(tier, 0) for tier in ways.elements())
    assert chances("lottery", "payout", **params) == shares(payouts)


def test_tiers_of_two_digits_have_their_hypergeometric_chances():
    pools = [{"size": 80, "pick": 15, "drawn": 20}]
    expected = {str(k): Fraction(comb(15, k) * comb(65, 20 - k), comb(80, 20)) for k in range(16)}
    assert chances("lottery", "tier", pools=pools, tiers=list(range(16))) == expected


@pytest.mark.parametrize(("deck", "lowest"), [("standard", "two"), ("short", "six")])
def test_any_two_named_sets_share_the_cards_that_they_should(deck, lowest):
    cards = {card for card in CARDS if RANKS.index(card[0]) >= RANKS.index(lowest)}
    for one, other in combinations(SETS, 2):
        found = chances("cards", "it", deck=deck, draw=1, events={"it": f"count({one} & {other})"})
        assert found.get("1", 0) == Fraction(len(SETS[one] & SETS[other] & cards), len(cards))


COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# Each takes the numbers of a, b and c drawn.
EVENTS = {
    **{
        f"count(a) {symbol} count(b) + 1": lambda a, b, c, holds=holds: holds(a, b + 1)
        for symbol, holds in COMPARISONS.items()
    },
    "-count(a) + count(b) * 3": lambda a, b, c: 3 * b - a,
    "5 - 2 * (count(a) - count(c) + 1)": lambda a, b, c: 3 - 2 * a + 2 * c,
    "count(a) + count(a | b) + count(a)": lambda a, b, c: 3 * a + b,
    "count(~(a | b) | ~c & a)": lambda a, b, c: a + c,
    "count((a | b) | (b | c))": lambda a, b, c: a + b + c,
    "0 < count(a) <= count(b) != 2": lambda a, b, c: 0 < a <= b != 2,
    "count(a) == 0 or count(b) == 0 and count(c) == 1": lambda a, b, c: not a or (not b and c == 1),
    "count(a) == 0 or count(b) == 0 or count(c) == 0": lambda a, b, c: 0 in (a, b, c),
    "not (count(a) > 0 and count(b) > 0 and count(c) > 0)": lambda a, b, c: 0 in (a, b, c),
}


@pytest.mark.parametrize("event", EVENTS)
def test_each_operator_of_an_event_means_what_it_does_in_python(event):
    values = (EVENTS[event](*map(hand.count, "abc")) for hand in combinations("aaabbc" * 2, 4))
    ways = Counter(("no", "yes")[each] if isinstance(each, bool) else each for each in values)
    params = {"deck": {"a": 3, "b": 2, "c": 1}, "decks": 2, "draw": 4, "events": {"it": event}}
    assert chances("cards", "it", **params) == shares(ways)


def test_an_informed_call_of_thumbs_takes_the_lowest_of_equally_likely_totals(tmp_path):
    rows = recorded(tmp_path, "thumbs", 100, players=4, fingers=1, strategy="informed")
    assert {row["call"] - row["fingers"][0] for row in rows} == {1}


def test_an_informed_call_in_a_match_adds_half_the_others_thumbs_rounded_down(tmp_path):
    rows = recorded(tmp_path, "thumbs-match", 100, hands=3, strategy="informed")
    assert {row["call"][0] - row["fingers"][0][0] for row in rows} == {1}
