"""Listing a game's likely states, and laying their rows out in one table.

An entry stands for a state. It has how many ways the state's draw can fall, whether that takes a
fresh word, and where its row starts. An end has one way, which leads to itself.

Successive draws are digits of one word, so two dice in turn fall just as one draw of 36 ways does.
A state that trials come to often gets a row for several draws, where their sizes are sure.
"""

import time
from array import array
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler import ir
from rollmill.games.own.compiled.tabled.probing import (
    GAVE_UP,
    MOST_DRAWS,
    Head,
    NotTabledError,
    Prober,
)
from rollmill.games.own.engines import Stop
from rollmill.usercode.chance import MOST_THROWS
from rollmill.usercode.patience import StoppedError

Numbers: TypeAlias = NDArray[np.int64]

WAYS_SHIFT, FRESH = 19, 1 << 18
# Rows start at multiples of this, and an entry's low bits say which.
ROW_STEP = 4
_MOST_ENTRIES = FRESH * ROW_STEP
_MOST_STATES = 2**14
# Work is counted in rough nanoseconds, so that the same games get a table however busy the machine.
_MOST_WORK, _VISIT_WORK, _PROBE_WORK, _DRAW_WORK = 6 * 10**8, 1500, 300, 5
# For a game whose code between draws is far slower than that.
_MOST_SECONDS = 3.0
# A state is listed once a trial comes to it this often. Any other trial is played in the usual way.
_LEAST_VISITS = 3e-8
# The entries that a state may have, for each time that a trial comes to it. A long game gets fewer,
# so that the rows which are used most stay in the processor's cache.
_ENTRIES_A_VISIT, _ENTRIES_A_TRIAL = 2**14, 2**19


class RuleTable(NamedTuple):
    entries: NDArray[np.uint32]
    start: int
    # By the number of an end's row: each metric's tag and bits, or zeros if it is not counted. A
    # trial that comes to the first end has given up.
    ends: Numbers

    def row(self, entry: int) -> NDArray[np.uint32]:
        return self.entries[entry % FRESH * ROW_STEP :][: entry >> WAYS_SHIFT]


def tabulate(trial: ir.Function, metrics: int, stop: Stop) -> RuleTable:
    """Raise `NotTabledError` unless the trial's draws are small and its likely states few."""
    states = _States(Prober(trial, metrics, stop))
    visits = states.list_likely(stop)
    words = np.frombuffer(b"".join(states.numbers), np.int64).reshape(len(states.numbers), -1)
    ends = np.flatnonzero(words[:, Head.PLACE] <= GAVE_UP).tolist()
    rows = {end: np.array([end]) for end in ends}
    joiner, waiting = _Joiner(rows | states.rows, words), [states.start]
    allowed = visits * min(_ENTRIES_A_VISIT, _ENTRIES_A_TRIAL / visits.sum())
    for state in waiting:
        if state not in rows:
            rows[state] = joiner.row(state, min(MOST_THROWS, allowed[state]))
            waiting += set(rows[state].tolist())
    entries, entry_of = _laid_out(rows, words[:, Head.IS_FRESH])
    outcomes = words[ends, len(Head) : len(Head) + 2 * metrics]
    return RuleTable(entries, int(entry_of[states.start]), outcomes)


def _laid_out(
    rows: dict[int, Numbers], is_fresh: Numbers
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Return the table of all rows, and each state's entry."""
    lengths = np.array(list(map(len, rows.values())))
    steps = -(-lengths // ROW_STEP)
    if steps.sum() > FRESH:
        raise NotTabledError
    firsts, entry_of = steps.cumsum() - steps, np.zeros(len(is_fresh), np.uint32)
    entry_of[list(rows)] = lengths << WAYS_SHIFT | is_fresh[list(rows)] * FRESH | firsts
    entries = np.zeros(steps.sum() * ROW_STEP, np.uint32)
    for first, row in zip((firsts * ROW_STEP).tolist(), rows.values(), strict=True):
        entries[first : first + len(row)] = entry_of[row]
    return entries, entry_of


class _States:
    def __init__(self, prober: Prober) -> None:
        self._prober, start = prober, prober.start()
        # The first state is that of giving up, whose words are all 0.
        self.numbers = {bytes(len(start)): 0}
        self.start = self.numbers.setdefault(start, 1)
        self._found = list(self.numbers)
        # By state: some draws that lead to it, and where each way for its own draw leads.
        self._digits = [array("H"), array("H")]
        self.rows: dict[int, Numbers] = {}
        self._entries = self._work = 0

    def list_likely(self, stop: Stop) -> NDArray[np.float64]:
        """Return about how often a trial comes to each state. That decides only what is listed."""
        deadline = time.thread_time() + _MOST_SECONDS
        shares = np.bincount([self.start]).astype(float)
        visits = np.zeros(_MOST_STATES)
        for _ in range(MOST_DRAWS):
            visits[: len(shares)] += shares
            likely = np.flatnonzero(shares > _LEAST_VISITS).tolist()
            going = [state for state in likely if self._ways(state) > 1]
            if not going:
                return visits
            for state in going:
                if state not in self.rows:
                    self._list(state)
                self._work += _VISIT_WORK + _DRAW_WORK * len(self.rows[state])
                if stop():
                    raise StoppedError
                if self._work > _MOST_WORK or time.thread_time() > deadline:
                    raise NotTabledError
            rows = [self.rows[state] for state in going]
            ways = list(map(len, rows))
            shares = np.bincount(np.concatenate(rows), np.repeat(shares[going] / ways, ways))
        raise NotTabledError

    def _ways(self, state: int) -> int:
        return memoryview(self._found[state]).cast("q")[Head.WAYS]

    def _list(self, state: int) -> None:
        digits, row = self._digits[state], []
        for way, found in enumerate(self._prober.following(digits, self._ways(state))):
            row.append(self.numbers.setdefault(found, len(self._found)))
            if row[-1] == len(self._found):
                self._found.append(found)
                self._digits.append(digits + array("H", [way]))
        self.rows[state] = np.array(row)
        self._entries += len(row)
        self._work += len(row) * (_PROBE_WORK + _DRAW_WORK * len(digits))
        if len(self._found) > _MOST_STATES or self._entries > _MOST_ENTRIES:
            raise NotTabledError


class _Joiner:
    def __init__(self, rows: dict[int, Numbers], words: Numbers) -> None:
        listed, self._is_fresh = list(rows), words[:, Head.IS_FRESH]
        # A trial gives up at any state that has no row.
        stand_in, self._ways, self._firsts = np.zeros((3, len(words)), np.int64)
        stand_in[listed], self._ways[listed] = listed, list(map(len, rows.values()))
        self._firsts[listed] = self._ways[listed].cumsum() - self._ways[listed]
        self._all = stand_in[np.concatenate(list(rows.values()))]

    def row(self, state: int, most: float) -> Numbers:
        """Add draws to a state's row while all trials that go on make one alike from this word."""
        row: Numbers = self._all[self._firsts[state] :][: self._ways[state]]
        while 2 * len(row) <= most:
            ways = self._ways[row]
            goes_on, next_ways = ways > 1, ways.max()
            is_sure = (ways[goes_on] == next_ways).all() and not self._is_fresh[row].any()
            if not (is_sure and len(row) < len(row) * next_ways <= most):
                break
            row = self._all[self._firsts[row, None] + np.outer(goes_on, range(next_ways))].ravel()
        return row
