"""Pools, prize tiers and the presets."""

import re
from dataclasses import dataclass
from itertools import product
from math import prod
from operator import ge

from rollmill._errors import ConfigError, located
from rollmill.games.parameters import read_list
from rollmill.parsing.names import quoted, read_table
from rollmill.parsing.numbers import plain_text, read_whole

LARGEST_POOL = 30_000
MOST_DRAWN = 1000
MOST_RESULTS = 10_000
MOST_ROUNDS = 100
# In all the rounds of one ticket.
MOST_BALLS = 20_000
NO_TIER = "none"

# The matches in each part of a draw: a pool's main balls, then its bonus balls if it has any.
Result = tuple[int, ...]


@dataclass(frozen=True)
class Pool:
    size: int
    pick: int
    drawn: int
    bonus: int = 0

    @property
    def parts(self) -> tuple[int, ...]:
        """The balls drawn in each part."""
        return (self.drawn, self.bonus) if self.bonus else (self.drawn,)


_EURO_TIERS = "5+2 5+1 5+0 4+2 4+1 3+2 4+0 2+2 3+1 3+0 1+2 2+1"
_AMERICAN_TIERS = "5+1 5+0 4+1 4+0 3+1 3+0 2+1 1+1 0+1"
PRESETS = {
    "finnish-lotto": ((Pool(40, 7, 7, bonus=1),), "7 6+1 6+0 5 4 3+1"),
    "eurojackpot": ((Pool(50, 5, 5), Pool(12, 2, 2)), _EURO_TIERS),
    "euromillions": ((Pool(50, 5, 5), Pool(12, 2, 2)), f"{_EURO_TIERS} 2+0"),
    "powerball": ((Pool(69, 5, 5), Pool(26, 1, 1)), _AMERICAN_TIERS),
    "mega-millions": ((Pool(70, 5, 5), Pool(24, 1, 1)), _AMERICAN_TIERS),
    "uk-lotto": ((Pool(59, 6, 6, bonus=1),), "6 5+1 5+0 4 3 2"),
}
# The draws that one ticket plays, where they are more than one.
PRESET_ROUNDS = {"uk-lotto": 2}


def read_pools(value: object) -> tuple[Pool, ...]:
    pools = tuple(map(_read_pool, read_list(value, "[{ size = 49, pick = 6 }]", most=4)))
    if prod(result_shape(pools)) > MOST_RESULTS:
        raise ConfigError(f"these pools can match in over {MOST_RESULTS:,} ways; pick fewer balls")
    return pools


def _read_pool(value: object) -> Pool:
    table = read_table(value, ("size", "pick", "drawn", "bonus"))
    numbers = {}
    for key, typed in table.items():
        with located(key):
            most = LARGEST_POOL if key == "size" else MOST_DRAWN
            numbers[key] = read_whole(typed, 0 if key == "bonus" else 1, most)
    if not {"size", "pick"} <= numbers.keys():
        raise ConfigError("a pool needs size and pick, as in { size = 49, pick = 6 }")
    pool = Pool(**{"drawn": numbers["pick"]} | numbers)
    if (needed := max(pool.pick, pool.drawn + pool.bonus)) > pool.size:
        raise ConfigError(f"cannot take {needed} balls from a pool of {pool.size}")
    return pool


def read_tier(value: object) -> str:
    text = plain_text(value) if isinstance(value, str) else quoted(value)
    if not re.fullmatch(r"\d{1,4}(\s*\+\s*\d{1,4})*", text, re.ASCII):
        raise ConfigError(f'expected a tier such as "6" or "5+1", not {quoted(value)}')
    return "+".join(str(int(part)) for part in text.split("+"))


def read_tiers(value: object) -> tuple[str, ...]:
    return tuple(map(read_tier, read_list(value, '["6", "5+1", "5+0"]', most=1000)))


def result_shape(pools: tuple[Pool, ...]) -> tuple[int, ...]:
    return tuple(min(balls, pool.pick) + 1 for pool in pools for balls in pool.parts)


def all_results(pools: tuple[Pool, ...]) -> list[Result]:
    return list(product(*map(range, result_shape(pools))))


def assign_tiers(pools: tuple[Pool, ...], tiers: tuple[str, ...]) -> list[int]:
    """Return the position of the best tier that each result meets, or one past the last."""
    positions: dict[Result, int] = {}
    for position, tier in enumerate(tiers):
        if positions.setdefault(_matches_of(tier), position) != position:
            raise ConfigError(f"the tier {quoted(tier)} is listed twice; keep one")
    assigned, reached = [], set()
    for result in all_results(pools):
        met = [needed for needed in positions if _meets(result, needed)]
        # "5+0" gives way to "5+1" even where it is listed first.
        best = (needed for needed in met if not any(_outdoes(other, needed) for other in met))
        assigned.append(positions.get(next(best, ()), len(tiers)))
        if _can_happen(pools, result):
            reached.add(assigned[-1])
    for position, tier in enumerate(tiers):
        if position not in reached:
            raise ConfigError(
                f"the tier {quoted(tier)} can never be won: no draw gives those matches, or an "
                "earlier tier takes them all"
            )
    return assigned


def wins_with_matches_to_spare(
    pools: tuple[Pool, ...], tiers: tuple[str, ...], assigned: list[int]
) -> bool:
    """Tell whether some draw wins a tier with more matches than it names, as 5+2 may win 5+1."""
    needs = list(map(_matches_of, tiers))
    return any(
        result[: len(needs[tier])] != needs[tier] and _can_happen(pools, result)
        for result, tier in zip(all_results(pools), assigned, strict=True)
        if tier < len(tiers)
    )


def _matches_of(tier: str) -> Result:
    return tuple(map(int, tier.split("+")))


def _meets(result: Result, needed: Result) -> bool:
    """The main matches must be exact, since keno pays for none. Later parts may have more."""
    return result[0] == needed[0] and len(result) >= len(needed) and all(map(ge, result, needed))


def _outdoes(tier: Result, other: Result) -> bool:
    return tier != other and len(tier) == len(other) and _meets(tier, other)


def _can_happen(pools: tuple[Pool, ...], result: Result) -> bool:
    parts = iter(result)
    for pool in pools:
        matched = sum(next(parts) for _ in pool.parts)
        if matched > pool.pick or sum(pool.parts) - matched > pool.size - pool.pick:
            return False
    return True
