"""Configs as people save and type them."""

import codecs
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollmill
from helpers import counts, write
from rollmill import ConfigError
from rollmill.config.plans import read_plan

CLEAN = """seed = 3
trials = 10000

[[experiment]]
name = "Kolme heittoa – 骰子"
game = "yahtzee-turn"
goal = "full-house"
sweep = { rolls = [1, 2] }

[[experiment.claim]]
where = { rolls = 2 }
metric = "reached-on"
outcome = "never"
value = "4.610%"
"""
LOOSE = """Seed = "3"
TRIALS = "10 k"
[[Experiment]]
Name = " Kolme heittoa – 骰子"
" game " = " Yahtzee_Turn "
Goal = "FULL HOUSE"
Sweep = { Rolls = [1.0, "2"] }
[[Experiment.Claim]]
Where = { ROLLS = "2" }
Metric = "Reached_On"
Outcome = "Never"
Value = "4,610 %"
"""


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        LOOSE.encode(),
    ],
    ids=["utf-8 mark", "utf-16 and crlf", "utf-16 with no mark", "loose spelling"],
)
def test_a_config_means_the_same_however_it_was_saved(here, content):
    (here / "yö 夜.toml").write_bytes(content)
    clean, other = rollmill.run(write("clean.toml", CLEAN)), rollmill.run("yö 夜.toml")
    assert counts(other) == counts(clean)
    assert other.results.equals(clean.results)
    assert other.claims.drop(columns="claim").equals(clean.claims.drop(columns="claim"))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("trials = 10000", "trials = 1.5", 2, "expected a whole number"),
        ("trials = 10000", "trials = true", 2, "expected a number, not true"),
        ("trials = 10000", "trials = 10M", 2, "go in quotes"),
        ("trials = 10000", "trials = 2e15", 2, "must be from 1 to 1,000,000,000,000,000"),
        ("trials = 10000", "trails = 1", 2, 'Did you mean "trials"'),
        ("trials = 10000", "seed = 4", 2, "given twice"),
        ("trials = 10000", "SEED = 4", 1, "given twice"),
        ("[[experiment]]", "[experiment]", 4, "double brackets"),
        ('"yahtzee-turn"', "“yahtzee-turn”", 6, "curly quotes"),
        ('"yahtzee-turn"', '"yatzee-turn"', 6, 'Did you mean "yahtzee-turn"'),
        ('game = "y', 'gmae = "y', 6, 'Did you mean "game"'),
        ('goal = "full-house"', "roll = 2", 7, 'unknown key "roll". Did you mean "rolls"'),
        ('goal = "full-house"', 'time = "1h"', 7, "belongs at the top"),
        ('goal = "full-house"', "dice = true", 7, "expected a number"),
        ('goal = "full-house"', "rolls = 2", 8, "both swept and set"),
        ('goal = "full-house"', 'method = "splitting"', 7, "unknown method"),
        ('goal = "full-house"', 'watch = { metric = "matches" }', 7, "needs a precision"),
        ("[1, 2]", "[2, 2.0]", 8, "listed twice"),
        ("[1, 2]", "[]", 8, "expected a list"),
        ("rolls = 2 }", "rolls = 3 }", 11, "matches no cell"),
        ('"never"', "7", 13, "unknown outcome"),
        ('"4.610%"', '"1,000"', 14, "ambiguous"),
        ('"4.610%"', "0.046", 14, "in quotes"),
        ('"4.610%"\n', f'"1%"\n{CLEAN[25:]}', 16, "two experiments"),
    ],
)
def test_a_fault_is_named_with_its_line(here, old, new, line, cause):
    with pytest.raises(ConfigError, match=f"^night.toml: line {line}: .*{cause}"):
        rollmill.run(write("night.toml", CLEAN.replace(old, new, 1)), out="out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing to run"),
        ("# yö".encode("latin-1"), "line 1: not valid UTF-8"),
        (b"#" * 2_000_001, "may have 2,000,000 bytes"),
        (b"a = " + b"[" * 100_000, "nested too deep"),
        (b"a" + b".a" * 500_000 + b" = 1", "over 100 parts"),
        (b"seed = " + b"9" * 5000, "too many digits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_empty_foreign_and_oversized_files_are_refused(here, content, cause):
    (here / "c.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        read_plan("c.toml")


def test_a_target_is_a_file_before_it_is_a_game(here):
    (here / "thumbs").mkdir()
    write("poker", CLEAN)
    assert read_plan("poker").entries[0].cell.game == "yahtzee-turn"
    assert read_plan("Thumbs").entries[0].cell.game == "thumbs"
    with pytest.raises(ConfigError, match=r"absent\.toml: no such file"):
        read_plan("absent.toml")


@settings(max_examples=300)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('[]{}=",.#\n\\ aé-', max_size=3))
def test_any_edit_of_a_file_is_read_or_refused(tmp_path_factory, at, cut, inserted):
    path = write(
        tmp_path_factory.getbasetemp() / "edited.toml", CLEAN[:at] + inserted + CLEAN[at + cut :]
    )
    try:
        assert read_plan(path).entries
    except ConfigError as error:
        assert "edited.toml" in str(error)
