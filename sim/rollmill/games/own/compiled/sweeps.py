"""The engine that a cell starts with."""

from rollmill.games.own.compiled.choosing import best_engine
from rollmill.games.own.compiled.runner import CompiledEngine
from rollmill.games.own.compiled.tiers import TieredEngine, in_lanes_if_faster
from rollmill.games.own.engines import Engine, Stop
from rollmill.games.own.program import Program


def first_engine(program: Program, compared: int, stop: Stop) -> Engine:
    engine = best_engine(program, compared, stop)
    return (
        TieredEngine(engine, [in_lanes_if_faster]) if isinstance(engine, CompiledEngine) else engine
    )
