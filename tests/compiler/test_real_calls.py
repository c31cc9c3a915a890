"""Recursion, and helpers that are too many to inline, as real calls."""

import pickle
import sys
from pathlib import Path

import pytest

from games.own.playing import KEY, both_ways, compiled_rows, game_file
from rollmill.compiler import ir
from rollmill.compiler.front.real_calls import TOO_DEEP
from rollmill.games.own.compiled.trial import translate_trial
from rollmill.games.own.program import Code, Program
from rollmill.usercode.chance import Chance
from rollmill.usercode.failures import Place
from rollmill.usercode.loading import load_file


def walk(chance, left=200):
    return 0 if left <= 0 else 1 + walk(chance, left - chance.die())


def branching(chance, depth=0):
    children = 0 if depth == 12 else chance.die(3) - 1
    return 1 + sum(branching(chance, depth + 1) for _ in range(children))


def serve(chance, rally):
    return "server" if chance.coin(0.1) else answer(chance, rally + 1)


def answer(chance, rally):
    return rally if chance.coin(0.2) else serve(chance, rally + 0.5)


def mutual(chance):
    return serve(chance, 0)


def shares_variables(chance):
    total, faces = 0, []

    def note(face):
        nonlocal total
        total += face

    def roll():
        faces.append(chance.die())
        note(faces[-1])
        if faces[-1] > 2:
            roll()

    roll()
    return {"total": total, "dice": len(faces)}


def merged(row):
    if len(row) < 2:
        return row
    left, right, made = merged(row[: len(row) // 2]), merged(row[len(row) // 2 :]), []
    while left and right:
        made.append((left if left[0] < right[0] else right).pop(0))
    return made + left + right


def returns_lists(chance):
    return merged([chance.die(100) for _ in range(9)])[4]


def conditional(chance, rolls=0):
    face = chance.die()
    chance.given(face != 1)
    return rolls if face == 6 else conditional(chance, rolls + 1)


def fresh(chance):
    row = [0, 0] if chance.coin() else fresh(chance)
    row[chance.die(2) - 1] += 1
    return row


def changes_a_literal(chance):
    return fresh(chance)[0] * 100 + fresh(chance)[1]


@pytest.mark.parametrize(
    "game",
    [walk, branching, mutual, shares_variables, returns_lists, conditional, changes_a_literal],
)
def test_recursion_stays_in_compiled_code(game):
    assert both_ways(game, 300) == {}


def descend(left):
    return left and descend(left - 1) + 1


def sometimes_deep(chance):
    return descend(chance.choice([2000, 60_000], [9, 1]))


def test_a_trial_too_deep_for_the_stack_is_played_by_python():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    try:
        exits = both_ways(sometimes_deep, 60)
    finally:
        sys.setrecursionlimit(limit)
    assert [exit.reason for exit in exits] == [TOO_DEEP]
    assert sum(exits.values()) < 20


def descend_in_a_sum(left):
    return sum(descend_in_a_sum(left - 1) + 1 for _ in range(left > 0))


@pytest.mark.parametrize("go_down", [descend, descend_in_a_sum])
def test_a_trial_past_pythons_recursion_limit_is_left_to_python(go_down):
    limit = sys.getrecursionlimit()

    def play(chance):
        return go_down(chance.die(12) * limit // 10)

    def in_python(number):
        try:
            return (str(play(Chance(KEY.words(number)))),)
        except RecursionError:
            return None

    rows, _ = compiled_rows(Program(Code.of(play), pickle.dumps({}), ("result",)), 100)
    expected = list(map(in_python, range(100)))
    assert any(rows)
    assert None in expected
    assert all(row in (None, wanted) for row, wanted in zip(rows, expected, strict=True))


def test_helpers_that_would_make_too_much_code_are_called(here):
    levels = "".join(
        f"def f{n}(chance):\n    return {' + '.join([f'f{n - 1}(chance)'] * 4)}\n"
        for n in range(1, 8)
    )
    text = f"def f0(chance):\n    return chance.die()\n{levels}play = f7\n"
    play = load_file(Path(game_file(text))).play
    trial = translate_trial(play, {}, ("result",), Place("", 0))
    assert sum(len(list(f.instructions())) for f in ir.functions_from(trial.function)) < 1000
    assert both_ways(play, 3) == {}
