"""Prints the stored baseline for this CPU type. With --any, another one if there is none."""

import re
import sys
from pathlib import Path

from rollmill.runs.machine import cpu_name

folder = Path(__file__).parent / "baselines"
path = folder / (re.sub(r"\W+", "-", cpu_name().lower()).strip("-") + ".parquet")
print(path if path.exists() or "--any" not in sys.argv else min(folder.glob("*.parquet")))
