"""Start, resume and extend give the counts of one plain run."""

import json
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollmill
from helpers import counts, snapshot, write
from rollmill import ConfigError, RunError
from rollmill._api import operations
from rollmill.config.plans import read_plan
from rollmill.games.model import Setup
from rollmill.games.poker import GAME, Poker
from rollmill.runs.engine import Control

SWEEP = {"experiment": [{"game": "poker", "sweep": {"cards": [5, 6]}}, {"game": "thumbs"}]}


@contextmanager
def trials_played(after_each=lambda played: None):
    played, count = [], Poker.count

    def counting(setup, stream, trials):
        played.append(trials)
        after_each(played)
        return count(setup, stream, trials)

    with patch.object(Poker, "count", counting), patch.object(Poker, "compile"):
        yield played


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(Setup, "pace", lambda setup, _: setattr(setup, "batch_trials", 8192))


def stopped_early(batches, out, trials, shard=None):
    control = Control()
    with trials_played(lambda played: len(played) >= batches and control.stop.set()):
        place = operations.Placement.read(out, 2, shard, None)
        operations.play(read_plan(SWEEP, {"trials": trials}), place, control)


STEPS = st.tuples(
    st.integers(0, 2),
    st.sampled_from([None, "1/2", "2/2", "1/3", "2/3", "3/3"]),
    st.integers(1, 300_000) | st.sampled_from([4096, 65_536, 8192 * 11]),
    st.sampled_from([1, 4, 15, 1000]),
    st.booleans(),
)


@settings(max_examples=60)
@given(st.lists(STEPS, min_size=1, max_size=6), st.integers(1, 300_000))
def test_any_mix_of_stop_extend_shard_and_merge(small_batches, tmp_path_factory, steps, trials):
    root = tmp_path_factory.mktemp("mix")
    for folder, shard, total, batches, merge in steps:
        stopped_early(batches, root / str(folder), total, shard)
        if merge:
            operations.merge([root / str(folder)], root / str((folder + 1) % 3))
    operations.merge(sorted(root.iterdir()), root / "all")
    finished = rollmill.run(SWEEP, trials=trials, out=root / "all")
    assert counts(finished) == counts(rollmill.run(SWEEP, trials=trials, workers=1))
    assert counts(rollmill.load(root / "all")) == counts(finished)


def test_a_stop_reports_an_unbroken_prefix(small_batches, here):
    control, batches, count = Control(), Counter(), Poker.count

    def stopping_once_both_are_under_way(setup, stream, trials):
        batches[id(setup)] += 1
        if len(batches) == 2 and min(batches.values()) >= 15:
            control.stop.set()
        return count(setup, stream, trials)

    stopping = patch.object(Poker, "count", stopping_once_both_are_under_way)
    with stopping, patch.object(Poker, "compile"):
        place = operations.Placement.read(here / "out", 2, None, None)
        operations.play(read_plan(SWEEP, {"trials": 10**12}), place, control)
    stopped = rollmill.load("out").results
    for cards in 5, 6:
        rows = stopped[stopped.cards == cards]
        again = rollmill.run("poker", cards=cards, trials=rows.trials.iloc[0]).results
        assert list(again["count"]) == list(rows["count"])


def test_extending_plays_only_what_is_missing(small_batches, here):
    rollmill.run("poker", trials=100_000, out="out")
    with trials_played() as played:
        rollmill.run("poker", trials=100_000, out="out")
        assert not played
        rollmill.run("poker", trials=200_000, out="out")
    assert sum(played) == 200_000 - 12 * 8192


def test_fewer_trials_are_shown_exactly_and_nothing_is_deleted(here):
    large = rollmill.run("poker", trials=10**6, out="out")
    assert counts(rollmill.run("poker", trials=7777, out="out")) == counts(
        rollmill.run("poker", trials=7777)
    )
    assert set(rollmill.load("out").results.trials) == {7777}
    with trials_played() as played:
        assert counts(rollmill.run("poker", trials=10**6, out="out")) == counts(large)
    assert not played


def test_renaming_reordering_and_changing_back_replay_nothing(here):
    first = rollmill.run(SWEEP, trials=1e5, out="out")
    assert set(rollmill.run("poker", cards=7, trials=1e5, out="out").results.params) == {
        '{"cards": 7, "deck": "standard"}'
    }
    renamed = [each | {"name": f"n{at}"} for at, each in enumerate(reversed(SWEEP["experiment"]))]
    with trials_played() as played:
        assert counts(rollmill.run({"experiment": renamed}, trials=1e5, out="out")) == counts(first)
    assert not played


def test_editing_a_strategy_makes_a_new_cell(here):
    cells = []
    for kept in "[]", "list()", "turn.dice":
        write("mine.py", f"def keep(turn): return {kept}")
        run = rollmill.run("yahtzee-turn", strategy="mine.py:keep", trials=1000, out="out")
        cells.append(run.results.cell[0])
        assert set(run.results.trials) == {1000}
    assert cells[0] == cells[1] != cells[2]


def test_two_experiments_may_ask_for_one_cell_at_different_sizes():
    both = [{"game": "poker", "name": str(trials), "trials": trials} for trials in (9000, 5000)]
    results = rollmill.run({"experiment": both}).results
    for trials in 5000, 9000:
        alone = rollmill.run("poker", trials=trials).results
        assert list(results[results.trials == trials]["count"]) == list(alone["count"])


def test_an_older_version_of_a_game_is_readable_and_never_pooled(here, monkeypatch, caplog):
    old = rollmill.run("poker", trials=5000, out="old")
    operations.merge([Path("old")], Path("copy"))
    monkeypatch.setitem(vars(GAME), "version", 99)
    assert counts(rollmill.load("old")) == counts(old)
    new = rollmill.run("poker", trials=5000, out="copy")
    assert "start afresh" in caplog.text
    operations.merge([Path("old"), Path("copy")], Path("both"))
    assert counts(rollmill.load("both")) == counts(old) | counts(new)
    assert len(counts(old) | counts(new)) == 20


def test_another_seed_is_refused(here):
    rollmill.run("poker", trials=10, out="out")
    before = snapshot("out")
    with pytest.raises(ConfigError, match=r"holds seed 0, not 1.*--out.*merge"):
        rollmill.run("poker", trials=10, seed=1, out="out")
    assert snapshot("out") == before


@pytest.mark.parametrize("watch", [None, {"metric": "hand", "outcome": "flush"}])
def test_precision_stops_at_the_same_count_however_it_is_reached(here, watch):
    budget = {"precision": "2%", "watch": watch} if watch else {"precision": 0.001}
    results = rollmill.run("poker", workers=1, **budget).results
    rows = results[results.outcome == "flush"] if watch else results
    share = ((rows.ci_high - rows.ci_low) / 2 / (0.02 * rows.estimate if watch else 0.001)).max()
    assert 0.7 < share <= 1
    rollmill.run("poker", trials=3e7, out="out")
    assert rollmill.run("poker", workers=3, out="out", **budget).results.equals(results)
    assert rollmill.load("out").results.equals(results)
    assert set(rollmill.run("poker", trials=5000, **budget).results.trials) == {5000}


def test_watching_what_cannot_happen_is_refused():
    watch = {"metric": "matches", "outcome": 1}
    with pytest.raises(ConfigError, match="cannot happen"):
        rollmill.run("yahtzee-turn", dice=7, precision="1%", watch=watch)


def test_a_time_limit_leaves_every_cell_with_data(monkeypatch):
    monkeypatch.setattr("rollmill.config.deadline._GRACE_SECONDS", 300)
    results = rollmill.run("thumbs", sweep={"players": range(1, 41)}, time="0.01s").results
    assert results.cell.nunique() == 40
    assert results.trials.min() > 0


def test_one_failing_cell_does_not_stop_the_others(here):
    with (
        patch.object(Poker, "count", side_effect=MemoryError("no room")),
        pytest.raises(RunError, match="no room"),
    ):
        rollmill.run(SWEEP, trials=1e6, out="out")
    trials = rollmill.load("out").results.groupby("game").trials.max()
    assert trials.to_dict() == {"poker": 0, "thumbs": 10**6}
    assert counts(rollmill.run(SWEEP, trials=1e6, out="out")) == counts(
        rollmill.run(SWEEP, trials=1e6)
    )


def test_a_night_of_trials_stays_small(here, monkeypatch):
    # The kernel is left out, and batches made large, so that only the bookkeeping is real.
    monkeypatch.setattr(Setup, "pace", lambda setup, _: setattr(setup, "batch_trials", 2**35))
    monkeypatch.setattr(Poker, "count", lambda setup, stream, trials: [trials] + [0] * 9)
    assert rollmill.run("poker", trials=1e14, out="out").results["count"][0] == 10**14
    files = snapshot("out")
    assert len(files) == 10
    assert sum(map(len, files.values())) < 100_000


def test_a_thousand_cells_share_one_compiled_kernel(here):
    from rollmill.games.thumbs import kernel

    sweep = {"raises": [[1, 1, weight] for weight in range(1, 1001)]}
    run = rollmill.run("thumbs", sweep=sweep, trials=5000, out="out")
    assert (run.ok, run.results.cell.nunique(), len(kernel._play.signatures)) == (True, 1000, 1)
    assert len(json.loads(Path("out/manifest.json").read_text())["cells"]) == 1000
    assert len(snapshot("out")) == 10
