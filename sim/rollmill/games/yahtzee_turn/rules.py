"""The dice of one turn, and what they are judged by."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

from rollmill.games.openings import Dice

# The goals that count `matches`.
GROUP_GOALS = ("yahtzee", "four-of-a-kind", "three-of-a-kind")
GOALS = (*GROUP_GOALS, "full-house", "small-straight", "large-straight")


@dataclass(frozen=True)
class TurnRules:
    dice: int
    sides: int
    face: int | None
    goal: str

    def matches(self, dice: Dice) -> int:
        """Count the dice that show the named face or, with none named, the largest group."""
        return dice.count(self.face) if self.face else max(map(dice.count, set(dice)))

    def __call__(self, dice: Dice) -> bool:
        """Tell whether these dice meet the goal."""
        if self.goal == "full-house":
            largest, second, *_ = sorted([*map(dice.count, set(dice)), 0], reverse=True)
            return largest >= 3 and second >= 2
        if self.goal in ("small-straight", "large-straight"):
            length = 4 if self.goal == "small-straight" else 5
            return any(set(range(low, low + length)) <= set(dice) for low in dice)
        return self.matches(dice) >= self.matches_needed

    @property
    def matches_needed(self) -> int:
        """For one of `GROUP_GOALS`."""
        return {"yahtzee": self.dice, "four-of-a-kind": 4, "three-of-a-kind": 3}[self.goal]

    @property
    def fewest_matches(self) -> int:
        return 0 if self.face else 1

    def code(self, dice: Dice) -> int:
        """Number some dice so that joining dice adds their codes, which is faster than sorting.

        The lowest digit counts the dice, and each of the others one face.
        """
        return sum([1 + (self.dice + 1) ** face for face in dice])

    def count_in(self, code: int) -> int:
        return code % (self.dice + 1)

    def hands_after(self, held: Dice) -> list[int]:
        """Return the code of the hand that each of `throws` of the other dice makes."""
        base = self.code(held)
        return [base + throw for throw in throw_codes(self.dice - len(held), self)]


@lru_cache(maxsize=128)
def throws(dice: int, sides: int) -> tuple[Dice, ...]:
    """Return what so many dice can show, in the order that policies list their decisions."""
    return tuple(combinations_with_replacement(range(1, sides + 1), dice))


@lru_cache(maxsize=128)
def throw_codes(dice: int, rules: TurnRules) -> list[int]:
    faces = [rules.code((face,)) for face in range(1, rules.sides + 1)]
    return list(map(sum, combinations_with_replacement(faces, dice)))
