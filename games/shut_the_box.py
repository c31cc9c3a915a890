"""Shut the Box: throw two dice, and shut open tiles that add up to the throw, until you cannot.

tiles: The tiles are numbered from 1 to this
"""

from itertools import combinations
from typing import Any

# For each throw, the sets of different tiles that add up to it.
WAYS = [
    [way for size in range(1, 5) for way in combinations(range(1, 13), size) if sum(way) == throw]
    for throw in range(13)
]


def play(chance: Any, tiles: int = 9) -> dict[str, int]:
    standing = tuple(range(1, tiles + 1))
    while standing:
        throw = sum(chance.dice(2))
        ways = [way for way in WAYS[throw] if all(tile in standing for tile in way)]
        if not ways:
            break
        shut = chance.decide(ways, standing=standing, throw=throw)
        standing = tuple(tile for tile in standing if tile not in shut)
    return {"shut": not standing, "left": sum(standing)}
