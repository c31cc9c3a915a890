"""Dice notation: its dialects, the forms that tools disagree on, and its limits."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollmill import ConfigError
from rollmill.parsing.notation import looks_like_notation, read_notation
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.chance import Chance
from rollmill.usercode.notation import notation_function

SPELLINGS = [
    ("1d100", "d%", "D100"),
    ("4dF", "4df", "4 D F"),
    ("4d6kh3", "4d6dl1", "4d6pl1", "4d6d1", " 4 D 6 KH 3 ", "/roll 4d6kh3 # strength", "[[4d6dl]]"),
    ("2d20kl1", "2d20kl", "2d20dh1", "2d20ph1"),
    ("{2d6,1d8,1d10}kh2", "(2d6, 1d8, 1d10)kh2", "{2d6, d8, d10} dl1"),
    ("1d6!", "1d6x", "1d6e6", "1d6!6", "1d6x=6"),
    ("4d6!kh3", "4d6xkh3"),
    ("4d6!dl1", "4d6!pl1"),
    ("8d6min2", "8d6mi2"),
    ("8d6min2max5", "8d6ma5mi2"),
    ("5d10x>=9", "5d10x>8", "5d10!≥9"),
    ("2d6*2-1", "2d6[fire] × 2 − 1"),
]


@pytest.mark.parametrize("spellings", SPELLINGS, ids=lambda each: each[0])
def test_each_dialect_gives_the_same_roll(spellings):
    assert len(set(map(read_notation, spellings))) == 1
    assert all(map(looks_like_notation, spellings))


@pytest.mark.parametrize(
    "name", ["dice-pool", "duel", "d20-duel.toml", "d6.py:play", "dfs", "2024"]
)
def test_a_name_is_not_taken_for_notation(name):
    assert not looks_like_notation(name)


@pytest.mark.parametrize(
    ("typed", "one", "other"),
    [
        ("4d6r1kh3", "4d6rr1kh3", "4d6ro1kh3"),
        ("2d6r<2", "2d6rr<=2", "2d6ro<=1"),
        ("2d6ro<2", "2d6ro<=2", "2d6ro<=1"),
        ("10d6>4", "10d6cs>=4", "(10d6)>4"),
        ("10d6>=4", "10d6cs>=4", "(10d6)>=4"),
        ("{2d6,1d12}>7", "{2d6,1d12}cs>=7", "({2d6,1d12})>7"),
        ("10d6cs>4", "10d6cs>=4", "10d6cs>=5"),
        ("3d6!>5", "3d6!>=5", "3d6!>=6"),
        ("1d20+5>15", "1d20+5>=15", "1d20+5>=16"),
        ("4d6k3", "4d6kh3", "4d6kl3"),
        ("8d6/2+1", "floor(8d6/2)+1", "ceil(8d6/2)+1"),
    ],
)
def test_a_form_that_tools_disagree_on_is_refused_with_two_spellings(typed, one, other):
    with pytest.raises(ConfigError, match=f'disagree.*"{re.escape(one)}".*"{re.escape(other)}"'):
        read_notation(typed)
    assert read_notation(one) != read_notation(other)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("999999999d6", "may throw 10,000 dice"),
        ("(200d100)d6", "may throw 10,000 dice"),
        ("1d1000000!>=2", "may throw 10,000 dice"),
        ("1d1000001", "1,000,000 sides"),
        ("d6+" + "9" * 400, "1,000,000,000 at most"),
        ("d6" + "*1000000000" * 40, "within 1e+15"),
        ("d6+" * 200 + "1", "500 characters"),
        ("(" * 21 + "d6" + ")" * 21, "nested 20 deep"),
        ("1d1!", "would never end"),
        ("1d6!>=1", "would never end"),
        ("1d6rr<=6", "would never end"),
        ("1d0", "one side or more"),
        ("(1d4-2)d6", "can be below 0"),
        ("4d6dl4", "keeps nothing"),
        ("3d6x10", '"3d6*10"'),
        ("1d20 5", 'a sign such as + is missing before "5"'),
        ("4d6 d2", "is missing"),
        ("4d6kh3ro1", '"ro" is out of place'),
        ("5d6kh3kl1", "keep or drop only once"),
        ("4d6ro1!", "extra dice of an explosion"),
        ("{4d6}kh3", "straight after its dice"),
        ("2d6+", 'expected a number or dice such as 2d6 after "2d6+"'),
        ("(2d6", 'expected ")"'),
        ("2d6+str", 'not "str"'),
    ],
)
def test_bad_notation_is_refused_with_its_cause(typed, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        read_notation(typed)


PIECES = [
    *"0123d%f+-*/(){},!<>=x ",
    "d6",
    "2d4",
    "kh",
    "kl",
    "dl",
    "dh",
    "ro",
    "rr",
    "cs",
    "!!",
    "p",
]
PIECES += [">=2", "<=1", "min2", "max(", "floor(", "abs(", "²", "\0"]


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(st.sampled_from(["", "3d6", "(d4)d", "{d4,"]), st.lists(st.sampled_from(PIECES), max_size=7))
def test_any_text_is_refused_clearly_or_rolls_a_whole_number(opening, pieces):
    with suppress(ConfigError):
        roll = notation_function(opening + "".join(pieces))
        assert type(roll(Chance(TrialKey.of(0, "0").words(0)))) is int
