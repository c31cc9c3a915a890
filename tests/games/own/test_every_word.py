"""Each draw of `chance`, fed every sequence of words. With words of four bits, those are few."""

from collections import Counter
from fractions import Fraction
from itertools import permutations, product

import pytest

from helpers import shares
from rollmill.usercode.chance import Chance

DRAWS = {
    "die": (lambda chance: chance.die(5), Counter(range(1, 6))),
    "die of several words": (lambda chance: chance.die(60), Counter(range(1, 61))),
    "dice": (
        lambda chance: chance.dice(2, 4),
        Counter(tuple(sorted(dice)) for dice in product((1, 2, 3, 4), repeat=2)),
    ),
    "dice whose digits share a word": (
        lambda chance: (chance.die(3), chance.die(3)),
        Counter(product((1, 2, 3), repeat=2)),
    ),
    "coin": (lambda chance: chance.coin(0.3), {True: Fraction(0.3), False: 1 - Fraction(0.3)}),
    "choice": (lambda chance: chance.choice("aab"), Counter("aab")),
    "weights": (lambda chance: chance.choice("abcd", [2, 0, 0.5, 1]), Counter("aaaacdd")),
    "shuffled": (lambda chance: tuple(chance.shuffled("abc")), Counter(permutations("abc"))),
    "sample": (lambda chance: tuple(chance.sample("abcd", 2)), Counter(permutations("abcd", 2))),
    "sample of all": (lambda chance: tuple(chance.sample("abc", 3)), Counter(permutations("abc"))),
    "binomial": (lambda chance: chance.binomial(2, 0.25), {0: 9, 1: 6, 2: 1}),
    "deck": (lambda chance: two_from(chance.deck("aab")), Counter(permutations("aab", 2))),
    "counted deck": (
        lambda chance: two_from(chance.deck({"a": 2, "z": 0, "b": 1})),
        Counter(permutations("aab", 2)),
    ),
}


def two_from(deck):
    return deck.draw(), deck.draw()


@pytest.mark.parametrize("name", DRAWS)
def test_each_result_has_its_share_of_the_words(monkeypatch, name):
    for constant, value in {"WORD_BITS": 4, "WORD_VALUES": 16, "SHARED_BITS": 4}.items():
        monkeypatch.setattr(f"rollmill.usercode.chance.{constant}", value)
    draw, ways = DRAWS[name]
    found, unsettled = Counter(), [()]
    for length in range(1, 5):
        sequences, unsettled = [(*each, word) for each in unsettled for word in range(16)], []
        for words in sequences:
            try:
                result = draw(Chance(iter(words)))
            except StopIteration:
                unsettled.append(words)
            else:
                found[str(result)] += Fraction(1, 16**length)
    expected, rest = shares(ways), 1 - found.total()
    assert found.keys() == expected.keys()
    assert rest < 0.005
    assert all(found[each] <= share <= found[each] + rest for each, share in expected.items())
