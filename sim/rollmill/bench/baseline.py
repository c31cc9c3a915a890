"""Saved benchmark results, and judging new ones against them."""

import math
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import ConfigError
from rollmill.bench.timing import Speed, Spread

FASTER, SAME, SLOWER, INCONCLUSIVE = "faster", "same", "slower", "inconclusive"
_COLUMNS = ("benchmark", "score", "score_low", "score_high", "calibration_seconds", "cpu")
# On a busy machine, a kernel slows by up to this share more or less than the calibration loop.
_CALIBRATION_ERROR = 0.35


@dataclass(frozen=True)
class Baseline:
    cpu: str
    speeds: dict[str, Speed]

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            with path.open("rb") as file:
                columns = pq.ParquetFile(file, page_checksum_verification=True).read().to_pydict()
            names, *numbers, cpus = (columns[name] for name in _COLUMNS)
            if not all(0 < number < math.inf for column in numbers for number in column):
                raise ValueError
            speeds = map(Speed, map(Spread, *numbers[:3]), numbers[3])
            return cls(cpus[0], dict(zip(names, speeds, strict=True)))
        except FileNotFoundError:
            raise ConfigError(f"--against: {path}: no such file") from None
        except (OSError, pa.ArrowException, LookupError, TypeError, ValueError):
            raise ConfigError(
                f"--against: {path} is not a file from rollmill bench --save"
            ) from None


def speed_ratio(new: Speed, old: Speed) -> Spread:
    """Return new speed over old. The errors are independent, so they add in squares."""
    now, then = new.score, old.score
    drift = _CALIBRATION_ERROR * math.log(new.calibration_seconds / old.calibration_seconds)
    below = math.hypot(math.log(now.middle / now.low), math.log(then.high / then.middle), drift)
    above = math.hypot(math.log(now.high / now.middle), math.log(then.middle / then.low), drift)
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
