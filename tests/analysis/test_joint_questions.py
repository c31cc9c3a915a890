"""Questions about several metrics: what they mean, and how their counts are kept."""

import random
import shlex
from fractions import Fraction as F
from itertools import product
from math import comb

import numpy as np
import pytest

import rollmill
from helpers import cli, counts, write
from rollmill import ConfigError

DUEL = """
def play(chance, sides=4):
    a, b, c = chance.die(sides), chance.die(3) - 2, chance.die(3)
    return {"a": a, "b": b + (a == 1), "half-c": c / 2, "won": a > c}
"""
TRIALS = [
    {"a": F(a), "b": F(b + (a == 1)), "half-c": F(c, 2), "won": a > c}
    for a, b, c in product(range(1, 5), range(-1, 2), range(1, 4))
]
CARDS = {"events": {"aces": "count(ace)", "kings": "count(king)"}}
BOTH = "aces >= 1 and kings >= 1"


class Writer:
    """Writes a random question together with the Python function that it means."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def number(self, depth):
        kind = self.pick(["metric", "metric", "constant"] + depth * ["+", "-", "*", "/", "max"])
        if kind == "metric":
            name = self.pick(list(TRIALS[0]))
            return name, lambda trial: F(trial[name])
        if kind == "constant":
            text = self.pick(["2", "-1", "0.5", "3"])
            return text, lambda _: F(text)
        (left, one), (right, other) = self.number(depth - 1), self.number(depth - 1)
        if kind == "max":
            return f"max({left}, {right})", lambda t: max(one(t), other(t))
        if kind == "/":
            return f"({left} / (abs({right}) + 1))", lambda t: one(t) / (abs(other(t)) + 1)
        operate = {"+": F.__add__, "-": F.__sub__, "*": F.__mul__}[kind]
        return f"({left} {kind} {right})", lambda t: operate(one(t), other(t))

    def condition(self, depth):
        kind = self.pick(["won", "<", ">=", "==", "!="] + depth * ["and", "or", "not"])
        if kind == "won":
            return "won", lambda trial: trial["won"]
        if kind in ("and", "or", "not"):
            (left, one), (right, other) = self.condition(depth - 1), self.condition(depth - 1)
            if kind == "not":
                return f"not {left}", lambda t: not one(t)
            join = all if kind == "and" else any
            return f"({left} {kind} {right})", lambda t: join([one(t), other(t)])
        name, (right, other) = self.pick(["a", "b", "half-c"]), self.number(1)
        test = {"<": F.__lt__, ">=": F.__ge__, "==": F.__eq__, "!=": F.__ne__}[kind]
        return f"{name} {kind} {right}", lambda t: test(t[name], other(t))

    def question(self):
        """Return its text, and what gives its answer from a list of trials."""
        text, value = self.condition(2)
        if statistic := self.pick(["", "", "mean", "min", "max"]):
            added, more = self.number(2)
            text, value = f"{statistic}(a + {added})", lambda t: t["a"] + more(t)
        given, is_met = self.pick([("", bool), self.condition(1)])

        def answer(trials):
            values = [F(value(trial)) for trial in trials if is_met(trial)]
            summarise = {"min": min, "max": max}.get(statistic, lambda own: sum(own) / len(own))
            return summarise(values) if values else None

        return f"{text} given {given}" if given else text, answer


def test_random_questions_match_brute_force_both_exactly_and_trial_for_trial(here):
    questions = [Writer(seed).question() for seed in range(100)]
    ask = {str(number): text for number, (text, _) in enumerate(questions)}
    run = rollmill.run(write("duel.py", DUEL), ask=ask, trials=300, records=300)
    recorded = [
        {name: F(value) for name, value in row.items()} | {"won": won in (True, "yes")}
        for row, won in zip(
            run.records()[["a", "b", "half-c"]].to_dict("records"), run.records().won, strict=True
        )
    ]
    for (text, answer), row in zip(questions, run.answers.itertuples(), strict=True):
        if (exact := answer(TRIALS)) is None:
            assert row.note == "its condition can never be met", text
        else:
            assert F(row.exact_fraction) == exact, text
            assert (seen := answer(recorded)) is None or row.estimate == float(seen), text
    assert "disagrees" not in set(run.answers.verdict)


def test_a_correlation_matches_numpy(here):
    run = rollmill.run(
        write("duel.py", DUEL), ask="correlation(a, b * b)", trials=5000, records=5000
    )
    a, b = np.array([[trial["a"], trial["b"]] for trial in TRIALS], float).T
    row, records = run.answers.iloc[0], run.records()
    assert row.exact == pytest.approx(np.corrcoef(a, b * b)[0, 1], rel=1e-12)
    assert row.estimate == pytest.approx(np.corrcoef(records.a, records.b**2)[0, 1], rel=1e-9)
    assert row.verdict == "agrees"


def floats(chance):
    x = chance.die(10**12) / 1e12
    return {"x": x, "y": x + chance.die(10**12) / 1e12 - 0.5 if chance.coin(0.9) else 0}


def test_real_valued_metrics_are_compared_trial_for_trial():
    ask = ["x > y", "mean(x - y) given y != 0", "correlation(x, y)", "max(x * y)"]
    run = rollmill.run(floats, ask=ask, trials=9000, records=9000, solve=False)
    x, y = run.records().x, run.records().y
    expected = [(x > y).mean(), (x - y)[y != 0].mean(), x.corr(y), (x * y).max()]
    assert list(run.answers.estimate) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("game", "question", "answer"),
    [
        ("thumbs", "total % 2 == 0", F(5, 9)),
        ("thumbs", "total == 4 given total >= 3", F(1, 3)),
        ("thumbs", "P(total == 2 given hit)", 1),
        ("thumbs", "mean(-total^2 / 2 + 1e-1)", F(-8, 3) + F(1, 10)),
        ("thumbs", "mean(total > hit)", F(8, 9)),
        ("yahtzee-turn", "mean(reached-on-1) given reached-on <= 1", 0),
        ("yahtzee-turn", "matches == 5 and reached-on == 1", F(1, 1296)),
    ],
)
def test_arithmetic_and_conditions_are_read_as_people_write_them(game, question, answer):
    assert F(rollmill.exact(game, ask=question).exact_fraction[0]) == answer


def showdown(chance):
    player, dealer = chance.die(), chance.die()
    winner = "player" if player > dealer else "dealer"
    return {"winner": winner, "player": player, "dealer": dealer, "line": f"{player}-{dealer}"}


def test_an_own_games_text_may_look_like_a_metric_or_like_arithmetic(caplog):
    ask = ["winner == dealer", "player == dealer", "line == 2-1 given winner == player"]
    assert list(rollmill.exact(showdown, ask=ask).exact_fraction) == ["7/12", "1/6", "1/15"]
    assert not caplog.text


def test_ranked_outcomes_are_compared_by_rank():
    table = {"hands": ["AsKs", "QhQd"], "board": "Js7s2d3c"}
    # Nine spades make a flush. Two of them pair the board, and the queen gives only trips.
    assert F(rollmill.exact("holdem", ask="hand:1 > hand:2", **table).exact_fraction[0]) == F(9, 44)


def test_a_weighted_sum_has_an_exact_mean_even_where_its_metrics_are_solved_apart(monkeypatch):
    monkeypatch.setattr("rollmill.games.thumbs.Thumbs.solve_together", lambda *_: None)
    answers = rollmill.run(
        "thumbs", ask=["mean(total - 3 * hit)", "total > hit"], trials=1e4
    ).answers
    assert (answers.exact_fraction[0], list(answers.verdict)) == ("1/1", ["agrees", "no-exact"])


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("mean(hit / total)", "divides by zero in 1,"),
        ("hit given total > 4", "can never be met"),
        ("correlation(total, hit) given hit", "the same in every trial"),
    ],
)
def test_a_question_with_no_value_gives_no_estimate_and_says_why(question, reason):
    run = rollmill.run("thumbs", ask=question, trials=1e4)
    assert run.answers.estimate.isna().all() and run.answers.exact.isna().all()
    assert reason in run.answers.note[0] and reason in " ".join(repr(run).split())


def test_a_condition_guards_a_division_and_a_rare_one_keeps_its_exact_answer():
    ask = ["total > 0 and hit / total > 0", "mean(hit / total) given total > 0"]
    assert list(rollmill.exact("thumbs", ask=ask).exact_fraction) == ["1/3", "3/16"]
    rare = rollmill.run(
        "cards", ask="kings == 1 given aces == 4", trials=100, **CARDS
    ).answers.iloc[0]
    assert (rare.note, rare.exact_fraction) == ("none of 100 trials met its condition", "1/12")


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("total > 2 and hti", 'unknown metric "hti". Did you mean "hit"'),
        ("hit > totl", 'Did you mean "total"'),
        ("mean(2 * totl + 1)", 'Did you mean "total"'),
        ("hit given", "missing at the end"),
        ("hit given total > 1 given total < 4", "twice"),
        ("mean(total) - mean(hit) > 0", r"as in mean\(a - b\)"),
        ("P(hit | total > 1)", 'could mean "given" or "or"'),
        ("total + hit", "say what to ask"),
        ("correlation(total)", "two numbers"),
        ("mean(total / 0)", "divides by zero"),
        ("mean(total ** 99)", "from 0 to 10"),
        ("1 < 2", "names no metric"),
        ("__import__('os').system('exit') > 0", "cannot"),
        ("mean(" + "total + " * 101 + "1)", "100 arithmetic operators"),
    ],
)
def test_a_question_that_cannot_be_read_is_refused(question, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.exact("thumbs", ask=question)


def test_claims_watches_and_baselines_take_joint_questions():
    both = F(comb(52, 5) - 2 * comb(48, 5) + comb(44, 5), comb(52, 5))
    claims = [{"ask": BOTH, "value": value, "where": {"draw": 5}} for value in (str(both), "11%")]
    run = rollmill.run(
        "cards",
        draw="4..5",
        ask=BOTH,
        baseline={"draw": 4},
        claim=claims,
        watch=BOTH,
        precision="2%",
        **CARDS,
    )
    assert list(run.claims.verdict) == ["holds", "refuted"]
    row = run.answers.iloc[1]
    assert 0.01 < (row.ci_high - row.ci_low) / 2 / row.estimate <= 0.02
    assert row.exact_difference == pytest.approx(row.difference, abs=0.01)


def test_compare_gives_the_command_that_counts_a_new_question_and_nothing_is_lost(here):
    rollmill.run("thumbs", players="2..3", trials=3e4, seed=4, out="out")
    before, question = counts(rollmill.load("out")), "hit given total > 1"
    assert len(rollmill.load("out", ask="mean(2 * total)").answers) == 2
    with pytest.raises(ConfigError, match="saved counts cannot answer"):
        rollmill.load("out", ask=question)
    command = cli("compare", "out", "--ask", question, code=2).stderr.splitlines()[-1]
    cli(*shlex.split(command)[1:])
    afresh = rollmill.run("thumbs", players="2..3", trials=3e4, seed=4, ask=question)
    assert rollmill.load("out").answers.equals(afresh.answers)
    assert counts(rollmill.load("out")) == before


def test_joint_counts_outlast_other_runs_and_lag_behind_until_they_are_asked_again(
    here, monkeypatch
):
    settings = {"out": "out", **CARDS}
    first = rollmill.run("cards", trials=2e4, ask=BOTH, **settings).answers
    rollmill.run("cards", trials=9e4, ask="aces > kings", **settings)
    lagging = rollmill.load("out", ask=BOTH)
    assert lagging.answers.equals(first) and "in only 20,000 of the trials" in repr(lagging)
    ask = [BOTH, "aces > kings"]
    caught_up = rollmill.run("cards", trials=9e4, ask=ask, **settings).answers
    assert caught_up.equals(rollmill.run("cards", trials=9e4, ask=ask, **CARDS).answers)
    monkeypatch.setattr("rollmill.runs.tasks.Task.play", None)
    assert rollmill.run("cards", trials=9e4, ask=ask, **settings).answers.equals(caught_up)


def test_shards_merge_to_the_joint_counts_of_a_whole_run(here):
    settings = {"trials": 7e4, "ask": [BOTH, "correlation(aces, kings)"], **CARDS}
    for shard in 1, 2:
        rollmill.run("cards", shard=f"{shard}/2", out=f"part{shard}", **settings)
    cli("merge", "part1", "part2", "--out", "whole")
    assert rollmill.load("whole").answers.equals(rollmill.run("cards", **settings).answers)
