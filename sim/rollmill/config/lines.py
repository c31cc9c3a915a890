"""Finding the line of a config that an error is about. The TOML parser keeps no positions."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from rollmill._errors import ConfigError
from rollmill.config.files import Source
from rollmill.parsing.names import canonical

# The top of the file, an experiment's position, or that and a claim's position in it.
Section = tuple[int, ...]

_HEADER = re.compile(r"""\s*\[\[?([\w\s."'-]+)\]\]?\s*(#.*)?$""")
_KEY = re.compile(r"""\s*["']?([\w -]+?)["']?\s*[=.]""")


@contextmanager
def blamed_on(source: Source, section: Section, flags: Collection[str] = ()) -> Iterator[None]:
    """Put the file and line before a ConfigError, unless it is about a key that `flags` set."""
    try:
        yield
    except ConfigError as error:
        if not source.label:
            raise
        line = _line_of(source.text, section, str(error), flags)
        where = f"{source.label}: line {line}" if line else source.label
        raise ConfigError(f"{where}: {error}") from error.__cause__


def _line_of(text: str, section: Section, message: str, flags: Collection[str]) -> int | None:
    """Return the line of the section's key that the message names first, else of its header."""
    keys, header = _keys_in(text, section)
    detail = re.sub(r"""^experiment ("(\\.|[^"])*"|\d+): (claim \d+: )?""", "", message)
    for quote, word in re.findall(r'"([^"]*)"|([\w-]+)', detail):
        if (name := canonical(quote or word)) in flags:
            return None
        if name in keys:
            return keys[name]
    return header


def _keys_in(text: str, section: Section) -> tuple[dict[str, int], int | None]:
    keys: dict[str, int] = {}
    header, experiment, claim = None, -1, -1
    current: Section = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _HEADER.match(line):
            path = [canonical(part.strip(" \"'")) for part in match[1].split(".")]
            if path == ["experiment"]:
                experiment, claim = experiment + 1, -1
            claim += path == ["experiment", "claim"]
            inside = (experiment, claim) if path[1:2] == ["claim"] else (experiment,)
            current = inside if path[0] == "experiment" else ()
            if current == section or (not section and len(path) == 1):
                keys.setdefault(path[-1], number)
            if section and current == section:
                header = header or number
        elif current == section and (match := _KEY.match(line)):
            keys.setdefault(canonical(match[1]), number)
    return keys, header
