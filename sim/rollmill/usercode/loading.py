"""Running a user's file, and finding a function in it."""

import os
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted, unknown
from rollmill.usercode.children import ENVIRONMENT, CrashError, run_in_child
from rollmill.usercode.failures import running
from rollmill.usercode.neighbours import Folder, Loader

Loaded = TypeVar("Loaded")

_LOCK = threading.RLock()
_loaded: ContextVar[dict[object, Any]] = ContextVar("loaded")


def path_of(file: str, folder: Path) -> Path:
    """Return where a config's file is; a config written on Windows works elsewhere too."""
    return folder / file.strip().replace("\\", "/")


@contextmanager
def each_file_once() -> Iterator[None]:
    """Inside, as while a config is read, a file runs only the first time that it is asked for.

    No file is kept for longer, since it may have read anything: the environment, or a database.
    """
    token = _loaded.set({})
    try:
        yield
    finally:
        _loaded.reset(token)


def _once(key: object, load: Callable[[], Loaded]) -> Loaded:
    loaded: dict[object, Loaded] = _loaded.get({})
    if key not in loaded:
        loaded[key] = load()
    return loaded[key]


def load_file(path: Path) -> ModuleType:
    """Run a Python file in this process."""
    _check_readable(path)

    def run() -> ModuleType:
        with _LOCK, running("loading it"):
            return Folder(path.absolute().parent).run(path.absolute())

    return _once(path.absolute(), run)


def load_in_child(load: Callable[..., Loaded], path: Path, *arguments: object) -> Loaded:
    """Return `load(path, *arguments)` from a child that has this process's environment."""
    _check_readable(path)
    request = load, path.absolute(), *arguments

    def run() -> Loaded:
        try:
            loaded: Loaded = run_in_child(_load_as_parent, dict(os.environ), Path.cwd(), *request)
        except CrashError as crash:
            raise ConfigError(f"loading it {crash}") from None
        return loaded

    return _once(request, run)


def _load_as_parent(
    environment: dict[str, str],
    folder: Path,
    load: Callable[..., Loaded],
    path: Path,
    *arguments: object,
) -> Loaded:
    os.environ.clear()
    os.environ.update(environment | ENVIRONMENT)
    os.chdir(folder)
    # What a file draws while it is loaded becomes a constant, which must be the same each time.
    random.seed(0)
    if b"numpy" in path.read_bytes():
        np.random.seed(0)
    return load(path, *arguments)


def _check_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ConfigError(f"cannot read {quoted(str(path))}: {reason}") from None


def taking_chance(function: Callable[..., Any], parameters: list[str]) -> Callable[..., Any]:
    """Wrap a function that has no `chance`, in source that the compiler and solver can read."""
    loader, passed = Loader("", ""), ", ".join(f"{name}={name}" for name in parameters)
    # A message that names the wrapper's line then shows the start of the function.
    code = getattr(getattr(function, "func", function), "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else ("<string>", 1)
    text = f"def play({', '.join(['_chance', *parameters])}): return _function({passed})"
    loader.text = "\n" * (line - 1) + text
    scope: dict[str, Any] = {"__name__": "script", "__loader__": loader, "_function": function}
    exec(compile(loader.text, file, "exec"), scope)  # noqa: S102 - made of checked names
    wrapper: Callable[..., Any] = scope["play"]
    return wrapper


def find_function(module: ModuleType, name: str) -> Callable[..., Any]:
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if not functions:
        raise ConfigError(f"the file defines no function; add def {name}(...)")
    if name not in functions:
        raise unknown("function", name, functions)
    found: Callable[..., Any] = functions[name]
    return found
