"""Stepping through dice notation, whatever its letter case and spacing."""

import re
import unicodedata

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted

LONGEST_NOTATION = 500
LARGEST_NUMBER = 10**9

_LOOK_ALIKES = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "×": "*", "÷": "/", "≥": ">=", "≤": "<=", "\ufeff": ""}
)
# A chat command, the brackets of an inline roll, a label such as "[fire]", or a comment.
_REMARKS = re.compile(r"^\s*[/!]r(?:oll)?\b|^\s*\[\[|\]\]\s*$|\[[^\W\d][^\[\]]*\]|\s#.*")
# Without their space, "1d20 5" would be a d205, and "4d6 d2" would drop two dice.
_MISSING_SIGN = re.compile(r"[\d%](?=\s+\d)|d\s*[\d%]+(?=\s+d\s*\d)")


class Scanner:
    def __init__(self, typed: str) -> None:
        if len(typed) > LONGEST_NOTATION:
            raise ConfigError(f"dice notation may have {LONGEST_NOTATION} characters at most")
        plain = unicodedata.normalize("NFKC", typed).translate(_LOOK_ALIKES).lower()
        plain = _REMARKS.sub(" ", plain)
        if gap := _MISSING_SIGN.search(plain):
            rest = plain[gap.end() :].strip()
            raise ConfigError(f"a sign such as + is missing before {quoted(rest)}")
        self.text, self.at = "".join(plain.split()), 0

    def take(self, pattern: str) -> str:
        """Step over what matches the pattern here, and return it. It is empty if nothing does."""
        found = re.compile(pattern).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def sees(self, pattern: str) -> bool:
        return bool(re.compile(pattern).match(self.text, self.at))

    def number(self, signed: bool = False) -> int | None:
        digits = self.take("-?[0-9]+" if signed else "[0-9]+")
        if digits and abs(int(digits)) > LARGEST_NUMBER:
            raise ConfigError(f"a number may be {LARGEST_NUMBER:,} at most")
        return int(digits) if digits else None

    def expected(self, what: str) -> ConfigError:
        done, rest = self.text[: self.at], self.text[self.at :]
        place = f"after {quoted(done)}" if done else "at the start"
        return ConfigError(f"expected {what} {place}" + f", not {quoted(rest)}" * bool(rest))

    def respelt(self, start: int, replacement: str) -> str:
        """Return the notation, quoted, with a replacement for all between `start` and here."""
        return quoted(self.text[:start] + replacement + self.text[self.at :])


def ambiguous(form: str, *readings: str) -> ConfigError:
    """Refuse a form that tools read differently. Each reading is a spelling and its meaning."""
    return ConfigError(f"dice tools disagree on {quoted(form)}; write {', or '.join(readings)}")
