"""Finding a game: a folder here that exposes `GAME`, a bundled file, a function, or dice."""

import importlib
import os
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rollmill._errors import ConfigError
from rollmill._paths import bundled
from rollmill.parsing.names import choose
from rollmill.parsing.notation import looks_like_notation
from rollmill.usercode.children import start_a_child

# A child process that plays a user's game starts faster without the parameters' library.
if TYPE_CHECKING:
    from rollmill.games.model import Game


def game_names() -> list[str]:
    folders = {module.name for module in pkgutil.iter_modules(__path__) if module.ispkg} - {"own"}
    return sorted({folder.replace("_", "-") for folder in folders} | _bundled_files().keys())


def find_game(target: object, folder: Path = Path()) -> "Game":
    """Import this game, and no other. A user's file is relative to `folder`."""
    if callable(target):
        get_ready_for(target)
        return _own("game_of")(target, function_name(target))
    if file := game_file(target):
        return _own("game_in_file")(*file, folder)
    if isinstance(target, str) and looks_like_notation(target):
        return notation_game(target)
    name = _built_in_name(target)
    if name in _bundled_files():
        return _own("bundled_game")(name, _bundled_files()[name])
    game: Game = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").GAME
    return replace(game, name=name)


def get_ready_for(target: object) -> None:
    """Start the child process that an own game will need, so that it loads beside this one."""
    if (
        callable(target)
        or game_file(target)
        or (isinstance(target, str) and target in _bundled_files())
    ):
        start_a_child(
            *(f"{__name__}.own.{name}" for name in ("files", "probe", "solvers", "exact"))
        )


def notation_game(roll: str | None) -> "Game":
    """Return the game of one roll in dice notation, or with None that of a sweep over several."""
    game: Game = importlib.import_module(f"{__name__}.own.notation").game_of_roll(roll)
    return game


def game_file(target: object) -> tuple[str, str] | None:
    """Split `file.py:function` or `file.py` into the file and the function, if it is one."""
    typed = os.fspath(target).strip() if isinstance(target, str | os.PathLike) else ""
    if typed.lower().endswith(".py"):
        return typed, ""
    file, _, function = (part.strip() for part in typed.rpartition(":"))
    return (file, function) if file.lower().endswith(".py") else None


def function_name(function: object) -> str:
    named = getattr(function, "func", function)
    return str(getattr(named, "__name__", type(named).__name__)).strip("<>")


def _own(finder: str) -> Callable[..., "Game"]:
    """Import own games only when one is asked for, as every other game is."""
    found: Callable[..., Game] = getattr(importlib.import_module(f"{__name__}.own.finding"), finder)
    return found


def _built_in_name(target: object) -> str:
    try:
        return choose("game", target, game_names())
    except ConfigError as error:
        raise ConfigError(f'{error} Your own goes as "file.py", and dice as "2d6+4".') from None


def _bundled_files() -> dict[str, Path]:
    return {file.stem.replace("_", "-"): file for file in bundled("games").glob("[!_.]*.py")}
