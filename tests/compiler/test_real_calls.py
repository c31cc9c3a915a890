"""Recursion, and helpers that are too many to inline, as real calls."""

import sys
from pathlib import Path

import pytest

from games.own.playing import both_ways, game_file
from rollmill.compiler import ir
from rollmill.compiler.front.real_calls import TOO_DEEP
from rollmill.games.own.compiled.trial import translate_trial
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
