"""Each game's joint counts against its records, and its joint chances against its counts."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from helpers import prepare, stream
from rollmill.games.together import from_records, play_together

EVENTS = {
    "aces": "count(ace)",
    "lead": "count(hearts) - count(face, first=3)",
    "red": "count(hearts) + count(diamonds) >= 3",
    "opens": ["ace", "hearts"],
}
CASES = [
    ("cards", {"events": EVENTS}, [("aces", "lead"), ("aces", "opens", "red")]),
    ("cards", {"events": EVENTS, "given": "count(face) >= 1"}, [("aces", "lead", "opens", "red")]),
    ("thumbs", {"players": 3, "strategy": "mixed"}, [("hit", "total")]),
    ("thumbs", {"raises": [1, 2, 4]}, [("hit", "total")]),
    ("thumbs-match", {"hands": 1}, [("calls", "winner")]),
    ("lottery", {"preset": "uk-lotto", "prizes": {"3": 5, "2": 1}}, [("payout", "tier")]),
    ("lottery", {"prizes": {"4": 10, "3+1": 2}}, [("payout", "tier")]),
    ("yahtzee-turn", {}, [("matches", "reached-on")]),
    ("yahtzee-turn", {"strategy": "optimal", "goal": "full-house"}, [("matches", "reached-on")]),
    ("yahtzee-turn", {"dice": 7, "goal": "large-straight"}, [("matches", "reached-on")]),
    (
        "holdem",
        {"hands": ["AsKs", "QQ", "7h6h"], "board": "Qs7d2s"},
        [("hand:1", "share:2"), ("hand:1", "hand:3", "share:1")],
    ),
    (
        "yahtzee-game",
        {"strategy": "greedy"},
        [("score", "upper-bonus"), ("box:chance", "yahtzees")],
    ),
]


def rows_of(parts, group):
    rows = Counter()
    for columns, repeats in parts:
        names = [np.array(columns[name].names)[columns[name].codes].tolist() for name in group]
        for *row, count in zip(*names, repeats.tolist(), strict=True):
            rows[tuple(row)] += count
    return rows


@pytest.mark.parametrize(("game", "settings", "groups"), CASES, ids=lambda each: str(each)[:24])
def test_joint_counts_are_those_of_the_very_trials_that_are_played(game, settings, groups):
    setup, trials = prepare(game, **settings), 70_001 if game != "thumbs-match" else 5001
    counts, joint = play_together(setup, stream(), trials, groups)
    recorded = from_records(setup.metrics, trials, setup.record(stream()), groups)
    assert counts == setup.play(stream(), trials) == recorded.counts
    for group in groups:
        assert rows_of(joint[group], group) == rows_of(recorded.joint[group], group)


@pytest.mark.parametrize(
    ("game", "settings", "groups"), CASES[:-1], ids=lambda each: str(each)[:24]
)
def test_joint_chances_add_up_to_each_metrics_own_and_fit_the_trials(game, settings, groups):
    setup = prepare(game, **settings)
    alone = setup.solve().distributions
    counts, joint = play_together(setup, stream(), 2**20, groups)
    for group in groups:
        chances = setup.solve_together(group).chances
        for place, name in enumerate(group):
            margin = Counter()
            for row, chance in chances.items():
                margin[row[place]] += chance
            assert margin == alone[name].chances
        rows = rows_of(joint[group], group)
        assert rows.keys() <= chances.keys()
        for row, chance in chances.items():
            law = stats.binom(counts.counted, float(chance))
            assert min(law.cdf(rows[row]), law.sf(rows[row] - 1)) > 1e-7
