from itertools import pairwise
from pathlib import Path

import pytest

from games.own.compiled_examples import EXAMPLES
from games.own.playing import both_ways, game_file, setup_of
from games.own.random_programs import Writer
from helpers import stream
from rollmill.compiler import ir
from rollmill.compiler.passes import draws
from rollmill.games.own import setup as own_setup
from rollmill.games.own.plain import TrialPlayer
from rollmill.sampling.trial_streams import key_and_first_trial
from rollmill.usercode.loading import load_file


@pytest.mark.parametrize("game", EXAMPLES, ids=lambda game: game.__name__)
def test_plain_python_is_compiled_as_typed_and_plays_the_same_trials(game):
    assert both_ways(game) == {}


@pytest.mark.parametrize("seed", range(12))
def test_generated_programs_play_the_same_trials(here, seed):
    play = load_file(Path(game_file(Writer(seed).program()))).play
    assert sum(both_ways(play, 200).values()) < 100


def huge_dice(chance):
    sides = chance.choice([6, 2**36, 2**36 + 1, 3 * 2**58])
    return {"a": chance.die(sides), "b": sum(chance.dice(chance.die(7), min(sides, 2**40)))}


def test_dice_of_any_size_use_the_same_bits_both_ways():
    assert both_ways(huge_dice) == {}


def test_python_plays_each_trial_that_one_word_leaves_unsettled(monkeypatch):
    # With nearly all of a word's bits in use, that happens often.
    monkeypatch.setattr("rollmill.usercode.chance.SHARED_BITS", 62)
    monkeypatch.setattr(draws, "SHARED_BITS", 62)
    exits = both_ways(lambda chance: sum(chance.die(2**30 - 7) for _ in range(5)), 500)
    assert [exit.reason for exit in exits] == ["draws a value on the edge between two"]
    assert 20 < exits.total() < 150


def st_petersburg(chance):
    pot = 2**55
    while chance.coin():
        pot *= 2
    return pot + pot


def counts_past_the_limit(chance):
    total = 0
    for _ in range(chance.die(12)):
        total += 2**60 - 1
    return total


def inexact_as_a_float(chance):
    big = 2**53 + chance.die(4) - 3
    return big == float(2**53)


def catches_its_own_error(chance):
    try:
        return 6 + chance.choice([1, 2, None])
    except TypeError:
        return "none"


def long_lists(chance):
    for _ in range(chance.choice([1, 100], [9, 1])):
        row = [chance.die() * 1000] * (100_000 + chance.die())
    return row[0]


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        (st_petersburg, "past 2**61"),
        (counts_past_the_limit, "past 2**61"),
        (inexact_as_a_float, "past 2**61"),
        (catches_its_own_error, "raises an exception"),
        (long_lists, "over 64 MB"),
    ],
)
def test_python_plays_the_trials_that_compiled_code_would_get_wrong(game, reason):
    exits = both_ways(game, 100)
    assert 0 < sum(exits.values()) < 100
    assert all(reason in exit.reason for exit in exits)


def in_python(setup, trials):
    key, first = key_and_first_trial(stream())
    return TrialPlayer(setup._program, key).counts(range(first, first + trials))


@pytest.mark.parametrize("cuts", [(0, 5000), (0, 1, 64, 4097, 5000)])
def test_counts_do_not_depend_on_how_trials_are_cut_into_batches(cuts):
    setup = setup_of(st_petersburg)
    parts = [
        setup.play(setup.stream(3, "ab", batch, start), end - start)
        for batch, (start, end) in enumerate(pairwise(cuts))
    ]
    whole = TrialPlayer(setup._program, key_and_first_trial(setup.stream(3, "ab", 0, 0))[0]).counts(
        range(5000)
    )
    assert sum(parts[1:], parts[0]) == whole


def test_trials_played_by_python_are_counted_with_the_rest():
    setup = setup_of(st_petersburg)
    assert setup.play(stream(), 20_000) == in_python(setup, 20_000)
    (note,) = setup.notes
    assert note.startswith("Some trials are played as plain Python: test_compiling.py, line")


def test_more_outcomes_than_the_first_table_holds_are_all_counted():
    setup = setup_of(lambda chance: {"a": chance.die(9000) / 8 - 5, "b": -chance.die(9000)})
    assert setup.play(stream(), 30_000) == in_python(setup, 30_000)


def test_a_fault_of_the_compiler_is_caught_by_the_replay(monkeypatch):
    monkeypatch.setitem(draws._LOWERINGS, "uniform", lambda *_: ir.operand(0))
    monkeypatch.setattr(own_setup, "_engines", {})
    setup = setup_of(lambda chance: chance.die(7))
    assert setup.play(stream(), 500) == in_python(setup, 500)
    assert "played otherwise when compiled" in setup.notes[0]


@pytest.mark.parametrize(
    ("line", "reason", "advice"),
    [
        ("int(Decimal(chance.die()))", "uses decimal.Decimal", "numbers"),
        ("len(textwrap.dedent('a' * chance.die()))", "uses textwrap.dedent", "text"),
        ("Die(chance).face", "uses the class Die", "ordinary bases"),
        ("chance.choice([c for c in {'a', 'b', 'c', 'd'}])", "order of a set", "sorted"),
    ],
)
def test_other_python_is_played_with_one_note(here, line, reason, advice):
    file = game_file(f"""
        import textwrap
        from decimal import Decimal
        class Die:
            def __init__(self, chance): self.pips = chance.die()
            def __getattr__(self, name): return vars(self)["pips"]
        def play(chance):
            return {line}
    """)
    setup = setup_of(file)
    assert setup.play(stream(), 300).counted == 300
    (note,) = setup.notes
    assert f"game.py, line 7 (`return {line}`)" in note
    assert reason in note
    assert advice in note.partition("To have it compiled")[2]


def test_a_game_played_on_other_processes_has_the_counts_of_its_compiled_twin():
    from collections import Counter
    from decimal import Decimal

    slow = setup_of(lambda chance: int(Decimal(max(Counter(chance.dice(5)).values()))))
    fast = setup_of(lambda chance: max(map((dice := chance.dice(5)).count, dice)))
    assert slow.play(stream(), 5000) == fast.play(stream(), 5000)
    assert (len(slow.notes), len(fast.notes)) == (1, 0)
    chunks = slow.record(stream())
    recorded = [next(chunks)["result"] for _ in range(6)]
    names = [chunk.names[code] for chunk in recorded for code in chunk.codes]
    assert Counter(names) == fast.play(stream(), len(names)).hits["result"]
