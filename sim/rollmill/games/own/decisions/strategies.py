"""Each player's strategy, and making a decision by it in Python."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from rollmill._errors import ConfigError
from rollmill.games.own.decisions.positions import DecisionSite, fingerprint, flaw_in_key
from rollmill.parsing.names import canonical, unknown
from rollmill.usercode.failures import Place

if TYPE_CHECKING:
    from rollmill.usercode.chance import Chance

STRATEGY = "strategy"
OPTIMAL, RANDOM = "optimal", "random"
# One of those, a user's function, or a `StrategyTable`. `OPTIMAL` stands for a strategy that is
# still to be solved. Until then, trials play at random.
PlayerStrategy: TypeAlias = Any
# How far from 1 the chances that a strategy returns may add up to.
ROUNDING = 1e-9


class DecisionError(BaseException):
    """A mistake at a decision. No `Exception`, so that the game cannot catch it."""

    def __init__(self, place: Place, what: str) -> None:
        super().__init__(f"at {place.quoted()} {what}")


@dataclass(frozen=True)
class Strategies:
    listed: tuple[PlayerStrategy, ...]
    # Whether the list goes by player. If not, its one strategy is for all.
    is_by_player: bool

    def with_functions(self, load: Callable[[Any], Any]) -> "Strategies":
        """Replace the `Code` of each of the user's functions by what `load` makes of it."""
        listed = (load(each) if hasattr(each, "snapshot") else each for each in self.listed)
        return Strategies(tuple(listed), self.is_by_player)

    def of(self, player: object, place: Place) -> PlayerStrategy:
        if not isinstance(player, Integral) or isinstance(player, bool) or player < 1:
            raise DecisionError(
                place, f"the player is {player!r:.40}; number players 1, 2 and so on"
            )
        if self.is_by_player and int(player) > len(self.listed):
            raise DecisionError(
                place, f"player {player} has no strategy; list one for each player, in order"
            )
        strategy = self.listed[int(player) - 1 if self.is_by_player else 0]
        if int(player) > 2 and is_optimal(strategy):
            raise DecisionError(
                place,
                f"player {player} cannot play optimal, since only players 1 and 2 have a goal; "
                'give each player a strategy, as in strategy = ["optimal", "random", "random"]',
            )
        return strategy

    def decide(
        self,
        chance: "Chance",
        place: Place,
        options: Sequence[Any],
        player: Any,
        seen: dict[str, Any],
    ) -> int:
        """Return the position of the option that is taken."""
        strategy = self.checked(place, options, player, seen)
        if isinstance(strategy, str):
            return chance._below(len(options))
        if callable(strategy):
            answer = shares_of(strategy(list(options), **seen), options, place)
            return answer if isinstance(answer, int) else chance.choice(range(len(options)), answer)
        site = DecisionSite(place, tuple(seen))
        move = strategy.move_at(fingerprint(site, player, options, list(seen.values())))
        if move is None:
            raise DecisionError(
                place,
                f"a trial reached a position that solving did not, {seen!r:.100}; "
                "take all randomness from chance, and keep no state between trials",
            )
        if move < strategy.most_options:
            return int(move)
        return chance._weighted(list(accumulate(strategy.mixes[move - strategy.most_options])))

    def checked(
        self, place: Place, options: Sequence[Any], player: Any, seen: Mapping[str, Any]
    ) -> PlayerStrategy:
        """Return the player's strategy, unless something is wrong with the call."""
        if not len(options):
            raise DecisionError(
                place, "there are no options to decide among; check for that before deciding"
            )
        for name, value in seen.items():
            if flaw := flaw_in_key(value):
                raise DecisionError(
                    place,
                    f"{name} holds {flaw[0]}, which cannot be a key in a strategy's table; "
                    f"pass {flaw[1]}",
                )
        return self.of(player, place)


def read_strategies(typed: object) -> Any:
    """Read the parameter: a name, "file.py:function" or a function, or a list of these."""
    if isinstance(typed, str) and "," in typed:
        typed = typed.strip("[]").split(",")
    if isinstance(typed, list | tuple) and typed:
        return list(map(_read_one, typed))
    return _read_one(typed)


def _read_one(typed: object) -> Any:
    if callable(typed):
        return typed
    if isinstance(typed, str) and canonical(typed) in (OPTIMAL, RANDOM):
        return canonical(typed)
    if not isinstance(typed, str) or ".py" not in typed.lower():
        hint = 'Your own goes as "file.py:function".'
        raise ConfigError(f"{unknown(STRATEGY, typed, (OPTIMAL, RANDOM))} {hint}")
    if not typed.rpartition(":")[0].strip().lower().endswith(".py"):
        raise ConfigError(f'name the function too, as in "{typed.strip()}:function"')
    return typed.strip()


def is_optimal(strategy: PlayerStrategy) -> bool:
    return not callable(strategy) and strategy != RANDOM


def shares_of(answer: Any, options: Sequence[Any], place: Place) -> int | list[Any]:
    """Read what a strategy's function returned, as an option's position or a chance for each."""
    listed = list(options)
    if not isinstance(answer, Mapping) or answer in listed:
        if answer not in listed:
            raise DecisionError(
                place,
                f"the strategy returned {answer!r:.40}; return one of the options "
                f"{listed!r:.100}, or a dict of options to chances",
            )
        return listed.index(answer)
    shares: list[Any] = [0] * len(listed)
    for option, share in answer.items():
        if option not in listed:
            raise DecisionError(
                place,
                f"the strategy gave a chance to {option!r:.40}, "
                f"which is not among the options {listed!r:.100}",
            )
        if not isinstance(share, Real) or not 0 <= share <= 1:  # type: ignore[operator]
            raise DecisionError(
                place, f"the strategy gave {option!r:.40} the chance {share!r:.40}; use 0 to 1"
            )
        shares[listed.index(option)] = share
    if abs(math.fsum(shares) - 1) > ROUNDING:
        raise DecisionError(
            place,
            f"the strategy's chances add up to {math.fsum(shares):.10g}; make them add up to 1",
        )
    return shares
