import os
import subprocess
import sys
from pathlib import Path

import pytest

import rollmill
from helpers import COMMAND
from rollmill import ConfigError
from rollmill.usercode.loading import each_file_once, load_file

KEEP = "def keep(turn):\n    {}\n    return [die for die in turn.dice if die >= LEAST]\n"
AT_THE_TOP = "{}\n" + KEEP.format("pass")
# Each way to read a neighbour, and the file that it reads.
WAYS = {
    "import": (AT_THE_TOP.format("from settings import LEAST"), "settings.py"),
    "inside a function": (KEEP.format("from settings import LEAST"), "settings.py"),
    "package": (AT_THE_TOP.format("from rules import LEAST"), "rules/inner.py"),
    "bare folder": (KEEP.format("import bare.inner; LEAST = bare.inner.LEAST"), "bare/inner.py"),
    "importlib": (
        AT_THE_TOP.format("import importlib; LEAST = importlib.import_module('settings').LEAST"),
        "settings.py",
    ),
    "added to sys.path": (
        "import sys; sys.path.append(__file__[:-4] + 'lib')\n"
        + KEEP.format("from settings import LEAST"),
        "lib/settings.py",
    ),
    "data": (AT_THE_TOP.format("LEAST = int(open(__file__[:-4] + 'n.txt').read()[-1])"), "n.txt"),
}


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def answers(*strategies):
    results = rollmill.exact("yahtzee-turn", sweep={"strategy": list(strategies)})
    return [rows.exact.tolist() for _, rows in results.groupby("strategy", sort=False)]


def expected(least):
    return answers(lambda turn: [die for die in turn.dice if die >= least])[0]


@pytest.mark.parametrize("way", WAYS)
def test_a_file_gets_its_own_neighbours_as_they_are_now(here, way):
    strategy, neighbour = WAYS[way]
    for folder, least in ("a", 6), ("b", 2):
        put(f"{folder}/s.py", strategy)
        put(f"{folder}/rules/__init__.py", "from .inner import LEAST")
        put(f"{folder}/{neighbour}", f"LEAST = {least}")
    path = list(sys.path)
    assert answers("a/s.py:keep", "b/s.py:keep") == [expected(6), expected(2)]
    # The same size and time, which is all that Python's bytecode cache looks at.
    before = Path("a", neighbour).stat()
    put(f"a/{neighbour}", "LEAST = 4")
    os.utime(f"a/{neighbour}", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answers("a/s.py:keep") == [expected(4)]
    assert sys.path == path
    assert not {"settings", "rules", "bare"} & sys.modules.keys()
    assert not list(here.rglob("__pycache__"))


def test_a_neighbour_comes_before_a_module_that_the_program_has(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "settings", os)
    put("settings.py", "LEAST = 3")
    put("math.py", "raise SystemExit")
    put("s.py", "import math\nfrom settings import LEAST")
    assert load_file(Path("s.py")).LEAST == 3
    assert sys.modules["settings"] is os


def test_a_file_runs_once_for_a_config_and_afresh_for_the_next(here, monkeypatch):
    put("s.py", AT_THE_TOP.format("import os; LEAST = int(os.environ['LEAST'])"))
    for least in 6, 2:
        monkeypatch.setenv("LEAST", str(least))
        assert answers("s.py:keep") == [expected(least)]
    with each_file_once():
        assert load_file(Path("s.py")) is load_file(Path("s.py"))


@pytest.mark.parametrize("raised", ["BaseException('x')", "GeneratorExit", "SystemExit(0)"])
@pytest.mark.parametrize(("text", "line"), [(AT_THE_TOP, 1), (KEEP, 2)])
def test_whatever_a_file_raises_is_bad_input_with_its_line(here, raised, text, line):
    put("s.py", text.format(f"raise {raised}"))
    with pytest.raises(ConfigError, match=rf"raised {raised[:10]}.*\(s.py, line {line}\)"):
        answers("s.py:keep")


@pytest.mark.parametrize("text", [AT_THE_TOP, KEEP])
def test_a_strategys_sets_of_text_have_one_order_in_every_process(here, text):
    put("s.py", text.format("LEAST = int(list({'1', '2', '3', '4', '5', '6'})[0])"))
    command = [*COMMAND, "exact", "yahtzee-turn", "--set", "strategy=s.py:keep", "--json"]
    printed = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    }
    assert len(printed) == 1


def test_ctrl_c_stays_ctrl_c(here):
    put("s.py", KEEP.format("raise KeyboardInterrupt"))
    with pytest.raises(KeyboardInterrupt):
        answers("s.py:keep")


def test_a_failure_in_a_neighbour_names_the_neighbour(here):
    put("settings.py", "import json\n\njson.loads('{')")
    put("s.py", "import settings")
    with pytest.raises(ConfigError, match=r"JSONDecodeError.*\(settings.py, line 3\)"):
        load_file(Path("s.py"))


@pytest.mark.parametrize("text", [AT_THE_TOP, KEEP])
def test_a_file_cannot_move_the_working_directory(here, text):
    put("sub/s.py", text.format("import os; os.chdir(os.path.dirname(__file__)); LEAST = 6"))
    assert answers("sub/s.py:keep") == [expected(6)]
    assert Path.cwd() == here


@pytest.mark.parametrize(
    ("first_line", "encoding"),
    [("", "utf-8-sig"), ("", "utf-16"), ("# coding: latin-1", "latin-1")],
)
def test_a_python_file_may_be_in_any_unicode_or_name_its_encoding(tmp_path, first_line, encoding):
    (tmp_path / "saved.py").write_bytes(f"{first_line}\r\nNAME = 'yö'\r\n".encode(encoding))
    assert load_file(tmp_path / "saved.py").NAME == "yö"
