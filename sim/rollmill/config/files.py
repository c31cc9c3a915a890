"""Finding a target, and reading a config file however an editor saved it."""

import os
import re
import tomllib
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, located
from rollmill._paths import bundled
from rollmill.games import function_name, game_file, game_names
from rollmill.parsing.names import canonical, quoted, unknown
from rollmill.parsing.notation import looks_like_notation
from rollmill.parsing.text_files import read_text_file

LARGEST_FILE = 2_000_000
_LONGEST_FOLDER_NAME = 60


@dataclass(frozen=True)
class Source:
    # What the default results folder is named after.
    name: str
    table: Mapping[str, Any]
    # What strategy files are relative to.
    folder: Path
    # The file as messages name it, and its text; both empty if there is no file.
    label: str = ""
    text: str = ""


Target = str | os.PathLike[str] | Mapping[str, Any] | Callable[..., Any] | Source | Sequence[str]


def bundled_configs() -> dict[str, Path]:
    return {file.stem: file for file in sorted(bundled("configs").glob("*.toml"))}


def find_source(target: Target) -> Source:
    """Take `target` as a config or a game, in any form that a command or a function accepts."""
    if isinstance(target, Source):
        return target
    if isinstance(target, Mapping):
        return Source("config", target, Path.cwd())
    if callable(target):
        return Source(function_name(target), {"experiment": [{"game": target}]}, Path.cwd())
    if isinstance(target, list | tuple) and target and all(map(looks_like_notation, target)):
        return _rolls_source(list(target))
    if not isinstance(target, str | os.PathLike):
        expected = "a file, a name, a function or a config dict"
        raise ConfigError(f"expected {expected}, not {quoted(target)}")
    typed = os.fspath(target)
    if file := game_file(typed):
        name = Path(file[0].replace("\\", "/")).stem
        return Source(name, {"experiment": [{"game": typed}]}, Path.cwd())
    # Not Path's methods, which raise for a name that is too long.
    if os.path.exists(typed) and not os.path.isdir(typed):  # noqa: PTH110, PTH112
        return _read_file(Path(typed), typed)
    name, configs = canonical(typed), bundled_configs()
    if name in game_names():
        return Source(name, {"experiment": [{"game": name}]}, Path.cwd())
    if name in configs:
        return _read_file(configs[name], configs[name].name)
    if looks_like_notation(typed):
        return _rolls_source(re.split(r"(?i)\svs\.?\s", typed))
    if os.path.isdir(typed):  # noqa: PTH112
        raise ConfigError(f"{quoted(typed)} is a folder; name a config file, or use compare on it")
    if name.endswith(".toml") or os.sep in typed:
        raise ConfigError(f"{typed}: no such file")
    raise unknown("file, game or bundled config", typed, [*game_names(), *configs])


def _rolls_source(rolls: list[str]) -> Source:
    """Make an experiment of one roll in dice notation, or a sweep over several."""
    plain = "-vs-".join("".join(roll.lower().split()) for roll in rolls)
    name = re.sub(r"[^a-z0-9+-]+", "_", plain)[:_LONGEST_FOLDER_NAME]
    # Rolls that differ only in signs, as "d6" and "d6!" do, must not share a folder.
    name += "" if name == plain else f"_{zlib.crc32(plain.encode(errors='replace')):08x}"
    experiment = {"sweep": {"game": rolls}} if rolls[1:] else {"game": rolls[0]}
    return Source(name, {"experiment": [experiment]}, Path.cwd())


def _read_file(path: Path, label: str) -> Source:
    with located(label):
        too_large = f"a config may have {LARGEST_FILE:,} bytes; use a sweep or split it"
        text = read_text_file(path, LARGEST_FILE, too_large)
        return Source(path.stem, parse_toml(text), path.absolute().parent, label, text)


def parse_toml(text: str) -> dict[str, Any]:
    # The parser's cost is quadratic in the parts of a dotted key.
    if re.search(r"""(?:\.[ \t]*+[\w"'-]++[ \t]*+){100}""", text):
        raise ConfigError("a dotted key has over 100 parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(_explain(str(error), text)) from None
    except RecursionError:
        raise ConfigError("lists or tables are nested too deep") from None
    except ValueError:
        raise ConfigError("a number has too many digits") from None


def _explain(message: str, text: str) -> str:
    """Turn the parser's message into the line and its likely cause."""
    lines = text.rstrip("\n").split("\n")
    place = re.search(r"at line (\d+)", message)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line, cause = lines[number - 1].strip(), message.partition(" (at ")[0].lower()
    if re.search("[“”‘’„«»]", line):
        cause = 'it has curly quotes; type straight ones (")'
    elif re.search(r"[^\S \t]", lines[number - 1]):
        cause = "it has a non-breaking or other special space; type a plain one"
    elif re.fullmatch(r"\[\[?\s*experiment(\.claim)?\s*\]\]?", line, re.IGNORECASE):
        cause = "start each experiment with [[experiment]], each claim with [[experiment.claim]]"
    elif "overwrite" in cause or "duplicate" in cause:
        cause = "this key is given twice; keep one"
    elif "\\" in line:
        cause += "; write a path with / or in single quotes"
    elif re.match(r"""[^=]*=\s*[^\s"'\[{]""", line):
        cause += '; text, and numbers such as "10M" or "1,000,000", go in quotes'
    return f"line {number}: {quoted(line)} is not TOML: {cause}"
