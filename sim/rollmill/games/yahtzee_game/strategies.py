"""Reading the `strategy` parameter."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

from rollmill._errors import ConfigError, key_error, located
from rollmill.games.openings import Move
from rollmill.games.yahtzee_game.players import Player
from rollmill.games.yahtzee_game.progress import announce
from rollmill.games.yahtzee_game.rules import PERFECT_SCORE
from rollmill.games.yahtzee_game.start import Start
from rollmill.parsing.names import canonical, quoted, unknown
from rollmill.usercode.loading import path_of
from rollmill.usercode.set_order import load_in_fixed_order
from rollmill.usercode.snapshot import without_numba

STRATEGIES = {
    "optimal": "Maximises the expected final score",
    "greedy": "Maximises the expected points of the turn in hand",
    "chase": "Goes for a Yahtzee every turn, then takes the box that pays most",
    "perfect": "Has the best chance of 1575, and plays as greedy once that is out of reach",
}

# The digests of chase's tables from an empty card. A strategy that plays just like it is chase.
_CHASE_DIGESTS = {
    "official": "200687fcf9c0d5960b43cf278c672019",
    "free-joker": "200687fcf9c0d5960b43cf278c672019",
    "no-joker": "1ff4476416fc9211dff954a4c1995991",
    "plain": "a9ad73cc36e7719fd1f5b5683a38ab98",
    "yatzy": "6d93eb5e41d1caedc1d3ccaa3cf14eab",
}


class GameStrategy(NamedTuple):
    # As users see it.
    name: str
    player: Player
    # Gives a player that can go on after any of these first moves. It may hold a user's code.
    after: Callable[[Sequence[Move]], Player]


def read_strategy(value: object, start: Start, folder: Path) -> GameStrategy:
    if isinstance(value, str) and canonical(value) in STRATEGIES:
        name = canonical(value)
        never_perfect = name == "perfect" and start.rules.top_score != PERFECT_SCORE
        player = Player(start.rules, "greedy" if never_perfect else name)
        return GameStrategy(name, player, lambda _: player)
    if isinstance(value, str | Path):
        name = _file_name(value)
        with _blamed_on(name):
            module = load_in_fixed_order(path_of(name, folder), "keep", "box")
        return _own_strategy(name, module, start)
    if not (hasattr(value, "keep") or hasattr(value, "box") or isinstance(value, ModuleType)):
        raise key_error(
            "strategy",
            'expected a name, a file such as "mine.py", or a module or object with both '
            "keep(turn, card) and box(turn, card), such as SimpleNamespace(keep=keep, box=box)",
        )
    return _own_strategy(getattr(value, "__name__", type(value).__name__), value, start)


def _blamed_on(name: str) -> AbstractContextManager[None]:
    return located(f"strategy {quoted(name)}", "strategy")


def _file_name(value: str | Path) -> str:
    name = str(value).strip()
    if name.lower().endswith(".py"):
        return name
    file = name.rpartition(":")[0].strip()
    if file.lower().endswith(".py"):
        hint = f"name the file alone, as in {quoted(file)}; its keep and box are both used"
        raise ConfigError(f"strategy {quoted(name)}: {hint}")
    raise ConfigError(f'{unknown("strategy", name, STRATEGIES)} Your own goes as "file.py".')


def _own_strategy(name: str, strategy: object, start: Start) -> GameStrategy:
    rules = start.rules
    with _blamed_on(name):
        keep, box = without_numba([_decision(strategy, each) for each in ("keep", "box")])
        announce("Compiling the strategy")

        from rollmill.games.yahtzee_game.custom import asking, tabulating

        functions = asking.StrategyFunctions(keep, box)

    def after(first_moves: Sequence[Move]) -> Player:
        with _blamed_on(name):
            policy = tabulating.tabulate(functions, start, first_moves)
        digest = policy.digest()
        if digest == _CHASE_DIGESTS[rules.name]:
            return Player(rules, "chase")
        return Player(rules, digest, policy.pack())

    return GameStrategy(name, after(()), after)


def _decision(strategy: object, name: str) -> Callable[..., Any]:
    function = getattr(strategy, name, None)
    if not callable(function):
        raise ConfigError(f"it has no function {name}; add def {name}(turn, card)")
    return cast(Callable[..., Any], function)
