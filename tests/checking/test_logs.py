"""Logs as people save them, and what a bad one is told."""

import tracemalloc
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rollmill
from helpers import cli, cli_rows, write
from rollmill import ConfigError
from rollmill._api.check import check_outcomes

ROLLS = [3, 1, 6, 6, 2, 5, 4, 6, 1, 3, 6, 2]
COUNTS = Counter(map(str, ROLLS))
FLAGS = {"alpha": None, "trials": None}


def die(chance):
    return chance.die()


def duel(chance):
    return {"hit": chance.coin(), "damage": chance.die(4) / 2, "side": chance.choice(["a b", "c"])}


def rows(form, rolls=ROLLS):
    return "".join(form.format(roll=roll, n=n) + "\n" for n, roll in enumerate(rolls, 1))


# Stands in for the test of fit, where only the reading is tested.
GOOD_FIT = SimpleNamespace(p_value=1.0)


def counted(data, game=die, column=None, counts=None):
    checks = check_outcomes(game, data, column, counts, FLAGS, {})
    return {each.seen.reference.metric.name: each.seen.counts for each in checks}


FREQUENCIES = "".join(f"{face},{times}\n" for face, times in COUNTS.items())
SAVED = {
    "one column": "result\n" + rows("{roll}"),
    "any header": "Die roll\n" + rows("{roll}"),
    "title over any header": "Rolls of 2024\nDie roll\n" + rows("{roll}"),
    "no header": rows("{roll}"),
    "one line": ", ".join(map(str, ROLLS)),
    "a Python list": str(ROLLS),
    "wrapped lines": "My rolls\n3 1 6 6 2\n5 4 6 1 3\n6 2\n",
    "extra columns": "n,Result,note\n" + rows('{n},{roll},"lucky, 7"'),
    "semicolons": "sep=;\nn;result\n" + rows("{n};{roll},0"),
    "decimal commas": "result\n" + rows("{roll},0"),
    "closing rows": "n,result\n" + rows("{n},{roll}") + "\nTotal,45\nAverage:,4\n",
    "frequencies and a total": "face,count\n" + FREQUENCIES + "Total,12",
    "tabs": "n\tresult\n" + rows("{n}\t{roll}.0"),
    "title and empty rows": "Rolls of 2024,,\n,,\nn,result,\n\n" + rows("{n},{roll},\n,,"),
    "title with a number": "Session,12\nn,result\n" + rows("{n}, {roll} "),
    "dates and names": "when,who,roll\n" + rows("2024-01-{n:02},Ann,{roll}"),
    "no header and names": rows("Ann;{roll}"),
    "frequencies": "face,Count\n" + FREQUENCIES + "7,0\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_log_gives_the_same_counts_however_it_is_laid_out(here, name):
    assert counted(write("log.csv", SAVED[name])) == {"result": COUNTS}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_may_be_in_a_spreadsheets_encoding(here, encoding):
    text = "result;Würfel\n" + rows("{roll};grün")
    (here / "log.csv").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert counted("log.csv") == {"result": COUNTS}


def test_columns_and_frequencies_can_be_named_or_numbered(here):
    expected = {"result": COUNTS}
    assert counted(write("a.csv", "face,hits\n" + FREQUENCIES), counts="hits") == expected
    assert counted(write("b.csv", FREQUENCIES), counts="2") == expected
    assert counted(write("c.csv", rows("{n},{roll}")), column="2=result") == expected
    pair = write("d.csv", "red,blue\n" + rows("{roll},{roll}"))
    assert counted(pair, column=["red", "blue=result"]) == {"result": COUNTS + COUNTS}


def test_parquet_and_python_values_are_logs_too(here):
    frame = pd.DataFrame({"n": range(len(ROLLS)), "result": ROLLS, "dice": [[1]] * len(ROLLS)})
    frame.to_parquet("log.data")
    for data in "log.data", frame, ROLLS, frame.result, frame.result.value_counts(), COUNTS:
        assert counted(data) == {"result": COUNTS}


def test_each_metric_reads_its_own_kind_of_cell(here):
    log = write("log.csv", "Hit;damage;side\nTRUE;1,5;A B\nno;2;c\n1;0.5;c\n")
    assert counted(log, duel) == {
        "hit": {"yes": 2, "no": 1},
        "damage": {"1.5": 1, "2": 1, "0.5": 1},
        "side": {"a b": 1, "c": 2},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nn,result\n1,3\n\n2,six\n", 'row 6, column "result": cannot read "six"'),
        ("n,result\n1,3\n2,\n", 'row 3, column "result": it is empty'),
        ("n,result\n1,3\n2\n", 'row 3, column "result": it is empty'),
        ("n,result\n1,3\n2,4,5\n", "row 3 has 3 cells, and the table has 2"),
        ('n,result\n1,3\n2,"4\n3,5\n', "row 3 is not valid CSV"),
        ("roll\nn/a\n3\n4\n", 'row 2, column "roll": cannot read "n/a"'),
        ("roll\nabout 1\n3\n4\n", 'row 2: cannot read "about 1" as an outcome'),
        ("roll\nsix\n3\n4\n", 'row 2: cannot read "six"'),
        ("day,roll\nMon,about 1\nTue,3\nWed,4\n", 'row 2: cannot read "about 1"'),
        ("1 2 3\n4 x 6\n2 2 2\n", 'row 2, column "1": cannot read "x"'),
        ("result\n3\n4k\n", 'cannot read "4k"'),
        ("face,count\n1,5\n2,-1\n", 'row 3, column "count": must be from 0'),
        ("result,count\n1,5\n1,7\n", "add --counts count; .* --counts none"),
        ("red,blue\n1,2\n3,4\n", "no column is named after a metric.*--column blue=result"),
        (FREQUENCIES, "for a table of frequencies, --counts 2"),
        ("1,2,3,4,5,6\n4,2,5,3,6,1\n", "no column is named after a metric"),
        ("result,result\n1,2\n", "2 columns are named"),
        ("result\n", "holds no outcomes"),
        ("\n,,\n", "holds no outcomes"),
        ("PK\x03\x04", "save the table as CSV"),
        ("PAR1 and no more", "cannot read it as Parquet"),
    ],
)
def test_a_log_that_cannot_be_read_is_refused_with_its_place(here, text, message):
    with pytest.raises(ConfigError, match=f"log.csv: .*{message}"):
        counted(write("log.csv", text))


def test_a_header_with_a_number_under_a_title_is_read_once_it_is_named(here):
    log = write("log.csv", "My rolls\nDie 1\n3\n4\n")
    assert counted(log, column="Die 1") == {"result": {"3": 1, "4": 1}}


def test_an_impossible_outcome_is_named_with_its_row(here):
    log = write("log.csv", "result\n" + rows("{roll}", ROLLS * 2000) + "\n7\n7\n")
    (row,) = rollmill.check(die, log).itertuples()
    assert (row.verdict, row.p_value, row.observations) == ("does-not-fit", 0, 24_002)
    assert (row.impossible, row.impossible_outcome, row.impossible_row) == (2, "7", 24_003)


@pytest.mark.parametrize("gap", ["\n", " "])
def test_memory_does_not_grow_with_the_rows(here, monkeypatch, gap):
    monkeypatch.setattr("rollmill.checking.verdicts.judge_fit", lambda *_: GOOD_FIT)
    counted(ROLLS)
    peaks = []
    for copies in 6_000, 12_000:
        log = write("log.txt", gap.join(map(str, ROLLS * copies)))
        tracemalloc.start()
        assert counted(log)["result"]["6"] == 4 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_command_gives_the_verdict_first_and_exits_1_only_if_strict(here):
    write("game.py", "def play(chance):\n    return chance.die()\n")
    log = write("log.csv", "face,n\n1,10\n2,10\n3,10\n4,10\n5,10\n6,50\n")
    printed = cli("check", "game.py", log, "--strict", code=1).stdout
    assert printed.startswith("does-not-fit: 100 observations of result against game.py")
    assert ["6", "50", "16.67", "too", "many"] in [line.split() for line in printed.splitlines()]
    (row,) = cli_rows("check", "game.py", log)
    assert (row["metric"], row["observations"], row["furthest_off"]) == ("result", 100, "6")


PIECES = [
    "result",
    "count",
    "1",
    "7",
    "2.5",
    "1e999",
    "x",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    '"',
    "\0",
    "²",
]


@settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_counts_or_a_clear_error(here, monkeypatch, text):
    monkeypatch.setattr("rollmill.checking.verdicts.judge_fit", lambda *_: GOOD_FIT)
    try:
        assert list(counted(write("log.csv", text))) == ["result"]
    except ConfigError as error:
        assert str(error).startswith("log.csv: ")
