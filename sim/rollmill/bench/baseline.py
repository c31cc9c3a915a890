"""Saved benchmark results, and judging new ones against them."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import ConfigError
from rollmill.analysis.table import Row
from rollmill.bench.timing import Speed, Spread

FASTER, SAME, SLOWER, INCONCLUSIVE = "faster", "same", "slower", "inconclusive"
# When a busy machine slows the calibration loop by a factor, it slows a kernel by a power of that
# factor. The power lies this far below and above 1.
_LESS_SENSITIVE, _MORE_SENSITIVE = 0.2, 1.5
# Two equally busy moments are not quite alike. Their kernels differ by up to this power.
_BUSY_ERROR = 0.15


@dataclass(frozen=True)
class Baseline:
    cpu: str
    # Each benchmark's speed in the machine's quietest moments, and in ever busier ones.
    speeds: dict[str, Speed]
    busier: dict[str, list[Speed]] = field(default_factory=dict)
    # Those that were played as compiled code.
    compiled: frozenset[str] = frozenset()

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Baseline":
        """Where a benchmark has several rows, as in a history, the last one counts."""
        cpu = rows[-1]["cpu"]
        last = {row["benchmark"]: row for row in rows if row["cpu"] == cpu}
        levels = {name: speeds_in(row) for name, row in last.items()}
        return cls(
            cpu,
            {name: speeds[0] for name, speeds in levels.items()},
            {name: speeds[1:] for name, speeds in levels.items()},
            frozenset(name for name, row in last.items() if row.get("compiled")),
        )

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            with path.open("rb") as file:
                return cls.of(
                    pq.ParquetFile(file, page_checksum_verification=True).read().to_pylist()
                )
        except FileNotFoundError:
            raise ConfigError(f"--against: {path}: no such file") from None
        except (OSError, pa.ArrowException, LookupError, TypeError, ValueError):
            raise ConfigError(
                f"--against: {path} is not a file from rollmill bench --save"
            ) from None

    def ratio(self, name: str, speeds: Sequence[Speed]) -> Spread:
        """Compare like with like: take the two levels of load that give the narrowest interval."""
        saved = [self.speeds[name], *self.busier.get(name, ())]
        quietest = min(speed.calibration_seconds for speed in (*speeds, *saved))
        ratios = (speed_ratio(new, old, quietest) for new, old in product(speeds, saved))
        return min(ratios, key=lambda ratio: ratio.high / ratio.low)


def busier_text(speeds: Sequence[Speed]) -> str:
    """Write each further level of load: its calibration time, and its scores over the first's."""
    first = speeds[0].score.middle
    rows = [(seconds, *(each / first for each in score)) for score, seconds in speeds[1:]]
    return json.dumps([[float(f"{number:.4g}") for number in row] for row in rows])


def speeds_in(row: Row) -> list[Speed]:
    """Return a saved row's speed at each level of load, quietest first."""
    score = Spread(row["score"], row["score_low"], row["score_high"])
    speeds = [Speed(score, row["calibration_seconds"])] + [
        Speed(Spread(*(share * score.middle for share in shares)), seconds)
        for seconds, *shares in json.loads(row.get("busier_scores") or "[]")
    ]
    if not all(0 < number < math.inf for each, seconds in speeds for number in (*each, seconds)):
        raise ValueError
    return speeds


def speed_ratio(new: Speed, old: Speed, quietest: float = math.inf) -> Spread:
    """Return new speed over old. The errors are independent, so they add in squares."""
    now, then = new.score, old.score
    shared = min(new.calibration_seconds, old.calibration_seconds)
    busy = _BUSY_ERROR * math.log(max(1, shared / quietest))
    # A score from the busier moment may be far too low, but only a little too high.
    drift = math.log(new.calibration_seconds / old.calibration_seconds)
    down, up = sorted((-_LESS_SENSITIVE * drift, _MORE_SENSITIVE * drift))
    below = math.hypot(
        math.log(now.middle / now.low), math.log(then.high / then.middle), busy, down
    )
    above = math.hypot(math.log(now.high / now.middle), math.log(then.middle / then.low), busy, up)
    ratio = now.middle / then.middle
    return Spread(ratio, ratio * math.exp(-below), ratio * math.exp(above))


def judge_ratio(ratio: Spread, threshold: float) -> str:
    """Give a verdict only where the whole interval supports it. The margin is on the time taken."""
    least, most = 1 / (1 + threshold), 1 + threshold
    if ratio.high < least:
        return SLOWER
    if ratio.low > most:
        return FASTER
    return SAME if least <= ratio.low and ratio.high <= most else INCONCLUSIVE
