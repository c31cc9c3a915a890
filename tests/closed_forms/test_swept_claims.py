import shlex

import rollmill
from helpers import cli, write

CONFIG = """
[[experiment]]
name = "turns"
game = "yahtzee-turn"
strategy = "target"
sweep = { rolls = "1..6", sides = [4, 6] }
claim = [
  { ask = "matches == 5", formula = "(1 - (1 - 1/sides)**rolls)**5" },
  { metric = "matches", formula = "comb(5, outcome) * (1 - q)**outcome * q**(5 - outcome)", let = { q = "(1 - 1/sides)**rolls" } },
  { ask = "mean(matches)", formula = "5 * rolls / sides", where = { sides = 6 } },
]
"""  # noqa: E501


def test_a_formula_across_a_sweep_gets_one_line_and_refuted_ones_come_first(here):
    printed = cli("exact", write("turns.toml", CONFIG), "--table", "claims").stdout
    words = " ".join(printed.split())
    assert words.count("holds in all 12 cells") == 2
    assert words.index("refuted in 5 of 6 cells") < words.index("holds in all")
    assert "first fails where rolls = 2, sides = 6: claimed 1.6666667, exact 1.5277778" in words
    assert "9.09% too high" in words
    assert len(rollmill.exact("turns.toml", table="claims")) == 12 + 12 * 6 + 6


def test_the_command_beside_a_refuted_formula_finds_the_right_one(here):
    (here / "study").mkdir()
    write(
        "study/game.py",
        "def play(chance, n=2, faces=[0, 1]):\n    return chance.die(n * len(faces))",
    )
    config = '[[experiment]]\ngame = "game.py"\nfaces = [1, 2, 3]\nsweep = { n = "1..3" }\n'
    write("study/s.toml", config + 'claim = [{ ask = "mean(result)", formula = "3 * n / 2" }]')
    lines = cli("exact", "study/s.toml").stdout.splitlines()
    (command,) = (line for line in lines if "rollmill formula" in line)
    assert "(3*n + 1)/2" in cli(*shlex.split(command)[1:]).stdout


def test_the_blogs_formula_points_to_the_one_in_rolls():
    command = "rollmill formula yahtzee-turn --set strategy=abandon --ask 'matches = 5' --in rolls"
    assert command in cli("exact", "yahtzee-claims", "--table", "claims").stdout
