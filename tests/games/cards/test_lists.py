from fractions import Fraction
from math import comb

import pytest

from helpers import chances, prepare
from rollmill import ConfigError
from rollmill.games.cards.lists import LARGEST_FILE, read_deck_list

MAIN = {"Mountain": 20, "Lim-Dûl's Vault": 2, "Fire // Ice": 3, "Thalia, Guardian of Thraben": 4}
ARENA = """About
Name 4 Colour Burn

Companion
1 Lurrus of the Dream-Den (IKO) 226

Deck
4 Thalia, Guardian of Thraben (VOW) 38
12 Mountain (M21) 269
3 Fire // Ice (MH2) 290
2 Lim-Dûl's Vault (C13) 197
8 Mountain (ZNR) 275

Sideboard
2 Shock (M21) 159
"""
FORMATS = {
    "arena": ARENA,
    "arena-without-deck": ARENA.replace("Deck\n", ""),
    "mtgo": "20 Mountain\n2 Lim-Dul’s Vault\n3 Fire/Ice\n"
    "4 Thalia, Guardian of Thraben\n\n3 Shock\n",
    "mtgo-sb": "20 mountain\nSB: 3 Shock\n2 LIM-DULS VAULT\n3 Fire // Ice\n"
    "4 Thalia, Guardian of Thraben",
    "dek": """<?xml version="1.0" encoding="utf-8"?>
<Deck xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <NetDeckID>0</NetDeckID>
  <Cards CatID="1" Quantity="20" Sideboard="false" Name="Mountain" />
  <Cards CatID="2" Quantity="2" Sideboard="false" Name="Lim-Dûl&apos;s Vault" />
  <Cards CatID="3" Quantity="3" Sideboard="false" Name="Fire/Ice" />
  <Cards CatID="4" Quantity="4" Sideboard="false" Name="Thalia, Guardian of Thraben" />
  <Cards CatID="1" Quantity="3" Sideboard="true" Name="Mountain" />
</Deck>""",
    "moxfield": """COMMANDER:
1 Krenko, Mob Boss (DDT) 52 *F*
MAINBOARD:
20 Mountain (PLST) M20-160 *F* #land #!Red Source
2 Lim-Dûl's Vault (ALL) 114c
3 Fire // Ice (MH2) 290★ *E* #burn
4 Thalia, Guardian of Thraben (VOW) 38

SIDEBOARD:
2 Shock (M21) 159 #burn""",
    "archidekt": """1x Krenko, Mob Boss (ddt) 52 [Commander{top}]
20x Mountain (m21) 269 *F* [Land,Red Source] ^Have,#37d67a^
2x Lim-Dûl's Vault (c13) 197 [Tutor{noPrice}]
1x Opt (xln) 65 [Ideas{noDeck}{noPrice},Draw]
3x Fire // Ice (mh2) 290 [Removal,Burn]
1x Shock (m21) 159 [Sideboard]
4x Thalia, Guardian of Thraben (vow) 38""",
    "typed": """# My deck
Krenko, Mob Boss x1 *CMDR*
Land (20)
20x Mountain // too many?

// Six of these, one day
Instants (5)
Lim-Dûl's Vault x2
3 x Fire // Ice  # or four?

Sideboard (2)
Shock x2

Creature (4)
4\tThalia, Guardian of Thraben""",
    "totals": "20 LANDS\n12 Mountain\n8 Mountain\n9 OTHER SPELLS\n2 Lim-Dûl's Vault\n"
    "3 Fire // Ice\n4 Thalia, Guardian of Thraben\n// Sideboard\n3 Shock",
}
POKEMON = """Pokémon: 2
4 Pikachu ex SSP 57
1 Pikachu ex PR-SV 106

Trainer: 4
4 Boss's Orders PAL 172

Énergie : 1
11 Basic {L} Energy SVE 4

Total Cards: 20
"""
EVENTS = {"it": "count(mountain) >= 2 and count(LIM-DUL’S VAULT | fire // ice) >= 1"}


def from_file(tmp_path, content, **params):
    file = tmp_path / "deck.anything"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return prepare("cards", deck=file, **params)


def main_deck(text):
    listed = read_deck_list(text)
    return {listed.card_spellings[card]: copies for card, copies in listed.copies.items()}


def group_sizes(text):
    listed = read_deck_list(text)
    return {name: sum(map(listed.copies.get, cards)) for name, cards in listed.groups.items()}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_every_format_gives_the_same_deck_and_cell(tmp_path, name, encoding):
    text = FORMATS[name] if encoding == "utf-8" else FORMATS[name].replace("\n", "\r\n")
    setup = from_file(tmp_path, text.encode(encoding), events=EVENTS)
    assert setup.identity == prepare("cards", deck=ARENA, events=EVENTS).identity
    table = "count(Mountain) >= 2 and count(Lim-Dûl's Vault | Fire // Ice) >= 1"
    assert setup.exact() == prepare("cards", deck=MAIN, events={"it": table}).exact()
    assert "29 cards" in setup.notes[0]
    assert "sideboard: " in setup.notes[0]


def test_other_counts_are_another_cell():
    changed = prepare("cards", deck=ARENA.replace("3 Fire", "4 Fire"), events=EVENTS)
    assert changed.identity != prepare("cards", deck=ARENA, events=EVENTS).identity


def test_the_note_says_what_was_left_out():
    assert prepare("cards", deck=FORMATS["archidekt"]).notes == (
        "The deck has 29 cards. Left out of the list: commander: 1 card, ideas: 1 card, "
        "sideboard: 1 card.",
    )


def test_headings_tags_and_categories_are_groups():
    assert group_sizes(FORMATS["moxfield"]) == {"land": 20, "red source": 20, "burn": 3}
    assert group_sizes(FORMATS["typed"]) == {"land": 20, "instants": 5, "creature": 4}
    assert group_sizes(FORMATS["totals"]) == {"lands": 20, "other spells": 9}
    categories = {"land": 20, "red source": 20, "tutor": 2, "removal": 3, "burn": 3}
    assert group_sizes(FORMATS["archidekt"]) == categories
    found = chances("cards", "n", deck=FORMATS["typed"], draw=1, events={"n": "count(instant)"})
    assert found["1"] == Fraction(5, 29)


def test_a_pokemon_list_adds_up_printings(tmp_path):
    assert main_deck(POKEMON) == {"Pikachu ex": 5, "Boss's Orders": 4, "Basic {L} Energy": 11}
    assert group_sizes(POKEMON) == {"pokemon": 5, "trainer": 4, "energie": 11}
    events = {"n": "count(Pokemon | Basic {L} Energy)"}
    setup = from_file(tmp_path, POKEMON, draw=1, events=events)
    assert setup.exact()["n"] == [Fraction(4, 20), Fraction(16, 20)]
    assert len(setup.notes) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Pokémon: 4\n3 Mew\n1 Mew MEW 151\nTrainer: 2\n1 Iono\n1 Arven",
        "2 [M21] Mew\n1 [STA:44] Mew\n1 Mew <159> [STA] (F)\n1 Iono\n1 Arven",
    ],
)
def test_printings_add_up_in_other_notations(text):
    assert main_deck(text) == {"Mew": 4, "Iono": 1, "Arven": 1}


def test_basic_energy_needs_no_set():
    text = "4 Mew MEW 151\n4 Abra MEW 63\n3 Fire Energy 2\n2 Fire Energy Energy 10"
    assert main_deck(text)["Fire Energy"] == 5


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("2 Shock\n2 Shock // Cheap", '"Shock // Cheap" and "Shock" count as different cards'),
        ("2 Shock\n2 Shock 2x\n1 Opt", '"Shock 2x" and "Shock" count as different cards'),
        ("2 Mew\n2 Mew MEW 151\n1 Iono", '"Mew MEW 151" and "Mew" count as different cards'),
        ("Ramp (2)\n2 Forest\nLand (20)\n20 Forest", '"Ramp" has 22 cards, not 2'),
        ("4 Shock\nSol Ring (1)\n20 Mountain", '"Sol Ring" says 1, but has 20 cards'),
        ("24 Lands\n20 Mountain\n3 Den", 'Line 1 counts as 24 cards; a heading is "Lands'),
    ],
)
def test_a_likely_misreading_gets_a_note(text, note):
    assert note in " ".join(prepare("cards", deck=text, draw=1).notes)


@pytest.mark.parametrize("text", [*FORMATS.values(), "4 Mew\n4 Mew ex\n24 Land\n28 Other"])
def test_a_sound_list_raises_no_doubt(text):
    assert [said for said in read_deck_list(text).remarks if "blank line" not in said] == []


def test_default_events_stay_out_of_params_which_still_give_the_same_cell():
    setup = prepare("cards", deck=ARENA)
    assert "events" not in setup.params
    assert prepare("cards", **setup.params).identity == setup.identity
    assert prepare("cards").params["events"] == {"aces": "count(ace)"}


@pytest.mark.parametrize(
    "removed", ["2 Mountain\nFire // Ice\n", ["Mountain x2", "1 fire/ice (MH2) 290"]]
)
def test_removed_cards_may_be_written_as_in_a_list(removed):
    events = {"n": "count(Mountain)"}
    found = chances("cards", "n", deck=ARENA, removed=removed, draw=1, events=events)
    assert found["1"] == Fraction(18, 26)


def test_a_card_with_a_number_for_a_name_can_be_removed_from_python():
    setup = prepare("cards", deck="#main\n11\n11\n22\n", removed={11: 1}, draw=1)
    assert setup.exact()["22"] == [Fraction(1, 2)] * 2


def test_none_is_no_condition_and_no_card():
    assert prepare("cards", given="none", removed="none").identity == prepare("cards").identity


def test_a_ydk_list_has_a_line_for_each_copy():
    text = "#created by me\n#main\n89631139\n89631139\n4280258\n#extra\n23995346\n!side\n4280258\n"
    assert main_deck(text) == {"89631139": 2, "4280258": 1}
    events = {"n": "count(04280258)"}
    assert chances("cards", "n", deck=text, draw=1, events=events)["1"] == Fraction(1, 3)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("45 A\n\n15 B", 45),
        ("23 Shock\n17 Mountain\n\n19 Smash", 40),
        ("23 A\n\n17 B\n\n19 C", 40),
        ("24 A\n1 A\n\n35 B\n\n15 C", 60),
        ("Deck\n60 A\n\n15 B", 60),
        ("Deck\n20 A\n\n16 B", 36),
        ("45 A\n\n15 B\n60 cards", 60),
        ("// Spells\n36 A\n// Lands\n24 B\n\n15 C", 60),
        ("// Spells\n36 A\n\n// Lands\n14 B", 50),
        ("20 A\n1 A\n\n16 B\n\nSideboard\n19 C", 37),
        ("44 A\n\n16 B", 60),
        ("40 A\n1 A\n\n9 B\n\n10 C", 60),
        ("Deck\n45 A\n\n15 B", 60),
        ("Spells (45)\n45 A\n\nLand (15)\n15 B", 60),
        ("# mine\n\n44 A\n1 A\n\n\n15 B\n\n", 45),
        ("40 A\n\n5 B\n\n\n\n15 C\n\n", 45),
        ("Sideboard\n15 B\n\n60 A", 60),
        ("Deck\n60 A\nSideboard\nCreatures (5)\n5 B\n\nLands (2)\n2 C", 60),
        ("// Commander\n99 A", 99),
        ("# Deck\n59 A\n1 A\n\n15 B", 60),
        ("60 Maindeck\n60 A\n\n15 Sideboard\n15 B\n75 Cards Total", 60),
        ("24 Lands\n20 A\n4 B\n\n36 Spells\n36 C", 60),
        ("99 A\n1 B\n\nSTICKERS:\n10 C\n\nATTRACTIONS:\n10 D", 100),
    ],
)
def test_a_blank_line_starts_a_sideboard_that_is_short_or_leaves_a_usual_deck(text, size):
    assert sum(main_deck(text).values()) == size


@pytest.mark.parametrize(
    "name",
    [
        *("1996 World Champion", "Xenagos, God of Revels", 'Kongming, "Sleeping Dragon"'),
        *("Hazmat Suit (Used)", "Mystical Sheep #1", "X Speed", "Sink Below (red)", "+2 Mace"),
    ],
)
def test_odd_names_stay_whole(name):
    assert main_deck(f"2 {name}\n{name} x1\n4x {name} (M21) 7") == {name: 7}


def test_numbers_that_do_not_add_up_get_a_note():
    notes = prepare("cards", deck="Land (24)\n20 Mountain\n3 Den\nTotal Cards: 60").notes
    assert '"Land" says 24, but has 23 cards' in notes[1]
    assert "total of 60" in notes[2]


def test_a_name_of_both_a_card_and_a_group_must_say_which():
    deck = "1x Counterspell [Counterspell]\n2x Negate [Counterspell]\n5x Island"
    events = {"card": ["card:Counterspell"], "group": "count(group:counterspell) == 1"}
    exact = prepare("cards", deck=deck, draw=1, events=events).exact()
    assert (exact["card"][0], exact["group"][0]) == (Fraction(1, 8), Fraction(3, 8))
    with pytest.raises(ConfigError, match="both a card and a group"):
        prepare("cards", deck=deck, events={"n": "count(Counterspell)"})


BOMB = '<!DOCTYPE d [<!ENTITY a "Shock">]>\n<Deck><Cards Quantity="9" Name="&a;"/></Deck>'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4 Shock\n\nLightning Bolt\n4 Opt", 'line 3: cannot read "Lightning Bolt"'),
        ("4 Shock\n2 Shock (M21) 159 signed", "line 2: cannot read"),
        ("4 Shock\n2 Shock\0", "line 2: cannot read"),
        ("4 Mew ex MEW 151 foil", 'line 1: cannot read "foil" after "Mew ex MEW 151"'),
        ("Pokémon: 3\n1 Mew\n1 Abra\n1 Mew MEW 151 holo", "line 4: cannot read"),
        (POKEMON.encode("cp1252"), "line 1: not valid UTF-8; save it as UTF-8"),
        ("4 Shock\n-1 Opt", "line 2: cannot read"),
        ("4 Shock\n1.5 Opt", "line 2: cannot read"),
        ("4 Shock\n4 Opt\n4", "line 3: cannot read"),
        ("4 Shock\nOpt (4)\n", 'line 2: the heading "Opt" has no cards'),
        ("#main\n123\n456\n123456789", "line 4: cannot read"),
        ('\n<Deck>\n<Cards Quantity="x" Name="Shock"/></Deck>', "line 3: expected <Cards"),
        ("<Deck>\n<Name></Deck>", "line 2: not valid XML"),
        (BOMB, "entities are never read"),
        ("Sideboard\n4 Shock", "no card is in the main deck"),
        ("", "no card is in the main deck"),
        pytest.param("4 Shock\n" + "#" * LARGEST_FILE, "1,000,000 bytes", id="too large"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(ConfigError, match=f"deck: .*deck.anything: .*{message}"):
        from_file(tmp_path, content)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"deck": "nowhere.txt"}, "no such file"),
        ({"deck": "shrot"}, 'Did you mean "short"'),
        ({"deck": ARENA, "events": {"n": "count(shock)"}}, r"not in the main deck \(sideboard\)"),
        (
            {"deck": ARENA, "events": {"n": "count(Thalia, Guardain of Thraben, first=2)"}},
            'Did you mean "Thalia, Guardian of Thraben"',
        ),
        ({"deck": ARENA, "removed": "Mountain, Fire"}, 'in a table: { "Mountain" = 1 }'),
        ({"deck": ARENA, "events": {"n": "count(land)"}}, 'add groups = { "land"'),
    ],
)
def test_a_missing_file_or_card_is_explained(params, message):
    with pytest.raises(ConfigError, match=message):
        prepare("cards", **params)


SIXTY = "Land (24)\n20 Mountain\n4 Den\nCreature (12)\n12 Goblin\nSpell (24)\n24 Shock"


@pytest.mark.parametrize("lands", [0, 20, 24, 27, 48])
def test_changing_a_group_keeps_the_decks_size_and_the_other_counted_cards(lands):
    events = {"it": "count(land) == 0 and count(creature) == 2"}
    found = chances("cards", "it", deck={"from": SIXTY, "land": lands}, draw=2, events=events)
    assert found["yes"] == Fraction(comb(12, 2), comb(60, 2))
    found = chances(
        "cards", "n", deck={"from": SIXTY, "land": lands}, draw=1, events={"n": ["land"]}
    )
    assert found.get("yes", 0) == Fraction(lands, 60)


@pytest.mark.parametrize(
    ("changes", "event", "message"),
    [
        ({"land": 22}, "count(land) + count(Den)", 'name a card, such as "Mountain"'),
        ({"land": 25}, "count(creature) + count(spell)", "only 0 that no event names"),
        ({"land": 22, "Den": 1}, "count(land)", "overlaps"),
    ],
)
def test_a_change_that_could_mean_several_decks_is_refused(changes, event, message):
    with pytest.raises(ConfigError, match=message):
        prepare("cards", deck={"from": SIXTY, **changes}, events={"n": event})
