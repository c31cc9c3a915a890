from collections import Counter
from itertools import permutations, product

import icepool
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rollmill
from helpers import chances, counts, prepare, recorded, shares
from rollmill import ConfigError

DECK = {"a": 2, "b": 1, "Big C": 3, "A": 1}
EVENTS = {
    "count(a | b)": lambda hand: hand.count("a") + hand.count("b"),
    "2 * count(~a) - count('Big C') - 1": lambda h: 2 * (4 - h.count("a")) - h.count("Big C") - 1,
    "count(A) == 1 and not count(a) > count(b)": lambda h: (
        h.count("A") == 1 and h.count("a") <= h.count("b")
    ),
    "1 <= count(a) < 2 OR count((a | b) & ~a) != 0": lambda h: h.count("a") == 1 or "b" in h,
    ("a | b", "Big C", "~b"): lambda h: h[0] in ("a", "b") and h[1] == "Big C" and h[2] != "b",
}


def outcome(value):
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else value


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("event", EVENTS, ids=str)
def test_events_match_brute_force_and_are_simulated(event, replace):
    cards = list(Counter(DECK).elements())
    hands = product(cards, repeat=4) if replace else permutations(cards, 4)
    params = {"deck": DECK, "draw": 4, "replace": replace, "events": {"it": event}}
    assert chances("cards", "it", **params) == shares(
        Counter(outcome(EVENTS[event](h)) for h in hands)
    )
    assert set(rollmill.run("cards", trials=1e6, **params).results.verdict) == {"agrees"}


def test_counts_from_several_decks_match_icepool():
    die = icepool.Deck({1: 3 * 12, 0: 3 * 24}).deal(9).sum()
    found = chances("cards", "n", deck="short", decks=3, draw=9, events={"n": "count(face)"})
    assert found == {str(total): die.probability(total) for total in die}


def test_records_show_each_draws_sets_and_give_the_outcomes(tmp_path):
    events = {"n": "count(red) - count(ace)", "start": ["ace", "red"]}
    for row in recorded(tmp_path, "cards", events=events):
        ace, red = row["in:ace"], row["in:red"]
        assert len(ace) == 5
        assert (row["n"], row["start"]) == (str(sum(red) - sum(ace)), outcome(ace[0] and red[1]))


def test_spelling_does_not_change_the_counts():
    plain = rollmill.run("cards", trials=1e4, events={"n": "count(ace | six | clubs)"})
    loose = rollmill.run("cards", trials=1e4, events={"n": " Count( Club|ACES | sixes)"})
    assert counts(loose) == counts(plain)


def test_six_groups_in_twenty_of_a_hundred_cards_have_an_exact_answer():
    deck = dict(zip("abcdef", (36, 10, 10, 14, 20, 10), strict=True))
    event = " and ".join(f"count({name}) >= 2" for name in deck)
    run = rollmill.run("cards", deck=deck, draw=20, events={"it": event}, trials=1e6)
    assert set(run.results.verdict) == {"agrees"}


def test_an_event_beyond_exact_reach_is_still_simulated(monkeypatch):
    monkeypatch.setattr("rollmill.games.cards.exact.MOST_STEPS", 20)
    events = {"easy": "count(ace)", "hard": "count(red) > 1 and count(face) > 1 and count(two) < 2"}
    results = rollmill.run("cards", events=events, trials=1e7).results
    hard = results[results.metric == "hard"]
    assert (set(hard.verdict), hard["count"].sum(), hard.exact.count()) == ({"no-exact"}, 10**7, 0)
    assert set(results[results.metric == "easy"].verdict) == {"agrees"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"draw": 53}, "cannot draw 53 cards from 52"),
        ({"events": {"e": "count(kng)"}}, 'Did you mean "king"'),
        ({"events": {"e": "__import__('os').getcwd()"}}, "is not a number"),
        ({"events": {"e": "count(ace) and count(king)"}}, "is not a condition"),
        ({"events": {"e": "count(ace) * count(king)"}}, "is not a number"),
        ({"events": {"e": "20000 * count(red)"}}, "must stay within"),
        ({"events": {"e": ["ace"] * 6}}, "lists 6 cards, but draw is 5"),
        ({"deck": {"Land": 9}, "events": {"e": "count(land)"}}, 'Did you mean "Land"'),
        ({"deck": {"a": 0}}, "must be 1 to"),
    ],
)
def test_bad_draws_and_events_are_refused(params, message):
    with pytest.raises(ConfigError, match=message):
        prepare("cards", **params)


TOKENS = [
    *"()|&~+-*<>=,.'\"[]1 ",
    "count(",
    "ace",
    "red)",
    " and ",
    " not ",
    "==",
    "1e999",
    "9" * 30,
]


@given(st.lists(st.sampled_from(TOKENS)).map("".join) | st.text())
def test_any_event_is_read_or_refused(text):
    try:
        setup = prepare(
            "cards", events={"e": text, "chain": [text or "ace"]} if len(text) % 2 else {"e": text}
        )
    except ConfigError:
        return
    assert sum(setup.exact()["e"]) == 1
