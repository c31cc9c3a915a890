"""A strategy in a form that a person can use, with runs of like positions merged.

Pig's five thousand positions come to lines such as "score 0 to 9: roll at total 20 or less; hold at
21 or more". The number that decides most simply goes inside the line. Lines that are the
same for neighbouring values of another keyword are then joined, one keyword after another.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from rollmill.games.advice import LINE, MOVE, PLAYER
from rollmill.report.wording import number, percent

# A line's conditions, each as the places of the values that meet it, and what to do there.
StrategyLine = tuple[tuple[tuple[int, ...], ...], str]


class DecisionMap:
    """One player's positions at one line of the game, from rows of a `StrategySheet`."""

    def __init__(self, rows: pa.Table) -> None:
        names = rows.column_names
        keys = names[names.index(PLAYER) + 1 : names.index(MOVE)]
        self.player = rows[PLAYER][0].as_py()
        self.line = rows[LINE][0].as_py() if LINE in names else None
        self.keywords = [key for key in keys if key != LINE and rows[key].null_count < len(rows)]
        coded = [_coded(rows[key]) for key in self.keywords]
        # By keyword, its values in order, and which of them each position has.
        self.values = [values for values, _ in coded]
        places = np.array([codes for _, codes in coded], np.int32).reshape(-1, len(rows))
        self._firsts = np.flatnonzero(_is_new(places))
        self.places = places[:, self._firsts]
        self._rows = rows

    @cached_property
    def moves(self) -> tuple[list[str], Any, Any]:
        """Return the moves' names, the one made at each position, and a bit for each as good."""
        names, codes = _coded(self._rows[MOVE])
        share = self._rows["share"].to_numpy()
        loss = self._rows["loss"].fill_null(np.inf).to_numpy()
        made = np.maximum.reduceat(np.where(share > 0, codes, 0), self._firsts)
        is_mixed = np.maximum.reduceat(share, self._firsts) < 1
        ends, numbers = np.append(self._firsts[1:], len(share)), dict[str, int]()
        for at in np.flatnonzero(is_mixed).tolist():
            rows = sorted(range(self._firsts[at], ends[at]), key=codes.__getitem__)
            parts = [f"{names[codes[r]]} ({percent(share[r], 4)})" for r in rows if share[r]]
            made[at] = len(names) + numbers.setdefault(f"mix {', '.join(parts)}", len(numbers))
        kind = np.int64 if len(names) + len(numbers) < 63 else object
        bits = np.left_shift(np.ones(1, kind), codes.astype(kind))
        best = np.bitwise_or.reduceat(np.where(loss == 0, bits, 0), self._firsts)
        own = np.left_shift(np.ones(1, kind), made.astype(kind))
        return [*names, *numbers], made, np.where(best & own != 0, best, own)

    def is_numeric(self, keyword: int) -> bool:
        return all(type(value) in (int, float) for value in self.values[keyword])

    def rules(self) -> list[str]:
        varying = [at for at, values in enumerate(self.values) if values[1:]]
        numeric = [at for at in varying if self.is_numeric(at) and self.values[at][3:]]
        inner = min(numeric[::-1], key=self._unwieldiness, default=None)
        outer = [at for at in varying if at != inner]
        lines = list(self._lines(outer, inner))
        for at in reversed(range(len(outer))):
            lines = _joined(lines, at, self.is_numeric(outer[at]))
        return [self._worded(outer, line) for line in sorted(lines)]

    def _in_order(self, inner: int | None) -> tuple[Any, Any]:
        """Sort the positions with one keyword last, and mark where any other keyword changes."""
        others = self.places[[at for at in range(len(self.places)) if at != inner]]
        last = np.zeros(self.places.shape[1]) if inner is None else self.places[inner]
        order = np.lexsort([last, *others[::-1]])
        return order, _is_new(others[:, order])

    def _unwieldiness(self, inner: int) -> int:
        """Many lines that each have one threshold read better than a few that have many."""
        order, is_first = self._in_order(inner)
        good = self.moves[2][order]
        starts_a_run = np.append(True, good[1:] & good[:-1] == 0) | is_first
        return int((np.add.reduceat(starts_a_run.astype(int), np.flatnonzero(is_first)) ** 3).sum())

    def _lines(self, outer: Sequence[int], inner: int | None) -> Iterator[StrategyLine]:
        order, is_first = self._in_order(inner)
        names, made, good = self.moves
        for positions in np.split(order, np.flatnonzero(is_first)[1:]):
            runs = list(_runs(good[positions].tolist(), made[positions].tolist()))
            parts = [names[move] for move, _, _ in runs]
            if inner is not None and runs[1:]:
                values = [self.values[inner][at] for at in self.places[inner, positions].tolist()]
                last = len(values) - 1
                spans = (_span(values[a], values[b], a == 0, b == last) for _, a, b in runs)
                labels = [f"{self.keywords[inner]} ", *[""] * (len(runs) - 1)]
                parts = list(map("{} at {}{}".format, parts, labels, spans))
            yield tuple((int(self.places[at, positions[0]]),) for at in outer), "; ".join(parts)

    def _worded(self, outer: Sequence[int], line: StrategyLine) -> str:
        conditions = []
        for at, places in zip(outer, line[0], strict=True):
            values, name = [self.values[at][place] for place in places], self.keywords[at]
            if len(values) == len(self.values[at]):
                continue
            if self.is_numeric(at):
                conditions.append(f"{name} {_span(values[0], values[-1], False, False)}")
            else:
                conditions.append(f"{name} {' or '.join(map(str, values))}")
        if conditions:
            return f"{', '.join(conditions)}: {line[1]}"
        return line[1] if " at " in line[1] or len(self._firsts) == 1 else f"always {line[1]}"


def decisions_in(table: pa.Table) -> list[DecisionMap]:
    codes = np.array([_coded(table[key])[1] for key in (PLAYER, LINE) if key in table.column_names])
    firsts = np.flatnonzero(_is_new(codes)).tolist()
    spans = zip(firsts, [*firsts[1:], len(table)], strict=True)
    return [DecisionMap(table.slice(start, stop - start)) for start, stop in spans]


def _is_new(keys: Any) -> Any:
    """Tell for each column of an array whether it differs from the one before."""
    return np.append(True, (np.diff(keys) != 0).any(axis=0))


def _coded(column: pa.ChunkedArray) -> tuple[list[Any], Any]:
    """Return the different values, with numbers in order, and the place of each row's."""
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    if not all(type(value) in (int, float) for value in values):
        return values, codes
    return sorted(values), np.argsort(np.argsort(values))[codes]


def _runs(good: list[int], made: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield (move, first, last) for the longest stretches in which one move is as good as any."""
    start, shared = 0, good[0]
    for at, bits in enumerate([*good, 0]):
        if not shared & bits:
            move = made[start] if shared >> made[start] & 1 else shared.bit_length() - 1
            yield move, start, at - 1
            start, shared = at, bits
        shared &= bits


def _span(low: float, high: float, is_lowest: bool, is_highest: bool) -> str:
    first, last = (str(each) if type(each) is int else number(each) for each in (low, high))
    if is_lowest or is_highest:
        return f"{last} or less" if is_lowest else f"{first} or more"
    return first if low == high else f"{first} to {last}"


def _joined(lines: list[StrategyLine], at: int, is_numeric: bool) -> list[StrategyLine]:
    """Join lines that differ only in one condition. Numbers must follow one another."""

    def rest(line: StrategyLine) -> Any:
        return line[0][:at], line[0][at + 1 :], line[1]

    joined: list[StrategyLine] = []
    for (before, after, text), alike in groupby(sorted(lines, key=lambda x: (rest(x), x)), rest):
        places = enumerate(line[0][at][0] for line in alike)
        for _, run in groupby(places, key=lambda each: is_numeric and each[1] - each[0]):
            joined.append(((*before, tuple(place for _, place in run), *after), text))
    return joined
