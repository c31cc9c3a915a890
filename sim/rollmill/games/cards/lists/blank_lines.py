"""Deciding whether the cards after a list's last blank line are a sideboard.

A blank line may part a sideboard, or only kinds of card. Where no heading says which, the deck's
size does: of 23 + 17 cards and then 19 more, the deck is the 40, because nobody plays 59.
"""

from rollmill._errors import ConfigError
from rollmill.games.cards.lists.entries import MAIN, SIDEBOARD, cards
from rollmill.games.cards.lists.sections import ListSection, zones_of

USUAL_SIZES = (40, 60, 99, 100)
_LARGEST_SIDEBOARD = 15


def ends_in_a_sideboard(sections: list[ListSection], totals: list[int]) -> bool:
    """Tell whether the last section is a sideboard that nothing marks as one."""
    zones = zones_of(sections)
    deck = [each for each, zone in zip(sections, zones, strict=True) if zone == MAIN]
    marked = {*zones, *(entry.zone for section in sections for entry in section.entries)}
    if SIDEBOARD in marked or sum(bool(each.entries) for each in deck) < 2 or zones[-1] != MAIN:
        return False
    *earlier, last = deck
    if last.heading and not last.heading.is_remark:
        return False
    without = sum(map(_main_cards, earlier))
    whole = without + _main_cards(last)
    if without in totals or (whole in totals and whole in USUAL_SIZES):
        return without in totals
    has_headings = last.heading or any(each.heading and not each.commented for each in sections)
    blank_lines = sum(not each.heading for each in deck[1:])
    if not has_headings and blank_lines == 1 and last.size <= _LARGEST_SIDEBOARD:
        return True
    if (without in USUAL_SIZES) != (whole in USUAL_SIZES):
        return without in USUAL_SIZES
    above = earlier[-1].heading
    above_is_full = above is not None and above.number == earlier[-1].size
    if has_headings and (last.heading or not above_is_full):
        return False
    line = last.entries[0].line
    raise ConfigError(
        f"line {line}: the deck has {cards(without)} if those from here on are a sideboard, and "
        f'{whole:,} if they are not; put "Sideboard" or "Deck" above this line'
    )


def _main_cards(section: ListSection) -> int:
    return sum(entry.copies for entry in section.entries if entry.zone == MAIN)
