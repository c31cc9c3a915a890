"""Trials played from a table of the rules have the counts of those played by the game's code."""

import os
import random
import textwrap
from decimal import Decimal

import pytest

from games.own.playing import compiled, game_file, handed_over
from rollmill.games.own.compiled import tiers
from rollmill.games.own.compiled.tabled import automaton, loop
from rollmill.games.own.compiled.tabled.probing import NotTabledError
from rollmill.games.own.engines import Stop

PROGRAMS = int(os.environ.get("ROLLMILL_RANDOM_GAMES", 8))


def by_table(usual):
    return tiers.by_table(usual, Stop())


def three_dice_on_a_condition(chance):
    low, middle, high = chance.dice(3)
    chance.given(low < high)
    return {"spread": low - high, "kind": "pair" if middle in (low, high) else "run"}


def walk_that_comes_back(chance):
    place = 3
    while 0 < place < 7:
        place += chance.choice([-1, 1, 1])
    return place


def sizes_that_depend_on_the_draws(chance):
    sides, total = 5, 0.5
    for _ in range(9):
        sides = chance.die(sides) + chance.die(1) + len(chance.dice(0))
        total = min(total * 2, 4.0) if sides > 3 else -total
    return {"sides": sides * 1000, "total": total}


def one_list_or_two(chance):
    first, second = [0, 0], [0, 0]
    chosen = first if chance.die(2) == 1 else second
    chosen[chance.die(2) - 1] += 1
    return 10 * first[0] + second[1] + chance.die(2)


@pytest.mark.parametrize(
    "game",
    [
        *("dice-pool", "craps", "risk", "mana-base", three_dice_on_a_condition),
        *(walk_that_comes_back, sizes_that_depend_on_the_draws, one_list_or_two),
        lambda chance: chance.die(20) ** 3,
    ],
)
def test_a_table_leaves_only_the_trials_after_the_last_whole_chunk(game):
    assert handed_over(game, by_table) == 1


def seldom_leaves_compiled_code(chance):
    die = chance.die(3000)
    return die % 7 if die > 1 else int(Decimal(die))


def test_a_chunk_with_a_trial_that_bails_out_is_left_to_the_usual_kernel():
    assert handed_over(seldom_leaves_compiled_code, by_table, range(20_000)) > 1


def test_a_chunk_that_comes_to_a_state_with_no_row_is_left_to_the_usual_kernel(monkeypatch):
    monkeypatch.setattr(automaton, "_LEAST_VISITS", 1e-4)
    assert 1 < handed_over("craps", by_table, range(40_000)) < 39


@pytest.mark.parametrize("game", ["dice-pool", "risk"])
def test_a_chunk_with_a_doubtful_word_is_left_to_the_usual_kernel(game, monkeypatch):
    # One word in 4,096 is now in doubt.
    monkeypatch.setattr(loop, "SHARED_BITS", 52)
    assert 1 < handed_over(game, by_table, range(40_000)) < 39


@pytest.mark.parametrize(
    "game", ["birthday", lambda chance: chance.coin(0.3), lambda chance: chance.uniform() < 0.5]
)
def test_many_states_and_other_draws_get_no_table(game):
    with pytest.raises(NotTabledError):
        by_table(compiled(game))


START = "a, b, x, row, pool, word = 0, 1, 0.5, [0, 1, 0], (1,), 'p'\nother = row\n"
DRAWS = [
    *("chance.die(2)", "chance.die(3)", "chance.die(b + 1)", "chance.die(40) // 14"),
    *("chance.choice(row)", "max(chance.dice(2, 3))", "len(set(chance.dice(b + 1, 2)))"),
]
STATEMENTS = [
    *("a = (a + DRAW) % 4", "b = DRAW % 3", "a, b = b, (a + DRAW) % 3", "x = -x if TEST else 0.0"),
    *("row[b] = DRAW % 2", "other[DRAW % 3] ^= 1", "other = row if TEST else [1, b, 0]"),
    *("pool = chance.dice(b + 1, 3)", "word = 'pqr'[DRAW % 3]", "chance.given(DRAW != 3 or TEST)"),
    *("if TEST:\nBODY\nelse:\nBODY", "for _ in range(b + 1):\nBODY", "while DRAW == 2:\nBODY"),
    "if TEST and DRAW == 1:\n    return {'a': -a, 'rest': word}",
]
TESTS = ["DRAW == 1", "a > b", "row[0]", "pool[-1] == 3", "word == 'q'", "other is row", "x < 0"]
END = "return {'a': a + 4 * pool[0] + 16 * row[1], 'rest': x if other[0] else word}\n"


def random_game(seed):
    choose = random.Random(seed).choice

    def statement(depth):
        text = choose([each for each in STATEMENTS if depth < 2 or "BODY" not in each])
        while "BODY" in text:
            text = text.replace("BODY", textwrap.indent(statement(depth + 1), "    "), 1)
        for blank, fillings in ("TEST", TESTS), ("DRAW", DRAWS):
            while blank in text:
                text = text.replace(blank, choose(fillings), 1)
        return text

    body = START + "".join(f"{statement(0)}\n" for _ in range(6)) + END
    return f"def play(chance):\n{textwrap.indent(body, '    ')}"


def test_random_games_count_alike(here):
    calls = []
    for seed in range(PROGRAMS):
        try:
            calls.append(handed_over(game_file(random_game(seed), f"game{seed}.py"), by_table))
        except NotTabledError:
            continue
    assert calls.count(1) >= PROGRAMS / 3
