"""Whole deals, counted and played."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import chain, combinations, product
from math import prod
from types import SimpleNamespace

import numpy as np
import pytest
from phevaluator import _pheval
from scipy import stats

import rollmill
from helpers import prepare, recorded, shares, stream
from rollmill.games.holdem import exact
from rollmill.games.holdem.exact import counting
from rollmill.games.holdem.playing import aliases, crowding
from rollmill.games.holdem.playing.dealer import HoldemDealer
from rollmill.games.holdem.ranges import read_range
from rollmill.games.poker.hands import CARD_NAMES
from rollmill.sampling.blocks import BLOCK
from rollmill.solver.budget import Allowance
from rollmill.usercode.patience import StoppedError

UNLIKE_AND_CROWDED = [f"TT+,AJ+,KQ:0.{seat}" for seat in range(90, 100)]
# Enumerated by OMPEval: each player's wins, and the deals on which all tie.
PUBLISHED = [
    (["AsAh", "KsKh"], "", [1_410_336, 292_660], 9_308),
    (["Ac2d", "Ad3c"], "", [365_830, 469_946], 876_528),
    (["AhKh", "QsQd"], "Qh7h2c", [253, 737], 0),
    (["AK", "QQ"], "", [71_886_264, 91_796_496], 698_424),
    (["AsAh", "random"], "", [1_781_508_418, 304_661_670], 11_402_312),
    (["JJ+,AQs+", "22+,ATs+,KQo"], "Td9d2c", [1_612_013, 1_013_839], 44_178),
    (["AsKs", "QdQc", "7h6h"], "", [517_365, 541_734, 309_549], 2_106),
]


def assert_fair(counts, chances):
    assert counts.keys() <= chances.keys()
    trials = sum(counts.values())
    for outcome, chance in chances.items():
        assert stats.binomtest(counts.get(outcome, 0), trials, float(chance)).pvalue > 1e-6


def matchups(hands, out=()):
    """Every set of hands that share no card, with the product of their weights."""
    for chosen in product(*(read_range(text).hands for text in hands)):
        cards = [*out, *(card for hand, _ in chosen for card in hand)]
        if len(set(cards)) == len(cards):
            yield tuple(hand for hand, _ in chosen), prod(weight for _, weight in chosen)


def pot_shares(hands, board):
    ranks = [_pheval.evaluate_7cards(*hand, *board) for hand in hands]
    return [str(Fraction(rank == min(ranks), ranks.count(min(ranks)))) for rank in ranks]


def numbers(cards):
    return list(map(CARD_NAMES.index, cards))


@pytest.mark.parametrize(("hands", "board", "wins", "ties"), PUBLISHED, ids=str)
def test_published_counts_come_out_exactly_and_by_simulation(hands, board, wins, ties):
    setup, deals = prepare("holdem", hands=hands, board=board), sum(wins) + ties
    solved, played = setup.solve().distributions, setup.play(stream(), 10**7).hits
    for seat, won in enumerate(wins, 1):
        counted = {"1": won, f"1/{len(hands)}": ties, "0": deals - won - ties}
        assert solved[f"share:{seat}"].chances == shares(counted)
        assert solved[f"share:{seat}"].cases == deals
    for metric, distribution in solved.items():
        assert_fair(played[metric], distribution.chances)


def test_a_random_hand_is_any_seven_cards():
    found = prepare("holdem", hands=["random"] * 10).play(stream(), 3 * 10**6).hits
    for seat in 1, 5, 10:
        poker = prepare("poker", cards=7).solve().distributions["hand"]
        assert_fair(found[f"hand:{seat}"], poker.chances)


@pytest.mark.parametrize(
    ("hands", "board", "dead"),
    [
        (["AKs,QQ:0.3", "AQs:0.123456789,JJ", "KQs,AcAd:0.987654321"], "Qh Jh 2h 3c", ""),
        (["A5s", "76s,5c5d"], "4c 4d 8c", "8d 9s"),
        (["AsKs,KhQh", "JhTh"], "9h 9s", ""),
        (["random", "AhKd", "88"], "8h 9h Th 2s 2d", "3c"),
        (["KK+", "KK+,AKs:0.000001", "KK+"], "2c 3c 4c 5c", ""),
    ],
)
def test_weighted_ranges_match_going_through_every_deal(hands, board, dead):
    setup, expected = prepare("holdem", hands=hands, board=board, dead=dead), defaultdict(Counter)
    shown, out = numbers(board.split()), numbers(f"{board} {dead}".split())
    for dealt, weight in matchups(hands, out):
        deck = set(range(52)).difference(out, *dealt)
        for rest in combinations(deck, 5 - len(shown)):
            for seat, share in enumerate(pot_shares(dealt, [*shown, *rest]), 1):
                expected[f"share:{seat}"][share] += weight
    solved, played = setup.solve().distributions, setup.play(stream(), 10**6).hits
    for metric, counted in expected.items():
        assert solved[metric].chances == shares(counted)
        assert (solved[metric].cases is None) == any(":" in text for text in hands)
        assert_fair(played[metric], shares(counted))


def words_by_entry(table):
    """How many of the 2^64 words give each entry of an alias table's first row, but the void."""
    words = Counter()
    for column, limit in enumerate(table.limits[0].tolist()):
        first = (limit - (column << table.shift)) % 2**64
        words[int(table.hands[0, 2 * column])] += first
        words[int(table.hands[0, 2 * column + 1])] += 2**table.shift - first
    assert words.pop(0) < 2**40
    return words


def test_an_alias_table_gives_each_hand_its_exact_share_of_the_words():
    hands = read_range("22+,AKs:0.123456789,72o:1e-9").hands
    words = words_by_entry(aliases.alias_tables([hands, hands]))
    found = {(packed & 63, packed >> 6 & 63): count for packed, count in words.items()}
    assert shares(found) == shares(dict(hands))


@pytest.mark.parametrize("tracked", [None, [], [51, 50, 47], range(44, 52)], ids=str)
def test_overlapping_ranges_are_dealt_by_the_product_of_their_weights(tracked):
    hands = ["AsAh,AKs:0.5,KK:0.123456789", "AA:0.3,KsKh", "AKs,KcKd:0.987654321,2c2d:0.1"]
    ranges, source, seen = [read_range(text).hands for text in hands], stream(), Counter()
    drawn, table = aliases.new_drawn(3), aliases.alias_tables(ranges)
    crowd = crowding.track_cards(ranges, list(tracked or ()))
    assert crowd.scales.max() > 1
    assert not table.together
    for _ in range(200):
        if tracked is None:
            aliases.draw_hands(source, table, aliases.new_words(3), 10**9, drawn)
        else:
            assert crowding.draw_crowded(source, crowd, 0, drawn, np.zeros(52, np.int64)) == BLOCK
        seen.update(zip(*(drawn[:, :BLOCK] % 4096).tolist(), strict=True))
    expected = {tuple(a + 64 * b for a, b in dealt): weight for dealt, weight in matchups(hands)}
    assert_fair({str(dealt): count for dealt, count in seen.items()}, shares(expected))


def test_small_ranges_are_listed_in_sets_by_the_product_of_their_weights():
    hands = ["AQs+:0.5,KK", "QQ+,AsKs:0.3", "AKo"]
    table = aliases.alias_tables([read_range(text).hands for text in hands])
    found = {
        tuple((packed >> at & 63, packed >> at + 6 & 63) for at in (0, 12, 24)): count
        for packed, count in words_by_entry(table).items()
    }
    assert shares(found) == shares(dict(matchups(hands)))


def test_ten_players_can_share_twenty_cards():
    # One attempt in 670,000 would fit. By symmetry, each player has each pair equally often.
    setup = prepare("holdem", hands=["TT+"] * 10)
    records = next(setup.record(stream()))
    held = np.hstack([records[f"cards:{seat}"].codes for seat in range(1, 11)])
    assert (np.sort(held) == range(32, 52)).all()
    for seat in 0, 9:
        assert_fair(Counter(held[:, 2 * seat] // 4), dict.fromkeys(range(8, 13), 1 / 5))


@pytest.mark.parametrize("hands", [["random"] * 6, ["random", "random"], ["22+,A2+"] * 3], ids=str)
def test_past_the_budget_there_is_no_exact_answer(hands):
    run = rollmill.run("holdem", hands=hands, trials=10_000)
    assert set(run.results.verdict) == {"no-exact"}
    assert "too many deals" in prepare("holdem", hands=hands).solve().obstacle


def test_a_slow_answer_is_worked_out_once(monkeypatch):
    first = prepare("holdem", hands=["AsAh", "random"]).solve()
    monkeypatch.delattr(counting, "count_deals")
    assert prepare("holdem", hands=["AhAs", "any"]).solve() == first


def test_abandoning_ends_slow_work_and_spares_later_calls():
    crowded = prepare("holdem", hands=["AA,72o:0.000001"] * 3)
    under_way = crowded.abandoned
    crowded.abandon()
    with pytest.raises(StoppedError):
        HoldemDealer(crowded.table, under_way).count(stream(), 10**9)
    with pytest.raises(StoppedError):
        exact.exact_deals(prepare("holdem", hands=["random", "22+"]).table, under_way, Allowance())
    assert crowded.play(stream(), 5).counted == 5


def test_crowded_ranges_have_a_short_default_run_unless_no_deal_is_rejected():
    assert prepare("holdem", hands=["88+"] * 10).default_trials == 10**8
    assert prepare("holdem", hands=UNLIKE_AND_CROWDED).default_trials <= 10**5
    assert prepare("holdem", hands=UNLIKE_AND_CROWDED[:2]).default_trials == 10**8


def test_a_block_of_crowded_deals_can_be_abandoned_midway():
    table = prepare("holdem", hands=UNLIKE_AND_CROWDED).table
    second_look = SimpleNamespace(is_set=iter([False, False, True]).__next__)
    with pytest.raises(StoppedError):
        HoldemDealer(table, second_look).count(stream(), 1)


def test_records_show_deals_that_obey_the_rules(tmp_path):
    hands, seats = ["random", "QQ+", "AsKs"], (1, 2, 3)
    rows = recorded(tmp_path, "holdem", hands=hands, board="7h2c", dead="Qd")
    for row in rows:
        dealt, board = [numbers(row[f"cards:{seat}"]) for seat in seats], numbers(row["board"])
        assert len({*board, *chain(*dealt), CARD_NAMES.index("Qd")}) == 12
        assert [row[f"share:{seat}"] for seat in seats] == pot_shares(dealt, board)
        assert (row["cards:3"], row["board"][:2]) == (["As", "Ks"], ["7h", "2c"])
    assert len({tuple(row["cards:2"]) for row in rows}) == 9
    assert len({row["board"][4] for row in rows}) == 47


def test_hands_and_boards_can_be_swept():
    sweep = {"hands": [["AhKh", "QsQd"], ["AK", "QQ"]], "board": ["none", "Qh7h2c"]}
    results = rollmill.run("holdem", sweep=sweep, trials=10_000).results
    wins = results[(results.metric == "share:1") & (results.outcome == "1")]
    assert list(wins.board) == ["none", "Qh7h2c"] * 2
    assert list(map(Fraction, wins.exact_fraction[1:3])) == [
        Fraction(253, 990),
        Fraction(71_886_264, 164_381_184),
    ]
