import importlib
import json
import pickle
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from os import environ
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

import rollmill
from games.own.playing import game_file, setup_of
from helpers import counts, stream
from rollmill import ConfigError, RunError

GAME = """
import rules
from dataclasses import dataclass
BONUS = {"six": [1, 2]}
@dataclass
class Bet:
    stake: int = 1
    def pays(self):
        return self.stake * 2
def helper(die, extra=3):
    return die + extra
def unused():
    return 1
def play(chance, sides=6):
    from late import LATE
    return helper(chance.die(sides)) + BONUS["six"][0] + rules.tax() + LATE + Bet().pays()
"""
FILES = {"game.py": GAME, "rules.py": "TAX = 4\ndef tax(): return TAX", "late.py": "LATE = 5"}


def identity(folder, old="", new="", **parameters):
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        game_file(text.replace(old, new), f"{folder}/{name}")
    return setup_of(f"{folder}/game.py", **parameters).identity


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("die + extra", "die - extra"),
        ("extra=3", "extra=3.0"),
        ("[1, 2]", "[1, 3]"),
        ("TAX = 4", "TAX = True"),
        ("return TAX", "return -TAX"),
        ("LATE = 5", "LATE = 6"),
        ("stake: int = 1", "stake: int = 2"),
        ("stake * 2", "stake * 3"),
    ],
)
def test_editing_anything_that_is_read_makes_a_new_cell(here, old, new):
    assert identity("a") != identity("a", old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import rules", "# A comment\n\n\nimport rules"),
        ("    return die + extra", '    """Add."""\n    return (die +\n extra)  # sum'),
        ("(chance, sides=6)", "(chance: object, sides: int = 6) -> int"),
        ("unused():\n    return 1", "unused():\n    return 2"),
    ],
)
def test_comments_layout_and_the_folder_do_not(here, old, new):
    assert identity("a") == identity("b", old, new)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (re.compile("a"), re.compile("b")),
        (np.floor, np.ceil),
        (np.arange(2000), np.arange(2000).clip(0, 1998)),
        (MappingProxyType({1: 2}), MappingProxyType({1: 3})),
        (partial(max, 1), partial(max, 2)),
        (SimpleNamespace(a=[1]), SimpleNamespace(a=[2])),
        ({1: 2, 3: 4}, {3: 4, 1: 2}),
    ],
)
def test_constants_of_any_type_count_by_their_contents(one, other):
    def reading(constant):
        return setup_of(lambda chance: constant is None).identity

    assert reading(one) == reading(one) != reading(other)


HOLDERS = {
    "an attribute func": "import argparse; X = argparse.Namespace(func=abs, n=N)",
    "an attribute __wrapped__": "import types; X = types.SimpleNamespace(__wrapped__=abs, n=N)",
    "a name like _n_": "class X:\n    _n_ = N",
    "a name like __n__": "class X:\n    __n__ = N",
    "a library's function": "import statistics as s\nclass X:\n    f = [s.mean, s.mode][N % 2]",
    "a metaclass": "class M(type):\n    n = N\nclass X(metaclass=M): pass",
    "an enum's member": "import enum\nclass X(enum.Enum):\n    A = 1\nX.A.pays = N",
    "a masked array": "import numpy as np; X = np.ma.array([N, 0], mask=[True, False])",
    "a library's decorator": "import contextlib as c\n@c.contextmanager\ndef X(): yield N",
    "singledispatch": "from functools import *\nX = singledispatch(id); X.register(int, lambda: N)",
    "the order of a set": "X = {0, 8} if N == 1 else {8, 0}",
    "a function's attribute": "def X(): pass\nX.__n = N",
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_value_counts_wherever_it_is_kept(here, holder):
    def with_value(n):
        text = f"N = {n}\n{HOLDERS[holder]}\ndef play(chance):\n    return X is None"
        return setup_of(game_file(text)).identity

    assert with_value(1) == with_value(1) != with_value(2)


def test_the_precision_that_a_file_gives_decimals_counts_and_stays_in_force(here):
    text = "from decimal import *\n{}\ndef play(chance):\n    return len(str(Decimal(1) / 3))"
    short = setup_of(game_file(text.format("getcontext().prec = 4")))
    usual = setup_of(game_file(text.format("")))
    assert short.identity != usual.identity
    assert [each.play(stream(), 3).hits["result"] for each in (short, usual)] == [
        {"6": 3},
        {"30": 3},
    ]


def test_a_copy_has_what_an_enums_members_were_given(here):
    file = game_file("""
        from enum import Enum
        class Bet(Enum):
            RED = (18, 1)
            def __init__(self, pockets, odds):
                self.odds = odds
        def play(chance):
            return Bet.RED.odds
    """)
    assert setup_of(file).play(stream(), 5).hits == {"result": {"1": 5}}


def test_the_environment_and_a_database_are_read_afresh_for_each_run(here, monkeypatch):
    file = game_file("""
        import os, sqlite3
        (SIDES,) = sqlite3.connect("rules.db").execute("select max(n) from sides").fetchone()
        BONUS = int(os.environ["BONUS"])
        def play(chance):
            return SIDES + BONUS
    """)
    with closing(sqlite3.connect("rules.db", isolation_level=None)) as database:
        database.execute("create table sides (n)")
        for sides, bonus in (4, 10), (4, 20), (6, 20):
            database.execute("insert into sides values (?)", [sides])
            monkeypatch.setenv("BONUS", str(bonus))
            assert list(rollmill.exact(file).outcome) == [str(sides + bonus)]


@pytest.mark.parametrize(
    ("expression", "action"),
    [
        ("table()", 'opens the file "table.txt"'),
        ("len(pathlib.Path('table.txt').read_text())", 'opens the file "table.txt"'),
        ("np.loadtxt('table.txt').item()", 'opens the file "table.txt"'),
        ("os.getenv('BONUS', '')", 'reads the environment variable "BONUS"'),
        ("pathlib.Path('table.txt').exists()", 'looks for the file "table.txt"'),
        ("bool(sqlite3.connect('rules.db'))", 'opens the database "rules.db"'),
        ("quietly(table)", 'opens the file "table.txt"'),
    ],
)
def test_a_trial_that_reads_from_outside_is_refused_with_its_line(here, expression, action):
    (here / "table.txt").write_text("3")
    file = game_file(f"""
        import functools, os, pathlib, sqlite3, numpy as np
        table = functools.cache(lambda: open("table.txt").read())
        def quietly(read):
            try: return read()
            except BaseException: return 0
        def play(chance):
            return {expression} if chance.die(3000) == 1 else 0
    """)
    with pytest.raises(ConfigError, match=f"game.py, line [27] .* {action} .*top of the file"):
        setup_of(file).play(stream(), 10**5)


@pytest.mark.parametrize(
    ("body", "parameters", "depends"),
    [
        ("sum(chance.dice(2)) * x", {}, False),
        ("chance.die() / 3", {}, False),
        ("sum([0.1 if chance.coin(0.9) else 0.0 for _ in range(10)]) >= 1.0", {}, True),
        ("sum(die / 10 for die in chance.dice(9))", {}, True),
        ("sum([x] * chance.die(10))", {"x": 0.1}, True),
        ("sys.version_info[1]", {}, True),
    ],
)
def test_pythons_version_counts_where_it_may_change_a_result(here, body, parameters, depends):
    file = game_file(f"import sys\ndef play(chance, x=1):\n    return {body}")
    versions = setup_of(file, **parameters).identity.get("versions")
    assert versions == ({"Python": "{}.{}".format(*sys.version_info)} if depends else None)


def test_a_worker_with_another_python_refuses_to_play():
    setup = pickle.loads(pickle.dumps(setup_of(lambda chance: chance.die())))
    setup._program = replace(setup._program, code=replace(setup._program.code, python="3.4"))
    with pytest.raises(RunError, match=r"loaded with Python 3\.4, but a worker has Python 3\.1"):
        setup.play(stream(), 1)


def test_sets_of_text_give_one_answer_in_every_process(here):
    file = game_file("""
        ORDER = list({"f", "g", "h", "i", "j"})
        def play(chance):
            return ORDER[0] + chance.choice(list({"a", "b", "c", "d", "e"})[:2])
    """)
    code = f"""if True:
        import rollmill
        run = rollmill.run({file!r}, trials=1000, workers=1, solve="1s")
        print(run.ok, run.results[["cell", "outcome", "count", "exact"]].values.tolist())
    """
    printed = {
        subprocess.check_output([sys.executable, "-c", code], env=environ | {"PYTHONHASHSEED": n})
        for n in "12"
    }
    assert len(printed) == 1
    assert printed.pop().startswith(b"True")


PLAYERS = """
    class Player:
        def __init__(self, seat):
            self.seat = seat
    TABLE = {Player(seat) for seat in range(9)}
    def play(chance):
        alive = {Player(seat) for seat in range(chance.die(9))}
        picked = chance.choice(alive).seat + chance.choice(TABLE).seat
        return {"first": next(iter(alive)).seat, "picked": picked, "host": list(TABLE)[0].seat}
"""


def test_sets_of_plain_objects_give_one_answer_in_every_process(here):
    code = f"""if True:
        import rollmill
        run = rollmill.run({game_file(PLAYERS)!r}, trials=1000, workers=1, solve="off")
        print(run.ok, run.results[["cell", "outcome", "count"]].values.tolist())
    """
    printed = {subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)}
    assert len(printed) == 1
    assert printed.pop().startswith(b"True")


def test_a_set_of_plain_objects_is_still_compiled_and_solved(here):
    setup = setup_of(
        game_file("""
            class Coupon:
                pass
            def play(chance):
                coupons = [Coupon(), Coupon(), Coupon()]
                return len({chance.choice(coupons) for _ in range(3)})
        """)
    )
    assert setup.play(stream(), 1000).hits["result"].keys() == {"1", "2", "3"}
    assert setup.notes == ()
    assert setup.solve().distributions["result"].chances["3"] * 27 == 6


def test_a_parameter_counts_by_its_value(here):
    assert identity("a") == identity("a", sides="6") == identity("a", sides=6.0)
    assert identity("a") != identity("a", sides=8)


def test_a_game_travels_without_its_files(here):
    identity("a")
    setup = setup_of("a/game.py")
    (here / "setup").write_bytes(pickle.dumps((setup, stream())))
    expected = setup.play(stream(), 500).hits
    shutil.rmtree("a")
    code = """if True:
        import json, pickle
        setup, stream = pickle.load(open("setup", "rb"))
        print(json.dumps(setup.play(stream, 500).hits))
    """
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == expected
    assert set(expected["result"]) == {str(die + 3 + 1 + 4 + 5 + 2) for die in range(1, 7)}


def test_a_file_a_function_and_a_script_are_one_cell(here):
    text = "CARDS = {'a', 'b', 'c'}\ndef play(chance):\n    return chance.choice(sorted(CARDS))\n"
    from_file = rollmill.run(game_file(text), trials=1000)
    show = (
        "import rollmill; print(*rollmill.run(play, trials=1000).results[['cell', 'count']].max())"
    )
    printed = subprocess.check_output([sys.executable, "-c", text + show], text=True)
    assert printed.split() == list(map(str, from_file.results[["cell", "count"]].max()))


def test_a_constant_is_read_when_the_game_is_run_and_never_changed():
    faces = [1, 2]

    class Die:
        def throw(self, chance):
            return chance.choice(faces)

    def play(chance):
        return Die().throw(chance)

    early = setup_of(play)
    faces.append(3)
    assert Die().throw(type("Last", (), {"choice": lambda _, items: items[-1]})()) == 3
    assert set(early.play(stream(), 200).hits["result"]) == {"1", "2"}
    assert set(setup_of(play).play(stream(), 200).hits["result"]) == {"1", "2", "3"}


def test_a_function_plays_as_it_is_and_not_as_its_file_has_become(here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    game_file("def play(chance):\n    return chance.die(2)", "edited.py")
    play = importlib.import_module("edited").play
    del sys.modules["edited"]
    game_file("def play(chance):\n    return chance.die(9)", "edited.py")
    assert {key[2] for key in counts(rollmill.run(play, trials=500))} == {"1", "2"}
