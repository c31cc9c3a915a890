"""A reader can tell which cell, or which outcomes, each figure is about."""

import pytest

import rollmill
from helpers import cli
from rollmill.analysis.evidence import Counted
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Distribution
from rollmill.games.tallies import Counts
from rollmill.report import margins
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.histograms import histogram
from rollmill.report.wording import shortened_apart


def bins(values):
    metric = Metric.numeric("x", values)
    exact = Distribution.in_order(metric.outcomes, [1 / len(values)] * len(values))
    seen = Counted(metric, exact, Counts())
    return [(row[0].strip(), row[1]) for row in histogram(seen, seen.possible, False).rows]


def test_a_histogram_of_large_numbers_loses_no_bin():
    rows = bins(range(10**15, 10**15 + 100))
    assert [chance for _, chance in rows] == ["10%"] * 10
    assert rows[0][0] == "1,000,000,000,000,000 to 1,000,000,000,000,009"


def test_a_histogram_shows_its_gaps():
    rows = bins([*range(20), *range(80, 100)])
    assert [chance for _, chance in rows] == ["25%"] * 2 + ["0%"] * 6 + ["25%"] * 2


def test_the_far_end_of_a_huge_interval_has_few_digits():
    assert str(margins.amount(7.0, 5.8, 4.25220410891237e14)) == "7.0 (5.8 to 4.26e14)"


def test_an_end_that_differs_only_by_rounding_asks_for_no_more_digits():
    assert str(margins.amount(12.900000000000002, 12.9, 13.0)) == "12.900 (12.900 to 13.000)"


def test_merged_cells_are_named_by_the_parameters_that_differ(here):
    for players in 2, 3:
        rollmill.run(
            "thumbs", players=players, sweep={"fingers": [1, 2]}, trials=9, out=f"{players}"
        )
    cli("merge", "2", "3", "--out", "all")
    text = repr(rollmill.load("all"))
    assert ("fingers \\ players" in text, "This shows" in text) == (True, False)


@pytest.mark.parametrize("middles", [("1", "2"), ("1" + "m" * 40 + "1", "2" + "m" * 40 + "2", "")])
def test_long_values_stay_apart_when_shortened(middles):
    short = shortened_apart([f"{'a' * 30}{middle}{'z' * 30}" for middle in middles], 28)
    assert len(set(short)) == len(middles)
    assert max(map(len, short)) <= 28


def test_a_pasted_deck_list_is_named_briefly():
    deck = "\n".join(f"4 Card {letter}" for letter in "ABCDEFGHIJKLMN")
    text = repr(rollmill.run("cards", deck=deck, events={"a": "count('Card A')"}, trials=9))
    assert ("(14 lines)" in text, "Card B" in text) == (True, False)


def test_a_note_says_which_cells_it_is_about():
    run = rollmill.run("poker", sweep={"deck": ["standard", "short"]}, trials=9)
    assert "With deck = short: " in repr(run)


def test_notes_that_differ_in_a_number_are_one():
    deck, sweep = {"land": 24, "spell": 36}, {"deck.land": "20..27"}
    text = repr(
        rollmill.run("cards", deck=deck, sweep=sweep, trials=9, events={"n": "count(land)"})
    )
    assert "The deck has 56 to 63 cards." in text


def test_a_sweep_has_its_exact_values_or_says_where_they_are():
    for players, listed in ("2..3", True), ("2..15", False):
        text = repr(rollmill.run("thumbs", sweep={"players": players, "fingers": "1..3"}, trials=9))
        assert ("    exact  " in text, "use --table answers" in text) == (listed, not listed)


def test_with_no_exact_answer_exact_prints_no_empty_tables():
    text = cli("exact", "holdem", "--set", 'hands=["random", "random", "random"]').stdout
    assert ("no-exact" in text, "equity" in text, "hand:1" in text) == (True, False, False)


def test_a_certainty_has_no_string_of_zeros():
    assert str(margins.chance(1.0, 1 - 3.7e-9, 1.0)) == "100% (99.99999963% to 100%)"


def test_a_table_in_two_blocks_parts_them_and_drops_empty_rows():
    grid = Grid(["key", "a", "b"], [["mean", "1" * 40, "2" * 40], ["  difference", "", "3"]])
    names = ["".join(line.split()[:1]) for line in grid_lines(grid)]
    assert names == ["key", "mean", "", "key", "mean", "difference"]
