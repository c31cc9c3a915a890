"""Making a game of a function, of a file, or of a file that is bundled."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from rollmill._errors import located
from rollmill.games.model import Game, Setup
from rollmill.games.own.decisions.strategies import STRATEGY
from rollmill.games.own.files import describe_file
from rollmill.games.own.parameters import Signature
from rollmill.games.own.program import Description
from rollmill.games.own.setup import OwnSetup
from rollmill.games.own.sweeps import Sweep
from rollmill.games.parameters import Parameters
from rollmill.parsing.names import quoted
from rollmill.usercode.loading import load_in_child, path_of

VERSION = 2
_BENCHMARKS: dict[str, dict[str, dict[str, Any]]] = {
    "dice-pool": {"four-dice": {"dice": 4, "keep-highest": 3}},
    "snakes-and-ladders": {"snakes": {}},
}


def bundled_game(name: str, file: Path) -> Game:
    return _game(name, _bundled(file), _BENCHMARKS.get(name, {name: {}}))


def game_in_file(file: str, function: str, folder: Path) -> Game:
    name = f"{file}:{function}" if function else file
    with located(f"game {quoted(name)}", "game"):
        return _game(name, load_in_child(describe_file, path_of(file, folder), file, function), {})


def game_of(function: Callable[..., Any], name: str) -> Game:
    with located(f"game {quoted(name)}", "game"):
        return _game(name, Description.of(function), {})


@cache
def _bundled(file: Path) -> Description:
    """The tests show that every supported Python plays the bundled games alike."""
    description = describe_file(file, file.name, "")
    return replace(description, code=replace(description.code, versions=(), adds_up=False))


def _game(name: str, description: Description, benchmarks: Mapping[str, Mapping[str, Any]]) -> Game:
    signature = Signature(description)
    sweep = Sweep(description.code)

    def prepare(parameters: Parameters, folder: Path) -> Setup:
        arguments, params = signature.arguments(parameters), parameters.in_effect()
        if not description.code.decisions:
            return OwnSetup(sweep, arguments, params)
        from rollmill.games.own.decisions.setup import DecidingSetup

        typed = params.pop(STRATEGY) if signature.has_strategy else None
        return DecidingSetup(sweep, arguments, params, typed, folder)

    return Game(
        version=VERSION,
        summary=description.documentation.partition("\n")[0].rstrip(".") or "A game of your own",
        parameters=signature.parameters,
        prepare=prepare,
        benchmarks=benchmarks,
        name=name,
        id_name="own",
    )
