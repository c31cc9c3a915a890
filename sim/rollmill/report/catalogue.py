"""The games, strategies and bundled configs on offer, as text."""

from collections.abc import Iterator

from rollmill.config.files import bundled_configs
from rollmill.games import find_game, game_file, game_names
from rollmill.games.model import Game
from rollmill.parsing.names import canonical, choose, quoted
from rollmill.parsing.notation import looks_like_notation
from rollmill.report.wording import wrapped

_INDENT = 24


def overview() -> Iterator[str]:
    games = {name: find_game(name) for name in game_names()}
    yield "Games"
    for name, game in games.items():
        yield from _entry(name, game.summary)
    yield from _entry("4d6kh3, 2d6+4, ...", "Any roll in dice notation")
    yield from ("", "Strategies")
    for name, game in games.items():
        if game.strategies:
            yield from _entry(name, ", ".join(game.strategies))
    yield from ("", "Bundled configs")
    for name, file in bundled_configs().items():
        yield from _entry(name, file.read_text("utf-8").partition("\n")[0].lstrip("# "))
    yield from ("", "rollmill list NAME shows a game's parameters, a strategy or a config's text.")


def details(typed: str) -> Iterator[str]:
    if game_file(typed) or looks_like_notation(typed) or canonical(typed) in game_names():
        yield from _game_lines(find_game(typed))
        return
    games, configs = {name: find_game(name) for name in game_names()}, bundled_configs()
    strategies = {strategy: None for game in games.values() for strategy in game.strategies}
    name = choose("game, strategy or config", typed, [*games, *configs, *strategies])
    if name in configs:
        yield from configs[name].read_text("utf-8").splitlines()
    else:
        for game_name, game in games.items():
            if name in game.strategies:
                yield from wrapped(f"{name}, in {game_name}: {game.strategies[name]}")


def _game_lines(game: Game) -> Iterator[str]:
    version = f", version {game.version}" * (game.id_name is None)
    yield from wrapped(": ".join(filter(None, (game.name + version, game.summary))))
    yield from ("", "Parameters" if game.parameters.fields() else "It has no parameters.")
    for key, field in game.parameters.fields().items():
        default = (
            "" if field.default is None or field.is_required() else f" [{quoted(field.default)}]"
        )
        yield from _entry(game.parameters.shown_name(key), f"{field.description or ''}{default}")
    if game.strategies:
        yield from ("", "Strategies")
    for strategy, text in game.strategies.items():
        yield from _entry(strategy, text)


def _entry(name: str, text: str) -> Iterator[str]:
    first, *rest = list(wrapped(text, _INDENT)) or [""]
    if len(name) > _INDENT - 3:
        yield from (*wrapped(name, 2), *filter(None, (first, *rest)))
    else:
        yield from (f"  {name:<{_INDENT - 3}} {first[_INDENT:]}".rstrip(), *rest)
