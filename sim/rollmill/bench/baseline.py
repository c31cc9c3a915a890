"""Saved benchmark results, and judging new ones against them."""

import math
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import ConfigError
from rollmill.bench.timing import Spread

FASTER, SAME, SLOWER, INCONCLUSIVE = "faster", "same", "slower", "inconclusive"
_COLUMNS = ("benchmark", "score", "score_low", "score_high", "cpu")


@dataclass(frozen=True)
class Baseline:
    cpu: str
    scores: dict[str, Spread]

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            with path.open("rb") as file:
                columns = pq.ParquetFile(file, page_checksum_verification=True).read().to_pydict()
            names, *numbers, cpus = (columns[name] for name in _COLUMNS)
            scores = dict(zip(names, map(Spread, *numbers), strict=True))
            if not all(0 < score < math.inf for spread in scores.values() for score in spread):
                raise ValueError
            return cls(cpus[0], scores)
        except FileNotFoundError:
            raise ConfigError(f"--against: {path}: no such file") from None
        except (OSError, pa.ArrowException, LookupError, TypeError, ValueError):
            raise ConfigError(
                f"--against: {path} is not a file from rollmill bench --save"
            ) from None


def speed_ratio(now: Spread, then: Spread) -> Spread:
    """Return new speed over old. The two errors are independent, so they add in squares."""
    ratio = now.middle / then.middle
    below = math.hypot(math.log(now.middle / now.low), math.log(then.high / then.middle))
    above = math.hypot(math.log(now.high / now.middle), math.log(then.middle / then.low))
    return Spread(ratio, ratio * math.exp(-below), ratio * math.exp(above))


def judge_ratio(ratio: Spread, threshold: float) -> str:
    """Give a verdict only where the whole interval supports it. The margin is on the time taken."""
    least, most = 1 / (1 + threshold), 1 + threshold
    if ratio.high < least:
        return SLOWER
    if ratio.low > most:
        return FASTER
    return SAME if least <= ratio.low and ratio.high <= most else INCONCLUSIVE
