"""Corners of Python where a short cut could give a wrong answer, against a walk over all paths."""

import enum
import functools
import itertools
import math
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field

import numpy as np
import pytest

from every_path import assert_agrees, walked
from helpers import prepare
from rollmill.games.own.exact import solve_function

GAMES = []
WEIGHTS = np.array([1, 10, 100])
Card = namedtuple("Card", "rank suit")


def game(function):
    GAMES.append(function)
    return function


class Suit(enum.Enum):
    RED = 1
    BLACK = 2


PACK = [Card(rank, suit) for rank in range(3) for suit in Suit]


@dataclass
class Player:
    score: int = 0
    throws: list = field(default_factory=list)

    def throw(self, chance):
        self.throws.append(chance.die(3))
        self.score += self.throws[-1]


class Cheat(Player):
    BONUS = 1

    def throw(self, chance):
        super().throw(chance)
        self.score += self.BONUS

    @property
    def doubled(self):
        return 2 * self.score


@functools.cache
def triangle(n):
    return n and n + triangle(n - 1)


def two_throws(chance):
    return chance.die(2) + chance.die(2)


def even(chance, n):
    return True if n == 0 else odd(chance, n - chance.die(n))


def odd(chance, n):
    return False if n == 0 else even(chance, n - 1)


@game
def two_names_for_one_list(chance):
    first = [chance.die(3)]
    second = first
    second.append(chance.die(3))
    return {"sum": sum(first), "length": len(first)}


@game
def a_list_sorted_through_its_other_name(chance):
    throws = [chance.die(3) for _ in range(3)]
    if throws:
        other = throws
        other.sort()
        lowest = throws[0]
    return lowest


@game
def rows_that_are_one_list(chance):
    grid = [[0, 0]] * 2
    grid[0][chance.die(2) - 1] += 1
    return grid[1][0]


@game
def a_row_changed_through_a_name_that_is_never_read(chance):
    grid = [[0], [0]]
    row = chance.choice(grid)
    row[0] = 5
    return grid[0][0]


@game
def a_list_that_grows_while_it_is_walked(chance):
    queue = [1, 2]
    for item in queue:
        if item > 1 and len(queue) < 5:
            queue.append(chance.die(2))
    return len(queue)


@game
def an_iterator_used_up_by_a_step_whose_result_is_never_read(chance):
    throws = iter([chance.die(3), chance.die(2)])
    _ = 1 in throws
    return sum(throws)


@game
def a_defaultdict_changed_by_reading_it(chance):
    seen = defaultdict(int)
    _ = seen[chance.die(3)]
    _ = seen[chance.die(3)]
    return len(seen)


@game
def the_order_of_a_dict(chance):
    counts = {}
    for _ in range(3):
        face = chance.die(3)
        counts[face] = counts.get(face, 0) + 1
    return max(counts, key=counts.get)


@game
def true_is_not_one(chance):
    value = chance.choice([1, True, 1.5])
    return max([value, 1])


@game
def floats_added_in_order(chance):
    throws = [chance.die(3) for _ in range(4)]
    total = 0
    for throw in throws:
        total += throw / 10
    return {"loop": total, "sum": sum(throw / 7 for throw in throws)}


@game
def the_last_item_after_a_loop(chance):
    sixes = 0
    for face in chance.dice(3, 3):
        sixes += face == 3
    return sixes * face


@game
def operands_in_order(chance):
    total = 1

    def bump():
        nonlocal total
        total *= chance.die(3)
        return total

    total += total + bump() + total
    scores = [1]
    scores[0] += (scores.append(0) or two_throws(chance)) * len(scores)
    return total * 100 + scores[0]


@game
def a_closure_sees_later_values(chance):
    limit = 0
    above = lambda face: face > limit  # noqa: E731
    limit = chance.die(2)
    return sum(map(above, chance.dice(2, 3)))


@game
def a_comprehension_keeps_its_own_names(chance):
    face = 7
    throws = [face + chance.die(2) for face in range(2)]
    return face * sum(throws)


@game
def a_draw_for_another_metric_still_leaves_the_deck(chance):
    deck = chance.deck([1, 2, 3])
    return {"first": deck.draw(), "left": len(deck), "second": deck.draw()}


@game
def a_condition_in_another_metric(chance):
    face = chance.die(4)

    def checked():
        chance.given(face > 1)
        return 0

    return {"face": face, "other": checked()}


@game
def a_label_that_is_returned(chance):
    seen = set()
    while (face := chance.die(3)) not in seen:
        seen.add(face)
    return face


@game
def labels_that_start_unequal(chance):
    seen = set()
    seen.add(chance.die(3))
    special = [1, 0, 0]
    face = chance.die(3) - 1
    return special[face] + 2 * (face + 1 in seen)


@game
def labels_compared_with_the_one_before(chance):
    seen, last, runs = set(), None, 0
    for _ in range(4):
        face = chance.die(3)
        runs += face == last
        last = face
        seen.add(face)
    return runs * 10 + len(seen)


@game
def a_table_read_at_one_place(chance):
    counts = [0] * 3
    for _ in range(3):
        counts[chance.die(3) - 1] += 1
    return counts[0] * max(counts)


@game
def a_shuffled_list_read_twice(chance):
    cards = chance.shuffled([1, 1, 2, 2, 3])
    return sum(cards[:2]) * 10 + cards[0] + cards[1:][0]


@game
def a_shuffled_list_is_a_list(chance):
    cards = chance.shuffled([1, 1, 1, 2, 2])
    return {"list": isinstance(cards, list), "sorted": cards == sorted(cards), "top": str(cards)}


@game
def a_shuffled_list_cut_and_burnt(chance):
    cards = chance.shuffled([1, 1, 1, 2, 2, 3])
    rest = cards[2:]
    hand = cards[:2]
    del rest[0]
    return hand[0] * 100 + rest.count(1) * 10 + rest.pop()


@game
def lists_added_to_an_array(chance):
    throws = [chance.die(3) for _ in range(3)]
    return int(max(WEIGHTS + throws))


@game
def an_array_of_counts(chance):
    counts = np.zeros(3, dtype=np.int64)
    for _ in range(3):
        counts[chance.die(3) - 1] += 1
    return int(counts @ WEIGHTS)


@game
def classes(chance):
    players = [Player(), Cheat()]
    for player in itertools.cycle(players):
        player.throw(chance)
        if player.score >= 4:
            return players[1].doubled + len(player.throws)
    return 0


class Counting:
    def __init__(self):
        self.total = 0

    def count(self, chance):
        for _ in range(2):
            self.total += chance.die(2)
        return self.total


@game
def a_method_named_like_a_lists(chance):
    counting = Counting()
    return [3, 3, 4].count(counting.count(chance)) + counting.total


@game
def named_tuples_and_enums(chance):
    deck = chance.deck(PACK)
    hand = [deck.draw() for _ in range(3)]
    return len({card.suit for card in hand}) + max(card.rank for card in hand)


@game
def the_standard_library(chance):
    import statistics

    recent = deque(maxlen=2)
    for _ in range(3):
        recent.append(chance.die(3))
    pairs = [a * b for a, b in itertools.combinations([*recent, 2], 2)]
    top, _ = Counter(pairs).most_common(1)[0]
    return triangle(top) + math.gcd(*recent) + statistics.median(pairs)


@game
def text_is_not_a_list_of_letters(chance):
    flips = ""
    for _ in range(4):
        flips += chance.choice("HT")
    return {
        "inside": "HT" in flips,
        "pairs": flips.count("HH"),
        "ends": flips[0] + flips[-2:],
        "sorted": sorted(flips)[0],
        "number": len(flips) + int(flips.replace("H", "1").replace("T", "0")),
    }


@game
def mutual_recursion(chance):
    return even(chance, 5)


@game
def a_small_set_in_order(chance):
    faces = {chance.die(4) for _ in range(3)}
    return "".join(str(face) for face in faces)


@game
def results_of_different_shapes(chance):
    if chance.coin():
        return {"a": 1, "b": chance.die(2)}
    result = {"a": 2}
    result["b"] = chance.die(3)
    return result


@dataclass(frozen=True)
class Ranked:
    rank: int
    suit: int

    def __lt__(self, other):
        return self.rank < other.rank


RANKED = [Ranked(rank, suit) for rank in range(2) for suit in range(3)]


@game
def the_first_of_cards_that_tie(chance):
    hand = chance.shuffled(RANKED)[:3]
    return max(hand).suit


@game
def cards_that_tie_in_a_sort(chance):
    hand = [chance.choice(RANKED) for _ in range(3)]
    hand.sort()
    return hand[0].suit


@game
def the_least_of_sets(chance):
    throws = [frozenset(chance.dice(2, 2)) for _ in range(3)]
    return {"least": sum(min(throws)), "first": sum(sorted(throws)[0])}


@pytest.mark.parametrize("play", GAMES, ids=lambda play: play.__name__)
def test_the_answer_is_that_of_plain_python(play):
    assert_agrees(solve_function(play, {}), walked(play))


@pytest.mark.parametrize("play", [classes, named_tuples_and_enums, the_standard_library])
def test_the_copy_of_a_game_that_a_run_makes_has_the_same_answer(play):
    assert_agrees(prepare(play).solve(), walked(play))
