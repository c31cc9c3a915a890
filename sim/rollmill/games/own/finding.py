"""Making a game of a function, of a file, or of a file that is bundled."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from rollmill._errors import ConfigError, located
from rollmill.games.model import Game, Setup
from rollmill.games.own.parameters import Signature
from rollmill.games.own.program import Code
from rollmill.games.own.setup import OwnSetup
from rollmill.games.parameters import Parameters
from rollmill.parsing.names import quoted
from rollmill.usercode.loading import find_function, load_file, path_of

VERSION = 2
_MAIN = "play"
_BENCHMARKS: dict[str, dict[str, dict[str, Any]]] = {
    "dice-pool": {"four-dice": {"dice": 4, "keep-highest": 3}},
    "snakes-and-ladders": {"snakes": {}},
}


def bundled_game(name: str, file: Path) -> Game:
    module = load_file(file)
    return _game(name, getattr(module, _MAIN), module, _BENCHMARKS.get(name, {name: {}}))


def game_in_file(file: str, function: str, folder: Path) -> Game:
    """`function` may be empty, which stands for `play`, or else the only one that takes chance."""
    name = f"{file}:{function}" if function else file
    with located(f"game {quoted(name)}", "game"):
        module = load_file(path_of(file, folder))
        return _game(name, find_function(module, function or _main_name(module, file)), module, {})


def game_of(function: Callable[..., Any], name: str) -> Game:
    with located(f"game {quoted(name)}", "game"):
        return _game(name, function, None, {})


def _main_name(module: ModuleType, file: str) -> str:
    if callable(getattr(module, _MAIN, None)):
        return _MAIN
    names = [
        name
        for name, value in vars(module).items()
        if isinstance(value, FunctionType)
        and value.__globals__ is vars(module)
        and value.__code__.co_varnames[:1] == ("chance",)
    ]
    if len(names) == 1:
        return names[0]
    other = f", or name one, as in {quoted(f'{file}:{names[-1]}')}" if names else ""
    raise ConfigError(f"the file has no function {_MAIN}; add def {_MAIN}(chance){other}")


def _game(
    name: str,
    function: Callable[..., Any],
    module: ModuleType | None,
    benchmarks: Mapping[str, Mapping[str, Any]],
) -> Game:
    texts = [inspect.getdoc(each) or "" for each in (function, module) if each]
    documentation = "\n".join(filter(None, texts))
    signature = Signature(function, documentation)
    code = cache(lambda: Code.of(function))

    def prepare(parameters: Parameters, _: Path) -> Setup:
        return OwnSetup(code(), signature.arguments(parameters), parameters.in_effect())

    return Game(
        version=VERSION,
        summary=documentation.partition("\n")[0].rstrip(".") or "A game of your own",
        parameters=signature.parameters,
        prepare=prepare,
        benchmarks=benchmarks,
        name=name,
        id_name="own",
    )
