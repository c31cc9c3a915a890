"""Nothing that is saved gets lost, and what is shared stands alone and names no private path."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import rollmill
from helpers import ROOT, cli, snapshot, write
from rollmill import RunError
from rollmill._api import operations
from rollmill.config import deadline
from rollmill.config.plans import read_plan
from rollmill.games.thumbs import Thumbs
from rollmill.runs import engine
from rollmill.runs.default_folder import default_folder
from rollmill.runs.records import drawing
from rollmill.runs.store import checksums


def records_in(folder):
    return pd.read_parquet(f"{folder}/records")


@pytest.mark.parametrize("fewer", [{"trials": 10, "records": 500}, {"trials": 900, "records": 5}])
def test_running_again_with_less_keeps_the_records(here, fewer):
    rollmill.run("thumbs", trials=900, records=500, out="out")
    before = snapshot("out/records")
    rollmill.run("thumbs", **fewer, out="out")
    assert snapshot("out/records") == before
    assert len(rollmill.load("out").records()) == 500


def test_merged_seeds_keep_all_their_records_and_say_whose_they_are(here):
    for seed, records in (1, 30), (2**64 - 1, 20):
        rollmill.run("thumbs", seed=seed, trials=100, records=records, out=str(records))
    for _ in range(2):
        operations.merge([Path("30"), Path("20")], Path("both"))
    expected = pd.concat([records_in("30"), records_in("20")]).set_index(["seed", "trial"]).total
    for rows in records_in("both"), rollmill.load("both").records():
        totals = rows.set_index(["seed", "trial"]).total
        assert totals.astype(int).to_dict() == expected.astype(int).to_dict()
    rollmill.run("thumbs", seed=2**64 - 1, trials=100, records=40, out="both")
    assert records_in("both").seed.value_counts().to_dict() == {1: 30, 2**64 - 1: 40}


def test_the_records_folder_gives_each_row_its_cell_and_swept_parameters(here):
    sweep = {"players": [2, 3], "raises": ["coin", "uniform"], "fingers": [2]}
    run = rollmill.run("thumbs", sweep=sweep, trials=50, records=50, seed=4, out="out")
    rows = records_in("out")
    # The game has a column `fingers` of its own.
    keys = ["experiment", "cell", "players", "raises"]
    assert set(rows[keys].itertuples(False)) == set(run.results[keys].itertuples(False))
    assert list(rows.fingers.map(len)) == list(rows.players)
    assert (len(rows), set(rows.seed), set(rows.fingers_)) == (200, {4}, {2})


def test_all_files_get_the_same_tags_when_a_config_changes(here, monkeypatch):
    rollmill.run("thumbs", sweep={"players": [2, 3]}, trials=9, records=9, out="out")
    before = records_in("out").set_index(["cell", "trial"]).total
    experiment = {"name": "new", "game": "thumbs", "players": 2, "records": 9}
    experiment["sweep"] = {"raises": ["uniform", "coin"]}
    rollmill.run({"experiment": [experiment]}, trials=9, out="out")
    files = list(Path("out/records").iterdir())
    assert len({pq.read_schema(file).remove_metadata().to_string() for file in files}) == 1
    rows = records_in("out")
    places = rows.groupby("cell").first().fillna({"raises": "", "players": 0})
    assert set(places[["experiment", "raises", "players"]].itertuples(False)) == {
        ("new", "uniform", 0),
        ("new", "coin", 0),
        ("thumbs", "", 3),
    }
    assert rows.set_index(["cell", "trial"]).total[before.index].equals(before)
    assert not checksums.damaged_records(Path("out"))


def test_records_of_an_earlier_release_gain_their_tags_in_a_merge(here):
    old = ROOT / "tests/fixtures/format-2"
    operations.merge([old], Path("out"))
    assert set(records_in("out").experiment) == {"waiting.py", "cards"}
    pd.testing.assert_frame_equal(rollmill.load("out").records(), rollmill.load(old).records())


def test_columns_have_logical_types_and_pages_have_checksums(here, monkeypatch):
    run = rollmill.run("thumbs", trials=5000, records=5000, out="out")
    (file,) = Path("out/records").iterdir()
    content = file.read_bytes()
    # Field 10 of a schema element follows its converted type: text, and 16 signed bits.
    assert b"\x25\x00\x4c\x1c\x00\x00" in content and b"\x4c\xac\x13\x10\x11\x00\x00" in content
    total = pq.ParquetFile(file).metadata.row_group(0).column(3)
    at = total.data_page_offset + total.total_compressed_size // 2
    file.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
    monkeypatch.setattr(checksums, "_adds_up", lambda *_: True)
    with pytest.raises(RunError, match=f"damaged: .*{file.name}"):
        run.records()


def test_a_run_that_counts_until_its_time_is_up_has_written_its_records(here, monkeypatch):
    def seconds_left(_):
        return -99 if list(Path("out").glob("records/*.parquet")) else 3600

    monkeypatch.setattr(deadline.Deadline, "seconds_left", seconds_left)
    monkeypatch.setattr(engine, "_SAVE_SECONDS", 0.1)
    assert len(rollmill.run("thumbs", time="1h", records=9000, out="out").records()) == 9000


def test_time_that_runs_out_while_recording_keeps_the_rows_so_far(here, monkeypatch, caplog):
    record, chunks = Thumbs.record, []

    def noted(setup, stream):
        for chunk in record(setup, stream):
            chunks.append(len(chunk["hit"]))
            yield chunk

    monkeypatch.setattr(Thumbs, "record", noted)
    monkeypatch.setattr(drawing, "_MOST_BLOCK_ROWS", 4096)
    monkeypatch.setattr(deadline.Deadline, "seconds_left", lambda _: -99 if chunks[9:] else 3600)
    rollmill.run("thumbs", time="1h", trials=1e7, records=1e7, workers=1, out="out")
    trials = list(records_in("out").trial)
    assert 0 < len(trials) < 1e7 and trials == list(range(len(trials)))
    assert "time is up before all the records of 1 cell" in caplog.text


def night(path, *players):
    Path(path).parent.mkdir(exist_ok=True)
    write(path, f'trials = 10\n[[experiment]]\ngame = "thumbs"\nsweep.players = {list(players)}')


def run_by_default(target):
    folder = default_folder(read_plan(target), None, Path("results").absolute())
    rollmill.run(target, out=folder)
    return folder.name


def test_a_config_keeps_its_default_folder_and_no_other_takes_it(here):
    night("a/night.toml", 2, 3), night("b/night.toml", 3, 4)
    assert run_by_default("a/night.toml") == "night-0"
    first = snapshot("results/night-0")
    said = cli("run", "b/night.toml").stderr
    assert (
        "night-0 holds the results of a/night.toml" in said and "Saved in results/night-0-2" in said
    )
    assert snapshot("results/night-0") == first
    night("a/night.toml", 5), night("b/night.toml", 6)
    assert [run_by_default(f"{each}/night.toml") for each in "ba"] == ["night-0-2", "night-0"]
    shutil.move("b", "c")
    night("b/night.toml", 7)
    shutil.move("b", "d")
    assert [run_by_default(f"{each}/night.toml") for each in "dc"] == ["night-0-3", "night-0-2"]
    shutil.rmtree("results/night-0")
    assert run_by_default(here / "c/night.toml") == "night-0-2"


def test_a_folder_of_an_earlier_release_stays_with_its_config(here):
    shutil.copytree(ROOT / "tests/fixtures/format-2", "results/study-0")
    study = read_plan(ROOT / "tests/fixtures/format-2-study/study.toml", {"seed": 0})
    night("study.toml", 9)
    names = [
        default_folder(plan, None, here / "results").name
        for plan in (study, read_plan("study.toml"))
    ]
    assert names == ["study-0", "study-0-2"]


def test_no_shared_file_holds_an_absolute_path(here):
    for folder in "private/a", "private/b", "study":
        Path(folder).mkdir(parents=True)
    for number, folder in enumerate("ab"):
        write(f"private/{folder}/bot.py", f"def call(view):\n    return {number}\n")
    write("private/deck.txt", "4 Ace\n6 Other\n")
    write("study/game.py", "def play(chance, table='', sign='/'):\n    return chance.die()\n")
    bots = [f"{here}/private/{folder}/bot.py:call" for folder in "ab"]
    config = f"""trials = 10
        [[experiment]]
        game = "thumbs"
        sweep.strategy = {json.dumps(bots)}
        baseline.strategy = "{bots[0]}"
        records = 2
        [[experiment]]
        game = "{here}/study/game.py"
        table = "{here}/private/deck.txt"
        [[experiment]]
        game = "cards"
        deck = "{here}/private/deck.txt"
        events.aces = "count(Ace)"
    """
    rollmill.run(here / write("study/study.toml", config), out=here / "one")
    operations.merge([here / "one"], here / "out")
    rollmill.load(here / "out").report("out")
    shared = [Path("out", name).read_text() for name in ("manifest.json", "report.html")]
    shared += [str(pq.read_table(file).to_pylist()) for file in here.rglob("*.parquet")]
    assert not [text for text in shared if here.name in text]
    rows = rollmill.load("out").results
    assert set(rows.strategy.dropna()) == {"a/bot.py:call", "b/bot.py:call"}
    assert '{"table": "deck.txt", "sign": "/"}' in set(rows.params[rows.game == "game.py"])


def test_control_characters_are_shown_escaped(here):
    game = (
        'def play(chance):\n    return {"x\\x1b[1m": chance.choice(["a\\x1b[2J", "b\\u202e\\0"])}\n'
    )
    experiment = {"name": "bell\a", "game": write("game.py", game)}
    run = rollmill.run({"experiment": [experiment]}, trials=50, out="out")
    for text in repr(run), run._repr_html_(), run.report("out").read_text():
        assert not set(text) & set("\x1b\a\0\u202e")
        assert all(each in text for each in (r"x\x1b[1m", r"a\x1b[2J", r"b\u202e\x00", r"bell\x07"))
    assert set(run.results.outcome) == {"a\x1b[2J", "b\u202e\0"}
