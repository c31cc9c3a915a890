"""Texas hold'em showdowns: each player's share of the pot, and kind of hand."""

import hashlib
import re
import threading
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from rollmill._errors import ConfigError, located
from rollmill.games.card_names import read_cards
from rollmill.games.holdem.compatible import graph_if_crowded
from rollmill.games.holdem.overlap import rough_fit
from rollmill.games.holdem.ranges import HandRange, card_number, read_range
from rollmill.games.holdem.table import BOARD_CARDS, lay_table
from rollmill.games.joint_tables import JointTables, joint_chances
from rollmill.games.metrics import Metric, Number
from rollmill.games.model import Coded, Game, Headline, Records, Setup
from rollmill.games.parameters import Parameters, read_list, reader
from rollmill.games.poker.hands import CARD_NAMES, HANDS
from rollmill.games.solutions import Distribution, JointDistribution, Solution
from rollmill.games.tallies import Counts
from rollmill.games.together import CountsTogether, Group, Together, from_records
from rollmill.parsing.names import canonical, quoted
from rollmill.sampling.streams import Stream
from rollmill.solver.limits import Exhausted

if TYPE_CHECKING:
    from rollmill.games.holdem.playing.dealer import HoldemDealer

_MOST_PLAYERS = 10
_LONGEST_LABEL = 24
_RECORD_BLOCKS = 32
# Places in a table of several metrics' outcomes.
_MOST_SHARED, _MOST_SOLVED_TOGETHER, _MOST_COUNTED_TOGETHER = 2**12, 2**12, 2**16
# The default trials below each rough fit, which flatters ranges that leave few cards to spare.
_CROWDED_TRIALS = {0.05: 10**6, 0.005: 10**5, 1e-9: 10**4}


def _read_hands(value: object) -> tuple[HandRange, ...]:
    if isinstance(value, str) and len(parts := re.split(r"(?i) vs?\.? ", value)) > 1:
        value = parts
    typed = read_list(value, '["AsAh", "QQ+,AKs", "random"], one for each player', _MOST_PLAYERS)
    if len(typed) < 2:
        raise ConfigError(f'needs 2 to {_MOST_PLAYERS} players; add an opponent, such as "random"')
    ranges = []
    for seat, each in enumerate(typed, 1):
        with located(f"player {seat}"):
            ranges.append(read_range(each))
    return tuple(ranges)


def _read_known(value: object) -> tuple[int, ...]:
    none = isinstance(value, str) and canonical(value) == "none"
    return () if none else tuple(map(card_number, read_cards(value)))


def _read_board(value: object) -> tuple[int, ...]:
    if len(cards := _read_known(value)) > BOARD_CARDS:
        raise ConfigError(f"holds five cards at most, and {quoted(value)} has {len(cards)}")
    return cards


class HoldemParameters(Parameters):
    hands: Annotated[Any, reader(_read_hands)] = Field(
        ["AsAh", "random"],
        validate_default=True,
        description="For each of 2 to 10 players: two cards, a range such as QQ+,AKs, or random",
    )
    board: Annotated[Any, reader(_read_board)] = Field(
        "none", validate_default=True, description="Up to five cards already dealt, such as Qh7h2c"
    )
    dead: Annotated[Any, reader(_read_known)] = Field(
        "none", validate_default=True, description="Cards known to be out"
    )


class Holdem(Setup, CountsTogether):
    def __init__(self, parameters: HoldemParameters) -> None:
        ranges: tuple[HandRange, ...] = parameters.hands
        self.table = lay_table(ranges, parameters.board, parameters.dead)
        self.abandoned = threading.Event()
        known = {"board": parameters.board, "dead": parameters.dead}
        self.params = {"hands": [each.text for each in ranges]} | {
            key: "".join(CARD_NAMES[card] for card in cards) or "none"
            for key, cards in known.items()
        }
        self.identity = {
            "hands": [hashlib.sha256(repr(each.hands).encode()).hexdigest() for each in ranges],
            **{key: sorted(cards) for key, cards in known.items()},
        }
        seats = range(1, len(ranges) + 1)
        shares: list[Number] = [0, *(Fraction(1, winners) for winners in seats[:0:-1]), 1]
        self.metrics = (
            *(Metric.numeric(f"share:{seat}", shares) for seat in seats),
            *(Metric(f"hand:{seat}", HANDS, ranked=True) for seat in seats),
        )
        self.headlines = tuple(
            headline for seat in seats for headline in _headlines(seat, ranges[seat - 1].text)
        )
        self.notes = tuple(dict.fromkeys(note for each in ranges for note in each.notes))
        fit = rough_fit(self.table.ranges)
        attempts = 1 / max(fit, 0.001)
        if graph_if_crowded(self.table.ranges):
            # No deal is rejected, and the same seed gives other deals than rejection does.
            fit, attempts, self.identity["dealt_by"] = 1, 4, "graph"
        dealing = len(self.table.random) ** 2 / 8 + len(self.table.ranged) * attempts
        self.pace(1.5 * len(ranges) + dealing)
        caps = (trials for below, trials in _CROWDED_TRIALS.items() if fit < below)
        self.default_trials = min([self.default_trials, *caps])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "abandoned"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, abandoned=threading.Event())

    def abandon(self) -> None:
        # Calls under way hold this event. Later ones get a fresh one.
        under_way, self.abandoned = self.abandoned, threading.Event()
        under_way.set()

    def play(self, stream: Stream, trials: int) -> Counts:
        return Counts.in_order(self.metrics, trials, self.count(stream, trials))

    def count(self, stream: Stream, trials: int) -> list[int]:
        return self._dealer().count(stream, trials)

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        tables = JointTables(self.metrics, groups, _MOST_SHARED)
        if max(map(tables.size, tables.shared)) > _MOST_COUNTED_TOGETHER:
            return from_records(self.metrics, trials, self.record(stream), groups)
        filled = [np.zeros(tables.size(names), np.int64) for names in tables.shared]
        strides = list(map(tables.strides, tables.shared))
        counts = self._dealer().count_together(stream, trials, strides, filled)
        return tables.together(Counts.in_order(self.metrics, trials, counts), filled)

    def record(self, stream: Stream) -> Iterator[Records]:
        dealer, players = self._dealer(), len(self.table.seats)
        while True:
            log = dealer.log(stream, _RECORD_BLOCKS)
            board, hands = log[2 * players :][:BOARD_CARDS], log[-2 * players :]
            yield {
                **{
                    f"cards:{seat + 1}": Coded(hands[2 * seat : 2 * seat + 2].T, CARD_NAMES)
                    for seat in range(players)
                },
                "board": Coded(board.T, CARD_NAMES),
                **{metric.name: log[row] for row, metric in enumerate(self.metrics)},
            }

    def solve(self) -> Solution:
        from rollmill.games.holdem.exact import exact_deals

        try:
            deals = exact_deals(self.table, self.abandoned, self.allowance)
        except Exhausted as exhausted:
            advice = f"narrow the ranges or give a board; {exhausted.advice()}"
            return Solution(obstacle=f"too many deals to count; {advice}", gave_up=True)
        total = sum(deals[0])
        equally_likely = all(weight == 1 for hands in self.table.seats for _, weight in hands)
        cases = total if equally_likely else None
        return Solution(
            {
                metric.name: Distribution.in_order(
                    metric.outcomes, [Fraction(count, total) for count in counts], cases
                )
                for metric, counts in zip(self.metrics, deals, strict=True)
            }
        )

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        from rollmill.games.holdem.exact import exact_deals

        tables = JointTables(self.metrics, [tuple(names)], 0)
        if tables.size(names) > _MOST_SOLVED_TOGETHER:
            return None
        strides = tables.strides(tables.shared[0]).tolist()
        try:
            (deals,) = exact_deals(self.table, self.abandoned, self.allowance, strides)
        except Exhausted:
            return None
        metrics = [metric for metric in self.metrics if metric.name in names]
        chances = np.array(deals, object) * Fraction(1, sum(deals))
        return joint_chances(metrics, names, chances.reshape([len(m.outcomes) for m in metrics]))

    def _dealer(self) -> "HoldemDealer":
        from rollmill.games.holdem.playing.dealer import HoldemDealer

        return HoldemDealer(self.table, self.abandoned)


def _headlines(seat: int, text: str) -> Iterator[Headline]:
    label = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
    row = f"{seat}: {label}"
    yield Headline("equity", f"mean(share:{seat})", row, percent=True)
    yield Headline("wins", f"share:{seat} == 1", row)
    yield Headline("ties", f"0 < share:{seat} < 1", row)


GAME = Game(
    version=1,
    summary="Texas hold'em equity, for hands and ranges",
    parameters=HoldemParameters,
    prepare=lambda parameters, _: Holdem(parameters),
    benchmarks={
        "holdem-known": {"hands": ["AsAh", "KsKh"]},
        "holdem-ranges": {"hands": ["QQ+,AKs", "77-99,AQo"]},
        "holdem-six": {"hands": ["random"] * 6},
        "holdem-crowded": {"hands": ["88+"] * 10},
    },
)
