import threading
import time

import pytest

import rollmill
from games.own.playing import game_file, setup_of
from helpers import cli, stream
from rollmill import ConfigError
from rollmill.usercode import children, patience

TOP = "import time; SEEN = []; N = 0"
# Each goes on line 4, where about one trial in 20,000 gets.
RARE = {
    "1 / (chance.die() > 9)": "ZeroDivisionError",
    "return [1, 2][chance.die() + 1]": "IndexError: list index out of range",
    "deck = chance.deck('ab'); [deck.draw() for _ in 'abc']": "the deck is empty",
    "chance.deck({'a': 1}).put_back('b')": "'b' is not one of the deck's cards",
    "chance.die(0)": "one side or more",
    "chance.die(6.0)": "TypeError",
    "chance.dice(-1)": "cannot throw -1 dice",
    "chance.coin(1.5)": "from 0 to 1",
    "chance.choice([])": "nothing to choose",
    "chance.choice('ab', [1, -1])": "weights must be 0 or more",
    "chance.choice('ab', [chance.die()])": "2 items but 1 weights",
    "chance.toss()": "it has die, dice, coin",
    "raise BaseException('odd')": "BaseException: odd",
    "return": "without returning anything",
    "return {'result': 1, 'extra': 2}": "every trial must return the same metrics",
    "return chance.die() * float('inf') * 0": "returned NaN",
    "return [chance.die()]": "returned a list",
    "return {'result': None}": 'returned None for "result"',
    "return {1: 2}": "name metrics by text",
    "SEEN.append(1)": "changes SEEN",
    "global N; N += 1": "changes N",
}


def rarely(line):
    return game_file(f"""
        {TOP}
        def play(chance):
            if chance.die(20_000) == 1:
                {line}
            return chance.die()
    """)


@pytest.mark.parametrize("line", RARE)
def test_a_mistake_in_a_late_trial_gets_its_line(here, line):
    setup = setup_of(rarely(line))
    with pytest.raises(ConfigError) as refusal:
        setup.play(stream(), 10**6)
    assert RARE[line] in str(refusal.value)
    assert "game.py, line 4" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def play(chance):\n    chance.die()", "line 2 .*without returning"),
        ("import time\ndef play(chance):\n    return time.time_ns()", "line 3 .*two different"),
        ("def play(chance, deck=[1, 2]):\n    return deck.pop()", "changes deck"),
        ("F = [0]\ndef play(chance):\n    F[0] ^= 1\n    return 1", r"changes F \(game.py, line 3"),
        ("def play(chance):\n    play.n = 1\n    return 1", "changes n"),
        ("import functools\n@functools.cache\ndef play(chance):\n    return 1", "cannot be cached"),
        ("G = (n for n in 'ab')\ndef play(chance):\n    return next(G)", "cannot be copied"),
        ("def play(chance)\n    return 1", r"SyntaxError.*game.py, line 1"),
        ("def play(chance, n):\n    return n", "n: a parameter needs a default"),
        ("def play(chance, trials=3):\n    return 1", "name of a config key"),
        ("def a(chance): ...\ndef b(chance): ...", 'name one, as in "game.py:b"'),
    ],
)
def test_a_mistake_that_shows_at_once_writes_nothing(here, text, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.run(game_file(text), trials=10, out="out")
    assert not (here / "out").exists()


def test_too_many_texts_are_refused(here):
    file = game_file("def play(chance):\n    return f'x{chance.die(10**9)}'")
    with pytest.raises(ConfigError, match=r"line 2 .*over 100,000 different texts"):
        setup_of(file).play(stream(), 2**17)


def test_a_condition_that_is_never_met_is_named(here):
    file = game_file("def play(chance):\n    chance.given(chance.die() == 7)\n    return {'a': 1}")
    done = cli("run", file, "--trials", "1e4", "--workers", "1", code=3)
    assert "chance.die() == 7 (game.py, line 2)" in " ".join(done.stderr.split())


@pytest.mark.parametrize("line", ["while True: pass", "while chance.die() < 7: pass"])
def test_a_trial_that_never_ends_gets_its_line(here, monkeypatch, line):
    monkeypatch.setattr(children, "MOST_SECONDS", 0.3)
    with pytest.raises(ConfigError, match=r"has not ended.*game.py, line 4"):
        setup_of(rarely(line)).play(stream(), 10**6)


def test_later_batches_do_not_wait_for_another_endless_trial(here, monkeypatch):
    monkeypatch.setattr(children, "MOST_SECONDS", 0.3)
    setup = setup_of(rarely("while True: pass"))
    for trials in (10**6, 1):
        with pytest.raises(ConfigError, match="has not ended"):
            setup.play(stream(), trials)


def test_a_late_mistake_loses_no_trials(here):
    file = game_file("def play(chance):\n    return 1 // (chance.die(3_000_000) - 1)")
    done = cli("run", file, "--trials", "1e9", "--workers", "1", "--out", "out", code=3)
    assert "game.py, line 2" in " ".join(done.stderr.split())
    assert rollmill.load("out").results.trials.min() >= 4096


@pytest.mark.parametrize(
    "line", ["while True: pass", "time.sleep(500)", "while time: SEEN[:] = []"]
)
def test_play_can_be_abandoned_in_the_middle_of_a_trial(here, line):
    setup, ends = setup_of(rarely(line)), []
    setup.compile()

    def play():
        with pytest.raises(patience.StoppedError) as stop:
            setup.play(stream(), 10**6)
        ends.append(stop)

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    while thread.is_alive():
        time.sleep(0.2)
        setup.abandon()
    assert ends
