from pathlib import Path

import pandas as pd

import rollmill
import rollmill.games
from rollmill.bench.timing import find_benchmarks
from rollmill.report import catalogue


def test_a_new_folder_is_a_game_everywhere(here, monkeypatch):
    folders = [*rollmill.games.__path__, str(Path(__file__).parent)]
    monkeypatch.setattr(rollmill.games, "__path__", folders)
    claim = {"where": {"tosses": 3}, "outcome": 2, "value": "2/8"}
    settings = {"sweep": {"tosses": [3, 20]}, "claim": [claim], "records": 500}
    run = rollmill.run("Coin_Run", trials=1e6, out="out", **settings)
    assert (run.ok, list(run.claims.verdict)) == (True, ["holds"])
    assert len(pd.read_parquet("out/records")) == 1000
    assert run.plot().get_axes()
    assert "The longest run of heads" in "\n".join(catalogue.overview())
    assert list(find_benchmarks(["coin"])) == ["coin-run"]
    monkeypatch.undo()
    assert rollmill.load(here / "out").results.equals(run.results)
