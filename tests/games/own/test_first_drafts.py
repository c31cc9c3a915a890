"""Games as people first write them all compile, and give answers that were worked out elsewhere."""

import math
from pathlib import Path
from statistics import fmean, pstdev

import pytest

import rollmill
from games.own.playing import KEY, compiled_rows, setup_of
from rollmill.games.metrics import outcome_name
from rollmill.games.own.plain import TrialPlayer

TRIALS, REPLAYED = 20_000, 100
# The mean of each expression, from formulas, Markov chains and icepool.
ANSWERS = {
    # Published edges for these rules are all near this.
    "blackjack_splits.py": {"net": -0.004},
    "buffon.py": {"cross": 2 / math.pi},
    "cant_stop.py": {"survived == 0": 0.08024691358024691, "survived": 11.461538461538462},
    "combo.py": {"starters > 0": 0.7417797352007878, "starters * traps > 0": 0.5235802604223656},
    "damage.py": {"damage": 16.866666666666667},
    "debug_lines.py": {"result": 0.4},
    "duel.py": {"winner == 'fighter'": 0.4665792958693403, "rounds": 6.823303748490792},
    "hats.py:trial": {"result == 0": 0.3678794642857144},
    "martingale.py": {"ruined": 0.3928042235087918},
    "monopoly.py": {"square == 'JAIL'": 0.06225520236598516},
    "mulligan.py": {"on_curve": 0.8897461081880419},
    "packs.py": {"packs": 32.871707154090075},
    "pig_bots.py": {"first_wins": 0.5346983261654297},
    "pity.py": {"pulls": 93.44599805944642},
    "portfolio.py": {"wealth": 196.71513572895665, "wealth**2": 196.715135729**2 + 91.180447288**2},
    "redraw.py": {"result == 3": 0.017650403866870102},
    "stakes.py": {"result": 0},
    "video_slot.py": {"rtp": 1.0125896904462002, "bonus": 0.00856},
    "walk.py": {"returned": 0.9204107626128213, "peak": 7.498718357411466},
    # By symmetry, since the hands run out level far too seldom to show.
    "war_tie.py": {"result": 0.5},
    "widest_set.py": {"width": 2.22019, "height": 5.90425},
}


def value_named(outcome):
    try:
        return float({"yes": 1, "no": 0}.get(outcome, outcome))
    except ValueError:
        return outcome


@pytest.mark.parametrize("target", ANSWERS)
def test_a_first_draft_is_compiled_whole_and_gives_its_answers(target):
    program = setup_of(str(Path(__file__).parent / "first_drafts" / target))._program
    rows, exits = compiled_rows(program, TRIALS)
    assert not exits
    in_python = TrialPlayer(program, KEY).rows(range(REPLAYED))
    assert rows[:REPLAYED] == [tuple(map(outcome_name, row)) for row in in_python]
    trials = [dict(zip(program.metrics, map(value_named, row), strict=True)) for row in rows]
    for expression, answer in ANSWERS[target].items():
        code = compile(expression, target, "eval")
        values = [float(eval(code, trial)) for trial in trials]  # noqa: S307
        assert abs(fmean(values) - answer) < 4 * pstdev(values) / math.sqrt(TRIALS), expression


@pytest.mark.parametrize(
    ("file", "question", "answer"),
    [
        ("mulligan.py", "on_curve given mulligans == 0", 0.8922708967885689),
        ("pity.py", "pulls <= 150 given lost == 1", 0.6003847138809413),
    ],
)
def test_a_conditional_question_has_its_exact_answer(file, question, answer):
    target = str(Path(__file__).parent / "first_drafts" / file)
    assert rollmill.exact(target, ask=question).exact[0] == pytest.approx(answer, rel=1e-12)
