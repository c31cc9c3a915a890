"""How large a turn may be. Each limit is checked before the slow work that it guards."""

from math import comb

from rollmill._errors import ConfigError
from rollmill.games.yahtzee_turn.rules import TurnRules

MOST_HANDS = 50_000
MOST_SPLITS = 5_000_000
MOST_SOLVED = 1_000_000
MOST_POSITIONS = 8_000_000
MOST_ENTRIES = 2**26
# The most throws that one step of a roll may have. A roll of several steps has many states, so
# each gets a shorter span.
LONGEST_SPAN = 2**13 - 1
_SPLIT_SPAN = 1300


def too_large(reason: str, fewer: str = "dice or sides") -> ConfigError:
    return ConfigError(
        f"{reason}. Use fewer {fewer}; or, for one roll, the game dice-pool; "
        "or write the turn as a game of your own, which needs no table"
    )


def table_too_large() -> ConfigError:
    return too_large(f"the strategy's table would pass the limit of {MOST_ENTRIES:,} entries")


def count_hands(dice: int, sides: int) -> int:
    return comb(dice + sides - 1, dice)


def check_size(rules: TurnRules, rolls: int, solved: bool) -> None:
    """Refuse what is too large for any strategy, or for `optimal` if it is to be solved."""
    dice = f"{rules.dice} dice of {rules.sides} sides"
    if (hands := count_hands(rules.dice, rules.sides)) > MOST_HANDS:
        raise too_large(
            f"{dice} can show {hands:,} different hands, and the limit is {MOST_HANDS:,}"
        )
    if rolls > 1 and (splits := count_hands(rules.dice, 2 * rules.sides)) > MOST_SPLITS:
        raise too_large(
            f"{dice} can be held and thrown in {splits:,} ways, and the limit is {MOST_SPLITS:,}"
        )
    if solved and hands * rolls > MOST_SOLVED:
        raise too_large(
            f"optimal would solve {hands:,} hands for each of {rolls} rolls, and the limit is "
            f"{MOST_SOLVED:,} in all",
            "dice, sides or rolls",
        )


def dice_in_step(rules: TurnRules) -> int:
    if rules.sides**rules.dice <= LONGEST_SPAN:
        return rules.dice
    most = max(dice for dice in range(1, rules.dice) if rules.sides**dice <= _SPLIT_SPAN)
    steps = -(-rules.dice // most)
    return -(-rules.dice // steps)
