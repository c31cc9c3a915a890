"""Well-known games, each written in the ways that come naturally."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pytest

from rollmill.games.own.exact import solve_function

JUMPS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100, 16: 6}
JUMPS |= {47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}


def result_of(play, **arguments):
    solution = solve_function(play, arguments)
    assert solution.obstacle is None
    return solution.distributions["result"]


def mean_of(play):
    distribution = result_of(play)
    assert distribution.moments == 2
    return math.fsum(int(outcome) * p for outcome, p in distribution.chances.items())


def ways(*plays):
    return pytest.mark.parametrize("play", plays)


def birthdays_in_a_set(chance):
    seen = set()
    for _ in range(23):
        day = chance.die(365)
        if day in seen:
            return True
        seen.add(day)
    return False


def birthdays_as_flags(chance):
    seen, shared = [False] * 366, False
    for _ in range(23):
        day = chance.die(365)
        shared = shared or seen[day]
        seen[day] = True
    return shared


def birthdays_in_a_list(chance):
    days = [chance.choice(range(365)) for _ in range(23)]
    return len(set(days)) != len(days)


@ways(
    birthdays_in_a_set,
    birthdays_as_flags,
    birthdays_in_a_list,
    lambda chance: len(set(chance.dice(23, 365))) < 23,
    lambda chance: len({chance.die(365) for _ in range(23)}) < 23,
    lambda chance: max(Counter(chance.dice(23, 365)).values()) > 1,
)
def test_shared_birthdays(play):
    assert result_of(play).chances["no"] == Fraction(math.perm(365, 23), 365**23)


def coupons_in_a_set(chance):
    owned, draws = set(), 0
    while len(owned) < 6:
        owned.add(chance.die())
        draws += 1
    return draws


def coupons_as_bits(chance):
    owned = draws = 0
    while owned != 63:
        owned |= 1 << chance.die() - 1
        draws = draws + 1
    return draws


def coupons_crossed_off(chance):
    missing = set(range(1, 7))
    for draws in itertools.count(1):
        missing.discard(chance.die())
        if not missing:
            return draws
    return None


def coupons_counted(chance):
    owned, draws = [0] * 6, 0
    while min(owned) == 0:
        owned[chance.die() - 1] += 1
        draws += 1
    return draws


@ways(coupons_in_a_set, coupons_as_bits, coupons_crossed_off, coupons_counted)
def test_six_coupons(play):
    assert mean_of(play) == pytest.approx(14.7, abs=1e-12)


def test_risk_with_sorted_dice():
    def play(chance, attackers, defenders):
        while attackers and defenders:
            attack = sorted([chance.die() for _ in range(min(3, attackers))], reverse=True)
            defence = sorted([chance.die() for _ in range(min(2, defenders))], reverse=True)
            for high, answer in zip(attack, defence, strict=False):
                if high > answer:
                    defenders -= 1
                else:
                    attackers -= 1
        return defenders == 0

    win = result_of(play, attackers=10, defenders=10).chances["yes"]
    assert round(win, 9) == Fraction("0.567592872")


def moved(square, throw):
    return JUMPS.get(square + throw, square + throw) if square + throw <= 100 else square


def snakes(chance):
    square = turns = 0
    while square != 100:
        square = moved(square, chance.die())
        turns += 1
    return turns


def snakes_with_a_cap(chance):
    square = turns = 0
    while square != 100 and turns < 700:
        square = moved(square, chance.die())
        turns += 1
    return turns


def snakes_by_turns(chance):
    square = 0
    for turn in itertools.count(1):
        square = moved(square, chance.die())
        if square == 100:
            return turn
    return None


@ways(snakes, snakes_with_a_cap, snakes_by_turns)
def test_snakes_and_ladders_with_a_dict(play):
    assert mean_of(play) == pytest.approx(39.2251223, abs=5e-8)


LIBRARY = ["source"] * 18 + ["land"] * 7 + ["spell"] * 35


def mulligans_by_slices(chance):
    for taken in range(4):
        cards = chance.shuffled(LIBRARY)
        hand, library = cards[:7], cards[7:]
        spells = hand.count("spell")
        lands = 7 - spells - max(0, taken - max(0, spells - (4 - taken)))
        sources = min(hand.count("source"), lands)
        if 2 <= lands <= (4 if taken else 5):
            break
    for card in library[:2]:
        lands += card != "spell"
        sources += card == "source"
    chance.given(lands >= 3)
    return sources >= 2


def mulligans_card_by_card(chance):
    for taken in range(4):
        library = chance.shuffled(LIBRARY)
        hand = [library.pop() for _ in range(7)]
        for _ in range(taken):
            if hand.count("spell") > 4 - taken:
                hand.remove("spell")
            else:
                hand.remove("land" if "land" in hand else "source")
        if 2 <= len(hand) - hand.count("spell") <= (4 if taken else 5):
            break
    hand += [library.pop(), library.pop()]
    chance.given(sum(card != "spell" for card in hand) >= 3)
    return hand.count("source") >= 2


@ways(mulligans_by_slices, mulligans_card_by_card)
def test_london_mulligans(play):
    assert round(result_of(play).chances["yes"], 8) == Fraction("0.92490871")


def twenties_in_a_loop(chance):
    twenties = 0
    for face in chance.dice(24, 20):
        if face == 20:
            twenties += 1
    return twenties


@ways(
    twenties_in_a_loop,
    lambda chance: chance.dice(24, 20).count(20),
    lambda chance: sum(1 for face in chance.dice(24, 20) if face == 20),
    lambda chance: sum(chance.die(20) == 20 for _ in range(24)),
    lambda chance: [chance.die(20) for _ in range(24)].count(20),
)
def test_three_twenties_among_24_dice(play):
    assert result_of(play).chances["3"] == Fraction(math.comb(24, 3) * 19**21, 20**24)


@ways(lambda chance: sum(chance.dice(100)), lambda chance: sum(chance.die() for _ in range(100)))
def test_the_sum_of_100_dice(play):
    def falls(total):
        over = range((total - 100) // 6 + 1)
        return sum((-1) ** k * math.comb(100, k) * math.comb(total - 6 * k - 1, 99) for k in over)

    expected = {str(total): Fraction(falls(total), 6**100) for total in range(100, 601)}
    assert result_of(play).chances == expected


def test_the_best_three_of_twenty_dice():
    chances = result_of(lambda chance: sum(chance.dice(20, 10)[-3:])).chances
    fewer_tens = sum(math.comb(20, tens) * 9 ** (20 - tens) for tens in range(3))
    assert chances["30"] == 1 - Fraction(fewer_tens, 10**20)


def exploding_as_a_sum(chance):
    face = chance.die()
    return face + exploding_as_a_sum(chance) if face == 6 else face


def exploding_in_place(chance):
    face = chance.die()
    if face == 6:
        face += exploding_in_place(chance)
    return face


@ways(exploding_as_a_sum, exploding_in_place)
def test_an_exploding_die_by_recursion(play):
    assert mean_of(play) == pytest.approx(4.2, abs=1e-12)


def test_deep_recursion_stays_exact():
    def heads(chance, coins=100):
        return coins and max(0, heads(chance, coins - 1)) + chance.coin()

    assert result_of(heads).chances["50"] == Fraction(math.comb(100, 50), 2**100)


def test_nobody_gets_their_own_hat():
    def play(chance):
        return not any(owner == hat for owner, hat in enumerate(chance.shuffled(range(8))))

    assert result_of(play).chances["yes"] == Fraction(14833, math.factorial(8))


def test_a_loop_that_wanders_has_a_fraction_though_its_length_has_no_end():
    def ruin(chance):
        money, bets = 10, 0
        while 0 < money < 20:
            money += 1 if chance.coin(0.49) else -1
            bets += 1
        return {"win": money > 0, "bets": bets}

    solved = solve_function(ruin, {}).distributions
    odds = Fraction(51, 49)
    win = (1 - odds**10) / (1 - odds**20)
    assert (solved["win"].chances["yes"], solved["win"].dropped) == (win, 0)
    assert 0 < solved["bets"].dropped < 1e-18
    mean = math.fsum(int(bets) * p for bets, p in solved["bets"].chances.items())
    assert mean == pytest.approx(float((10 - 20 * win) * 50), abs=1e-11)


def penney_as_text(chance):
    flips = ""
    while not flips.endswith("HHT"):
        flips = flips + chance.choice("HT")
        if flips[-3:] == "THH":
            return False
    return True


def penney_as_a_list(chance):
    flips = []
    while flips[-3:] not in ([1, 1, 2], [2, 1, 1]):
        flips.append(chance.die(2))
    return flips[-1] == 2


@ways(penney_as_text, penney_as_a_list)
def test_penneys_game_needs_only_the_end_of_its_history(play):
    assert result_of(play).chances["yes"] == Fraction(1, 4)


class Shooter:
    def __init__(self, chance):
        self.chance = chance

    def throw(self):
        return self.chance.die() + self.chance.die()

    def makes(self, point):
        while (total := self.throw()) not in (7, point):
            pass
        return total == point

    def wins(self):
        first = self.throw()
        return first in (7, 11) or (first not in (2, 3, 12) and self.makes(first))


def test_craps_as_a_class_whose_method_loops():
    assert result_of(lambda chance: Shooter(chance).wins()).chances["yes"] == Fraction(244, 495)


def test_a_condition_gives_conditional_chances():
    def play(chance):
        deck = chance.deck({"ace": 4, "other": 48})
        aces = sum(deck.draw() == "ace" for _ in range(13))
        chance.given(aces >= 1)
        return aces >= 2

    solution = solve_function(play, {})
    assert solution.distributions["result"].chances["yes"] == Fraction(5359, 14498)
    assert solution.condition == 1 - Fraction(math.comb(48, 13), math.comb(52, 13))


@pytest.mark.parametrize("p", ["1/3", "18/37", "0.3", "0.4929", "1e-9", "0", "1"])
def test_a_float_chance_is_read_as_the_simplest_fraction(p):
    def play(chance, p):
        return chance.coin(p) and chance.choice([True, False], [0.1, 0.2])

    assert result_of(play, p=float(Fraction(p))).chances.get("yes", 0) == Fraction(p) / 3
