"""How many trials rule out a wrong claim 95 times in 100."""

import math
from collections.abc import Callable
from functools import lru_cache

from scipy import special

from rollmill.analysis.significance import at_least, at_most

POWER = 0.95
# With more hits expected than this, the normal approximation is within about 1%.
_MANY_HITS = 20_000
_MOST_TRIALS = 1e200


def trials_for_mean(gap: float, sd: float, claimed_sd: float, alpha: float) -> float | None:
    """Solve gap sqrt(n) = z(1 - alpha/2) claimed_sd + z(0.95) sd."""
    reach = float(special.ndtri(POWER) * sd - special.ndtri(alpha / 2) * claimed_sd)
    if not abs(gap) * _MOST_TRIALS**0.5 > reach:
        return None
    return float(max(1, math.ceil((reach / gap) ** 2)))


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
