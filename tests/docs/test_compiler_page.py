"""The page on the compiler shows what the compiler and the solver give for its game."""

import re
import shlex
import subprocess
import sys
from fractions import Fraction

from helpers import ROOT, cli, write


def test_the_ir_and_the_answer_are_as_shown(here):
    page = (ROOT / "docs/compiler.md").read_text(encoding="utf-8")
    game, script, shown, command, answer = re.findall(r"^```\w+\n(.*?)^```$", page, re.S | re.M)
    write("bust.py", game)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == shown
    assert answer in cli(*shlex.split(command)[1:]).stdout
    # The page's equations, with m(t) = a + b * m(0).
    terms = dict.fromkeys(range(10, 16), (0, 0))
    for total in reversed(range(10)):
        a, b = map(sum, zip(*(terms[total + die] for die in range(2, 7)), strict=True))
        terms[total] = 1 + Fraction(a, 6), Fraction(1 + b, 6)
    assert answer.split()[-1] == f"{float(terms[0][0] / (1 - terms[0][1])):.7f}"
