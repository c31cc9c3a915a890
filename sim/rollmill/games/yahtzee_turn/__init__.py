"""One turn of Yahtzee, with any dice, rolls and strategy."""

from typing import Any

from rollmill.games.model import Game
from rollmill.games.yahtzee_turn.parameters import STRATEGIES, TurnParameters
from rollmill.games.yahtzee_turn.setup import YahtzeeTurn


def _keep_high_dice(turn: Any) -> list[int]:
    return [die for die in turn.dice if die >= 5]


GAME = Game(
    version=3,
    summary="One turn of Yahtzee: how many dice match, and on which roll the goal shows",
    parameters=TurnParameters,
    prepare=YahtzeeTurn,
    strategies=STRATEGIES,
    benchmarks={
        "turn-abandon": {},
        "turn-target": {"strategy": "target"},
        "turn-user": {"strategy": _keep_high_dice},
        "turn-four-rolls": {"rolls": 4},
        "turn-six-dice": {"dice": 6},
    },
)
