"""Which versions of Python and of libraries a game's results may depend on.

Code that keeps to a list of things that every supported Python does alike depends on none. Any
other has the versions in its identity, so that its counts are never pooled across them. For
example, `sum([0.1] * 10)` is just under 1 in Python 3.11, and 1.0 from Python 3.12 on.
"""

import importlib
import sys
from collections.abc import Mapping

from rollmill._errors import RunError
from rollmill.usercode.fingerprint import Fingerprint

PYTHON = "Python"
_ALIKE_WITHOUT_FLOATS = {"abc", "bisect", "builtins", "collections", "copy", "copyreg"}
_ALIKE_WITHOUT_FLOATS |= {"dataclasses", "enum", "fractions", "functools", "heapq", "itertools"}
_ALIKE_WITHOUT_FLOATS |= {"logging", "operator", "string", "types", "typing", "rollmill"}
_ALIKE = _ALIKE_WITHOUT_FLOATS | {"math", "random"}
_CHANGED = {"hypot", "dist", "sumprod", "hash", "dir", "eval", "exec"}
_MAKE_FLOATS = {"float", "complex", "pow", "truediv", "uniform", "normal", "exponential"}


def python_version() -> str:
    return "{}.{}".format(*sys.version_info)


def versions_behind(found: Fingerprint) -> dict[str, str]:
    has_floats = (
        not found.types.isdisjoint({float, complex})
        or not found.names.isdisjoint(_MAKE_FLOATS)
        or not found.libraries <= _ALIKE_WITHOUT_FLOATS
    )
    may_differ = (
        ("sum" in found.names and has_floats)
        or not found.names.isdisjoint(_CHANGED)
        or not found.libraries <= _ALIKE
        or found.may_have_sets_of_text
    )
    packages = sorted(found.libraries - sys.stdlib_module_names - {"rollmill"})
    return {name: _version_of(name) for name in ([PYTHON, *packages] if may_differ else [])}


def check_versions(wanted: Mapping[str, str]) -> None:
    """Refuse to play, on a cluster's worker, a game that was loaded under other versions."""
    for name, version in wanted.items():
        if (here := _version_of(name)) != version:
            raise RunError(
                f"version mismatch: the game was loaded with {name} {version}, but a worker has "
                f"{name} {here}, which could play it differently; install the same on both"
            )


def _version_of(name: str) -> str:
    if name == PYTHON:
        return python_version()
    try:
        version = getattr(importlib.import_module(name), "__version__", "")
    except ImportError:
        return "(not installed)"
    return ".".join(str(version).split(".")[:2])
