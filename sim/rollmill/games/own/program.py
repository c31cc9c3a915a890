"""A game's function and its arguments, in a form that can be hashed, sent and played."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from rollmill._errors import ConfigError
from rollmill.games.metrics import YES_NO
from rollmill.games.own.decisions.strategies import Strategies
from rollmill.games.own.signatures import defaults_of, takes_chance, with_its_generator
from rollmill.usercode.bytecode import mentions_in
from rollmill.usercode.failures import Place, describe_failure, running
from rollmill.usercode.fingerprint import Fingerprint
from rollmill.usercode.outlines import DEBUGGING_CALLS
from rollmill.usercode.scopes import body_of
from rollmill.usercode.settings import PythonSettings
from rollmill.usercode.snapshot import take_snapshot
from rollmill.usercode.sources import definition_of, with_inner_code
from rollmill.usercode.unseeded import SEEDING, refuse_unseeded_randomness
from rollmill.usercode.versions import PYTHON, python_version, versions_behind

_COMPILED_LIBRARIES = {"abc", "bisect", "builtins", "collections", "copy", "copyreg", "dataclasses"}
_COMPILED_LIBRARIES |= {"enum", "functools", "heapq", "itertools", "logging", "math", "numpy"}
_COMPILED_LIBRARIES |= {"operator", "random", "statistics", "typing"}
_OUTSIDE = {"os", "posix", "nt", "posixpath", "ntpath", "genericpath", "pathlib"}


@dataclass(frozen=True)
class Code:
    digest: str
    # The digest that the code would have with no `print` or `breakpoint`. Streams are seeded from
    # it, so that a trial stays the same when those are added to look into it.
    stream_digest: str
    snapshot: bytes = field(repr=False)
    # The version of Python that the snapshot is for.
    python: str
    # The versions of Python and of libraries that the results may depend on.
    versions: tuple[tuple[str, str], ...]
    # Whether it uses `sum`, which adds floats differently from Python 3.12 on.
    adds_up: bool
    # Whether it spells out the text "yes" or "no", which are also the names of the booleans.
    says_yes_or_no: bool
    takes_chance: bool
    # Whether it may seed or shuffle with `random` or NumPy's generators.
    seeds_or_shuffles: bool
    # Whether a library such as SciPy may draw from the global generators.
    seeds_libraries: bool
    settings: PythonSettings
    # What the code passes to `chance.given`, and where.
    conditions: tuple[str, ...]
    # A guess, from the code alone, that it will be played as plain Python. It sizes batches,
    # which must not depend on what the compiler of the day can do.
    looks_plain: bool
    has_breakpoint: bool
    # The keys of each different dict that a return statement spells out. None is any other key.
    returned_keys: frozenset[tuple[object, ...]]
    # Where it calls `chance.decide`.
    decisions: tuple[str, ...]
    # Whether a function with `functools.cache` may call a library that reads the environment.
    caches_outside_calls: bool
    # Where each function starts and ends, which a comment can change.
    lines: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Code":
        with running("reading it"):
            found = stripped = Fingerprint({"game": function})
            if found.names & DEBUGGING_CALLS:
                stripped = Fingerprint({"game": function}, debugging_counts=False)
        refuse_unseeded_randomness(found)
        settings = PythonSettings.now("decimal" in found.libraries)
        context = (
            settings.decimal_context and hashlib.sha256(settings.decimal_context).hexdigest()[:8]
        )
        try:
            snapshot = take_snapshot(function, found)
        except Exception as error:
            raise ConfigError(
                f"it reads something that cannot be copied ({describe_failure(error)}); "
                "read files into lists or dicts first, and keep no state between trials"
            ) from error
        conditions = dict.fromkeys(text for each in found.functions for text in _conditions(each))
        codes = (each.__code__ for each in found.functions)
        return cls(
            digest=found.digest + (context or ""),
            stream_digest=stripped.digest,
            snapshot=snapshot,
            python=python_version(),
            versions=tuple(versions_behind(found).items()),
            adds_up="sum" in found.names,
            says_yes_or_no=any(
                text in code.co_consts
                for each in found.functions
                for code in with_inner_code(each.__code__)
                for text in YES_NO
            ),
            takes_chance=takes_chance(function, found.has_generators),
            seeds_or_shuffles=found.has_generators and bool(found.names & {*SEEDING, "shuffle"}),
            seeds_libraries=bool(found.libraries - sys.stdlib_module_names - {"numpy", "rollmill"}),
            settings=settings,
            conditions=tuple(conditions),
            looks_plain=not found.libraries <= _COMPILED_LIBRARIES,
            caches_outside_calls=bool(found.cached and found.libraries & _OUTSIDE),
            returned_keys=frozenset(
                keys for each in found.functions for keys in _returned_keys(each)
            ),
            has_breakpoint=bool(found.names & {"breakpoint", "set_trace"}),
            decisions=_decisions(found),
            lines=tuple(
                (code.co_firstlineno, max(line or 0 for *_, line in code.co_lines()))
                for code in codes
            ),
        )

    def versions_with(self, params: object) -> dict[str, str]:
        """Return the versions that results may depend on, since a parameter may bring floats."""
        brings_floats = self.adds_up and float in Fingerprint({"": params}).types
        return ({PYTHON: self.python} if brings_floats else {}) | dict(self.versions)

    @property
    def needs(self) -> dict[str, str]:
        """The versions that whoever plays it must have."""
        return {PYTHON: self.python, **dict(self.versions)}


@dataclass(frozen=True)
class Description:
    """All that a game is made from."""

    documentation: str
    # Of its parameters, by the function's own names for them.
    defaults: dict[str, Any]
    code: Code

    @classmethod
    def of(cls, function: Callable[..., Any], module: ModuleType | None = None) -> "Description":
        texts = [inspect.getdoc(each) or "" for each in (function, module) if each]
        function = with_its_generator(function)
        code = Code.of(function)
        return cls("\n".join(filter(None, texts)), defaults_of(function, code.takes_chance), code)


@dataclass(frozen=True)
class Program:
    code: Code
    # Pickled, so that a program can be a key, and each player has lists of its own.
    arguments: bytes
    # Empty until a trial has shown them.
    metrics: tuple[str, ...] = ()
    # For a game that decides. A user's function is held as its `Code`.
    strategies: Strategies | None = None


def _decisions(found: Fingerprint) -> tuple[str, ...]:
    """Return where the code calls `chance.decide`, and not a method of its own of that name."""
    if "decide" not in found.names:
        return ()
    has_its_own = any(each.__name__ == "decide" for each in found.functions)
    names = ("chance", *(name for f in found.functions for name in f.__code__.co_varnames[:1]))[:2]
    places = []
    for function in found.functions:
        code, definition = function.__code__, definition_of(function)
        if definition is None and "decide" in mentions_in(code).lines and not has_its_own:
            places.append(Place(code.co_filename, mentions_in(code).lines["decide"]))
        for node in ast.walk(definition) if definition else ():
            is_call = isinstance(node, ast.Attribute) and node.attr == "decide"
            if is_call and (not has_its_own or ast.unparse(node.value).endswith(names)):  # type: ignore[attr-defined]
                places.append(Place(code.co_filename, node.lineno))  # type: ignore[attr-defined]
    return tuple(map(str, places))


def _returned_keys(function: FunctionType) -> Iterator[tuple[object, ...]]:
    definition = definition_of(function)
    for node in ast.walk(ast.Module(body_of(definition), [])) if definition else ():
        match node:
            case ast.Return(ast.Dict(keys)):
                yield tuple(key.value if isinstance(key, ast.Constant) else None for key in keys)
            case ast.Return(ast.DictComp()):
                yield (None,)


def _conditions(function: FunctionType) -> Iterator[str]:
    code, definition = function.__code__, definition_of(function)
    if definition is None:
        if "given" in mentions_in(code).lines:
            yield f"chance.given ({Place(code.co_filename, mentions_in(code).lines['given'])})"
        return
    nodes = list(ast.walk(definition))
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr == "given":
            passed = calls[node].args if node in calls else []
            yield f"{ast.unparse([*passed, node][0])} ({Place(code.co_filename, node.lineno)})"
