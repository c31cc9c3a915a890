import re
from pathlib import Path

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollmill
from helpers import cli
from rollmill.report import margins


def numbers(text):
    return [float(each.replace(",", "")) for each in re.findall(r"[-+]?[\d.,]+(?:e-?\d+)?", text)]


@settings(max_examples=500)
@given(st.floats(-1e9, 1e9), st.floats(1e-5, 1e6), st.floats(1e-5, 1e6))
def test_a_printed_interval_holds_the_true_one_and_little_more(estimate, under, over):
    low, high = estimate - under, estimate + over
    text = margins.amount(estimate, low, high)
    if text.margin.startswith("±"):
        (middle,), (reach,) = numbers(text.text), numbers(text.margin)
        least, most = middle - reach, middle + reach
    else:
        least, most = numbers(text.margin) or (estimate, estimate)
    rounding = 2e-14 * max(abs(low), abs(high))
    assert least <= low + rounding
    assert high <= most + rounding
    assert most - least <= 1.35 * (high - low) + 20 * rounding


def test_a_lopsided_interval_prints_both_ends_and_digits_follow_the_margin():
    assert str(margins.amount(0.29, 0.247, 3.86)) == "0.290 (0.247 to 3.86)"
    assert str(margins.chance(1.0, 0.6915, 1.0)) == "100% (69% to 100%)"
    assert str(margins.chance(0.452402356, 0.452402258, 0.452402454)) == "45.2402356% ±0.0000098%"


def test_a_sweep_opens_with_its_answers_one_key_across():
    sweep = {"players": [2, 3], "fingers": "1..3"}
    lines = repr(rollmill.run("thumbs", sweep=sweep, trials=1e5, ask="mean(total)")).splitlines()
    at = next(at for at, line in enumerate(lines) if "players \\ fingers" in line)
    assert (at < 5, len(lines) < 15, numbers(lines[at])) == (True, True, [1, 2, 3])
    assert numbers(lines[at + 3])[1::2] == pytest.approx([1.5, 3, 4.5], abs=0.03)
    assert numbers(lines[at + 4]) == [1.5, 3, 4.5]
    assert sum("agree" in line for line in lines) == 1


def test_what_a_table_leaves_out_is_counted():
    text = repr(rollmill.run("thumbs", sweep={"players": "1..70"}, trials=10))
    assert "60 of 70 cells" in text


def test_cells_that_cannot_be_told_apart_are_named():
    sweep = {"raises": [[1, 1, 1], [1000, 1000, 1001], [1, 1, 9]]}
    run = rollmill.run("thumbs", sweep=sweep, ask="hit", baseline={"raises": [1, 1, 1]}, trials=1e4)
    text = " ".join(repr(run).split())
    assert "cannot yet tell these from their baseline: raises = [1000, 1000, 1001] in hit." in text


def test_a_long_distribution_prints_as_its_shape():
    printed = cli("exact", "thumbs", "--set=players=100", "--set=fingers=1").stdout
    assert len(printed.splitlines()) < 45
    assert re.search(r"median +50\n.* 99th percentile +62\n", printed, re.S)
    bins = re.findall(r"^ +(?:below \d+|\d+ to \d+|\d+ or more) +([\d.]+)%", printed, re.M)
    assert sum(map(float, bins)) == pytest.approx(100, abs=0.05)


def test_three_swept_keys_give_a_heat_map_for_each_value_of_one():
    sweep = {"rolls": [2, 3, 4], "dice": [2, 3], "sides": [2, 3, 4, 5]}
    watch = {"metric": "reached-on", "outcome": "never"}
    run = rollmill.run("yahtzee-turn", sweep=sweep, watch=watch, precision=0.1)
    maps = [axes for axes in run.plot().get_axes() if axes.images][:2]
    assert [axes.get_title() for axes in maps] == ["dice = 2", "dice = 3"]
    assert (maps[0].get_xlabel(), maps[0].get_ylabel()) == ("sides", "rolls")
    # Two dice never match in r rolls with a chance of (1 - 1/sides)^r.
    expected = [[(1 - 1 / sides) ** rolls for sides in sweep["sides"]] for rolls in sweep["rolls"]]
    assert abs(maps[0].images[0].get_array() - expected).max() < 0.04


def test_never_comes_last_on_an_axis():
    run = rollmill.run("yahtzee-turn", sweep={"rolls": [2, 3, 4]}, trials=1e4)
    for axes in run.plot(metric="reached-on").get_axes():
        if axes.get_xlabel() == "reached-on":
            assert [tick.get_text() for tick in axes.get_xticklabels()] == [*"1234", "never"]


def test_plots_need_no_latex(here, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run = rollmill.run("poker", trials=1e4)
    with matplotlib.rc_context({"text.usetex": True}):
        run.plot().savefig("plot.png")
        assert run.report("page.html") == Path("page.html")
    assert "royal-flush" in Path("page.html").read_text(encoding="utf-8")
    assert Path("plot.png").stat().st_size
