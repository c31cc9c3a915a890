"""The secretary problem: meet candidates one by one, and hire or pass each on the spot.

candidates: How many there are. The last is hired if nobody was before
"""

from typing import Any


def play(chance: Any, candidates: int = 100) -> dict[str, bool]:
    if candidates < 1:
        raise ValueError("the game needs one candidate or more")
    has_hired = has_best = False
    for position in range(1, candidates + 1):
        # In a random order, each of those met so far is as likely to be the best of them.
        leads = chance.coin(1 / position)
        if has_hired:
            has_best = has_best and not leads
        elif position == candidates or (
            chance.decide(["pass", "hire"], position=position, leads=leads) == "hire"
        ):
            has_hired, has_best = True, leads
    return {"best_hired": has_best}
