"""The two failures that users see as a message, not a traceback."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


class ConfigError(ValueError):
    """Bad input. Nothing has been written."""

    # The config key that it is about, by which its line is found.
    key: str | None = None
    # The number of the trial that it came from, if it came from one.
    trial: int | None = None


class RunError(RuntimeError):
    """A run failed, or its folder is damaged or in use. Saved work is intact."""

    trial: int | None = None


@contextmanager
def located(where: str, key: str | None = None) -> Iterator[None]:
    """Put `where` in front of the message of any ConfigError raised inside."""
    try:
        yield
    except ConfigError as error:
        raise bad_key(key or error.key, f"{where}: {error}") from error.__cause__


def at_key(key: str) -> AbstractContextManager[None]:
    """Blame any ConfigError raised inside on a config key, and put that in front."""
    return located(key, key)


def bad_key(key: str | None, message: str) -> ConfigError:
    error = ConfigError(message)
    error.key = key
    return error


def key_error(key: str, reason: str) -> ConfigError:
    return bad_key(key, f"{key}: {reason}")
