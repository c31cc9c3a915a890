"""One folder a game. Each exposes `GAME`, and is found by its folder's name."""

import importlib
import pkgutil

from rollmill.games.model import Game
from rollmill.parsing.names import choose


def game_names() -> list[str]:
    folders = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    return sorted(folder.replace("_", "-") for folder in folders)


def find_game(name: object) -> Game:
    """Import the game of that name, and no other."""
    folder = choose("game", name, game_names()).replace("-", "_")
    game: Game = importlib.import_module(f"{__name__}.{folder}").GAME
    return game
