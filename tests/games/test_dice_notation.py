"""Dice notation as a game, against icepool."""

import pickle
import random
from fractions import Fraction

import icepool
import pytest

import rollmill
from helpers import cli, write
from rollmill import ConfigError
from rollmill.config.plans import read_plan
from rollmill.games.own.exact import solve_function
from rollmill.games.own.program import Code
from rollmill.usercode.failures import Place
from rollmill.usercode.notation import notation_function

# From icepool 2.1.3: the mean, and the chance of a result or more.
KNOWN = {
    "2d6+1d8-2": ("19/2", 12, "41/144"),
    "d%": ("101/2", 100, "1/100"),
    "4dF": ("0", 2, "5/27"),
    "4d6kh3": ("15869/1296", 16, "169/1296"),
    "2d20kl1": ("287/40", 11, "1/4"),
    "{2d6,1d8,1d10}kh2": ("2203/160", 18, "361/2880"),
    "1d6!": ("21/5", 13, "1/36"),
    "4d6!kh3": ("299383/23328", 16, "1843/7776"),
    "4d6!!kh3": ("15.043243", 16, "9277/23328"),
    "1d6!p": ("4", 10, "1/18"),
    "1d6xo": ("49/12", 10, "1/12"),
    "2d6ro<=2": ("25/3", 10, "8/27"),
    "4d6rr1kh3": ("8396/625", 16, "129/625"),
    "8d6min2": ("88/3", 16, "1"),
    "10d6cs>=4": ("5", 7, "11/64"),
    "5d10x10cs>=8": ("5/3", 4, "1512741/20000000"),
    "(1d4)d6": ("35/4", 15, "695/5184"),
}


def exact_chances(notation):
    solution = solve_function(notation_function(notation), {})
    assert solution.obstacle is None
    return {int(total): p for total, p in solution.distributions["result"].chances.items()}


@pytest.mark.parametrize("notation", KNOWN)
def test_each_form_gives_its_known_answer(notation):
    mean, least, tail = KNOWN[notation]
    chances = exact_chances(notation)
    found = sum(total * chance for total, chance in chances.items())
    assert found == pytest.approx(Fraction(mean), abs=1e-6 if "." in mean else 1e-12)
    at_least = sum(chance for total, chance in chances.items() if total >= least)
    assert at_least == pytest.approx(Fraction(tail), abs=1e-12)


def random_pool(rng):
    """Return notation, and the same roll in icepool."""
    kind = rng.choice(["", "", "ro<=2", "rr1", "!!", "!!p", "!", "xo"])
    count, sides = rng.randint(1, 2 if "!" in kind else 4), rng.choice([4, 6])
    die, text = icepool.d(sides), f"{count}d{sides}{kind}"
    # Each outcome is the tuple of the dice that one die brings with it.
    if kind in ("ro<=2", "rr1"):
        die = die.reroll([1, 2], depth=1) if kind == "ro<=2" else die.reroll([1], depth="inf")
    depth = 1 if kind == "xo" else 12
    if kind == "!!":
        die = die.explode(depth=depth)
    elif kind == "!!p":
        extra = (die - 1).explode(depth=depth)
        die = die.map({sides: extra + sides})
    if rng.random() < 0.3 and kind not in ("!", "xo"):
        text, die = text + "min2", die.clip(2, None)
    pool = die.pool(count)
    if kind in ("!", "xo"):
        chain = icepool.Die([(face,) for face in range(1, sides + 1)])
        for _ in range(depth):
            chain = icepool.Die([*((face,) for face in range(1, sides)), (sides,)]).map(
                {(sides,): chain.map(lambda dice: (sides, *dice), star=False)}
            )
        throws = icepool.map(lambda *each: tuple(sorted(sum(each, ()))), *[chain] * min(count, 2))
        text = f"{min(count, 2)}{text[1:]}"
    else:
        throws = pool.expand()
    choices = {"": slice(None), "kh1": slice(-1, None), "kl2": slice(2), "kh2": slice(-2, None)}
    choices |= {"dl1": slice(1, None), "dh1": slice(-1)} if count > 1 else {}
    choices |= {"dl1dh1": slice(1, -1)} if count > 2 else {}
    keep = rng.choice(list(choices))
    scores = {"": int, "cs>=3": lambda v: int(v >= 3), "cs>=3f1": lambda v: (v >= 3) - (v == 1)}
    score = rng.choice(["", *scores])
    total = throws.map(lambda dice: sum(map(scores[score], dice[choices[keep]])), star=False)
    return text + keep + score, total


def random_roll(rng):
    (text, roll), (other_text, other) = random_pool(rng), ("1d4", icepool.d4)
    return rng.choice(
        [
            lambda: (text, roll),
            lambda: (f"{text} - 2*{other_text} + 3", roll - 2 * other + 3),
            lambda: (f"{{{text}, {other_text}}}kl1", icepool.lowest(roll, other)),
            lambda: (f"ceil(({text} - 3)/2)", -((3 - roll) // 2)),
            lambda: (f"({text} + 0 >= 3) * {other_text}", (roll >= 3).if_else(1, 0) * other),
            lambda: (f"abs({text} - 1d(1d3))", abs(roll - icepool.d3.map(icepool.d, star=False))),
        ]
    )()


@pytest.mark.parametrize("seed", range(40))
def test_random_expressions_match_icepool(seed):
    notation, expected = random_roll(random.Random(seed))
    chances = exact_chances(notation)
    for total in {*chances, *expected}:
        assert chances.get(total, 0) == pytest.approx(expected.probability(total), abs=1e-6)


def test_the_command_prints_the_mean_at_least_and_bars():
    lines = [line.split() for line in cli("exact", "4d6kh3").stdout.splitlines()]
    assert ["mean(result)", "12.244599", "15869/1296"] in lines
    assert ["16", "7.25309%", "13.0401%", "47/648", "#" * 13] in lines


@pytest.mark.parametrize(
    "target",
    [
        "3d6 vs 4d6kh3",
        ["3d6", "4d6kh3"],
        {"experiment": [{"game": ["3d6", "4d6kh3"]}]},
        {"experiment": [{"sweep": {"game": ["3d6", "4d6kh3"]}}]},
    ],
    ids=str,
)
def test_several_expressions_are_a_sweep_with_a_baseline(target):
    rows = rollmill.exact(target, ask="result >= 16", baseline={"game": "3d6"})
    assert list(rows.game) == ["3d6", "4d6kh3"]
    assert rows.exact_difference[1] == pytest.approx(169 / 1296 - 10 / 216)


def test_a_sweep_is_played_saved_judged_and_plotted(here):
    config = """
        [[experiment]]
        sweep = { game = ["4d6!kh3", "2d6ro<=2"] }
        claim = [{ where = { game = "2d6ro<=2" }, statistic = "mean", value = "25/3" }]
    """
    run = rollmill.run(write("dice.toml", config), trials=20_000, out="out")
    assert run.ok and "agrees" in set(run.results.verdict)
    assert list(rollmill.load("out").claims.verdict) == ["holds"]
    assert run.plot().axes
    assert not any(cell.entry.notes for cell in run._results.cells)


def test_reading_notation_starts_no_child_process(monkeypatch):
    monkeypatch.setattr("rollmill.games.own.engines.run_in_child", None)
    assert read_plan("7d4kl2", to_play=False).entries[0].cell.metrics[0].name == "result"


def test_spellings_of_one_roll_are_one_cell():
    cells = [rollmill.exact(typed).cell[0] for typed in ("4d6kh3", "4D6 dl1", "4d6kl3")]
    assert cells[0] == cells[1] != cells[2]


def test_only_notation_can_be_swept_as_the_game():
    with pytest.raises(ConfigError, match="give any other game an experiment of its own"):
        rollmill.exact({"experiment": [{"sweep": {"game": ["3d6", "poker"]}}]})


WEAPONS = {"axe": "1d12+2", "knife": "2d4!"}


def attack(chance, to_hit="2d20kh1+5"):
    if chance.roll(to_hit) < 16:
        return 0
    return chance.roll(WEAPONS[chance.choice(list(WEAPONS))]) + chance.roll("1d4")


def test_chance_roll_is_compiled_and_solved():
    run = rollmill.run(attack, trials=50_000, ask="mean(result)")
    (row,) = run.answers.itertuples()
    assert row.exact == pytest.approx(3 / 4 * ((8.5 + 20 / 3) / 2 + 2.5))
    assert row.verdict == "agrees"
    assert not run._results.cells[0].entry.notes


def test_messages_name_a_roll_as_it_was_typed():
    played = pickle.loads(Code.of(notation_function("floor(3d6 / 2)")).snapshot)
    assert str(Place(played.__code__.co_filename, 2)) == 'the roll "floor(3d6 / 2)"'
