"""Progress messages for long steps."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rollmill.sampling.stopping import leave_if_abandoned

Step = TypeVar("Step")

_SECONDS_BETWEEN_REPORTS = 3


def announce(message: str) -> None:
    logging.getLogger("rollmill").info("%s", message)


def reported(steps: Sequence[Step], task: str) -> Iterator[Step]:
    """Yield the steps, naming the task at the start and saying now and then how far it is."""
    announce(task)
    last_report = time.monotonic()
    for done, step in enumerate(steps):
        leave_if_abandoned()
        if time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
            announce(f"{task}: {done / len(steps):.0%}")
            last_report = time.monotonic()
        yield step
