"""Pig for one: roll and add up, until you hold and bank the total, or a 1 loses it.

goal: The score that ends the game
"""

from typing import Any


def play(chance: Any, goal: int = 100) -> dict[str, int]:
    score = turns = 0
    while score < goal:
        turns, total = turns + 1, 0
        while score + total < goal:
            die = chance.die()
            if die == 1:
                total = 0
                break
            total += die
            if chance.decide(["roll", "hold"], score=score, total=total) == "hold":
                break
        score += total
    return {"turns": turns}
