"""Lines that no solved metric depends on are run, or else proved not to raise."""

import random
from types import FunctionType

import pytest

from every_path import walked
from rollmill.games.own.exact import solve_function, solve_function_together
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.limits import Mistake

HEAD = "import math\nPAYS = [0, 2, 5, 1, 0, 9]\ndef play(chance):\n    first = chance.die(2)\n"


def game(lines, file):
    names = {}
    file.write_text(HEAD + "".join(f"    {x}\n" for x in (*lines.split("\n"), "return first")))
    FunctionType(compile(file.read_text(), file, "exec"), names)()
    return names["play"]


def solved(play):
    return solve_function(play, {}, Budget(Allowance(seconds=0.1)))


@pytest.mark.parametrize(
    "lines",
    [
        "x = 100 // chance.die(10**9) % 7",
        "x = math.exp(chance.normal(0, 2)) + math.sqrt(chance.uniform(1, 2) * first)",
        "bank = best = 0\nfor _ in range(10**6):\n    bank += PAYS[chance.die() - 1] - 2.5\n"
        "    best = max(best, bank)\nmean = bank / 10**6",
        "seen = [chance.die(10**6) for _ in range(50)]\nx = len(set(seen)) + sum(seen)",
        "pot = 1\nfor _ in range(500):\n    pot = pot * chance.die(99) + 1\nx = pot > 7",
    ],
)
def test_safe_lines_with_too_many_states_leave_the_answer(lines, tmp_path):
    assert solved(game(lines, tmp_path / "game.py")).distributions


@pytest.mark.parametrize(
    "lines",
    [
        "x = 100 // (chance.die(10**9) - 77)",
        "x = math.sqrt(chance.normal(5, 1))",
        "x = PAYS[chance.die(10**9) // 10**9 + 5]",
        "pot = 1\nfor _ in range(500):\n    pot = pot * chance.die(99) + 1\nx = pot * 0.5",
        "if chance.die(10**9) > 1:\n    y = 1\nx = y",
        "seen = [1]\nsame = seen\nsame.append(chance.die(10**9) - 1)\nx = 1 / min(seen)",
    ],
)
def test_lines_that_can_raise_in_too_many_states_leave_no_answer(lines, tmp_path):
    solution = solved(game(lines, tmp_path / "game.py"))
    assert not solution.distributions
    assert "could not be checked" in solution.obstacle


def test_joint_chances_are_withheld_too():
    def play(chance):
        return {"a": chance.die(), "b": chance.coin(), "c": 1 / (chance.die(100) - 1)}

    with pytest.raises(Mistake, match="ZeroDivisionError"):
        solve_function_together(play, {}, ["a", "b"], Budget())


TERMS = ["a", "b", "0", "1", "3", "-2", "0.5", "len(xs)", "sum(xs)", "max(xs)", "xs[a]", "PAYS[b]"]
SHAPES = [f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "<", "and")]
SHAPES += ["max({}, {})", "math.sqrt({})", "int({})", "abs({})", "-{}", "({} if a else {})"]
LINES = ["a = {}", "b = {}", "a += {}", "b -= {}", "a *= {}", "xs.append({})", "ys.append({})"]
LINES += ["ys = xs", "ys = []", "xs = list(ys)", "xs.clear()", "if {}: c = 1", "b = c"]
LINES += ["for _ in range(3): a -= {}", "for b in xs: a = {}"]


def test_random_unused_lines_fail_just_where_python_does(tmp_path):
    choose = random.Random(1).choice

    def value(depth):
        return choose(SHAPES).format(value(depth - 1), value(0)) if depth else choose(TERMS)

    for number in range(60):
        lines = [choose(LINES).format(value(choose([0, 1, 2]))) for _ in range(3)]
        start = "a = chance.die(2)\nb = chance.die(3) - 1\nxs = [1, 2, 4]\nys = [3]\n"
        start += "if b > 0: c = 2\n"
        play = game(start + "\n".join(lines), tmp_path / f"game_{number}.py")
        try:
            walked(play)
        except (ArithmeticError, IndexError, NameError, TypeError, ValueError):
            assert solved(play).is_mistake, lines
        else:
            assert solved(play).distributions, lines
