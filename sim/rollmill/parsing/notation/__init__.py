"""Dice notation, such as `4d6kh3`, in the dialects of Roll20, Foundry and Avrae."""

import re
from functools import lru_cache

from rollmill._errors import ConfigError, located
from rollmill.parsing.names import quoted
from rollmill.parsing.notation.limits import check_size
from rollmill.parsing.notation.parser import parse
from rollmill.parsing.notation.tree import Roll

# Text whose first letters, besides a function's name or a chat command, are the `d` of a die.
_OPENING = re.compile(
    r"(?:[/!]r(?:oll)?\b|floor|ceil|abs|min|max|[\W\d])*+"
    r"d\s*(?:[\d%(]|f(?![a-z])|(?<=\ddf)|f[kdcrmx])|\s*\d+\s*d\s*f?(?![a-z])",
    re.IGNORECASE,
)
_FILE_ENDING = re.compile(r"\.[a-z]{1,7}(:\w+)?\s*$", re.IGNORECASE)


def looks_like_notation(typed: object) -> bool:
    """Tell whether text is meant as dice notation, be it right or wrong, and not as a name."""
    return isinstance(typed, str) and bool(_OPENING.match(typed)) and not _FILE_ENDING.search(typed)


@lru_cache(maxsize=1024)
def read_notation(text: str) -> Roll:
    """Parse notation, and refuse any that is past a limit."""
    if not isinstance(text, str):
        raise ConfigError(f'expected dice notation such as "2d6+4", not {quoted(text)}')
    with located(quoted(text)):
        roll = parse(text)
        check_size(roll)
    return roll
