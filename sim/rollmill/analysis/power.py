"""How many trials rule out a wrong claim 95 times in 100."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import scipy

from rollmill.analysis.intervals import Floats
from rollmill.analysis.significance import at_least, at_most

POWER = 0.95
# With more hits expected than this, the normal approximation is within about 1%.
_MANY_HITS = 20_000
_MOST_TRIALS = 1e200
_MOST_RESOLVED = 1e18


def trials_for_mean(gap: float, sd: float, claimed_sd: float, alpha: float) -> float | None:
    """Solve gap sqrt(n) = z(1 - alpha/2) claimed_sd + z(0.95) sd."""
    reach = float(scipy.special.ndtri(POWER) * sd - scipy.special.ndtri(alpha / 2) * claimed_sd)
    if not abs(gap) * _MOST_TRIALS**0.5 > reach:
        return None
    return float(max(1, math.ceil((reach / gap) ** 2)))


def trials_to_exclude(
    claimed: float,
    gap: float,
    chances: Floats,
    scores: Floats,
    interval: Callable[[Floats, float], tuple[float, float]],
    tail: float,
) -> float | None:
    """Find the trials at which the real `interval` leaves out `claimed`, even in an unlucky run.

    The figure moves with the mean of `scores`, and `gap` is how far above it the claim is. A run
    at the edge of the unluckiest 5% looks like the chances tilted towards the claim.
    """
    chances = chances / chances.sum()
    towards = math.copysign(1, gap) * (scores - chances @ scores)

    def tells(trials: int) -> bool:
        unlucky = _tilted(chances, towards, scipy.special.ndtri(POWER) ** 2 / 2 / trials)
        low, high = interval(trials * unlucky, tail)
        return high < claimed if gap > 0 else low > claimed

    enough = 1
    while not tells(enough):
        enough *= 4
        if enough > _MOST_RESOLVED:
            # Floats cannot hold so narrow an interval, but by then its width goes as 1/sqrt(n).
            low, high = interval(enough * chances, tail)
            reach = (
                (high - low)
                / 2
                * (1 - scipy.special.ndtri(POWER) / scipy.special.ndtri(tail))
                * enough**0.5
            )
            return (
                float(math.ceil((reach / gap) ** 2))
                if abs(gap) * _MOST_TRIALS**0.5 > reach
                else None
            )
    found = float(_first(enough // 4, enough, tells, within=200))
    # Tilting is itself approximate, so where the normal curve asks a little more, that stands.
    sd = math.sqrt(chances @ towards**2)
    normal = trials_for_mean(gap, sd, sd, 2 * tail) or 0
    return normal if found < normal < 1.2 * found else found


def _tilted(chances: Floats, scores: Floats, divergence: float) -> Floats:
    """Weight the chances by exp(t score), with the t for this Kullback-Leibler divergence."""
    possible = chances > 0
    variance = float(chances @ scores**2)
    if not variance:
        return chances
    steps = math.sqrt(2 * divergence / variance) * 2.0 ** np.arange(-40, 6, 1 / 16)
    with np.errstate(divide="ignore"):
        logs = np.log(chances)

    def weighted(at: int) -> tuple[Floats, float]:
        exponents = steps[at] * scores
        if exponents[possible].max() < 1:
            total = float(np.log1p(chances[possible] @ np.expm1(exponents[possible])))
        else:
            total = float(scipy.special.logsumexp(logs + exponents))
        tilted = np.exp(logs + exponents - total)
        return tilted, float(tilted @ exponents - total)

    return weighted(_first(0, len(steps) - 1, lambda at: weighted(at)[1] >= divergence))[0]


def trials_to_see(chance: float) -> float | None:
    """Return the trials in which something of this chance happens at least once."""
    if chance * _MOST_TRIALS < 1:
        return None
    return 1.0 if chance >= POWER else float(math.ceil(math.log(1 - POWER) / math.log1p(-chance)))


@lru_cache(maxsize=1024)
def trials_for_chance(true: float, claimed: float, gap: float, alpha: float) -> float | None:
    """Take the chances of the rarer side. `gap` is their difference, which floats can lose."""
    if not 0 <= claimed <= 1:
        return 1.0
    if not claimed:
        return trials_to_see(true)
    sd, claimed_sd = (math.sqrt(chance * (1 - chance)) for chance in (true, claimed))
    guess = trials_for_mean(gap, sd, claimed_sd, alpha)
    if guess is None or guess * max(true, claimed) > _MANY_HITS:
        return guess

    def tells(trials: int) -> bool:
        """Tell whether even the count that chance brings nearest to the claim is rejected."""
        n, most = float(trials), min(trials, math.ceil(2 * trials * true) + 50)
        if true > claimed:
            hits = _first(0, most + 1, lambda k: k > n or at_least(k, n, true) < POWER) - 1
            return bool(hits and 2 * at_least(hits, n, claimed) <= alpha)
        hits = _first(-1, most, lambda k: k >= n or at_most(k, n, true) >= POWER)
        return bool(hits < n and 2 * at_most(hits, n, claimed) <= alpha)

    enough = max(int(guess), int(1 / max(true, claimed)))
    while not tells(enough):
        enough *= 2
    return float(_first(0, enough, tells, within=1000))


def _first(fails: int, holds: int, test: Callable[[int], object], within: int = 10**18) -> int:
    """Bisect between a number that fails the test and one that passes, to one part in `within`."""
    while holds - fails > max(1, holds // within):
        middle = (fails + holds) // 2
        fails, holds = (fails, middle) if test(middle) else (middle, holds)
    return holds
