"""`maximize`, `minimize`, and sweeps that are given as settings."""

import pytest

import rollmill
from helpers import cli, cli_rows, write
from rollmill import ConfigError


def ties(chance, sides=6, label="1..2", maximize=0):
    return {"tie": chance.die(sides) == chance.die(), "sides": sides + maximize}


def test_exact_answers_settle_the_best_however_few_the_trials():
    answers = rollmill.run("thumbs", players="1..4", maximize="total == 3", trials=10).answers
    # Three players raise three fingers in 7 ways of 27, two in 2 of 9, and four in 16 of 81.
    assert list(answers.best) == [False, False, True, False]


def test_equal_exact_answers_are_all_best_and_other_questions_have_no_mark():
    config = {"maximize": "tie", "ask": {"size": "mean(sides)"}, "experiment": [{"game": ties}]}
    answers = rollmill.exact(config, table="answers", sides=[4, 6, 8])
    assert list(answers.question[:2]) == ["tie", "size"]
    assert list(answers.best[::2]) == [True, True, False] and answers.best[1::2].isna().all()


def test_without_exact_answers_the_output_opens_with_the_cells_that_may_be_best(here):
    flags = ["--set", "players=[2, 3, 12]", "--trials=150", "--solve=off", "--out=out"]
    lines = cli("run", "thumbs", *flags, "--maximize", "total == 3").stdout.splitlines()
    assert lines[0].startswith("Best so far: players = ")
    assert "cannot yet be told from it" in " ".join(lines[:4])
    rows = cli_rows("compare", "out", "--table=answers")
    assert [row["best"] for row in rows] == [True, True, False]
    assert list(rollmill.load("out", minimize="total").answers.best.dropna()) == [
        True,
        False,
        False,
    ]


def test_a_flag_replaces_the_files_goal_and_may_name_one_of_its_questions(here):
    table = 'game = "thumbs"\nsweep = { players = "2..3" }\nask = { size = "mean(total)" }\n'
    config = write("a.toml", f'[[experiment]]\n{table}maximize = "size"')
    assert list(rollmill.exact(config, table="answers").best) == [False, True]
    rows = cli_rows("exact", config, "--minimize", "size", "--table=answers")
    assert [(row["question"], row["best"]) for row in rows] == [("size", True), ("size", False)]


def test_a_games_own_parameter_keeps_its_name_and_its_text():
    results = rollmill.exact(ties, maximize=10, label="3..9")
    assert set(results.query("metric == 'sides'").outcome) == {"16"}


def test_a_range_in_a_setting_adds_to_the_sweep_and_reaches_inside_a_table():
    deck = {"deck": {"land": 2, "spell": 6}, "deck.land": "2..4 by 2", "sweep": {"draw": [1, 2]}}
    answers = rollmill.exact("cards", ask="mean(land)", **deck)
    assert list(answers.exact) == [1 / 4, 2 / 5, 2 / 4, 4 / 5]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"maximize": "hit", "minimize": "hit"}, "keep one"),
        ({"maximize": "sd(total)"}, "a chance or a mean"),
        ({"maximize": "mean(totl)"}, 'Did you mean "total"'),
        ({"minimize": 3}, "expected a question"),
        ({"players": "1..1e9"}, "too many values"),
        ({"players": "0..2"}, "from 1 to"),
    ],
)
def test_a_goal_or_a_range_that_makes_no_sense_is_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.exact("thumbs", **settings)


def test_a_mean_of_unknown_range_is_only_the_best_so_far():
    def play(chance, risky=0):
        if not risky:
            return 1 + chance.die(2)
        return chance.exponential(1e9) if chance.coin(1e-7) else chance.die(2)

    run = rollmill.run(play, sweep={"risky": [0, 1]}, maximize="result", trials=1e4, solve=False)
    assert repr(run).startswith("Best so far: risky = 0")
    assert "too rare to have turned up" in repr(run)
