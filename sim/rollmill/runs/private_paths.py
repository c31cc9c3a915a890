"""Keeping absolute paths out of a results folder, since it gets shared and they name its owner.

A path inside the config's folder is given from there, so that the saved config still runs. Any
other keeps just enough of its end to tell it from the rest: `/home/me/bots/bold.py:keep` becomes
`bold.py:keep`.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rollmill.runs.view import View


def shorten_paths(view: View, home: Path | None) -> None:
    """`home` is the folder that the config's relative paths start from, if there is one config."""
    texts = _texts_in([view.about, *([e.cell.game, e.params, e.swept] for e in view.entries)])
    files = {re.sub(r"(?i)(?<=\.py)\s*:\s*\w+$", "", text.strip()) for text in set(texts)}
    paths = {file: Path(file) for file in files if _is_absolute_path(file)}
    if not paths:
        return
    short = {file: _shortened(path, set(paths.values()), home) for file, path in paths.items()}
    pattern = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))

    def mended(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(lambda match: short[match[0]], value)
        if isinstance(value, dict):
            return {key: mended(each) for key, each in value.items()}
        return type(value)(map(mended, value)) if isinstance(value, list | tuple) else value

    view.about = mended(view.about)
    view.cells = {name: replace(cell, game=mended(cell.game)) for name, cell in view.cells.items()}
    view.entries = [
        replace(
            entry,
            cell=replace(entry.cell, game=mended(entry.cell.game)),
            experiment=mended(entry.experiment),
            params=mended(entry.params),
            swept=mended(entry.swept),
            baseline=mended(entry.baseline),
            notes=mended(entry.notes),
        )
        for entry in view.entries
    ]


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _is_absolute_path(text: str) -> bool:
    """Text such as `/` or `/r 2d6` may be a parameter, and is no path."""
    path = Path(text)
    if not path.is_absolute() or len(path.parts) < 3:
        return False
    # Not Path's method, which raises for a name that is too long.
    return bool(path.suffix) or os.path.isdir(path.parent)  # noqa: PTH112


def _shortened(path: Path, all_paths: set[Path], home: Path | None) -> str:
    if home and len(home.parts) > 2 and path.is_relative_to(home):
        return path.relative_to(home).as_posix()
    kept, others = 1, all_paths - {path}
    while any(other.parts[-kept:] == path.parts[-kept:] for other in others):
        kept += 1
    return "/".join(path.parts[1:][-kept:])
