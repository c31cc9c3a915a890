"""Fingerprints of the code that decides counts."""

import ast
import hashlib
import os
import re
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rollmill._paths import IMPORTED_AT, PACKAGE

# Parsing these statements alone is several times faster than parsing each file.
_IMPORT = re.compile(
    r"^[ \t]*(from (?:rollmill|\.)[\w.]* import (?:\([^)]*\)|.+)|import rollmill\b.*)", re.MULTILINE
)


@cache
def source_digest() -> str:
    """Return a hash of all the source that a kernel can call into."""
    digest = hashlib.sha256()
    for folder in "sampling", "usercode", "compiler", "games":
        for file in sorted((PACKAGE / folder).rglob("*.py")):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def module_digest(*modules: str) -> str:
    """Return a cache key for these modules of rollmill and all that they import from it.

    Nothing is imported to work it out.
    """
    files = [_file_of(module) for module in modules]
    if None in files:
        raise ModuleNotFoundError(modules[files.index(None)])
    return file_digest(*filter(None, files))


@cache
def file_digest(*files: Path) -> str:
    """Return a cache key for these source files and all that they import from rollmill."""
    digests = (_read(file)[0] for file in files_used(*files))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:32]


def files_used(*files: Path) -> list[Path]:
    used, seen = list(files), set(files)
    for file in used:
        fresh = [imported for imported in _read(file)[1] if imported not in seen]
        seen.update(fresh)
        used += fresh
    return used


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """Return a file's hash and the files that it imports."""
    source = file.read_text(encoding="utf-8")
    imported = list(dict.fromkeys(filter(None, _imports(source, file))))
    # After an upgrade or an edit, this process may be running either version: match neither.
    if IMPORTED_AT < file.stat().st_ctime <= time.time():
        return os.urandom(32), imported
    return hashlib.sha256(source.encode()).digest(), imported


def _imports(source: str, file: Path) -> Iterator[Path | None]:
    for text in _IMPORT.findall(source):
        try:
            statement = ast.parse(text).body[0]
        except SyntaxError:
            # A line of prose that only starts like an import.
            continue
        if isinstance(statement, ast.Import):
            yield from (_file_of(alias.name) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = statement.module or ""
            for alias in statement.names:
                if statement.level:
                    place = file.parents[statement.level - 1].joinpath(*module.split("."))
                    yield _file_at(place / alias.name) or _file_at(place)
                else:
                    yield _file_of(f"{module}.{alias.name}") or _file_of(module)


def _file_of(module: str) -> Path | None:
    if module.partition(".")[0] != PACKAGE.name:
        return None
    # A game may be added from a folder outside the package.
    return _located(module, getattr(sys.modules.get(module), "__file__", None))


@cache
def _located(module: str, loaded: str | None) -> Path | None:
    if loaded:
        return Path(loaded)
    outer, _, name = module.rpartition(".")
    if not outer:
        return _file_at(PACKAGE)
    around = _located(outer, None)
    return _file_at(around.parent / name) if around and around.name == "__init__.py" else None


@cache
def _file_at(place: Path) -> Path | None:
    # Listed, not probed: where case is ignored, the class `Weights` would find weights.py.
    beside = _names_in(place.parent)
    if place.name in beside and "__init__.py" in _names_in(place):
        return place / "__init__.py"
    return place.with_name(f"{place.name}.py") if f"{place.name}.py" in beside else None


@cache
def _names_in(folder: Path) -> frozenset[str]:
    return frozenset(file.name for file in folder.iterdir()) if folder.is_dir() else frozenset()
