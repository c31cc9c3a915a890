import os
import threading
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rollmill
from helpers import cli, recorded, snapshot
from rollmill import ConfigError, RunError
from rollmill._api import operations
from rollmill.config.plans import read_plan
from rollmill.games.poker import Poker
from rollmill.runs.engine import Control
from rollmill.runs.records import drawing
from rollmill.runs.store import checksums
from rollmill.runs.store.checksums import damaged_records


def test_records_of_all_trials_add_up_to_the_counts(here):
    run = rollmill.run("tour", trials=20_001, records=1e9, out="out")
    for (cell, metric), rows in run.results.groupby(["cell", "metric"]):
        records = pd.read_parquet(f"out/records/{cell}.parquet")
        assert list(records.trial) == list(range(20_001))
        seen = rows[rows["count"] > 0]
        assert records[metric].value_counts().to_dict() == dict(
            zip(seen.outcome, seen["count"], strict=True)
        )


def test_fewer_records_are_the_first_of_more(here):
    more = recorded("more", "poker", 9000)
    run = rollmill.run("poker", trials=1e6, records=5000, out="fewer")
    fewer = pd.read_parquet(f"fewer/records/{run.results.cell[0]}.parquet")
    assert list(map(list, fewer.cards)) == [row["cards"] for row in more[:5000]]


def test_a_whole_game_is_recorded_turn_by_turn(here):
    for row in recorded("out", "yahtzee-game", 200, strategy="greedy"):
        assert [len(row[name]) for name in ("dice", "held", "boxes")] == [13] * 3
        assert {
            f"box:{box}": str(points)
            for box, points in zip(row["boxes"], row["points"], strict=True)
        }.items() <= row.items()


def test_weighted_estimates_have_no_records(here):
    with pytest.raises(ConfigError, match="records"):
        rollmill.run("yahtzee-game", strategy="perfect", method="splitting", records=5, out="out")
    assert not Path("out").exists()


def test_an_event_named_trial_keeps_its_column_and_the_numbers(here):
    rows = recorded("out", "cards", 3, events={"trial": "count(red | black)"})
    assert [(row["trial_"], row["trial"]) for row in rows] == [(0, "5"), (1, "5"), (2, "5")]


def file_in(folder):
    (file,) = Path(folder).glob("records/[0-9a-f]*")
    return file


def test_blocks_drawn_side_by_side_are_the_rows_of_one_stream_after_another(here, monkeypatch):
    rollmill.run("yahtzee-turn", trials=40_000, records=40_000, workers=1, out="whole")
    monkeypatch.setattr(drawing, "_MOST_BLOCK_ROWS", 1000)
    for workers in 1, 5:
        rollmill.run("yahtzee-turn", trials=40_000, records=1e9, workers=workers, out=str(workers))
    assert file_in("1").read_bytes() == file_in("5").read_bytes()
    assert pq.ParquetFile(file_in("5")).num_row_groups > 30
    assert pq.read_table(file_in("5")).equals(pq.read_table(file_in("whole")))


def test_numbers_stand_beside_text_that_keeps_its_type(here):
    rollmill.run("yahtzee-turn", trials=3000, records=3000, out="out")
    table, text = pq.read_table(file_in("out")), pa.large_string()
    dice = pa.list_(pa.list_(pa.int16()))
    assert dict(zip(table.schema.names, table.schema.types, strict=True)) == {
        **{"trial": pa.int64(), "dice": dice, "held": dice},
        **{"matches": text, "matches_value": pa.int64()},
        **{"reached-on": text, "reached-on_value": pa.int64()},
        **{"experiment": text, "cell": text, "seed": pa.uint64()},
    }
    for row in table.to_pylist():
        assert row["matches_value"] == int(row["matches"])
        assert row["reached-on_value"] == {"1": 1, "2": 2, "3": 3, "never": None}[row["reached-on"]]


def test_a_file_without_numeric_columns_can_be_read_and_is_written_again(here):
    settings = {"trials": 100, "records": 100, "out": "out"}
    expected = rollmill.run("cards", **settings).records()
    current, table = file_in("out").read_bytes(), pq.read_table(file_in("out"))
    older = table.drop_columns(["aces_value", "experiment", "cell", "seed"])
    older = older.replace_schema_metadata({"seed": "0", "trials": "100"})
    pq.write_table(older, file_in("out"), write_page_checksum=True)
    pd.testing.assert_frame_equal(rollmill.load("out").records(), expected)
    rollmill.run("cards", **settings)
    assert file_in("out").read_bytes() == current
    written = file_in("out").stat()
    rollmill.run("cards", **settings | {"trials": 200})
    assert os.path.samestat(written, file_in("out").stat())


STUDY = {
    "trials": 2000,
    "experiment": [
        {"name": "turns", "game": "yahtzee-turn", "sweep": {"rolls": [2, 3]}, "records": 2000},
        {"game": "poker", "sweep": {"cards": [6]}, "records": 7},
        {"game": "thumbs"},
    ],
}


def test_a_frame_has_numbers_and_tells_cells_apart_with_or_without_a_folder(here):
    run = rollmill.run(STUDY, out="out")
    turns = run.records("turns")
    assert list(turns)[:4] == ["experiment", "cell", "rolls", "trial"]
    assert turns.matches.dtype == turns.rolls.dtype == "int64"
    means = run.summary.query("metric == 'matches'")["mean"]
    assert list(turns.groupby("rolls").matches.mean()) == pytest.approx(list(means))
    assert set(turns["reached-on"]) == {"1", "2", "3", "never"}
    both = run.records()
    assert both.experiment.value_counts().to_dict() == {"turns": 4000, "poker": 7}
    assert (both.matches.dtype, set(both.cards_.dropna())) == ("Int64", {6})
    for other in rollmill.load("out"), rollmill.run(STUDY):
        pd.testing.assert_frame_equal(other.records(), both)


def test_asking_for_records_that_are_not_there_says_how_to_get_them(here):
    for run in rollmill.run(STUDY), rollmill.run(STUDY, out="out"), rollmill.load("out"):
        with pytest.raises(ConfigError, match=r'"thumbs" has no records; run it with records = N'):
            run.records("thumbs")
        with pytest.raises(ConfigError, match='Did you mean "turns"'):
            run.records("turn")


def test_damage_anywhere_in_a_file_is_found(here):
    rollmill.run("poker", trials=30, records=30, out="out")
    file = file_in("out")
    whole = file.read_bytes()
    assert not damaged_records(Path("out"))
    with file.open("r+b", buffering=0) as opened:
        for at, byte in enumerate(whole):
            os.pwrite(opened.fileno(), bytes([byte ^ 1 << at % 8]), at)
            assert damaged_records(Path("out")) == [file], at
            os.pwrite(opened.fileno(), bytes([byte]), at)
        assert not damaged_records(Path("out"))
        for size in range(len(whole) - 1, -1, -13):
            opened.truncate(size)
            assert damaged_records(Path("out")) == [file], size


@pytest.mark.parametrize("older", [False, True])
def test_a_zeroed_page_is_named_and_written_again(here, caplog, older):
    settings = {"trials": 20_000, "records": 20_000, "out": "out"}
    rollmill.run("poker", **settings)
    file = file_in("out")
    whole = file.read_bytes()
    if older:
        table = pq.read_table(file).replace_schema_metadata({"seed": "0", "trials": "20000"})
        pq.write_table(table, file, write_page_checksum=True)
    with file.open("r+b") as opened:
        opened.seek(40_960)
        opened.write(bytes(4096))
    with pytest.raises(RunError, match=f"damaged: {file}"):
        rollmill.load("out")
    rollmill.run("poker", **settings)
    assert f"{file} is damaged" in caplog.text
    assert snapshot("out/records") == {file: whole}


def test_a_large_file_is_read_again_only_once_it_has_been_touched(here, monkeypatch):
    monkeypatch.setattr(checksums, "_ALWAYS_READ_BYTES", 100)
    rollmill.run("poker", trials=1000, records=1000, out="out")
    with monkeypatch.context() as patched:
        patched.setattr(checksums, "_adds_up", None)
        assert rollmill.load("out").ok
    before = file_in("out").stat()
    with file_in("out").open("r+b") as opened:
        opened.write(bytes(100))
    os.utime(file_in("out"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert damaged_records(Path("out"))


@pytest.mark.parametrize("mishap", ["stop", "failure"])
def test_a_mishap_while_recording_loses_nothing(here, monkeypatch, mishap):
    rollmill.run("poker", trials=10, records=10, out="out")
    before, control, record = snapshot("out/records"), Control(), Poker.record
    freed = threading.Event()

    def troubled(setup, stream):
        yield next(record(setup, stream))
        if mishap == "failure":
            raise MemoryError("no room")
        control.stop.set()
        freed.wait(60)

    monkeypatch.setattr(Poker, "record", troubled)
    plan = read_plan("poker", {"trials": 1e6}, {"records": 1e6})
    results = operations.play(plan, operations.Placement(here / "out", 2, None, None), control)
    freed.set()
    assert ["no room" in each for each in results.failures] == [True] * (mishap == "failure")
    assert snapshot("out/records") == before
    assert set(pd.read_parquet("out/results.parquet").trials) == {10**6}


def test_a_folder_whose_name_is_not_utf_8_works(here):
    first, second = (Path(os.fsdecode(name)) for name in (b"caf\xe9", b"\xff"))
    for records in 5, 9:
        rollmill.run("poker", trials=10, records=records, out=first)
    operations.merge([first], second)
    assert len(rollmill.load(second).records()) == 9
    cli("run", "poker", "--trials=10", "--set=records=3", "--out", second)
