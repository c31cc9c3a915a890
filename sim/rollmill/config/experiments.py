"""One `[[experiment]]`, with its sweep spread into cells."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from rollmill._errors import ConfigError, at_key, bad_key, key_error
from rollmill.config.allowances import SOLVE_KEYS, allowance_from
from rollmill.config.asking import headlines_of
from rollmill.config.budgets import precision_for, read_budgets
from rollmill.config.model import Cell, Entry
from rollmill.config.objectives import AIM_KEYS, Aim, aimed
from rollmill.config.sweeps import outer_key, read_keys, read_sweep, read_values, values_to_sweep
from rollmill.games import find_game, notation_game
from rollmill.games.model import Game, Setup
from rollmill.games.parameters import Parameters
from rollmill.parsing.names import as_json, assignments, choose, quoted, read_name, unknown
from rollmill.parsing.notation import looks_like_notation
from rollmill.parsing.numbers import plain_number, read_number

# Keys of an experiment that a setting may give as well.
COMMON_KEYS = ("sweep", "claim", "records", "method", "watch", "ask", "baseline")
_OWN_KEYS = ("name", "game", "trials", "precision", *COMMON_KEYS)
_TOP_ONLY = ("seed", "time", "alpha")


class Prepared(NamedTuple):
    entry: Entry
    setup: Setup
    parameters: Parameters
    # Its value of each swept key, as typed.
    typed: dict[str, Any]


class Experiment:
    def __init__(
        self, typed: object, settings: Mapping[str, Any], flags: Mapping[str, Any], folder: Path
    ) -> None:
        """Read an experiment. Settings that it has a key for, and flags, replace what it says."""
        typed, self.folder = _with_games_swept(typed), folder
        table = read_keys(typed)
        self.game = _game_of(table, settings, folder)
        fields = self.game.parameters.fields()
        self._check_parameter_names()
        for key in table.keys() & _TOP_ONLY:
            raise key_error(key, "belongs at the top of the file, before any [[experiment]]")
        # A game's own parameter keeps its name, even if one of these keys has it too.
        solve_keys = [key for key in SOLVE_KEYS if key not in fields]
        aim_keys = [key for key in AIM_KEYS if key not in fields]
        self.keys = (*fields, *_OWN_KEYS, *solve_keys, *aim_keys, "bounds")
        self.settings = {k: v for k, v in settings.items() if outer_key(k) in self.keys}
        self.table = read_keys(typed, self.keys) | self.settings
        self.table |= {k: flags[k] for k in ("trials", "precision", *solve_keys) if k in flags}
        self.table = {k: v for k, v in self.table.items() if k not in flags.keys() & COMMON_KEYS}
        # Either key of a flag or a setting replaces both keys of the file.
        is_flagged, is_set = flags.keys() & AIM_KEYS, self.settings.keys() & aim_keys
        for key in aim_keys:
            if is_flagged or (is_set and key not in is_set):
                self.table.pop(key, None)
        for key in self.table:
            if "." in key and outer_key(key) not in fields:
                raise key_error(key, "only a game's parameters have keys inside")
        with at_key("name"):
            self.name = read_name(self.table.get("name", self.game.name))
        self.own_keys = {key: value for key, value in self.table.items() if key not in fields}
        self.budgets = read_budgets(self.own_keys)
        self.fixed = {key: value for key, value in self.table.items() if outer_key(key) in fields}
        if "method" not in fields:
            with at_key("method"):
                choose(
                    f"method for {self.game.name},", self.table.get("method", "plain"), ["plain"]
                )
        with at_key("sweep"):
            self.sweep = self._read_sweep()
        self.table = {key: value for key, value in self.table.items() if key != "sweep"}
        self.table |= {"sweep": self.sweep} if self.sweep else {}
        self.cells = prod(map(len, self.sweep.values()))
        claims = self.table.get("claim", [])
        if not isinstance(claims, list | tuple):
            raise key_error("claim", "start each one with [[experiment.claim]], in double brackets")
        self.claims: list[Any] = list(claims)

    def _check_parameter_names(self) -> None:
        for key in self.game.parameters.fields():
            # A built-in game declares `method` to offer more than one.
            allowed = key == "method" and self.game.id_name is None
            allowed |= key == "game" and self.game.is_notation
            if key in (*_OWN_KEYS, *_TOP_ONLY, "experiment") and not allowed:
                raise key_error(
                    "game",
                    f"{self.game.name} has a parameter {quoted(self.shown_key(key))}, "
                    "which is the name of a config key; give the argument another name",
                )

    def _read_sweep(self) -> dict[str, list[Any]]:
        sweep = read_sweep(self.table.get("sweep", {}), self.game.parameters.fields())
        for key, value in self.settings.items():
            if key in self.fixed and (values := values_to_sweep(self.game.parameters, key, value)):
                sweep[key] = values
                del self.fixed[key], self.table[key]
        for key in list(sweep):
            if key in self.settings and key not in self.fixed:
                continue
            if (key in self.settings) > ("sweep" in self.settings):
                del sweep[key]
                continue
            if key in self.fixed and (key in self.settings) == ("sweep" in self.settings):
                raise ConfigError(f"{quoted(key)} is both swept and set; keep one")
            self.fixed.pop(key, None)
            self.table.pop(key, None)
        return sweep

    def shown_key(self, key: str) -> str:
        outer, dot, inner = key.partition(".")
        return self.game.parameters.shown_name(outer) + dot + inner

    def read_value(self, key: str, value: object) -> Any:
        """Return one value as the game reads it. Inside a table, only a number can be told."""
        if "." not in key:
            return self.game.parameters.read({key: value}).value(key)
        with suppress(ConfigError):
            return plain_number(read_number(value))
        return value

    def check_values(self) -> None:
        """Read each value once, so that a bad one is refused before any cell is prepared."""
        self.game.parameters.read({k: v for k, v in self.fixed.items() if "." not in k})
        with at_key("sweep"):
            for key, values in self.sweep.items():
                if len({repr(self.read_value(key, value)) for value in values}) < len(values):
                    raise key_error(key, "a value is listed twice; keep one")

    def prepare(
        self, inherited: Mapping[str, Any], aim: Aim | None, to_play: bool
    ) -> Iterator[Prepared]:
        """Yield each cell, as yet without claims and questions."""
        budgets = {**inherited, **self.budgets}
        for values in product(*self.sweep.values()):
            typed = dict(zip(self.sweep, values, strict=True))
            try:
                parameters = read_values(self.game.parameters, self.fixed | typed, self.folder)
                setup = self.game.prepare(parameters, self.folder)
                setup.allowance = allowance_from(budgets)
                setup = aimed(setup, aim)
                precision = precision_for(budgets, setup.metrics)
                # A user's game may have to be compiled and timed to know its default.
                bounded = not to_play or budgets.keys() & {"trials", "precision", "time"}
                trials = budgets.get("trials") if bounded else setup.default_trials
                if budgets.get("records") and setup.method != "plain":
                    raise key_error("records", f"{setup.method} has none; remove one of the two")
            except ConfigError as error:
                cell = f" (where {assignments(typed)})" if typed else ""
                key = "sweep" if error.key in set(map(outer_key, typed)) else error.key
                raise bad_key(key, f"{error}{cell}") from error.__cause__
            params = setup.params | self._numbered_functions(typed, setup.params)
            watched = precision and precision.watch
            entry = Entry(
                experiment=self.name,
                cell=Cell.of(self.game, setup),
                params=params,
                swept={
                    name: params[name] if name in params else as_json(self.read_value(key, value))
                    for key, value in typed.items()
                    for name in [self.shown_key(key)]
                },
                headlines=(watched,) if watched else headlines_of(setup.headlines, setup.metrics),
                notes=setup.notes,
                trials=trials,
                precision=precision,
                records=budgets.get("records", 0),
            )
            yield Prepared(entry, setup, parameters, typed)

    def _numbered_functions(self, typed: dict[str, Any], params: dict[str, Any]) -> dict[str, str]:
        """Tell apart swept functions that share a name, as lambdas do."""
        numbered = {}
        for key, value in typed.items():
            if callable(value):
                name = getattr(value, "__name__", None)
                alike = [
                    each for each in self.sweep[key] if getattr(each, "__name__", None) == name
                ]
                if len(alike) > 1:
                    numbered[key] = f"{params[key]} {alike.index(value) + 1}"
        return numbered


def _sweeps_games(table: Mapping[str, Any]) -> bool:
    sweep = table.get("sweep")
    return isinstance(sweep, Mapping) and "game" in read_keys(sweep)


def _with_games_swept(typed: object) -> object:
    """Read `game = ["3d6", "4d6kh3"]` as a sweep over dice notation."""
    table = read_keys(typed)
    if not isinstance(table.get("game"), list | tuple) or "sweep" in table:
        return typed
    return {"sweep": {"game": table.pop("game")}, **table}


def _game_of(table: Mapping[str, Any], settings: Mapping[str, Any], folder: Path) -> Game:
    named = table.get("game")
    if _sweeps_games({**table, **settings}) and (named is None or looks_like_notation(named)):
        return notation_game(None)
    if "game" not in table:
        for key in get_close_matches("game", table.keys() - {"name"}, n=1):
            raise unknown("key", key, ["game"])
        raise ConfigError('needs a game, such as game = "poker"')
    try:
        return find_game(named, folder)
    except ConfigError as error:
        raise bad_key("game", str(error)) from error.__cause__
