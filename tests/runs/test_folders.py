"""Folders that are damaged, foreign, littered or newer."""

import json
from pathlib import Path

import pytest

import rollmill
from helpers import cli, counts, snapshot, write
from rollmill import ConfigError, RunError
from rollmill._api import operations


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("harm", [flip_a_bit, lambda content: content[:-1], lambda content: b""])
@pytest.mark.parametrize("pattern", ["counts.1", "counts.2", "counts.*", "view.*", "*.[12]"])
def test_damage_is_named_set_aside_and_played_again(here, caplog, pattern, harm):
    first = rollmill.run("poker", trials=1e5, out="out")
    files = sorted(Path("out/batches").glob(pattern))
    for file in files:
        file.write_bytes(harm(file.read_bytes()))
    with pytest.raises(RunError, match=f"damaged.*{files[0].name}"):
        rollmill.load("out")
    with pytest.raises(RunError, match="damaged"):
        operations.merge([Path("out")], Path("merged"))
    assert counts(rollmill.run("poker", trials=1e5, out="out")) == counts(first)
    assert all(f"{file} is damaged" in caplog.text for file in files)
    assert len(list(here.rglob("*.damaged-1"))) == len(files)
    assert counts(rollmill.load("out")) == counts(first)


def test_a_damaged_manifest_is_written_again(here):
    first = rollmill.run("poker", trials=1e5, out="out")
    write("out/manifest.json", '{"program": "roll')
    assert "manifest.json" in cli("compare", "out", code=3).stderr
    assert counts(rollmill.run("poker", trials=1e5, out="out")) == counts(first)
    assert json.loads(Path("out/manifest.json").read_text())["format_version"] == 3


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json", "batches/notes.txt"])
def test_a_foreign_folder_is_left_untouched(here, name):
    Path("out", name).parent.mkdir(parents=True)
    write(Path("out", name), "{}")
    with pytest.raises(ConfigError, match="not a rollmill results folder"):
        rollmill.run("poker", trials=10, out="out")
    assert snapshot("out") == {Path("out", name): b"{}"}


def test_a_newer_format_is_refused_by_name(here):
    rollmill.run("poker", trials=10, out="out")
    manifest = json.loads(Path("out/manifest.json").read_text())
    write("out/manifest.json", json.dumps(manifest | {"format_version": 7}))
    before = snapshot("out")
    for attempt in lambda: rollmill.load("out"), lambda: rollmill.run("poker", out="out"):
        with pytest.raises(ConfigError, match="format version 7"):
            attempt()
    assert snapshot("out") == before


def test_reading_a_folder_runs_no_strategy(here):
    write("mine.py", "open('ran', 'w').close()\ndef keep(turn): return []")
    rollmill.run("yahtzee-turn", strategy="mine.py:keep", trials=10, out="out")
    Path("ran").unlink()
    for command in ["compare"], ["report"], ["merge", "--out=merged"]:
        cli(*command, "out")
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", [".DS_Store", "._0123456789abcdef.parquet", "Thumbs.db"])
def test_what_file_managers_leave_is_ignored(here, name):
    for place in "empty", "begun", "begun/batches":
        Path(place).mkdir()
        write(Path(place, name), "litter")
    for folder in "empty", "begun":
        run = rollmill.run("poker", trials=10, records=10, out=folder)
        write(Path(folder, "records", name), "litter")
        assert counts(rollmill.load(folder)) == counts(run)
    operations.merge([Path("empty")], Path("begun"))
    assert {file.read_text() for file in here.rglob(name)} == {"litter"}


def test_a_manifest_that_appears_while_a_folder_is_read_is_not_damaged(here, monkeypatch):
    from rollmill.runs.store import reading

    rollmill.run("thumbs", trials=10, out="out")
    manifest = (here / "out/manifest.json").rename(here / "aside")
    open_to_read = reading.open_to_read

    def open_just_too_early(path):
        if path.name == "manifest.json" and manifest.exists():
            manifest.rename(path)
            raise FileNotFoundError
        return open_to_read(path)

    monkeypatch.setattr(reading, "open_to_read", open_just_too_early)
    assert set(rollmill.load("out").results.trials) == {10}
