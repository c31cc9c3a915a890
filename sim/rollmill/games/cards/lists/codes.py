"""Deck codes, which name cards by numbers that only their game's database explains."""

import re

from rollmill._errors import ConfigError

_CODES = {
    "a Hearthstone deck code": r"AAE[A-Za-z0-9+/]{9,}={0,2}",
    "a Legends of Runeterra deck code": r"C[A-Z2-7]{23,}",
    "a Marvel Snap deck code": r"eyJ[A-Za-z0-9+/]{20,}={0,2}",
    "a Yu-Gi-Oh ydke code": r"ydke://\S*",
    "a deck code": r"(?=.*[0-9])(?=.*[A-Z])(?=.*[a-z])[A-Za-z0-9+]{40,}={0,2}",
}


def refuse_deck_code(text: str) -> None:
    """Refuse text that is only a deck code, with comments around it or without."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    for name, pattern in _CODES.items():
        if len(lines) == 1 and re.fullmatch(pattern, lines[0]):
            raise ConfigError(
                f"this is {name}, and rollmill has no card database to read it with; export the "
                'deck as text, with a line such as "2 Fireball" for each card'
            )
