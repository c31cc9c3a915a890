"""Games are built from their formulas, and some then change their rule at a late value."""

from fractions import Fraction

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from rollmill._api.formulas import plan_searches

STREAK = """
def play(chance, n=4):
    {before}
    run = 0
    for {counter} in range({rounds}):
        run = min(run + 1, {length}) if chance.die({sides}) <= {hits} else 0
    return run >= {length}
"""
RACE = """
def play(chance, p=0.5):
    {before}
    lead = 0
    while abs(lead) < {length}:
        lead += 1 if chance.coin({coin}) else -1
    return lead > 0
"""
# Each leaves the game as it is for every value that a search tries.
LATE_COUNTS = [
    {"rounds": "n % 300"},
    {"before": "if n > 300: return False"},
    {"before": "n = n if n < 300 else 0"},
    {"counter": "turn", "hits": "(1 if turn < 300 else 0)"},
    {"before": "m = n", "sides": "3 + m // 300"},
]
LATE_CHANCES = [{"coin": "min(p, 0.9999)"}, {"before": "if p > 0.9999: return False"}]
LATE_CHANCES += [{"coin": "p if p < 0.9999 else 0.5"}]


def search(folder, source):
    file = folder / "game.py"
    file.write_text(source)
    (only,) = plan_searches(str(file), "result", [], "60s", {})
    return only.run({}).form


@settings(max_examples=14)
@given(st.integers(2, 5), st.integers(1, 3), st.just({}) | st.sampled_from(LATE_COUNTS))
def test_a_count(tmp_path_factory, sides, length, change):
    parts = {"before": "", "counter": "_", "rounds": "n", "sides": sides, "hits": 1} | change
    form = search(tmp_path_factory.mktemp("game"), STREAK.format(length=length, **parts))
    assert form.status == ("checked" if change else "proved")
    assert sympy.sympify(form.text) == Fraction(1, 3 if "sides" in change else sides) ** length
    if not change:
        assert form.valid == f"every whole number of n from {length} up"


@settings(max_examples=8)
@given(st.integers(1, 4), st.just({}) | st.sampled_from(LATE_CHANCES))
def test_a_chance(tmp_path_factory, length, change):
    parts = {"before": "", "coin": "p"} | change
    form = search(tmp_path_factory.mktemp("game"), RACE.format(length=length, **parts))
    p = sympy.Symbol("p")
    assert form.status == ("checked" if change else "proved")
    assert sympy.cancel(sympy.sympify(form.text) - p**length / (p**length + (1 - p) ** length)) == 0
