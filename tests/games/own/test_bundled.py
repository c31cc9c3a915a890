"""The bundled games against the published figures in their configs."""

from pathlib import Path

import pytest

import rollmill
from helpers import prepare

GAMES = sorted(file.stem.replace("_", "-") for file in Path(__file__).parents[3].glob("games/*.py"))
SOLVED = [game for game in GAMES if game not in ("blackjack", "abandon-paths")]


@pytest.mark.parametrize("game", SOLVED)
def test_the_claims_hold_and_the_trials_agree(game):
    run = rollmill.run(f"{game}-claims", trials=200_000, workers=1)
    assert set(run.claims.verdict) == {"holds"}
    # The far end of an endless tail has only bounds.
    assert (run.results.exact.notna() | (run.results.exact_high < 1e-12)).all()
    assert "disagrees" not in set(run.results.verdict)


def test_one_term_of_the_sum_over_paths_is_refuted_with_its_total():
    run = rollmill.run("abandon-paths-claims", trials=200_000, workers=1)
    refuted = run.claims[run.claims.verdict != "holds"]
    assert list(refuted.verdict) == ["refuted", "refuted"]
    assert list(refuted.outcome) == ["2:2:5", "yahtzee == yes"]
    assert list(refuted.exact_fraction) == ["125/69984", "347897/7558272"]
    assert "disagrees" not in set(run.results.verdict)


def test_blackjack_is_left_to_simulation_which_finds_the_usual_edge():
    assert prepare("blackjack").solve().obstacle.startswith("too many states")
    results = rollmill.run("blackjack", trials=10**7, workers=1).results
    # Five standard errors of a payout whose deviation is 1.15.
    assert (results.value * results.estimate).sum() == pytest.approx(-0.004, abs=0.002)
