"""The `strategy` parameter, advice, strategy.parquet, and mistakes at a decision."""

import json
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deciding_games as games
import rollmill
from helpers import cli
from rollmill import ConfigError
from rollmill.games.own.decisions.positions import DecisionSite, Positions
from rollmill.games.own.decisions.tables import StrategyTable
from rollmill.solver.graphs.graph import BehaviourStrategy
from rollmill.usercode.failures import Place

PIG = {"goal": 30, "minimize": "mean(turns)"}


def file_with(text, name="game.py"):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return name


def test_without_a_goal_decisions_are_random_and_a_note_says_so(caplog):
    row = rollmill.exact(games.three_throws, ask="mean(result)").iloc[0]
    assert row.exact_fraction == "7/2"
    assert json.loads(row.params)["strategy"] == "random"
    assert "maximize" in caplog.text


def test_a_sweep_shows_what_a_rule_of_thumb_loses(here):
    file_with("def high(options, die, left):\n    return 'keep' if die > 3 else 'throw'", "mine.py")
    sweep = {"strategy": ["optimal", "mine.py:high", "random"]}
    baseline = {"strategy": "optimal"}
    rows = rollmill.exact(games.three_throws, maximize="result", sweep=sweep, baseline=baseline)
    assert list(rows.exact_fraction) == ["14/3", "37/8", "7/2"]
    assert list(rows.exact_difference) == pytest.approx([0, -1 / 24, -7 / 6])
    assert list(rows.best) == [True, False, False]
    assert list(rows.gap.isna()) == [False, True, True]


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("pig", PIG),
        ("pig", PIG | {"strategy": games.hold_at_20}),
        ("shut-the-box", {"tiles": 5, "maximize": "shut"}),
        (games.yubisuma, {"maximize": "result"}),
        (games.morra, {"strategy": [games.toss_up, "random"]}),
    ],
)
def test_strategies_are_played_in_compiled_code(game, settings):
    assert "plain Python" not in repr(rollmill.run(game, trials=5000, workers=1, **settings))


def test_a_run_saves_the_strategy_and_the_report_plots_it(here):
    run = rollmill.run("pig", trials=1000, workers=1, out="a", **PIG)
    saved = pd.read_parquet("a/strategy.parquet")
    assert list(saved)[-7:] == ["player", "score", "total", "move", "exact", "loss", "share"]
    assert set(saved.groupby(["score", "total"]).share.sum()) == {1}
    assert (saved[saved.share > 0].loss == 0).all()
    pd.testing.assert_frame_equal(run.strategy, rollmill.load("a").strategy)
    cli("merge", "a", "--out", "b")
    cli("report", "b")
    assert "the strategy" in Path("b/report.html").read_text(encoding="utf-8")


def test_advice_merges_runs_of_like_positions():
    printed = cli("advise", "secretary", "--maximize", "best_hired").stdout
    assert "leads True: pass at position 37 or less; hire at 38 or more" in printed


def test_advice_at_one_position_gives_each_moves_worth():
    rows = rollmill.advise(games.three_throws, maximize="result", at={"die": 4, "left": 2})
    assert rows[["move", "exact", "loss", "share"]].values.tolist() == [
        ["throw", pytest.approx(4.25), 0, 1],
        ["keep", 4, pytest.approx(0.25), 0],
    ]


def test_advice_under_a_given_strategy_lets_that_play_on():
    at = {"die": 4, "left": 2}
    rows = rollmill.advise(games.three_throws, maximize="result", at=at, strategy="random")
    assert list(rows.exact) == pytest.approx([4, 3.5])


def test_advice_gives_the_shares_of_a_mixed_strategy():
    rows = rollmill.advise(games.morra, maximize="result")
    assert list(rows[rows.move == "1"].share) == pytest.approx([7 / 12, 7 / 12])
    assert set(rows.loss) == {0}


@pytest.mark.parametrize(
    ("at", "message"),
    [({"dye": 4}, 'mean "die"'), ({"die": 7}, "no position has die = 7; it can be 1, 2")],
)
def test_a_position_that_does_not_exist_is_refused(at, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.advise(games.three_throws, maximize="result", at=at)


@pytest.mark.parametrize(
    ("call", "strategy", "message"),
    [
        ("[]", "optimal", "there are no options"),
        ("[1, 2], hand=[die]", "optimal", "hand holds a list, which cannot be a key"),
        ("[1, 2], x=float('nan')", "random", "x holds NaN"),
        ("[1, 2], player=3", "optimal", "player 3 cannot play optimal"),
        ("[1, 2], player=3", None, "player 3 cannot play optimal"),
        ("[1, 2], player=0", "random", "number players 1, 2"),
        ("[1, 2], player=2", ["random"], "player 2 has no strategy"),
        ("[1, 2]", "game.py:other", "the strategy returned 3; return one of the options"),
        ("[1, 2]", "game.py:short", "chances add up to 0.9"),
    ],
)
@pytest.mark.parametrize("sides", [1, 5000], ids=["at once", "rarely"])
def test_a_mistake_at_a_decision_gets_its_line(here, call, strategy, message, sides):
    file_with(f"""
        def play(chance):
            if (die := chance.die({sides})) == 1:
                return chance.decide({call})
            return 0

        def other(options):
            return 3

        def short(options):
            return {{1: 0.5, 2: 0.4}}
    """)
    with pytest.raises((ConfigError, rollmill.RunError), match=f"game.py, line 3 .*{message}"):
        rollmill.run("game.py", maximize="result", strategy=strategy, trials=10**5, workers=1)


def test_optimal_needs_a_goal():
    with pytest.raises(ConfigError, match="optimal needs a goal"):
        rollmill.exact("pig", strategy="optimal")


def test_past_the_budget_nothing_is_played(here):
    with pytest.raises(ConfigError, match=r"within the solve budget.*Nothing was played"):
        rollmill.run("pig", goal=10**5, minimize="turns", solve="0.5s", out="a")
    assert not Path("a").exists()


def test_a_game_in_which_playing_on_always_gains_has_no_best_strategy(here):
    file_with("""
        def play(chance):
            total = 0
            while chance.decide([False, True]):
                total += chance.die()
            return total
    """)
    with pytest.raises(ConfigError, match="ever better by playing ever longer"):
        rollmill.exact("game.py", maximize="result")


def test_a_method_of_the_games_own_named_decide_brings_no_strategy(here):
    file_with("""
        class Bot:
            def decide(self, die):
                return die > 3

        def play(chance):
            return Bot().decide(chance.die())
    """)
    assert json.loads(rollmill.exact("game.py").params[0]) == {}


def test_a_table_gives_back_every_move():
    count = 20_000
    fields = np.stack([np.zeros(count, int), np.arange(1, count + 1)], axis=1)
    site = DecisionSite(Place("game.py", 1), ("n",))
    ones = np.ones(count, int)
    positions = Positions([site], [tuple(range(300)), *range(count)], ones - 1, ones, fields)
    moves = np.random.default_rng(0).integers(300, size=count)
    table = StrategyTable.of(positions, BehaviourStrategy(moves))
    assert [table.move_at(each) for each in positions.fingerprints().tolist()] == moves.tolist()
