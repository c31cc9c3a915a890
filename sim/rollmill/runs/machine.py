"""What a result was computed with, for those who want to reproduce it."""

import platform
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path

from rollmill._version import __version__


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba")}
    return {"rollmill": __version__, "python": platform.python_version(), **libraries}


@cache
def cpu_name() -> str:
    """Name the CPU with its family and model, as virtual machines often give only the brand."""
    with suppress(OSError):
        first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
        info = dict(re.findall(r"^(.+?)\s*: (.+)$", first, re.MULTILINE))
        if {"model name", "cpu family", "model"} <= info.keys():
            return f"{info['model name']} (family {info['cpu family']}, model {info['model']})"
        if "CPU part" in info:
            return f"{platform.machine()} (part {info['CPU part']})"
    return platform.processor() or platform.machine()


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
