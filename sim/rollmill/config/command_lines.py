"""Writing out the command that gives a plan again, for messages that tell the user what to type."""

import json
import os
import shlex
from collections.abc import Mapping
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from rollmill.parsing.names import canonical

_FLAGS = ("seed", "trials", "precision", "time", "solve", "solve-memory", "maximize", "minimize")


def words_for(target: object, flags: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """Return what follows `rollmill run`, or nothing if only Python could say it."""
    if not isinstance(target, str | os.PathLike):
        return []
    try:
        words = [_without_home(os.fspath(target))]
        for key, value in settings.items():
            words += ["--set", f"{key}={as_toml(value)}"]
    except TypeError:
        return []
    return words + [f"--{key}={flags[key]}" for key in _FLAGS if key in flags]


def how_to_play(words: list[str], folder: Path, questions: list[str]) -> str:
    """Return the command that counts these questions in a folder's trials."""
    if not words:
        return f"rollmill.run(..., out={str(folder)!r}, ask={questions!r})"
    asked = (word for question in questions for word in ("--ask", question))
    return shlex.join(["rollmill", "run", *words, "--out", str(folder), *asked])


def how_to_replay(
    words: list[str], seed: int, experiment: str | None, swept: Mapping[str, Any], trial: int
) -> str:
    """Return the command that plays one trial of one cell again."""
    options = {"experiment": experiment, "seed": seed, "trial": trial}
    options = {key: value for key, value in options.items() if value or key == "trial"}
    if not words:
        named = (f"{key.replace('-', '_')}={each!r}" for key, each in {**swept, **options}.items())
        return f"rollmill.replay(..., {', '.join(named)})"
    typed = dict(value.split("=", 1) for flag, value in pairwise(words) if flag == "--set")
    kept = {
        key: value
        for key, value in typed.items()
        if canonical(key) not in ("sweep", *map(canonical, swept))
    }
    settings = kept | {key: as_toml(value) for key, value in swept.items()}
    pairs = [("--set", f"{key}={value}") for key, value in settings.items()]
    pairs += [(f"--{key}", str(value)) for key, value in options.items()]
    return shlex.join(["rollmill", "replay", words[0], *chain(*pairs)])


def _without_home(text: str) -> str:
    """A results folder gets shared, so it names a file only as seen from the working directory."""
    path = Path(text)
    if not path.is_absolute():
        return text
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


def as_toml(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{json.dumps(str(key))} = {as_toml(each)}" for key, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(_without_home(value) if isinstance(value, str) else value, ensure_ascii=False)
