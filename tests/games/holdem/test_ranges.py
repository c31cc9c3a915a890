"""Ranges as other tools write them, and what bad input is told."""

import re
from fractions import Fraction

import pytest

from helpers import prepare
from rollmill import ConfigError
from rollmill.games.holdem.ranges import read_range
from rollmill.games.poker.hands import CARD_NAMES


def weights(text):
    hands = read_range(text).hands
    most = max(weight for _, weight in hands)
    return {CARD_NAMES[a] + CARD_NAMES[b]: Fraction(weight, most) for (a, b), weight in hands}


def test_a_class_is_the_hands_of_its_ranks_and_suits():
    every = {f"A{one}K{other}" for one in "cdhs" for other in "cdhs"}
    suited = {"AcKc", "AdKd", "AhKh", "AsKs"}
    assert [{*weights(text)} for text in ("AK", "AKs", "AKo")] == [every, suited, every - suited]
    assert {*weights("QQ")} == {"QdQc", "QhQc", "QhQd", "QsQc", "QsQd", "QsQh"}
    assert len(weights("random")) == 1326


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[(each, "AsKs") for each in ("As Ks", "as ks", "KsAs", "A♠K♠", "As,Ks", ["As", "Ks"])],
        ("10d9d", "Td9d"),
        ("As Kh, Qd Qc", "AsKh,QdQc"),
        ("ka, a10S", "AK,ATs"),
        (77, "77"),
        ("\ufeffQQ\r\nAKs", "QQ,AKs"),
        ("JJ+", "JJ,QQ,KK,AA"),
        ("ATs+", "ATs,AJs,AQs,AKs"),
        ("KT+", "KT,KJ,KQ"),
        *[(each, "66,77,88,99") for each in ("99-66", "66-99", "99 – 66")],
        ("AQs-A9s", "AQs,AJs,ATs,A9s"),
        ("T9s-76s", "T9s,98s,87s,76s"),
        ("86o-J9o", "86o,97o,T8o,J9o"),
        ("AxKx", "AKs"),
        ("axky, QxQy", "AKo,QQ"),
        ("Ax10x+, KxQy:1, Tx9x-8x7x", "ATs+,KQo,T9s-87s"),
        *[(each, "AsKh,QdQc") for each in ("AsKh QdQc", ["As Kh", "Qd Qc"], "As,Kh Qd,Qc")],
        ("As Kh, QdQc, Jd Jc", "AsKh,QdQc,JdJc"),
        ("any two", "Random"),
        ("QQ+,KK:0", "QQ,AA"),
    ],
)
def test_spellings_of_one_range(typed, meant):
    assert weights(typed) == weights(meant)


@pytest.mark.parametrize(
    "typed",
    [
        "AsAh,2d2c:0.285",
        "AsAh: 1, 2d2c: 0.285",
        "As Ah 2d 2c:28.5%",
        "AsAh,2d2c@28.5",
        "[28.5]2d2c[/28.5], AsAh",
        "[10]2d2c:0.285, AsAh[/10] AsAh",
        "2d2c,AsAh:0.5,AsAh,2c2d:0.285",
    ],
)
def test_weights_in_each_notation_and_the_later_one_stands(typed):
    assert weights(typed) == {"AsAh": 1, "2d2c": Fraction(285, 1000)}


@pytest.mark.parametrize(
    ("typed", "note"), [("76s+", "write AKs-76s"), ("AA,KK:0.33333333333", "rounded to 9 decimal")]
)
def test_a_reading_that_may_surprise_is_stated(typed, note):
    assert note in prepare("holdem", hands=[typed, "random"]).notes[0]
    assert not prepare("holdem", hands=["AKs+,T8s+,22:1/3", "random"]).notes


@pytest.mark.parametrize(
    ("hands", "others", "message"),
    [
        (["AsAh", "AsKs"], {}, "As is used twice: in player 1's hand and in player 2's hand"),
        (["AsAs", "KK"], {}, "player 1: As is used twice"),
        (["AsAh", "KK"], {"board": "Ah7h2c"}, "board: Ah is used twice: in player 1's hand and on"),
        (["AA", "KK"], {"board": "2c7h2c"}, "2c is used twice on the board"),
        (["AA", "KK"], {"board": "2c", "dead": "2c"}, "dead: 2c is used twice"),
        (["KK", "AA"], {"board": "AsAhAd"}, 'player 2: no hand of "AA" is left, with As Ah Ad on'),
        (["AA", "KK", "AA", "AA"], {}, 'players 1 ("AA"), 3 ("AA") and 4 ("AA") cannot all'),
        (["AA", "AA"], {"board": "As"}, "cannot all be dealt without As"),
        (["A2+,K2+"] * 9, {"board": "2c"}, "cannot all be dealt: some card"),
        (["AA", "[50]QQ[/75]"], {}, "closes another weight"),
        (["AA", "QQ,AKx"], {}, 'player 2: unknown hand "AKx"'),
        (["AA", "QQ,As"], {}, '"As" is one card'),
        (["AA", "AsKsQs"], {}, "a hand has two cards"),
        (["9h 9s 4d 6d", "Ac Ah As Kd"], {}, '"9h 9s 4d 6d" has 4. Omaha is not dealt'),
        (["AA", "9h, 9s, 4d, 6d"], {}, "has 4"),
        (["AA", ["9h", "9s", "4d", "6d"]], {}, "has 4"),
        (["AA", "9h9s 4d 6d, Kc Kh Qs Qd"], {}, "has 4"),
        (["AA", "9♥ 9♠ 4♦ 6♦ 2♣ 3♣"], {}, "has 6"),
        (["AA", "QxQx"], {}, "neither suited nor offsuit"),
        (["AA", "QQs"], {}, "neither suited nor offsuit"),
        (["AA", "AKs-Q9s"], {}, "not of one kind"),
        (["AA", "AKs-AA"], {}, "not of one kind"),
        (["AA", ""], {}, "names no hand"),
        (["AA", "QQ:50"], {}, 'the weight in "QQ:50" must be from 0 to 1,'),
        (["AA", "QQ:-0.5"], {}, "must be from 0 to 1,"),
        (["AA", "QQ@150"], {}, "must be from 0 to 100"),
        (["AA", "QQ:half"], {}, "cannot read the weight"),
        (["AA", "QQ:0"], {}, "has a weight of"),
        (["AA", "KK,AQo:0,75"], {}, "ambiguous"),
        (["AA", "[50]QQ"], {}, "never closed"),
        (["AA"], {}, "needs 2 to 10 players"),
        (["random"] * 11, {}, "10 entries at most"),
        ("AA,KK", {}, "one for each player"),
        (["AA", "KK"], {"board": "2c3c4c5c6c7c"}, "five cards at most"),
        (["random"] * 10, {"dead": CARD_NAMES[:28]}, "leave 27 cards, not 28"),
    ],
)
def test_bad_input_names_its_cause(hands, others, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        prepare("holdem", hands=hands, **others)


def test_ranges_that_fit_in_only_one_way_are_accepted():
    # Taking each range's first free hand would leave the third player none.
    setup = prepare("holdem", hands=["2c2d,AcAd", "3c3d,KcKd", "2c3c,2d3c,2d2c"], dead="Kc")
    assert setup.solve().distributions["hand:1"].cases == 1 * 1_221_759


def test_spelling_does_not_change_a_cell():
    one = prepare("holdem", hands=["ah kh", "KK+"], board="2c 7h Qh")
    assert one.identity == prepare("holdem", hands="KhAh vs AA,KK", board="Qh7h2c").identity
    assert one.identity != prepare("holdem", hands=["KK+", "AhKh"], board="Qh7h2c").identity
