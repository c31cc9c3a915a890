import json
from dataclasses import replace
from fractions import Fraction as F
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rollmill
from analysis.made_up import answers
from helpers import ROOT, cli, cli_rows, snapshot, write
from rollmill import ConfigError
from rollmill.analysis.results import analyse
from rollmill.closed_forms.exact_values import exact_value_in
from rollmill.config.asking import asked_afresh
from rollmill.config.model import Cell, Entry
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Moments, Solution
from rollmill.report.terminal import result_lines
from rollmill.runs.view import Shown, View

HANDS = comb(52, 5)
ACES = [F(comb(4, k) * comb(48, 5 - k), HANDS) for k in range(5)]
FIXTURE = ROOT / "tests/fixtures/format-1"


def exact(game, question, **settings):
    return F(rollmill.exact(game, ask=question, **settings).exact_fraction[0])


@pytest.mark.parametrize(
    ("question", "counts"),
    [
        ("2 <= aces <= 3", [2, 3]),
        ("aces≥2", [2, 3, 4]),
        ("2 < aces", [3, 4]),
        ("aces = 1", [1]),
        ("P(aces != 0)", [1, 2, 3, 4]),
        ("aces in (0, 4)", [0, 4]),
        ("aces in [0, 3+]", [0, 3, 4]),
        ("aces not in 1..3", [0, 4]),
        ("aces < 1 OR aces > 2 and not (aces == 4)", [0, 3]),
        ("aces > 1.5", [2, 3, 4]),
        ("aces >= 1,000", []),
        ("aces == 9", []),
    ],
)
def test_a_condition_gives_the_chance_of_the_outcomes_that_meet_it(question, counts):
    assert exact("cards", question) == sum(ACES[count] for count in counts)


@pytest.mark.parametrize(
    ("question", "hands"),
    [
        ("hand >= flush", 5108 + 3744 + 624 + 36 + 4),
        ("hand == Full House or better", 3744 + 624 + 36 + 4),
        ("hand in (flush, straight)", 5108 + 10_200),
        ("pair < hand <= trips", 123_552 + 54_912),
        ('HAND == "3 of a kind"', 54_912),
        ("hand == One Pair", 1_098_240),
        ("hand in (no pair, quads)", 1_302_540 + 624),
    ],
)
def test_poker_hands_have_an_order_and_players_names(question, hands):
    assert exact("poker", question) == F(hands, HANDS)


def test_names_keep_their_hyphens_signs_and_spaces():
    assert exact("yahtzee-turn", "reached-on != never") == F(347_897, 7_558_272)
    assert exact("yahtzee-turn", "Reached_On < 2") == F(1, 1296)
    assert exact("lottery", "tier in (7, 6+1)") == F(8, comb(40, 7))
    events = {"ace or two": "count(ace) >= 1", "aces (all)": "count(ace)"}
    assert exact("cards", "ace or two", events=events) == 1 - ACES[0]
    assert exact("cards", "aces (all) == 4", events=events) == ACES[4]
    assert exact("cards", "mean(aces (all))", events=events) == F(5, 13)


def test_statistics_match_scipy():
    ask = [
        "mean(total)",
        "sd(total)",
        "median(total)",
        "quantile(total, 0.9)",
        "quantile(total, 1%)",
    ]
    found = rollmill.run("thumbs", players=40, fingers=1, ask=ask, trials=1e6).answers
    law = stats.binom(40, 0.5)
    assert list(found.exact) == pytest.approx([20, law.std(), *law.ppf([0.5, 0.9, 0.01])])
    assert (list(found.question), set(found.verdict)) == (ask, {"agrees"})
    assert list(found.estimate) == pytest.approx(list(found.exact), rel=0.005)


def test_a_duel_and_a_difference_match_brute_force():
    ask, sweep = {"wins": "beats(total)", "mean": "mean(total)"}, {"players": [2, 3]}
    found = rollmill.run(
        "thumbs", sweep=sweep, ask=ask, baseline={"players": "2"}, trials=1e6
    ).answers
    wins = [
        F(sum(sum(x[:2]) < sum(x[2:]) for x in product(range(3), repeat=2 + n)), 3 ** (2 + n))
        for n in (2, 3)
    ]
    assert list(map(F, found.exact_fraction)) == [wins[0], 2, wins[1], 3]
    assert list(found.exact_difference) == pytest.approx([0, 0, wins[1] - wins[0], 1])
    assert list(found.difference) == pytest.approx(list(found.exact_difference), abs=0.01)
    assert set(found.verdict) == {"agrees"}


def test_each_cell_has_the_baseline_that_shares_its_other_keys():
    sweep = {"players": [2, 3], "fingers": [1, 2, 4]}
    found = rollmill.exact("thumbs", sweep=sweep, ask="mean(total)", baseline={"Fingers": 2})
    assert list(found.exact_difference) == [-1, 0, 2, -1.5, 0, 3]
    both = [{"game": "thumbs", "name": str(n), "players": n} for n in (2, 5)]
    found = rollmill.exact({"experiment": both}, ask="mean(total)", baseline={"players": 2})
    assert list(found.exact_difference) == [0, 3]


def test_intervals_of_differences_duels_and_quantiles_cover_about_95_percent():
    rng, metric = np.random.default_rng(1), Metric.numeric("x", range(200))
    laws = [stats.gamma(shape, scale=20).pdf(np.arange(200) + 0.5) for shape in (3, 4)]
    laws = [(law / law.sum()).tolist() for law in laws]
    ask = ["x >= 100", "mean(x)", "sd(x)", "quantile(x, 0.9)", "beats(x)"]
    samples = (
        [rng.multinomial(n, law).tolist() for n, law in zip((2000, 1200), laws, strict=True)]
        for _ in range(400)
    )
    rows = pd.DataFrame(
        row for counts in samples for row in answers(metric, laws, counts, ask, 0.05)
    )
    own = rows[rows.side == 1]
    covered = own.exact.between(own.ci_low, own.ci_high).groupby(own.question).mean()
    differences = own.exact_difference.between(own.difference_low, own.difference_high)
    for share in covered, differences.groupby(own.question).mean():
        assert share.min() >= 0.925
        # A deviation's interval allows for a far outcome not yet seen, which widens it.
        assert share.drop("sd(x)").max() <= 0.985
    assert (rows.verdict == "disagrees").sum() <= 20


@pytest.mark.parametrize("ask", ["x >= 50", "mean(x)", "sd(x)", "quantile(x, 0.6)", "beats(x)"])
def test_every_kind_of_question_can_disagree(ask):
    fair, loaded = [10_000] * 100, [10_000 + 4 * value**2 // 10 for value in range(100)]
    loaded[:10] = [0] * 10
    rows = answers(Metric.numeric("x", range(100)), [[F(1, 100)] * 100] * 2, [fair, loaded], ask)
    assert [row["verdict"] for row in rows] == ["agrees", "disagrees"]


def test_a_finished_folder_of_format_1_is_asked_without_a_change_or_a_replay(monkeypatch):
    before = snapshot(FIXTURE)
    monkeypatch.setattr("rollmill.runs.tasks.Task.play", None)
    ask = {"made": "hand >= pair", "yahtzee": "matches == 5"}
    run = rollmill.load(FIXTURE, ask=ask, baseline={"rolls": 2})
    found, stored = run.answers, pd.read_parquet(FIXTURE / "results.parquet")
    assert list(found.question) == ["yahtzee", "yahtzee", "made"]
    assert found.estimate[2] == pytest.approx(
        1 - stored.query("outcome == 'high-card'").estimate.item()
    )
    assert found.exact_difference[1] == pytest.approx(0.0460286 - 0.0126315, abs=1e-7)
    assert snapshot(FIXTURE) == before


def test_questions_are_saved_with_a_run_and_flags_replace_them(here):
    config = '[[experiment]]\ngame = "thumbs"\nsweep = { players = "2..3" }\n'
    write("a.toml", config + 'ask = { big = "total > 3" }\nbaseline = { players = 3 }')
    printed = cli_rows("run", "a.toml", "--trials=1e4", "--out=out", "--table=answers")
    assert [(row["question"], row["players"]) for row in printed] == [("big", 2), ("big", 3)]
    assert pd.read_parquet("out/answers.parquet").equals(rollmill.load("out").answers)
    flags = ["--ask", "mean(total)", "--ask", "hit", "--baseline", "players=2", "--table=answers"]
    again = cli_rows("compare", "out", *flags)
    assert [row["exact_difference"] for row in again] == pytest.approx([0, 0, 1, 7 / 27 - 1 / 3])
    config = json.loads((here / "out/manifest.json").read_text())["config"]
    assert list(rollmill.run(config).answers.estimate) == [row["estimate"] for row in printed]
    cli("compare", "out", "--ask", "totl > 1", code=2)


def test_setting_the_baselines_key_drops_the_baseline_with_a_warning(caplog):
    experiment = {"game": "thumbs", "sweep": {"players": [2, 3]}, "baseline": {"players": 2}}
    config = {"experiment": [experiment | {"ask": ["beats(total)", "hit"]}]}
    assert list(rollmill.exact(config, table="answers", players=4).question) == ["hit"]
    assert "baseline is left out" in caplog.text


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("thumbs", {"ask": "totl > 2"}, 'Did you mean "total"'),
        ("thumbs", {"ask": "total"}, r"mean\(total\)"),
        ("thumbs", {"ask": "total >"}, "missing at the end"),
        ("thumbs", {"ask": "total == 1 or 2"}, "name the metric each time"),
        ("thumbs", {"ask": "variance(total)"}, "unknown statistic"),
        ("thumbs", {"ask": "quantile(total, 90)"}, "a share below 1"),
        ("thumbs", {"ask": "beats(total)"}, "needs a baseline"),
        ("thumbs", {"ask": "hit", "baseline": {"players": 2}}, "no two cells differ"),
        ("thumbs", {"sweep": {"players": [2, 3]}, "baseline": {"players": 4}}, "Choose from: 2, 3"),
        ("lottery", {"ask": "tier >= 5"}, "no order"),
        ("poker", {"ask": "mean(hand)"}, "not a numeric metric"),
        ("poker", {"ask": "hand == flsh"}, 'Did you mean "flush"'),
        ("poker", {"ask": "hand == 5 of a kind"}, "Choose from"),
        ("yahtzee-turn", {"ask": "reached-on < never"}, "takes a number"),
        ("thumbs-match", {"ask": "calls > 100000"}, "one by one only below"),
        ("perfect-game", {"ask": "score >= 1000"}, "estimates only score == 1575"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(game, settings, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.exact(game, **settings)


@pytest.mark.parametrize(
    "watch", ["total >= 4", {"metric": "total", "outcome": "4+"}, "mean(total)"], ids=str
)
def test_a_watched_question_stops_at_its_precision(here, watch):
    rollmill.run("thumbs", precision="0.5%", watch=watch, out="out")
    row = rollmill.load(
        "out", ask="mean(total)" if "mean" in str(watch) else "total > 3"
    ).answers.iloc[0]
    assert 0.7 < (row.ci_high - row.ci_low) / 2 / (0.005 * row.estimate) <= 1


def test_outcomes_have_their_numbers_beside_them():
    results = rollmill.exact("yahtzee-turn", rolls=12)
    assert results.value.isna().tolist() == list(results.outcome == "never")
    assert list(results.query("metric == 'reached-on' and value >= 9").outcome) == [
        "9",
        "10",
        "11",
        "12",
    ]


def test_what_cannot_happen_and_did_not_agrees():
    assert list(rollmill.run("thumbs", trials=100, ask="total > 4").answers.verdict) == ["agrees"]


def test_floats_that_differ_only_by_rounding_have_no_exact_difference():
    metric = Metric.numeric("x", range(3))
    rows = answers(metric, [[0.7, 0.1, 0.2], [0.7, 0.0, 0.3]], [[7, 1, 2], [7, 0, 3]], "x > 0")
    assert rows[1]["exact_difference"] == 0


def test_a_solved_mean_is_shown_even_with_no_trials_and_no_chances():
    metrics = (Metric.undeclared("steps"),)
    solution = Solution(moments={"steps": Moments(F(7, 2), variance=F(9, 4))})
    entry = Entry("e", Cell("0", "made-up", 1, "plain", metrics), {})
    entries = asked_afresh([entry], {"ask": ["mean(steps)", "sd(steps)", "median(steps)"]})
    results = replace(analyse(View(entries, solutions={"0": solution}), [Shown()]), simulated=False)
    assert list(results.table("answers").columns["exact"]) == [3.5, 1.5, None]
    assert ["steps", "3.5", "1.5"] in map(str.split, result_lines(results))
    assert exact_value_in(metrics, solution, entries[0].questions[1]) == F(9, 4)
