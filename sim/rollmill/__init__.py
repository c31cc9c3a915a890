"""Plays games of chance by the billion, and checks the results against exact odds.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rollmill._errors import ConfigError, RunError
from rollmill._version import __version__

if TYPE_CHECKING:
    from rollmill._api.advice import advise
    from rollmill._api.check import check
    from rollmill._api.formulas import formula
    from rollmill._api.functions import Run, exact, load, run
    from rollmill._api.replay import replay

__all__ = [
    "ConfigError",
    "Run",
    "RunError",
    "__version__",
    "advise",
    "check",
    "exact",
    "formula",
    "load",
    "replay",
    "run",
]
# The module of `_api` that defines each name, where that is not `functions`.
_MODULES = {"advise": "advice", "check": "check", "formula": "formulas", "replay": "replay"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `rollmill --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'rollmill' has no attribute {name!r}")
    return getattr(import_module(f"rollmill._api.{_MODULES.get(name, 'functions')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
