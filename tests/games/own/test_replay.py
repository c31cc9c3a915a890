import json
import re
import shlex
import subprocess

import pytest

import rollmill
from games.own.playing import game_file
from helpers import COMMAND, cli
from rollmill import ConfigError, RunError

GAME = """
    def play(chance, sides=6):
        first = chance.die(sides)
        hand = chance.deck("abc")
        card = hand.draw()
        {}
        return {{"total": first + sum(chance.dice(2)), "card": card}}
"""


def test_a_replay_is_the_recorded_trial_with_each_draw_and_its_line(here):
    file = game_file(GAME.format("pass"))
    records = rollmill.run(file, trials=5000, records=5000, seed=3, sides=8).records()
    for row in records.iloc[[0, 4500]].itertuples():
        replayed = rollmill.replay(file, trial=row.trial, seed=3, sides=8)
        assert replayed.result == {"total": row.total, "card": row.card}
        die, card, dice = replayed.draws
        assert [(each["draw"], each["line"]) for each in replayed.draws] == [
            ("die(8)", 2),
            ("draw()", 4),
            ("dice(2, 6)", 6),
        ]
        assert (die["value"] + sum(dice["value"]), card["value"]) == (row.total, row.card)
    where = "total >= 19 and card == b"
    first = records[(records.total >= 19) & (records.card == "b")].trial.iloc[:2].tolist()
    assert rollmill.replay(file, where=where, seed=3, sides=8).trial == first[0]
    assert rollmill.replay(file, where=where, trial=first[0] + 1, seed=3, sides=8).trial == first[1]


def test_a_print_shows_and_leaves_a_late_trial_as_it_was(here, capsys):
    quiet = rollmill.replay(game_file(GAME.format("pass").replace("pass", "")), trial=10**13)
    loud = game_file(GAME.format("if first: print('first is', first, len(hand))"))
    assert rollmill.replay(loud, trial=10**13) == quiet
    assert capsys.readouterr().out == f"first is {quiet.draws[0]['value']} 2\n"


def test_a_breakpoint_stops_in_the_trial(here):
    expected = rollmill.replay(game_file(GAME.format("")), trial=77)
    command = [*COMMAND, "replay", game_file(GAME.format("breakpoint()")), "--trial", "77"]
    shown = subprocess.check_output(command, input="p first * 1000\nc\n", text=True)
    assert f"(Pdb) {expected.draws[0]['value']}000\n" in shown
    assert shown.endswith('total = {total}, card = "{card}"\n'.format(**expected.result))


def test_a_late_error_gives_a_command_that_replays_it(here):
    game_file(GAME.format("1 / (chance.die(50_000) - (sides == 8))"))
    config = 'seed = 5\n[[experiment]]\ngame = "game.py"\nsweep = { sides = [6, 8] }'
    config = game_file(f'{config}\n[[experiment]]\ngame = "game.py"\nname = "other"', "c.toml")
    done = cli("run", config, "--trials", "1e6", "--workers", "1", "--solve", "off", code=3)
    trial, command = re.search(
        r"trial (\d+); to watch it, use `rollmill (.*?)`", done.stderr
    ).groups()
    done = cli(*shlex.split(command), "--json", code=3)
    (row,) = json.loads(done.stdout)
    assert (row["trial"], row["result"], row["draws"][-1]["value"]) == (int(trial), None, 1)
    assert "ZeroDivisionError: division by zero (game.py, line 5)" in done.stderr


def test_the_draws_before_a_crash_are_shown(here):
    crashing = "import os; first == 1 and chance.die(100) == 1 and os._exit(1)"
    with pytest.raises(RunError, match=r"stopped at trial (\d+)") as stop:
        rollmill.replay(game_file(GAME.format(crashing)), where="total > 99")
    replayed = rollmill.replay("game.py", trial=re.search(r"\d+", str(stop.value))[0])
    assert [each["draw"] for each in replayed.draws] == ["die(6)", "draw()", "die(100)"]
    assert "ended its process" in replayed.error


def test_a_built_in_game_shows_its_record():
    records = rollmill.run("yahtzee-turn", trials=9000, records=9000, seed=2).records()
    replayed = rollmill.replay("yahtzee-turn", trial=8999, seed=2)
    row = records.iloc[8999]
    assert replayed.result["matches"] == row.matches
    (dice,) = (each["value"] for each in replayed.draws if each["draw"] == "dice")
    assert dice == [list(each) for each in row.dice]
    first = records[records.matches == 5].trial.iloc[0]
    assert rollmill.replay("yahtzee-turn", where="matches == 5", seed=2).trial == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say which trial"),
        ({"trial": -1}, "trial: "),
        ({"where": "mean(rolls)"}, "expected a condition"),
        ({"where": "rols > 3"}, "rolls"),
        ({"trial": 1, "sweep": {"sides": [6, 8]}}, "2 cells; choose one, as with --set sides=6"),
        ({"where": "rolls < 1", "trials": 5000}, "none of 5,000 trials .* --trials 500000"),
    ],
)
def test_bad_input_says_what_to_type(options, message):
    with pytest.raises((ConfigError, RunError), match=message):
        rollmill.replay("craps", **options)
