"""The engine that a cell starts with, which for a sweep is one kernel for all its cells.

A kernel with its parameters worked in is the fastest, but takes a few tenths of a second to make.
So the numbers that vary in a sweep are arguments of a shared kernel, and a cell gets a kernel of
its own only if it plays for long.
"""

import pickle
from dataclasses import replace
from functools import partial

from rollmill.games.own.compiled.choosing import argument_words, best_engine, plays_as_python
from rollmill.games.own.compiled.runner import CompiledEngine
from rollmill.games.own.compiled.tiers import TieredEngine, in_chunks_if_faster
from rollmill.games.own.compiled.trial import Varying
from rollmill.games.own.engines import Engine, Stop
from rollmill.games.own.program import Program

_MOST_SHARED = 64
# By program, with ranges in place of its numbers. None where a shared kernel will not do.
_shared: dict[Program, CompiledEngine | None] = {}


def first_engine(program: Program, varying: Varying, compared: int, stop: Stop) -> Engine:
    if varying and (shared := _shared_engine(program, varying, compared, stop)):
        return TieredEngine(shared, [partial(_specialised, compared), in_chunks_if_faster])
    own = best_engine(program, compared, stop)
    return TieredEngine(own, [in_chunks_if_faster]) if isinstance(own, CompiledEngine) else own


def _shared_engine(
    program: Program, varying: Varying, compared: int, stop: Stop
) -> CompiledEngine | None:
    arguments = pickle.loads(program.arguments)
    general = replace(program, arguments=pickle.dumps(arguments | dict(varying)))
    if general not in _shared:
        if len(_shared) >= _MOST_SHARED:
            _shared.clear()
        _shared[general] = _if_fully_compiled(best_engine(program, compared, stop, varying))
        return _shared[general]
    first = _shared[general]
    engine = first and first.for_cell(program, argument_words(arguments, varying))
    return engine if engine and plays_as_python(engine, compared, stop) else None


def _specialised(compared: int, shared: CompiledEngine, stop: Stop) -> CompiledEngine:
    return _if_fully_compiled(best_engine(shared.program, compared, stop)) or shared


def _if_fully_compiled(engine: Engine) -> CompiledEngine | None:
    return engine if isinstance(engine, CompiledEngine) and not engine.notes else None
