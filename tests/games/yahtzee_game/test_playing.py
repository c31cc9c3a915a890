import hashlib
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from games.yahtzee_game.scorecard import (
    Scorecard,
    assert_follows_the_rules,
    by_metric,
    prepare,
    recorded_games,
    stream,
    turns_of,
)
from rollmill.games.yahtzee_game.playing.dice import redraw_spare_words

PINNED = {
    "optimal": "ade2bd05b49f7a83",
    "greedy": "c63a457ce40b4fca",
    "chase": "21c9f1070b589aae",
    "perfect": "ad0ba73755e54910",
}


def fingerprint(counts):
    return hashlib.sha256(repr(counts).encode()).hexdigest()[:16]


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env={**os.environ, **environment}, text=True).strip()


@pytest.mark.parametrize("strategy", PINNED)
def test_a_seed_gives_the_counts_that_it_always_has(strategy):
    assert fingerprint(prepare(strategy=strategy).count(stream(), 10_000)) == PINNED[strategy]


def test_counts_do_not_depend_on_what_the_thread_played_before():
    def in_a_new_thread(setup, trials):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(setup.count, stream(), trials).result()

    empty, low, high = prepare(), prepare(filled={"ones": 1}), prepare(filled={"ones": 4})
    for setup, trials in (empty, 9000), (low, 9000), (low, 100), (high, 5000), (empty, 100):
        assert setup.count(stream(), trials) == in_a_new_thread(setup, trials)


def test_a_cpu_without_wide_vectors_solves_and_plays_the_same(tmp_path):
    code = """if True:
        from rollmill.games.yahtzee_game import GAME
        from rollmill.sampling.streams import open_stream
        setup = GAME.prepare(GAME.parameters(), None)
        print(setup.count(open_stream(7, "0123456789abcdef", 0), 10_000), setup._policy.digest())
    """
    generic = {"NUMBA_CPU_NAME": "generic", "ROLLMILL_CACHE_DIR": str(tmp_path)}
    setup = prepare()
    assert (
        run_python(code, **generic) == f"{setup.count(stream(), 10_000)} {setup._policy.digest()}"
    )


def test_preparing_a_built_in_strategy_leaves_numba_unloaded():
    code = """if True:
        import sys
        from rollmill.games.yahtzee_game import GAME
        for strategy in GAME.strategies:
            GAME.prepare(GAME.parameters(strategy=strategy), None)
        print("numba" in sys.modules)
    """
    assert run_python(code) == "False"


@pytest.mark.parametrize(
    "trials", [0, 1, 255, 257, 700, 1024, 1025, 4096, 4097, 9000, 2**17 + 4097]
)
def test_records_are_the_trials_that_are_counted(trials):
    setup = prepare()
    source = setup.record(stream())
    blocks = [next(source) for _ in range(trials // 4096 + 1)]
    counts = by_metric(setup, setup.count(stream(), trials))
    for metric in setup.metrics:
        outcomes = np.concatenate([block[metric.name] for block in blocks])[:trials]
        assert np.bincount(outcomes, minlength=len(metric.outcomes)).tolist() == counts[metric.name]


@pytest.mark.parametrize(
    ("rules", "strategy"),
    [
        ("official", "chase"),
        ("official", "perfect"),
        ("free-joker", "optimal"),
        ("no-joker", "optimal"),
        ("yatzy", "optimal"),
    ],
)
def test_recorded_games_replay_by_the_rules(rules, strategy):
    games = recorded_games(prepare(rules=rules, strategy=strategy))
    with_several_yahtzees = [game for game in games if int(game["yahtzees"]) >= 2]
    assert len(with_several_yahtzees) > 100
    for game in games[:100] + with_several_yahtzees:
        assert_follows_the_rules(game, Scorecard(rules))


def test_chase_keeps_the_largest_group_and_stays_with_a_held_pair():
    for game in recorded_games(prepare(strategy="chase"))[:300]:
        for dice, held, _ in turns_of(game):
            for shown, before, kept in zip(dice, [[], held[0]], held, strict=False):
                size, _, face = max((shown.count(die), die in before, die) for die in shown)
                assert kept == ([face] * size if size > 1 else [])


@pytest.mark.parametrize("result", [0, 1, 2, 3, 4000, 7775])
def test_every_result_keeps_the_same_number_of_words(result):
    first, stop = (-(-edge * 2**32 // 6**5) for edge in (result, result + 1))
    words = np.arange(first, stop).astype(np.uint32)
    redrawn = words.copy()
    redraw_spare_words(stream(), redrawn)
    assert np.count_nonzero(redrawn == words) == 2**32 // 6**5


def test_a_setup_that_has_played_still_pickles_small():
    setup = prepare()
    counts = setup.count(stream(), 1000)
    pickled = pickle.dumps(setup)
    assert len(pickled) < 50_000
    assert pickle.loads(pickled).count(stream(), 1000) == counts


def test_threads_share_a_setup():
    setup = prepare(rules="plain", strategy="greedy")
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda batch: setup.count(stream(batch), 20_000), range(4)))
    assert together == [setup.count(stream(batch), 20_000) for batch in range(4)]


def test_perfect_is_greedy_where_1575_cannot_happen():
    perfect, greedy = (prepare(rules="no-joker", strategy=name) for name in ("perfect", "greedy"))
    assert perfect.identity == greedy.identity
    assert perfect.params["strategy"] == "perfect"
