"""Pools that are asked about one face at a time, and so are never drawn whole."""

import random
from fractions import Fraction
from math import comb
from types import FunctionType

import pytest

from every_path import assert_agrees, walked
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Budget
from rollmill.solver.running.face_counts import FaceCounter

HEAD = """
from collections import Counter
PACK = [(1, "a"), (2, "a")] * 2 + [(1, "b")]
CARDS = [1, 1, 2, 2, 4]
"""
# Each leaves whole numbers in X. `p` is its pack, if it has one.
DRAWS = [
    *("X = chance.dice(3, 3)", "X = chance.dice(chance.die(2), 4)", "X = chance.dice(0)"),
    *("X = [chance.die(3) for _ in range(3)]", "X = chance.shuffled(CARDS)[:3]"),
    *("p = chance.shuffled(CARDS)\nX = p[1:3]", "X = [r for r, _ in chance.shuffled(PACK)[:3]]"),
    "p = chance.deck(CARDS)\nX = [p.draw() for _ in range(3)]",
    "p = chance.deck(PACK)\nX = [p.draw()[0] for _ in range(2)]",
    "p = chance.shuffled(CARDS)\nX = [p.pop() for _ in range(2)]",
    "p = chance.shuffled(CARDS)\ntop = p[0]\nX = p[1:3]",
    "X = [d % 3 for d in chance.dice(2, 4) if d > 1]",
    "X = [d > 1 for d in chance.dice(2, 3)]",
]
SMALL_DRAWS = [
    *("X = chance.dice(2, 2)", "X = [chance.die(3) for _ in range(1)]", "X = [1, chance.die(2)]"),
    "q = chance.deck(CARDS)\nX = [q.draw() for _ in range(2)]",
]
SHAPES = ["X", "X", "set(X)", "set(X)", "Counter(X)", "sorted(X)", "{x + 1 for x in X}", "tuple(X)"]
LOOPS = [
    "for f in FACES:\n    n = 2 * n + (f in A)",
    "for f in FACES:\n    if f not in A:\n        break\n    n += f",
    "for f in FACES:\n    n = 3 * n + A.count(f)",
    "for f in FACES:\n    n = max(n, A[f] * f)",
    "for f in FACES:\n    n = 2 * n + (f in A and f not in B)",
    "for f in FACES:\n    if f == 2:\n        continue\n    n += (f in A) * (f + 1 in A)",
    "for f in FACES:\n    f = f % 3\n    n += f in A",
    "for _ in range(2):\n    for f in FACES:\n        n += f in A",
    "for f in FACES:\n    n += f in A\nn += len(A)",
    *("n = len(A & B)", "n = len(set(A) - set(B))", "n = sum(A ^ B)", "n = (A & B).total()"),
    *("n = sum((Counter(A) - Counter(B)).values())", "n = len(A.intersection(B))"),
    *("n = sum(x for x in A if x in B)", "n = len([x for x in set(A) if x not in B])"),
    *(
        "n = sum(min(A.count(f), B.count(f)) for f in FACES)",
        "n = sum(x / 10 for x in A if x in B)",
    ),
    "n = len(set(A) | set(B)) if chance.coin() else 0",
]
FACES = ["range(1, 5)", "range(1, 5)", "(3, 1, 7)", "(1, 2, 1)", "(1.0, 2)"]
GAMES_A_BATCH = 50


def face_game(seed):
    choose = random.Random(seed).choice
    loop, body = choose(LOOPS).replace("FACES", choose(FACES)), ["n = 0"]
    for pool in "AB" if "B" in loop else "A":
        making = f"{choose(DRAWS if pool == 'A' else SMALL_DRAWS)}\n{pool} = {choose(SHAPES)}"
        body.append(making.replace("X", pool.lower()))
    has_pack = any(line.startswith("p = ") for line in body)
    left = choose(["0", "len(p)", "p.count(1)"]) if has_pack else "0"
    lines = "\n".join([*body, loop, f"return {{'left': {left}, 'n': n}}"]).split("\n")
    return f"{HEAD}\ndef play(chance):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.fixture
def questions(monkeypatch):
    """The faces that were asked about."""
    asked, ask = [], FaceCounter.ask

    def noted(counter, pool, face):
        asked.append(face)
        return ask(counter, pool, face)

    monkeypatch.setattr(FaceCounter, "ask", noted)
    return asked


@pytest.mark.parametrize("batch", range(3))
def test_random_loops_over_faces_have_the_chances_of_their_paths(batch, tmp_path, questions):
    by_face = 0
    for seed in range(batch * GAMES_A_BATCH, (batch + 1) * GAMES_A_BATCH):
        file, names = tmp_path / f"faces_{seed}.py", {}
        file.write_text(face_game(seed))
        FunctionType(compile(file.read_text(), file, "exec"), names)()
        questions.clear()
        solution = solve_function(names["play"], {})
        try:
            walk = walked(names["play"])
        except (TypeError, AttributeError, IndexError):
            assert not solution.distributions, file.read_text()
        else:
            assert_agrees(solution, walk)
            by_face += bool(questions)
    assert by_face >= 5


def sometimes_keeps_its_dice(chance):
    total = 0
    for turn in range(2):
        if turn == 0 or chance.coin():
            dice = chance.dice(2, 3)
        faces = set(dice)
        for face in range(1, 4):
            total += face * (face in faces)
    return total


def counts_what_is_left(chance):
    deck = chance.deck([1, 1, 2, 3])
    hand, seen = [deck.draw() for _ in range(2)], 0
    for rank in range(1, 4):
        seen += rank in hand
    return {"ones": deck.count(1), "seen": seen}


@pytest.mark.parametrize("play", [sometimes_keeps_its_dice, counts_what_is_left])
def test_a_game_that_sees_more_of_the_draw_has_the_answer_of_plain_python(play):
    assert_agrees(solve_function(play, {}), walked(play))


def a_quick_pick(chance):
    ticket = set(chance.sample(range(1, 50), 6))
    drawn = set(chance.sample(range(1, 50), 6))
    return len(ticket & drawn)


def a_straight_in_thirteen_cards(chance):
    ranks = set(chance.shuffled(list(range(13)) * 4)[:13])
    best = run = 0
    for rank in range(13):
        run = run + 1 if rank in ranks else 0
        best = max(best, run)
    return best


@pytest.mark.parametrize(
    ("play", "outcome", "chance"),
    [
        (a_quick_pick, "3", Fraction(comb(6, 3) * comb(43, 3), comb(49, 6))),
        (a_straight_in_thirteen_cards, "13", Fraction(4**13, comb(52, 13))),
    ],
)
def test_pools_with_millions_of_cases_take_few_steps(play, outcome, chance):
    budget = Budget()
    assert solve_function(play, {}, budget).distributions["result"].chances[outcome] == chance
    assert budget.spent < 200_000
