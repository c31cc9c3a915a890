"""The formats that people do not type: Yu-Gi-Oh's, Forge's, Hearthstone's, and those in XML."""

import re
from dataclasses import replace
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from rollmill._errors import ConfigError, located
from rollmill.games.cards.lists.entries import (
    MAIN,
    SIDEBOARD,
    CardEntry,
    DeckList,
    folded,
    zone_named,
)
from rollmill.games.cards.lists.lines import is_comment, read_card
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import read_switch

# Its count, its mana cost and its name. A card in another card's sideboard is indented.
_HEARTHSTONE_CARD = re.compile(r"#( *)([0-9]{1,6})x \([0-9]{1,3}\) (.*\S)")
_FORGE_SETTINGS = ("metadata", "quest", "shop")


def is_ydk(lines: list[str]) -> bool:
    kept = [line for line in map(str.strip, lines) if line and line[0] not in "#!"]
    return 2 * sum(map(str.isdecimal, kept)) > len(kept)


def read_ydk(lines: list[str]) -> DeckList:
    listed, zone = DeckList(), MAIN
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line.startswith(("#", "!")) and (named := zone_named(line[1:])):
            zone = named
        elif re.fullmatch("[0-9]{1,8}", line):
            listed.add(CardEntry(line, 1, zone=zone))
        elif line and not line.startswith("#"):
            raise ConfigError(
                f"line {number}: cannot read {quoted(line)}; a .ydk list has a number of up to "
                "8 digits for each card, under #main, #extra or !side"
            )
    return listed


def is_forge(lines: list[str]) -> bool:
    return any(line.strip().lower() == "[metadata]" for line in lines)


def read_forge(lines: list[str]) -> DeckList:
    """Read a `.dck` file. Every section but `[Main]`, such as `[Planes]`, is outside the deck."""
    listed, section = DeckList(), "metadata"
    for number, line in enumerate((" ".join(line.split()) for line in lines), start=1):
        if heading := re.fullmatch(r"\[(.+)\]", line):
            section = heading[1].lower()
        elif line and not is_comment(line) and section not in _FORGE_SETTINGS:
            if (entry := read_card(line)) is None:
                raise ConfigError(
                    f'line {number}: cannot read {quoted(line)}; write a card as "4 Shock|M21"'
                )
            listed.add(replace(entry, zone=zone_named(section) or section))
    return listed


def is_hearthstone(lines: list[str]) -> bool:
    has_cards = any(_HEARTHSTONE_CARD.fullmatch(line.strip()) for line in lines)
    return has_cards and not any(" " in line.strip() for line in lines if "#" not in line)


def read_hearthstone(lines: list[str]) -> DeckList:
    """Read the comments that the game writes above its deck code, which list the cards."""
    listed, least_indent = DeckList(), None
    for number, line in enumerate(map(str.strip, lines), start=1):
        if card := _HEARTHSTONE_CARD.fullmatch(line):
            least_indent = least_indent or len(card[1]) or 1
            zone = SIDEBOARD if len(card[1]) > least_indent else MAIN
            listed.add(CardEntry(card[3], int(card[2]), zone=zone))
        elif re.match(r"#\s*[0-9]+x ", line):
            raise ConfigError(
                f'line {number}: cannot read {quoted(line)}; write a card as "# 2x (4) Fireball"'
            )
    return listed


def read_xml(text: str) -> DeckList:
    """Read MTGO's `.dek` or Cockatrice's `.cod`."""
    from defusedxml.common import DefusedXmlException
    from defusedxml.expatreader import create_parser

    listed, parser = DeckList(), create_parser(forbid_dtd=True)
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))

    def line() -> str:
        return f"line {skipped + parser.getLineNumber()}"

    class Handler(ContentHandler):
        zone = MAIN

        def startElement(self, name: str, attrs: AttributesImpl) -> None:
            attributes = {key.lower(): value.strip() for key, value in attrs.items()}
            with located(line()):
                if name.lower() == "zone":
                    typed = attributes.get("name", MAIN)
                    self.zone = zone_named(typed) or typed
                elif name.lower() == "card":
                    listed.add(_cod_entry(attributes, self.zone))
                elif name.lower() == "cards":
                    listed.add(_dek_entry(attributes))

    parser.setContentHandler(Handler())
    try:
        parser.feed(body)
        parser.close()
    except DefusedXmlException:
        raise ConfigError(f"{line()}: XML entities are never read; remove the DOCTYPE") from None
    except SAXParseException as error:
        number = skipped + (error.getLineNumber() or 1)
        raise ConfigError(f"line {number}: not valid XML: {error.getMessage()}") from None
    return listed


def _cod_entry(attributes: dict[str, str], zone: str) -> CardEntry:
    name, number = attributes.get("name", ""), attributes.get("number", "")
    if not folded(name) or not re.fullmatch("[0-9]{1,6}", number):
        raise ConfigError('expected <card number="4" name="Shock"/>')
    return CardEntry(name, int(number), zone=zone)


def _dek_entry(attributes: dict[str, str]) -> CardEntry:
    name, quantity = attributes.get("name", ""), attributes.get("quantity", "")
    if not folded(name) or not re.fullmatch("[0-9]{1,6}", quantity):
        raise ConfigError('expected <Cards Quantity="4" Sideboard="false" Name="Shock" />')
    with located("Sideboard"):
        aside = read_switch(attributes.get("sideboard", False))
    return CardEntry(name, int(quantity), zone=SIDEBOARD if aside else MAIN)
