"""A strategy as a table of what it keeps in every position that it can reach."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from rollmill._errors import ConfigError
from rollmill.games.strategies import Strategy, digest_of
from rollmill.games.yahtzee_turn.rules import Dice, Rules, throws

MOST_POSITIONS = 8_000_000

# For each set of dice held before a roll: what is kept after each of `throws` of the others.
Stage = dict[Dice, tuple[Dice, ...]]


@dataclass(frozen=True)
class Policy:
    # The distinct stages, and which of them follows each roll but the last.
    stages: tuple[Stage, ...]
    order: tuple[int, ...]
    digest: str


class Turn:
    """A strategy's view. It notes what is read: an answer holds for any value of what was not."""

    __slots__ = ("_held", "_read", "_rolls_left", "dice", "face", "goal", "sides")

    def __init__(self, dice: Dice, held: Dice, rolls_left: int, rules: Rules) -> None:
        self.dice, self.sides, self.face, self.goal = dice, rules.sides, rules.face, rules
        self._held, self._rolls_left = held, rolls_left
        self._read: set[str] = set()

    @property
    def held(self) -> Dice:
        self._read.add("held")
        return self._held

    @property
    def rolls_left(self) -> int:
        self._read.add("rolls_left")
        return self._rolls_left

    def __repr__(self) -> str:
        return f"Turn(dice={self.dice}, held={self.held}, rolls_left={self.rolls_left})"


def tabulate_policy(strategy: Strategy, rules: Rules, rolls: int) -> Policy:
    asker = _Asker(strategy, rules)
    stages: dict[tuple[tuple[Dice, tuple[Dice, ...]], ...], int] = {}
    order: list[int] = []
    holds: list[Dice] = [()]
    positions, settled = 0, False
    for rolls_left in range(rolls - 1, 0, -1):
        if settled:
            order.append(order[-1])
            continue
        here = sum(len(throws(rules.dice - len(held), rules.sides)) for held in holds)
        if positions + here * (rolls_left if asker.reads_rolls_left else 1) > MOST_POSITIONS:
            raise ConfigError(
                f"the strategy faces over {MOST_POSITIONS:,} positions; "
                "use fewer dice, sides or rolls"
            )
        positions += here
        stage = asker.stage(holds, rolls_left)
        order.append(stages.setdefault(stage, len(stages)))
        before, holds = holds, sorted({kept for _, keeps in stage for kept in keeps})
        settled = holds == before and not asker.reads_rolls_left
    digest = digest_of(([digest_of(stage) for stage in stages], order))
    return Policy(tuple(map(dict, stages)), tuple(order), digest)


class _Asker:
    def __init__(self, strategy: Strategy, rules: Rules) -> None:
        self.strategy, self.rules = strategy, rules
        self.reads_rolls_left = False
        self.shared: dict[Dice, Dice] = {}
        # Answers by dice and held dice, the latter None where the strategy did not read them.
        self.for_any_roll: dict[tuple[Dice, Dice | None], Dice] = {}
        self.for_this_roll: dict[Dice, Dice] = {}

    def stage(
        self, holds: list[Dice], rolls_left: int
    ) -> tuple[tuple[Dice, tuple[Dice, ...]], ...]:
        self.for_this_roll = {}
        return tuple((held, self._keeps(held, rolls_left)) for held in holds)

    def _keeps(self, held: Dice, rolls_left: int) -> tuple[Dice, ...]:
        rest = throws(self.rules.dice - len(held), self.rules.sides)
        return tuple(self._keep(tuple(sorted(held + each)), held, rolls_left) for each in rest)

    def _keep(self, dice: Dice, held: Dice, rolls_left: int) -> Dice:
        if dice in self.for_this_roll:
            return self.for_this_roll[dice]
        for key in (dice, held), (dice, None):
            if key in self.for_any_roll:
                return self.for_any_roll[key]
        turn = Turn(dice, held, rolls_left, self.rules)
        kept = self.strategy.ask(turn, partial(_read_kept, dice))
        kept = self.shared.setdefault(kept, kept)
        if "rolls_left" not in turn._read:
            self.for_any_roll[dice, held if "held" in turn._read else None] = kept
        else:
            self.reads_rolls_left = True
            if "held" not in turn._read:
                self.for_this_roll[dice] = kept
        return kept


def _read_kept(dice: Dice, answer: Any) -> Dice:
    if not isinstance(answer, Iterable) or isinstance(answer, str | bytes | dict):
        raise ConfigError(f"returned {answer!r:.60}; return a list of the dice to keep, or []")
    rest, kept = list(dice), []
    for die in answer:
        number = type(die) is int or (isinstance(die, Real) and not isinstance(die, bool))
        if not number or die not in rest:
            raise ConfigError(f"kept {answer!r:.60}, but was not dealt those dice")
        kept.append(rest.pop(rest.index(die)))
    return tuple(sorted(kept))
