"""Pokémon lists, where a card's set and number follow its name with nothing to mark them off."""

import re
from dataclasses import replace

from rollmill._errors import ConfigError
from rollmill.games.cards.lists.entries import CardEntry, folded
from rollmill.parsing.names import quoted

_SET = r" [A-Z][A-Z0-9]{1,4}(?:-[A-Z]{1,4})?"
_NUMBER = r" [A-Z]{0,4}[0-9]+[a-z]?(?: PH)?"
_PRINTING = re.compile(rf"{_SET}{_NUMBER}\b")
# Basic energy can have "Energy" for its set, or no set.
_ENDING = re.compile(rf"(?:{_SET}|(?<=Energy)(?: Energy)?){_NUMBER}$")


def is_pokemon_list(headings: list[str], entries: list[CardEntry]) -> bool:
    """One name can hold the like of "SSP 57" by chance, but not most of a list."""
    printed = sum(bool(_PRINTING.search(entry.name)) for entry in entries)
    return "pokemon" in map(folded, headings) or 2 * printed >= len(entries)


def without_printing(entry: CardEntry) -> CardEntry:
    name = _ENDING.sub("", entry.name)
    # Such a name would pass for a card of its own, and its copies would go uncounted.
    if printing := _PRINTING.search(name):
        raise ConfigError(
            f"line {entry.line}: cannot read {quoted(entry.name[printing.end() :].strip())} after "
            f'{quoted(name[: printing.end()])}; remove it, or put "# " before it'
        )
    return replace(entry, name=name)
