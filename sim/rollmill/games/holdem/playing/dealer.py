"""Setting a table up for the kernel."""

import threading
from functools import lru_cache

import numpy as np

from rollmill._errors import key_error
from rollmill.games.holdem.compatible import graph_if_crowded
from rollmill.games.holdem.playing.aliases import (
    Aliases,
    alias_tables,
    draw_hands,
    new_drawn,
    new_words,
)
from rollmill.games.holdem.playing.crowding import CrowdedRanges, draw_crowded, plan_crowd
from rollmill.games.holdem.playing.kernel import DealLayout, DealWorkspace, play_deals
from rollmill.games.holdem.playing.ranking import BOARD_ROWS
from rollmill.games.holdem.playing.walking import Walk, WalkSpace, plan_walk, walk_hands
from rollmill.games.holdem.ranges import Weighted
from rollmill.games.holdem.table import HoldemTable
from rollmill.games.poker.hands import CARD_NAMES, HANDS
from rollmill.sampling.blocks import BLOCK, Rows, new_rows, new_scratch, plan_digits
from rollmill.sampling.joint_tally import tally_combinations
from rollmill.sampling.streams import Stream, open_stream
from rollmill.usercode.patience import StoppedError

# Ranges that take more attempts than this for each deal are dealt faster by tracking cards.
_MOST_ATTEMPTS = 128
_LOGGED_BLOCKS = 128
_planning = threading.Lock()


class HoldemDealer:
    def __init__(self, table: HoldemTable, abandoned: threading.Event) -> None:
        self.players, self.abandoned = len(table.seats), abandoned
        with _planning:
            self.aliases, self.crowd, self.walk = _plan_ranges(table.ranges)
        self.layout = _lay_out(table)
        rows = len(table.out) + 2 * len(table.ranged) + len(self.layout.plan)
        self.space = DealWorkspace(
            words=new_words(len(table.ranged)),
            scratch=new_scratch(),
            drawn=new_drawn(len(table.ranged)),
            cards=new_rows(rows, np.int8),
            positions=new_rows(rows, np.int8),
            board=new_rows(BOARD_ROWS, np.uint16),
            leads=new_rows(self.players, np.uint16),
            kickers=new_rows(self.players, np.uint16),
            outcomes=new_rows(2 * self.players, np.int8),
        )
        # From the highest down, each known card's position is the card itself.
        for row, card in enumerate(reversed(table.out)):
            self.space.cards[row] = self.space.positions[row] = card

    def count(self, stream: Stream, trials: int) -> list[int]:
        return self._listed(self._play(stream, trials, new_rows(0, np.int8)))

    def count_together(
        self, stream: Stream, trials: int, strides: list[Rows], tables: list[Rows]
    ) -> list[int]:
        """Count as `count` does, and each table's combinations of metrics besides."""
        counts = np.zeros((2 * self.players, len(HANDS) + 1), np.int64)
        log = np.empty((2 * self.players, BLOCK * (1 if self.crowd else _LOGGED_BLOCKS)), np.int8)
        for left in range(trials, 0, -log.shape[1]):
            deals = min(left, log.shape[1])
            counts += self._play(stream, deals, log)
            for own, table in zip(strides, tables, strict=True):
                tally_combinations(log, deals, own, table)
        return self._listed(counts)

    def _listed(self, counts: Rows) -> list[int]:
        shares, kinds = counts[: self.players, : self.players + 1], counts[self.players :]
        return [*shares.ravel().tolist(), *kinds[:, : len(HANDS)].ravel().tolist()]

    def log(self, stream: Stream, blocks: int) -> Rows:
        """Return rows of deals: each metric, the board's five cards, and each player's two."""
        trials = BLOCK * (1 if self.crowd or self.walk else blocks)
        log = np.empty((2 * self.players + len(self.layout.places), trials), np.int8)
        self._play(stream, trials, log)
        return log

    def _play(self, stream: Stream, trials: int, log: Rows) -> Rows:
        counts = np.zeros((2 * self.players, len(HANDS) + 1), np.int64)
        if self.crowd is None and self.walk is None:
            play_deals(stream, trials, self.layout, self.aliases, self.space, counts, log)
            return counts
        walked = self.walk and WalkSpace.for_players(len(self.walk.seats))
        for left in range(trials, 0, -BLOCK):
            if self.abandoned.is_set():
                raise StoppedError
            if self.walk and walked:
                walk_hands(stream, self.walk, walked, self.space.scratch, self.space.drawn)
            elif self.crowd:
                self._draw_crowded(stream, self.crowd)
            play_deals(stream, min(left, BLOCK), self.layout, self.aliases, self.space, counts, log)
        return counts

    def _draw_crowded(self, stream: Stream, crowd: CrowdedRanges) -> None:
        fitted, clashes = 0, np.zeros(len(CARD_NAMES), np.int64)
        while fitted < BLOCK:
            if self.abandoned.is_set():
                raise StoppedError
            fitted = draw_crowded(stream, crowd, fitted, self.space.drawn, clashes)


@lru_cache(maxsize=32)
def _plan_ranges(ranges: tuple[Weighted, ...]) -> tuple[Aliases, CrowdedRanges | None, Walk | None]:
    """Choose by a pilot from a fixed stream, so that the same ranges are always dealt alike."""
    if graph := graph_if_crowded(ranges):
        return alias_tables(()), None, plan_walk(graph)
    aliases = alias_tables(ranges)
    if len(ranges) < 2:
        return aliases, None, None
    words, drawn = new_words(len(ranges)), new_drawn(len(ranges))
    if draw_hands(open_stream(0, "0", 0), aliases, words, _MOST_ATTEMPTS * BLOCK, drawn) == BLOCK:
        return aliases, None, None
    if crowd := plan_crowd(ranges):
        return alias_tables(()), crowd, None
    raise key_error("hands", "these ranges hardly ever fit together; widen some of them")


def _lay_out(table: HoldemTable) -> DealLayout:
    row_of = {card: row for row, card in enumerate(reversed(table.out))}
    fresh = iter(range(len(table.out), len(CARD_NAMES)))
    hands = {seat: [row_of[card] for card in table.seats[seat][0][0]] for seat in table.known}
    hands |= {seat: [next(fresh), next(fresh)] for seat in table.ranged + table.random}
    places = [row_of[card] for card in table.board] + [next(fresh) for _ in range(table.to_come)]
    places += [row for seat in sorted(hands) for row in hands[seat]]
    left = len(CARD_NAMES) - len(table.out) - 2 * len(table.ranged)
    draws = 2 * len(table.random) + table.to_come
    return DealLayout(len(table.out), plan_digits(range(left, left - draws, -1)), np.array(places))
