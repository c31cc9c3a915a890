"""The two failures that users see as a message, not a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class ConfigError(ValueError):
    """Bad input. Nothing has been written."""


class RunError(RuntimeError):
    """A run failed, or its folder is damaged or in use. Saved work is intact."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put `where` in front of the message of any ConfigError raised inside."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{where}: {error}") from error.__cause__
