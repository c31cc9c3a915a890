"""Dice notation as a game: an own game whose function is written for it.

The notation is the game's one parameter, and its key is `game`. So a sweep, a baseline and a
claim's `where` choose among expressions just as they do among any parameter's values.
"""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from rollmill._errors import ConfigError
from rollmill.games.model import Game, Setup
from rollmill.games.own.finding import VERSION
from rollmill.games.own.notation_setup import NotationSetup
from rollmill.games.parameters import Parameters, reader
from rollmill.parsing.names import quoted
from rollmill.parsing.notation import looks_like_notation, read_notation


def _read_roll(typed: object) -> str:
    if not isinstance(typed, str) or not looks_like_notation(typed):
        raise ConfigError(
            f'expected dice notation such as "4d6kh3", not {quoted(typed)}; '
            "give any other game an experiment of its own"
        )
    read_notation(typed)
    return " ".join(typed.split())


class NotationParameters(Parameters):
    game: Annotated[str, reader(_read_roll)] = Field("d6", description="The dice to roll")


def _prepare(parameters: NotationParameters, _: Path) -> Setup:
    return NotationSetup(parameters.game)


def game_of_roll(typed: str | None) -> Game:
    return Game(
        version=VERSION,
        summary="A roll in dice notation, whose total is the metric result",
        parameters=NotationParameters,
        prepare=_prepare,
        name="dice" if typed is None else _read_roll(typed),
        id_name="own",
        is_notation=True,
    )
