"""The numbers that a real-valued metric took, as sorted bins, and as a few ranges for display."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rollmill.games.histograms import Floats, Histogram, Integers
from rollmill.games.metrics import number_named
from rollmill.games.tallies import Counts, count_unrounded

# So many unrounded floats, nearly all different, are shown as ranges though each was counted.
_FEWEST_SCATTERED, _MOST_REPEATED = 200, 0.2
# The share on each side that goes into one open range.
_TAIL = 0.002
# A single value that has this share of the trials, as a wait of 0 may, gets a range to itself.
_SPIKE = 0.02
# Ranges grow by factors if the body reaches this many times the median.
_SKEWED = 100


class ValueRange(NamedTuple):
    """The values from `start` to under `end`. Where they are equal, it is that value alone."""

    name: str
    start: float
    end: float
    trials: int
    # If not, it is a tail, and its outer end is only the furthest value that turned up.
    is_closed: bool = True


@dataclass(frozen=True)
class Bins:
    """A bin is one value where its ends are equal, and else all that lies strictly between them."""

    histogram: Histogram
    lows: Floats
    highs: Floats
    counts: Integers

    @classmethod
    def of(cls, tally: Counts, metric: str) -> "Bins | None":
        """Return None unless the metric is real-valued."""
        if histogram := tally.histograms.get(metric):
            return cls(histogram, *histogram.bounds(), histogram.counts)
        hits = tally.seen(metric)
        if len(hits) < _FEWEST_SCATTERED or any("/" in name for name in hits):
            return None
        once = [float(name) for name, n in hits.items() if n == 1 and number_named(name)]
        if count_unrounded(np.array(once)) < max(
            _FEWEST_SCATTERED, (1 - _MOST_REPEATED) * len(hits)
        ):
            return None
        values, counts = numbers_among(hits)
        return cls(Histogram.of(values, counts.tolist()), values, values, counts)

    @property
    def is_exact(self) -> bool:
        return self.lows is self.highs

    @cached_property
    def middles(self) -> Floats:
        """A value in each bin, and within what the trials gave."""
        lows, highs = (self.clipped(ends) for ends in (self.lows, self.highs))
        return np.where(lows == highs, lows, lows / 2 + highs / 2)

    @cached_property
    def totals(self) -> Integers:
        """The trials in each bin and in all below it."""
        return np.cumsum(self.counts)

    def clipped(self, values: Floats) -> Floats:
        return values.clip(self.histogram.least, self.histogram.greatest)

    def ranges(self, most: int) -> list[ValueRange]:
        """Cut the values at about `most` round numbers. No cut lies inside a bin."""
        edges = self._round_edges(most)
        cuts = np.searchsorted(self.lows, edges).tolist()
        least, greatest = self.histogram.least, self.histogram.greatest
        below, above = (
            int(part.sum()) for part in (self.counts[: cuts[0]], self.counts[cuts[-1] :])
        )
        ranges = [ValueRange(f"below {_text(edges[0])}", least, edges[0], below, False)]
        for start, end, first, stop in zip(edges, edges[1:], cuts, cuts[1:], strict=False):
            name = f"{_text(start)} to under {_text(end)}"
            is_value = first < stop and self.highs[first] == start
            if is_value and self.counts[first] > _SPIKE * self.totals[-1]:
                ranges.append(ValueRange(_text(start), start, start, int(self.counts[first])))
                name, first = f"over {name}", first + 1
            ranges.append(ValueRange(name, start, end, int(self.counts[first:stop].sum())))
        ranges.append(ValueRange(f"{_text(edges[-1])} or more", edges[-1], greatest, above, False))
        filled = [at for at, each in enumerate(ranges) if each.trials]
        return ranges[filled[0] : filled[-1] + 1]

    def _round_edges(self, most: int) -> list[float]:
        shares = np.array([_TAIL, 0.5, 1 - _TAIL]) * self.totals[-1]
        marks = self.middles[self.totals.searchsorted(shares)].tolist()
        low, median, high = (Decimal(repr(mark)) for mark in marks)
        if low > 0 and high > _SKEWED * median:
            powers = range(low.adjusted(), high.adjusted() + 2)
            factors = (1, 2, 5) if 3 * len(powers) <= 1.5 * most else (1,)
            chosen = powers[:: math.ceil(len(powers) / most)]
            edges = [Decimal(factor).scaleb(power) for power in chosen for factor in factors]
        else:
            if low == high:
                low, high = (Decimal(repr(self.middles[end].item())) for end in (0, -1))
            finest = Decimal(1).scaleb(max(-low, high).adjusted() + 1 - self.histogram.digits)
            least = max(finest, (high - low) / most, Decimal("1e-300"))
            steps = (Decimal(factor).scaleb(least.adjusted()) for factor in (1, 2, 5, 10))
            step = next(each for each in steps if each >= least)
            edges = [at * step for at in range(math.floor(low / step), math.floor(high / step) + 2)]
        return [edge for edge in map(float, edges) if math.isfinite(edge)] or [0.0]


def numbers_among(hits: Mapping[str, int]) -> tuple[Floats, Integers]:
    """Return the outcomes that are numbers, in order, and their counts."""
    pairs = sorted(
        (float(x), n) for name, n in hits.items() if (x := number_named(name)) is not None
    )
    return np.array([x for x, _ in pairs]), np.array([n for _, n in pairs], np.int64)


def as_typed(value: float) -> Fraction:
    """Return the decimal that names a float, as the outcomes of an exact answer do."""
    return Fraction(number_named(repr(value)) or value)


def _text(edge: float) -> str:
    value = Decimal(repr(edge + 0.0)).normalize(Context(prec=20))
    return f"{value:f}" if -8 <= value.adjusted() < 16 else f"{value:e}".replace("e+", "e")
