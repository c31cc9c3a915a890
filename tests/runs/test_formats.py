"""Folders that earlier releases wrote. The fixtures are never regenerated."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rollmill
from helpers import ROOT, counts, snapshot
from rollmill import RunError
from rollmill._api import operations
from rollmill.config.plans import read_plan
from rollmill.games import find_game
from rollmill.runs.store import format3
from rollmill.runs.store.files import unseal
from rollmill.runs.tasks import Task

FORMAT_1, FORMAT_2, FORMAT_3 = (ROOT / f"tests/fixtures/format-{number}" for number in (1, 2, 3))
STUDY = ROOT / "tests/fixtures/format-2-study/study.toml"
# The seed and trials of the first, and a cell that it holds.
SEED, TRIALS, POKER = 11, 10_000, "d0be5880bb0f9dcd"
# As commit 67267d9 names them.
RELEASED = json.loads(Path(__file__).with_name("released_cells.json").read_text())


def manifest_of(folder):
    return json.loads(Path(folder, "manifest.json").read_text())


def is_migrated(folder):
    firsts = {unseal(file.read_bytes())[0] for file in Path(folder).glob("batches/*.[12]")}
    return firsts == {format3.TAG} and manifest_of(folder)["format_version"] == 3


def current_config(folder):
    """The folder's config, without the games whose version has risen since."""
    manifest = manifest_of(folder)
    cells = manifest["cells"]
    risen = {each["game"] for each in cells if find_game(each["game"]).version != each["version"]}
    experiments = [each for each in manifest["config"]["experiment"] if each["game"] not in risen]
    return manifest["config"] | {"experiment": experiments}


def without_its_view(folder):
    shutil.copytree(FORMAT_1, folder)
    for file in Path(folder).glob("batches/view.*"):
        file.unlink()
    return Path(folder)


@pytest.mark.parametrize("released", RELEASED, ids=lambda each: each["cell"])
def test_a_released_cell_keeps_its_id_unless_its_game_has_a_new_version(released):
    cell = read_plan({"experiment": [released["experiment"]]}, to_play=False).entries[0].cell
    assert (cell.id == released["cell"]) == (cell.version == released["version"])


@pytest.mark.parametrize("table", ["results", "summary", "claims"])
def test_format_1_opens_whole(table):
    stored = pd.read_parquet(FORMAT_1 / f"{table}.parquet")
    opened = getattr(rollmill.load(FORMAT_1), table)
    assert len(stored)
    if table == "claims":
        # It was written with too small a figure for a claim about a mean.
        means = stored.outcome == "mean"
        assert all(opened.trials_to_tell[means] > stored.trials_to_tell[means])
        stored.loc[means, "trials_to_tell"] = opened.trials_to_tell
    pd.testing.assert_frame_equal(opened[stored.columns], stored, rtol=1e-6, atol=0)


@pytest.mark.parametrize("table", ["results", "summary", "claims", "answers"])
def test_format_2_opens_whole(table):
    stored = pd.read_parquet(FORMAT_2 / f"{table}.parquet")
    opened = getattr(rollmill.load(FORMAT_2), table)
    assert len(stored)
    if table == "results":
        # A chance that a cut-off tail could outweigh is now given by its bounds.
        opened["exact"] = opened.exact.fillna(opened.exact_low)
    pd.testing.assert_frame_equal(opened[stored.columns], stored, rtol=1e-6, atol=0)


@pytest.mark.parametrize("table", ["results", "summary", "claims", "answers"])
def test_format_3_opens_whole(table):
    stored = pd.read_parquet(FORMAT_3 / f"{table}.parquet")
    opened = getattr(rollmill.load(FORMAT_3), table)
    assert len(stored)
    pd.testing.assert_frame_equal(opened[stored.columns], stored, rtol=1e-6, atol=0)


def test_format_3_keeps_records_and_merges_with_itself(here):
    operations.merge([FORMAT_3, shutil.copytree(FORMAT_3, here / "copy")], Path("out"))
    merged = rollmill.load("out")
    pd.testing.assert_frame_equal(merged.answers, rollmill.load(FORMAT_3).answers)
    assert merged.records().experiment.value_counts().to_dict() == {"thumbs": 40, "queue": 20}


def test_format_2_keeps_notes_conditions_and_records():
    run = rollmill.load(FORMAT_2)
    text = " ".join(repr(run).split())
    assert "uk-lotto is one round" in text
    assert "Given rolls >= least (waiting.py, line 5), which has a chance of 83.3333%" in text
    records = run.records()
    assert records.experiment.value_counts().to_dict() == {"waiting.py": 20, "cards": 20}
    assert records.rolls.min() == 2 and records.aces.min() == 1


def test_format_2_extends_while_its_games_keep_their_versions(here, monkeypatch):
    shutil.copytree(FORMAT_2, "out")
    stored = {(each["game"], each["version"]) for each in manifest_of("out")["cells"]}
    current = [
        entry.cell.id
        for entry in read_plan(STUDY).entries
        # The UK Lotto has had a second round since, which makes it another cell.
        if (entry.cell.game, entry.cell.version) in stored and entry.experiment != "lottery"
    ]
    played, play = set(), Task.play
    with monkeypatch.context() as patched:
        patched.setattr(Task, "play", lambda task, s: played.add(task.track.cell) or play(task, s))
        rollmill.run(STUDY, out="out")
    assert current and played.isdisjoint(current)
    extended = rollmill.run(STUDY, trials=20_000, out="out")
    assert counts(extended) == counts(rollmill.run(STUDY, trials=20_000))
    # A cell of an older version starts afresh, and its old results can still be read.
    before, after = (rollmill.load(each).results for each in (FORMAT_2, "out/superseded"))
    assert "waiting.py" in set(after.experiment) and set(after.cell).isdisjoint(current)
    columns = ["cell", "metric", "outcome", "count", "exact"]
    kept = before[before.cell.isin(after.cell)].reset_index()
    pd.testing.assert_frame_equal(after[columns], kept[columns])
    assert is_migrated("out")


@pytest.mark.parametrize(("source", "target"), [("old", "new"), ("new", "old")])
def test_format_2_merges_in_both_directions(here, source, target):
    old = counts(rollmill.load(shutil.copytree(FORMAT_2, "old")))
    new = counts(rollmill.run("thumbs", players=9, seed=99, trials=10, out="new"))
    operations.merge([Path(source)], Path(target))
    assert counts(rollmill.load(target)) == old | new
    assert len(rollmill.load(target).records()) == 40 and is_migrated(target)


def test_reading_format_1_changes_nothing_in_it(here):
    old = Path(shutil.copytree(FORMAT_1, "old"))
    before = snapshot(old), [file.stat().st_mtime_ns for file in (old, *old.rglob("*"))]
    run = rollmill.load(old, ask="hand >= flush")
    assert len(run.answers) == 1
    assert list(run.records().trial) == list(range(20))
    operations.merge([old], Path("merged"))
    operations.preview(read_plan("poker", {"seed": SEED}), operations.Placement(old, 1, None, None))
    assert (snapshot(old), [file.stat().st_mtime_ns for file in (old, *old.rglob("*"))]) == before


def test_run_migrates_format_1_and_extends_it(here, monkeypatch):
    shutil.copytree(FORMAT_1, "out")
    config = current_config("out")
    with monkeypatch.context() as patched:
        patched.setattr("rollmill.runs.tasks.Task.play", None)
        resumed = counts(rollmill.run(config, out="out"))
    assert resumed and resumed.items() <= counts(rollmill.load(FORMAT_1)).items()
    assert is_migrated("out")
    new, old = (pd.read_parquet(f"{each}/records/{POKER}.parquet") for each in ("out", FORMAT_1))
    pd.testing.assert_frame_equal(new[old.columns], old)
    extended = rollmill.run(config, trials=50_000, out="out")
    assert counts(extended) == counts(rollmill.run(config, trials=50_000))


@pytest.mark.parametrize(("source", "target"), [("old", "new"), ("new", "old")])
def test_the_formats_merge_in_both_directions(here, source, target):
    shutil.copytree(FORMAT_1, "old")
    longer = counts(rollmill.run("poker", seed=SEED, trials=30_000, out="new"))
    operations.merge([Path(source)], Path(target))
    assert counts(rollmill.load(target)) == counts(rollmill.load(FORMAT_1)) | longer
    assert is_migrated(target)


@pytest.mark.parametrize(("source", "target"), [("old", "new"), ("new", "old")])
def test_format_1_with_a_lost_view_merges_and_loses_nothing(here, monkeypatch, source, target):
    without_its_view("old")
    other = rollmill.run("poker", seed=1, trials=500, out="new").results
    operations.merge([Path(source)], Path(target))
    released = rollmill.load(FORMAT_1).results
    expected = other["count"].to_numpy() + released[released.cell == POKER]["count"].to_numpy()
    assert list(pd.read_parquet(f"{target}/results.parquet")["count"]) == list(expected)
    # The counts of cells that nothing listed are read once a config lists them.
    monkeypatch.setattr("rollmill.runs.tasks.Task.play", None)
    config = current_config(FORMAT_1)
    config["experiment"] = [each for each in config["experiment"] if each["game"] != "poker"]
    found = counts(rollmill.run(config, out=target))
    assert found and found.items() <= counts(rollmill.load(FORMAT_1)).items()


def test_a_lost_view_is_named(here):
    with pytest.raises(RunError, match=r"view\.1 is missing, but the counts are there"):
        rollmill.load(without_its_view("old"))


KILLED_AT_EVERY_RENAME = f"""
import itertools, os, shutil, sys
from pathlib import Path
import rollmill
from rollmill._api import operations

def run(out):
    rollmill.run("poker", seed={SEED}, trials={TRIALS}, records=20, workers=1, out=out)

run("new")
step = run if sys.argv[1] == "run" else lambda out: operations.merge([Path("new")], out)
for fatal in itertools.count():
    out = shutil.copytree(sys.argv[2], Path("killed", str(fatal)))
    if not os.fork():
        renames, replace = iter(range(fatal, -1, -1)), os.replace
        os.replace = lambda *paths: replace(*paths) if next(renames) else os.kill(os.getpid(), 9)
        step(out)
        os._exit(0)
    if os.wait()[1] != 9:
        break
"""


@pytest.mark.parametrize("command", ["run", "merge"])
def test_a_kill_at_any_write_of_the_migration_loses_nothing(here, command):
    script = [sys.executable, "-c", KILLED_AT_EVERY_RENAME, command, str(FORMAT_1)]
    subprocess.run(script, check=True, capture_output=True, timeout=300)
    whole = operations.read_results(FORMAT_1)
    folders = list(Path("killed").iterdir())
    assert len(folders) > 12
    for folder in folders:
        found = operations.read_results(folder)
        assert found.view.cells.keys() == whole.view.cells.keys()
        for track in whole.ledger.tracks():
            assert found.ledger.totals(track) == whole.ledger.totals(track)
        # An earlier release, which goes by the manifest, must not meet a file that it cannot read.
        if manifest_of(folder)["format_version"] == 1:
            kept = {file.relative_to(folder): data for file, data in snapshot(folder).items()}
            saved = [file for file in kept if file.suffix in (".1", ".2")]
            assert all(kept[file] == (FORMAT_1 / file).read_bytes() for file in saved)
        operations.merge([FORMAT_1], folder)
        assert counts(rollmill.load(folder)) == counts(rollmill.load(FORMAT_1))
        assert is_migrated(folder)
        assert not list(folder.rglob("*.tmp"))
