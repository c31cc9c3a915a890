"""Pig for two, who take turns in a race to the goal.

goal: The score that wins
"""

from typing import Any


def play(chance: Any, goal: int = 100) -> dict[str, bool]:
    player, mine, theirs = 1, 0, 0
    while True:
        total = 0
        while (die := chance.die()) != 1:
            total += die
            if mine + total >= goal:
                return {"first_wins": player == 1}
            move = chance.decide(["roll", "hold"], player, mine=mine, theirs=theirs, total=total)
            if move == "hold":
                mine += total
                break
        player, mine, theirs = 3 - player, theirs, mine
