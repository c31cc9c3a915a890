"""Better kernels for cells that play for long.

Making a kernel takes tenths of a second, which a short run would not win back. So a cell starts
with the kernel that is ready soonest, and moves on each time that it has played for a while. All
kernels play the same trials, so the times decide nothing but speed.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from statistics import median
from typing import TypeAlias

from rollmill.games.model import Records
from rollmill.games.own.compiled.chunks import in_chunks
from rollmill.games.own.compiled.runner import CompiledEngine
from rollmill.games.own.engines import Engine, Stop
from rollmill.games.own.probe import PROBE_KEY
from rollmill.games.tallies import Counts
from rollmill.games.together import TrialRows
from rollmill.sampling.internals.machine_code import has_wide_vectors
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.patience import StoppedError

# It returns a faster engine, or the one that it is given.
Upgrade: TypeAlias = Callable[[CompiledEngine, Stop], CompiledEngine]

_SECONDS_IN_A_TIER = 1.0
# Lanes in a vector, and vectors in a round. Short rounds are faster as two that can overlap.
_SHAPES = ((16, 1), (8, 2))
# A timing must dwarf the cost of a call, yet be short, as a shared machine's speed soon changes.
_TIMED_SECONDS = 0.003
_FEWEST_TRIALS = 2**12
# A slow game, whose fewest trials take far longer than that, is timed less often.
_FEWEST_TIMINGS, _MOST_TIMINGS, _SECONDS_OF_TIMINGS = 3, 9, 0.2
# A kernel must take less than this share of the time of the cell's own. A near tie goes to it,
# since its lead vanishes while a neighbour shares the core.
_WORTHWHILE = 1.1
# If one shape of lanes takes so many times the best so far, no other will win.
_HOPELESS = 1.5
_log = logging.getLogger("rollmill")


class TieredEngine(Engine):
    def __init__(self, first: CompiledEngine, upgrades: Sequence[Upgrade]) -> None:
        super().__init__(first.program)
        self.current, self.notes, self._upgrades = first, first.notes, list(upgrades)
        self._seconds = 0.0
        self._last_choice: Callable[[Stop], CompiledEngine] | None = None
        # One thread compiles, while any others play on.
        self._upgrading = threading.Lock()

    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts:
        began = self._begin(stop)
        counts = self.current.counts(key, trials, stop)
        self._seconds += time.thread_time() - began
        return counts

    def trial_rows(self, key: TrialKey, trials: range, stop: Stop) -> Iterator[TrialRows]:
        began = self._begin(stop)
        yield from self.current.trial_rows(key, trials, stop)
        self._seconds += time.thread_time() - began

    def records(self, key: TrialKey, trials: range, stop: Stop) -> Records:
        return self.current.records(key, trials, stop)

    def reach_full_speed(self, stop: Stop) -> None:
        with self._upgrading:
            while self._upgrades:
                self._upgrade(stop)

    def choose_kernel_again(self, stop: Stop) -> bool:
        with self._upgrading:
            before = self.current.loop_name
            if self._last_choice:
                self._choose(self._last_choice, stop)
            return self.current.loop_name != before

    def _begin(self, stop: Stop) -> float:
        if self._seconds > _SECONDS_IN_A_TIER and self._upgrading.acquire(blocking=False):
            try:
                if self._upgrades:
                    self._upgrade(stop)
            finally:
                self._upgrading.release()
        return time.thread_time()

    def _upgrade(self, stop: Stop) -> None:
        self._last_choice = partial(self._upgrades[0], self.current)
        self._choose(self._last_choice, stop)
        self._upgrades, self._seconds = self._upgrades[1:], 0.0

    def _choose(self, choice: Callable[[Stop], CompiledEngine], stop: Stop) -> None:
        try:
            self.current = choice(stop)
        except StoppedError:
            raise
        except Exception:
            # The kernel in hand plays on, and reports any mistake of the game's where it is met.
            _log.debug("making a faster kernel failed", exc_info=True)


def in_chunks_if_faster(engine: CompiledEngine, stop: Stop) -> CompiledEngine:
    from rollmill.compiler.vectors.values import NotInLanesError
    from rollmill.games.own.compiled.tabled.probing import NotTabledError

    if engine.arguments:
        return engine
    best = engine

    # Load slows kernels unevenly, so shares of a third one's time would not compare.
    def challenge_best(candidate: CompiledEngine) -> float:
        nonlocal best
        share = _share_of_time(candidate, best, stop)
        if share < (_WORTHWHILE if best is engine else 1):
            best = candidate
        return share

    with suppress(NotTabledError):
        challenge_best(by_table(engine, stop))
    with suppress(NotInLanesError):
        for shape in _SHAPES if has_wide_vectors() else ():
            if challenge_best(in_lanes(engine, *shape, stop)) > _HOPELESS:
                break
    return best


def in_lanes(engine: CompiledEngine, width: int, vectors: int, stop: Stop) -> CompiledEngine:
    from rollmill.games.own.compiled.vector_loop import vector_loop

    loop = vector_loop(engine.kernel.trial, len(engine.program.metrics), width, vectors)
    return in_chunks(engine, loop, f"{vectors} of {width} lanes", stop)


def by_table(engine: CompiledEngine, stop: Stop) -> CompiledEngine:
    from rollmill.games.own.compiled.tabled.automaton import tabulate
    from rollmill.games.own.compiled.tabled.loop import table_loop

    metrics = len(engine.program.metrics)
    loop, data = table_loop(tabulate(engine.kernel.trial, metrics, stop), metrics)
    return in_chunks(engine, loop, "table", stop, data)


def _share_of_time(candidate: CompiledEngine, engine: CompiledEngine, stop: Stop) -> float:
    """Time two engines in turn. One that counts otherwise than the other is of no use."""

    def timed(each: CompiledEngine, trials: int) -> tuple[float, Counts]:
        if trials > _FEWEST_TRIALS:
            # These bring a quick game's table back into the cache, as a long run would have it.
            each.counts(PROBE_KEY, range(trials, 2 * trials), stop)
        began = time.thread_time()
        counts = each.counts(PROBE_KEY, range(trials), stop)
        return time.thread_time() - began, counts

    trials = _FEWEST_TRIALS
    # The better of two, since a first call may have more to load.
    while any(timed(engine, trials)[0] < _TIMED_SECONDS for _ in range(2)):
        trials *= 2
    shares: list[float] = []
    deadline = time.thread_time() + _SECONDS_OF_TIMINGS
    while len(shares) < (_MOST_TIMINGS if time.thread_time() < deadline else _FEWEST_TIMINGS):
        new_seconds, new_counts = timed(candidate, trials)
        old_seconds, old_counts = timed(engine, trials)
        if new_counts != old_counts:
            return float("inf")
        # A coarse clock may not have moved.
        shares.append(new_seconds / (old_seconds or _TIMED_SECONDS))
    return median(shares)
