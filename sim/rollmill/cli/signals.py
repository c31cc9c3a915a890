"""Ctrl-C, SIGTERM and a closed terminal all end a command, after it has saved."""

import os
import signal
from collections.abc import Callable
from types import FrameType

received: list[int] = []
# Each asks some work to stop, and tells whether there is anything to wait for.
stoppers: list[Callable[[], bool]] = []


def install() -> None:
    signal.signal(signal.SIGINT, _handle)
    signal.signal(signal.SIGTERM, _handle)
    # Under nohup, a run goes on when its terminal closes.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _handle)


def _handle(number: int, _: FrameType | None) -> None:
    received.append(number)
    # Files are replaced whole, so with no unsaved counts it is safe to leave on the spot.
    if not any(stop() for stop in stoppers):
        os._exit(128 + number)
