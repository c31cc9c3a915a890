"""Loading a user's file as a game. This runs in a child process."""

from pathlib import Path
from types import FunctionType, ModuleType

from rollmill._errors import ConfigError
from rollmill.games.own.program import Description
from rollmill.parsing.names import quoted
from rollmill.usercode.loading import find_function, load_file
from rollmill.usercode.top_level import Script

MAIN = "play"


def describe_file(path: Path, typed: str, function: str) -> Description:
    """`function` may be empty, which stands for `play`, or else the only one that takes chance."""
    script = Script(path, function or MAIN)
    script.check_has_function()
    with script.kept_from_playing():
        module = load_file(path)
    return Description.of(find_function(module, function or _main_name(module, typed)), module)


def _main_name(module: ModuleType, file: str) -> str:
    if callable(getattr(module, MAIN, None)):
        return MAIN
    functions = {
        name: value.__code__.co_varnames[:1] == ("chance",)
        for name, value in vars(module).items()
        if isinstance(value, FunctionType) and value.__globals__ is vars(module)
    }
    names = [name for name, takes_chance in functions.items() if takes_chance]
    if len(names) == 1:
        return names[0]
    if not functions:
        raise ConfigError(f"the file has no function {MAIN}; add def {MAIN}(chance)")
    names = names or list(functions)
    likely = [name for name in names if name != "main"] or names
    raise ConfigError(
        f"the file has no function {MAIN}, but it has {', '.join(names)}. To say which plays one "
        f"trial, name one, as in {quoted(f'{file}:{likely[-1]}')}"
    )
