"""A strategy as a table of what it keeps in every position that it can reach."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

from rollmill._errors import ConfigError
from rollmill.games.openings import Dice, Keep, Opening
from rollmill.games.strategies import Strategy, digest_of
from rollmill.games.yahtzee_turn import limits, sizing
from rollmill.games.yahtzee_turn.rules import TurnRules, throws


class Stage(NamedTuple):
    """The decisions after one roll."""

    # For each set of dice held before it: what is kept after each of `throws` of the others.
    keeps: dict[Dice, tuple[Dice, ...]]
    # All that is kept, sorted.
    next_holds: list[Dice]
    # If not, a hand is played alike whatever was held.
    reads_held: bool = False


@dataclass(frozen=True)
class TurnPolicy:
    # What may be held before the first roll.
    first_holds: list[Dice]
    # The distinct stages, and which of them follows each roll but the last.
    stages: tuple[Stage, ...] = ()
    order: tuple[int, ...] = ()

    @cached_property
    def digest(self) -> str:
        stages = [digest_of(tuple(stage.keeps.items())) for stage in self.stages]
        return digest_of((stages, list(self.order)))


class Turn:
    """A strategy's view. It notes what is read: an answer holds for any value of what was not."""

    __slots__ = ("_held", "_read", "_rolls_left", "dice", "face", "goal", "sides")

    def __init__(self, dice: Dice, held: Dice, rolls_left: int, rules: TurnRules) -> None:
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


def tabulate_turn(
    strategy: Strategy, rules: TurnRules, rolls: int, opening: Opening | None
) -> TurnPolicy:
    """Dice that are showing count as a first roll, before which they were all held."""
    size = sizing.TableSize(rules) if sizing.may_be_too_large(rules, rolls) else None
    if opening is None:
        return tabulate_rolls(strategy, rules, rolls, [()], size)
    showing, rolls_left = opening.showing, opening.rolls_left
    if not rolls_left:
        return TurnPolicy([showing])
    if isinstance(opening.move, Keep):
        kept = opening.move.dice
    else:
        kept = strategy.ask(Turn(showing, (), rolls_left, rules), partial(_read_kept, showing))
    rest = tabulate_rolls(strategy, rules, rolls_left, [kept], size)
    stages = Stage({showing: (kept,)}, [kept]), *rest.stages
    return TurnPolicy([showing], stages, (0, *(stage + 1 for stage in rest.order)))


def tabulate_rolls(
    strategy: Strategy,
    rules: TurnRules,
    rolls: int,
    first_holds: list[Dice],
    size: sizing.TableSize | None = None,
) -> TurnPolicy:
    asker = _Asker(strategy, rules, size)
    stages: list[Stage] = []
    numbers: dict[object, int] = {}
    order: list[int] = []
    holds, positions, settled = first_holds, 0, False
    for rolls_left in range(rolls - 1, 0, -1):
        if settled:
            order.append(order[-1])
            continue
        here = sum(limits.count_hands(rules.dice - len(held), rules.sides) for held in holds)
        if positions + here * (rolls_left if asker.reads_rolls_left else 1) > limits.MOST_POSITIONS:
            raise limits.too_large(
                f"the strategy faces over {limits.MOST_POSITIONS:,} positions",
                "dice, sides or rolls",
            )
        positions += here
        stage = asker.stage(holds, rolls_left)
        answers = tuple(map(id, chain(*stage.keeps.values())))
        order.append(numbers.setdefault((*holds, answers), len(stages)))
        if order[-1] == len(stages):
            stages.append(stage)
        settled = stage.next_holds == holds and not asker.reads_rolls_left
        holds = stage.next_holds
    return TurnPolicy(first_holds, tuple(stages), tuple(order))


class _Asker:
    def __init__(self, strategy: Strategy, rules: TurnRules, size: sizing.TableSize | None) -> None:
        self.strategy, self.rules, self.size = strategy, rules, size
        self.reads_rolls_left = False
        # Equal answers are one object, whose id is far quicker to hash than many dice.
        self.shared: dict[Dice, Dice] = {}
        # Answers that hold on any roll: by the hand's code, or by that and the dice held.
        self.by_hand: dict[int, Dice] = {}
        self.by_arrival: dict[tuple[int, Dice], Dice] = {}

    def stage(self, holds: list[Dice], rolls_left: int) -> Stage:
        known: dict[int, Any] = dict(self.by_hand)
        keeps: dict[Dice, tuple[Dice, ...]] = dict.fromkeys(holds, ())
        reads_held = False
        if self.size:
            self.size.start_roll(holds)
        for held in sizing.telling_first(holds) if self.size else holds:
            hands = self.rules.hands_after(held)
            found: list[Any] = list(map(known.get, hands))
            for at in [at for at, kept in enumerate(found) if kept is None]:
                found[at], by_hand = self._keep(hands[at], held, at, rolls_left)
                if by_hand:
                    known[hands[at]] = found[at]
                else:
                    reads_held = True
            keeps[held] = tuple(found)
            if self.size:
                # Dice that can be held again on any roll are also held before the last decision.
                again = not self.reads_rolls_left and held in found
                self.size.add(held, keeps[held], leads_to_last=rolls_left == 1 or again)
        used = set(map(id, chain(*keeps.values())))
        return Stage(keeps, sorted(kept for kept in self.shared if id(kept) in used), reads_held)

    def _keep(self, hand: int, held: Dice, throw: int, rolls_left: int) -> tuple[Dice, bool]:
        """Return what is kept, and whether that is so whatever was held."""
        if (hand, held) in self.by_arrival:
            return self.by_arrival[hand, held], False
        dice = tuple(sorted(held + throws(self.rules.dice - len(held), self.rules.sides)[throw]))
        turn = Turn(dice, held, rolls_left, self.rules)
        kept = self.strategy.ask(turn, partial(_read_kept, dice))
        kept = self.shared.setdefault(kept, kept)
        if "rolls_left" in turn._read:
            self.reads_rolls_left = True
        elif "held" in turn._read:
            self.by_arrival[hand, held] = kept
        else:
            self.by_hand[hand] = kept
        return kept, "held" not in turn._read


def _read_kept(dice: Dice, answer: Any) -> Dice:
    # The usual answer, which may come millions of times, is checked without a loop over the dice.
    if type(answer) in (list, tuple) and {*map(type, answer)} <= {int}:
        plain = tuple(sorted(answer))
        if all(plain.count(face) <= dice.count(face) for face in {*plain}):
            return plain
    if not isinstance(answer, Iterable) or isinstance(answer, str | bytes | dict):
        raise ConfigError(f"returned {answer!r:.60}; return a list of the dice to keep, or []")
    rest, kept = list(dice), []
    for die in answer:
        number = type(die) is int or (isinstance(die, Real) and not isinstance(die, bool))
        if not number or die not in rest:
            raise ConfigError(f"kept {answer!r:.60}, but was not dealt those dice")
        kept.append(rest.pop(rest.index(die)))
    return tuple(sorted(kept))
