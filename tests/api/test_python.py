import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rollmill
from helpers import counts


def test_the_public_names_are_few():
    assert dir(rollmill) == [
        "ConfigError",
        "Run",
        "RunError",
        "__version__",
        "advise",
        "check",
        "exact",
        "formula",
        "load",
        "replay",
        "run",
    ]
    with pytest.raises(AttributeError):
        rollmill.simulate  # noqa: B018


def test_a_run_writes_nothing_unless_asked(here):
    run = rollmill.run(
        "yahtzee-turn", strategy=lambda turn: turn.dice[-1:], sweep={"rolls": [2, 4]}, trials=1e4
    )
    assert not list(here.iterdir())
    assert (run.ok, list(run.summary.rolls), len(run.claims)) == (True, [2, 4], 0)
    assert json.loads(run.results.params[0])["strategy"] == "<lambda>"
    assert "<table>" in run._repr_html_()
    assert run.plot(metric="matches").get_axes()[0].get_xlabel() == "matches"
    with pytest.raises(rollmill.ConfigError, match="unknown experiment"):
        run.plot("absent")


def test_runs_in_several_threads_at_once_give_the_same_counts():
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: counts(rollmill.run("tour", trials=1e6)), range(3)))
    assert runs == [counts(rollmill.run("tour", trials=1e6))] * 3


def test_a_script_needs_no_main_guard_and_keeps_its_settings(here):
    script = """if True:
        import gc, logging, os, random, signal, sys
        import matplotlib, numba, numpy

        def settings():
            handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)))
            own = {key: value for key, value in os.environ.items() if "NUMBA" in key}
            plots = [matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"]
            seeds = random.getstate(), numpy.random.get_state()[1].tolist()
            python = list(sys.path), gc.get_threshold(), list(logging.root.handlers)
            return handlers, own, plots, seeds, python, numba.config.CACHE_DIR, numpy.geterr()

        before = settings()
        import rollmill
        rollmill.run("tour", trials=1e4, workers=2).plot()._repr_png_()
        print(settings() == before, "matplotlib.pyplot" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


@pytest.mark.parametrize("game", ["lottery", "yahtzee-turn", "cards", "thumbs"])
def test_a_rows_params_can_be_played_again(game):
    first = rollmill.run(game, trials=np.int64(1000))
    again = rollmill.run(game, trials=1000, **json.loads(first.results.params[0]))
    assert counts(again) == counts(first)


def test_a_sweep_takes_arrays():
    assert list(
        rollmill.exact("thumbs", table="summary", sweep={"players": np.arange(2, 5)}).exact_mean
    ) == [2, 3, 4]


def test_swept_lambdas_get_labels_of_their_own():
    sweep = {"strategy": [lambda turn: [], lambda turn: turn.dice[-1:]]}
    summary = rollmill.exact("yahtzee-turn", table="summary", sweep=sweep)
    assert list(summary.strategy) == ["<lambda> 1", "<lambda> 2"]
