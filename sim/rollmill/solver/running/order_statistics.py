"""Reading a sorted pool of dice from one end, drawing each die only when it is reached.

All that is known of the dice still to come is that none is higher than the last one, and how many
have shown that face so far. So a state holds only that face, its run, and the number of dice left.
A pool that is read from its lowest die is read from the highest of its mirror image.
"""

import math
from functools import lru_cache
from operator import index
from typing import Any, TypeAlias

from rollmill.solver.running.draws import EveryDraw

# The number of dice, their sides, and whether the highest comes first.
Pool: TypeAlias = tuple[int, int, bool]
# The same for the dice that are left, and then the last face and its run.
PartlyRead: TypeAlias = tuple[int, int, bool, int, int]


def steps_for(chance: EveryDraw) -> dict[str, Any]:
    def pool(dice: int, sides: int, is_falling: bool) -> Pool:
        # This raises what a trial would for a number that makes no sense.
        chance.dice(min(0, index(dice)), sides)
        return index(dice), index(sides), is_falling

    def next_die(read: PartlyRead) -> PartlyRead:
        left, sides, is_falling, face, run = read
        chance.budget.foresee(face * face)
        drawn = chance.pick(_next_highest(left, face, run)) + 1
        return left - 1, sides, is_falling, drawn, run + 1 if drawn == face else 1

    return {
        "$pool": pool,
        "$unread": lambda pool: (*pool, pool[1], 0),
        "$next_die": next_die,
        "$last_die": lambda read: read[3] if read[2] else read[1] + 1 - read[3],
    }


@lru_cache(maxsize=4096)
def _next_highest(left: int, face: int, run: int) -> list[int]:
    """Weigh the faces from 1 to `face`, given that `run` dice show it and no other is higher."""
    dice = left + run
    lower = [math.comb(dice, run) * (top**left - (top - 1) ** left) for top in range(1, face)]
    again = sum(math.comb(dice, n) * (face - 1) ** (dice - n) for n in range(run + 1, dice + 1))
    return [*lower, again]
