"""Watching a trial for the uses of a generator that its stand-in cannot mimic.

A script may use one seed twice, so that two strategies face the same dice. The stand-ins ignore
seeds, and would give each strategy dice of its own. They are also compiled and solved, so they keep
no notes themselves.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from types import FrameType

from rollmill._errors import ConfigError
from rollmill.usercode.failures import Place
from rollmill.usercode.generators import numpy_module, random_module

_SEEDING = [random_module.seed, random_module.Random]
_SEEDING += [numpy_module.seed, numpy_module.default_rng, numpy_module.RandomState]
# By id, since code objects are slow to hash.
_WATCHED = {id(each.__code__) for each in (*_SEEDING, random_module.shuffle)}
_SEED_AGAIN = (
    "uses one seed twice in a trial, but a script's seeds are ignored, so the draws would not "
    "repeat; make the draws once, into a list, and use that list twice"
)
_FEW_SEEDS = (
    "picks one of a few seeds, but a script's seeds are ignored; make each seed's draws at the "
    "top of the file, and pick among those"
)
_NO_FLAT_LIST = "gives random.shuffle a dict or a table, which it can garble; give it a list"


@contextmanager
def misuse_refused(earlier_seeds: list[object]) -> Iterator[None]:
    """Put this around one trial. It adds the trial's seeds to those of the earlier ones."""
    seeds: dict[tuple[int, object], Place] = {}
    faults: list[str] = []

    def enter(frame: FrameType, *_: object) -> None:
        code, caller = frame.f_code, frame.f_back
        if id(code) not in _WATCHED or caller is None or faults:
            return
        given, fault = frame.f_locals[code.co_varnames[0]], ""
        place = Place(caller.f_code.co_filename, caller.f_lineno)
        if code is random_module.shuffle.__code__:
            if isinstance(given, Mapping) or getattr(given, "ndim", 1) > 1:
                fault = _NO_FLAT_LIST
        elif isinstance(given, Real | str | bytes):
            fault = _SEED_AGAIN if (id(code), given) in seeds else ""
            seeds[id(code), given] = place
        if fault:
            faults.append(f"{place.quoted()} {fault}")

    before = sys.gettrace()
    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(before)
    if seeds:
        earlier_seeds.append(frozenset(seeds))
        # Seeds that are always the same, or never, are only there to make a run repeat.
        if 1 < len(set(earlier_seeds)) < len(earlier_seeds):
            faults.append(f"{next(iter(seeds.values())).quoted()} {_FEW_SEEDS}")
    if faults:
        raise ConfigError(faults[0])
