"""Exact chances of `target`, `abandon` and `stick`, by how many dice are held and not which.

These strategies only ever hold dice of one face, and treat all other faces alike. So the Markov
chain over holds lumps into one over their sizes, whose cost does not grow with the sides. Closed
forms rest on this: the chain has few states, and each of its counts is a polynomial in the sides.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from math import comb

from rollmill.games.form_bounds import FormBound
from rollmill.games.yahtzee_turn.rules import GROUP_GOALS, TurnRules


def can_lump(strategy: str | None, rules: TurnRules) -> bool:
    measures_what_is_held = bool(rules.face) == (strategy == "target")
    is_known = strategy in ("target", "abandon", "stick")
    return is_known and measures_what_is_held and rules.goal in GROUP_GOALS


def lumped_bound(rules: TurnRules, rolls: int, parameter: str, metric: str) -> FormBound | None:
    if parameter == "sides":
        thrown = rules.dice * rolls
        return FormBound(False, thrown, 2, f"a turn throws {thrown} dice at most")
    if parameter != "rolls":
        return None
    # Each size of hold, and for `reached-on` each both before and after the goal has shown.
    states = (rules.dice + 1) * (1 if metric == "matches" else 2)
    reason = f"a turn carries one of {states} states from each roll to the next"
    return FormBound(True, states, 1, reason, covers_numbers=metric == "matches")


def lumped_chances(strategy: str, rules: TurnRules, rolls: int) -> dict[str, list[Fraction]]:
    """Return what `turn_chances` does, for a case that `can_lump` accepts."""
    # By the number of dice held, and whether the goal has shown.
    states = {(0, False): Fraction(1)}
    reached_on: list[Fraction] = []
    for _ in range(rolls):
        before, states = states, {}
        matches = [Fraction(0)] * (rules.dice + 1)
        reached_on.append(Fraction(0))
        for (held, was_shown), chance in before.items():
            for (kept, most), share in _roll(strategy, rules, held).items():
                shows = most >= rules.matches_needed
                after = kept, was_shown or shows
                states[after] = states.get(after, 0) + chance * share
                matches[most] += chance * share
                reached_on[-1] += chance * share * (shows and not was_shown)
    return {
        "matches": matches[rules.fewest_matches :],
        "reached-on": [*reached_on, 1 - sum(reached_on, Fraction(0))],
    }


@lru_cache(maxsize=256)
def _roll(strategy: str, rules: TurnRules, held: int) -> dict[tuple[int, int], Fraction]:
    """Return the chance of each pair of the dice kept next and the matches showing."""
    ways: Counter[tuple[int, int]] = Counter()
    thrown, has_face = rules.dice - held, bool(held) or strategy == "target"
    for hits in range(thrown + 1 if has_face else 1):
        own = held + hits
        for other, count in _largest_groups(thrown - hits, rules.sides - has_face):
            most = own if strategy == "target" else max(own, other)
            kept = own if has_face and strategy != "abandon" else most if most > 1 else 0
            ways[kept, most] += comb(thrown, hits) * count
    return {pair: Fraction(count, rules.sides**thrown) for pair, count in ways.items()}


def _largest_groups(dice: int, faces: int) -> Iterator[tuple[int, int]]:
    """Yield each size that the largest group can have, with the number of throws that give it."""
    fewer = 0
    for size in range(dice + 1):
        within = _throws_within(dice, faces, size)
        yield size, within - fewer
        fewer = within


@lru_cache(maxsize=2**16)
def _throws_within(dice: int, faces: int, most: int) -> int:
    """Count throws with no face more than `most` times, by the first die's face and group."""
    if not dice or not faces:
        return int(not dice)
    sizes = range(1, min(dice, most) + 1)
    return faces * sum(
        comb(dice - 1, size - 1) * _throws_within(dice - size, faces - 1, most) for size in sizes
    )
