"""Following a strategy into every position that it can reach, and no other.

Rows are filed in the order first met, so strategies that play alike get the very same table.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.games.openings import Keep, Move, Score
from rollmill.games.yahtzee_game.custom.asking import Asker, RefusedStrategyError, StrategyFunctions
from rollmill.games.yahtzee_game.custom.faults import describe_illegal, describe_position
from rollmill.games.yahtzee_game.custom.prelude.questions import (
    ILLEGAL,
    RANDOM,
    USES_CARD,
    USES_HELD,
    USES_UPPER,
    VARIES_WITH_HELD,
)
from rollmill.games.yahtzee_game.policy import BY_ARRIVAL, UPPER_TOTALS, Policy
from rollmill.games.yahtzee_game.positions import (
    ARRIVAL_COUNT,
    ARRIVAL_HAND,
    ARRIVAL_KEEP,
    HAND_COUNT,
    KEEP_COUNT,
    KEEP_NUMBERS,
    KEEP_OF,
    NO_MOVE,
)
from rollmill.games.yahtzee_game.progress import reported
from rollmill.games.yahtzee_game.rows import ARRIVAL_ROW, MOST_BYTES, RowStore, file_row
from rollmill.games.yahtzee_game.rules import BOXES, HANDS, ROLLS, Rules
from rollmill.games.yahtzee_game.scoring import (
    Scoring,
    card_after,
    is_joker,
    scoring_of,
    upper_after,
)
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.compiler import inline, kernel
from rollmill.usercode.failures import describe_failure

_TIMES_IF_NEVER_AGAIN = 16


def tabulate(
    functions: StrategyFunctions, start: Start, first_moves: Sequence[Move] = ()
) -> Policy:
    """Follow the strategy from the start: after each of `first_moves`, or else the start's own."""
    table, card, opening = _Table(functions, start.rules), start.card(), start.opening
    if opening is None:
        table.reached[card, start.upper] = True
        return table.completed()
    next_roll, keeps = ROLLS - opening.rolls_left, []
    moves: Sequence[Move | None] = first_moves or (opening.move,)
    for move in moves:
        if isinstance(move, Score):
            then = start.after(opening.showing, BOXES.index(move.box))
            table.reached[then.card(), then.upper] = True
        elif isinstance(move, Keep):
            keeps.append(KEEP_NUMBERS[move.dice])
        else:
            table.fill_turn(card, start.upper, next_roll - 1, [0], HANDS.index(opening.showing))
    if keeps:
        table.fill_turn(card, start.upper, next_roll, keeps, slice(None))
    return table.completed()


def tabulate_everywhere(functions: StrategyFunctions, rules: Rules) -> Policy:
    """Make a table that serves any start, for a strategy that has a move in every position."""
    table = _Table(functions, rules, after_any_keep=True)
    table.reached[scoring_of(rules).cards] = True
    return table.completed()


class _Table:
    def __init__(
        self, functions: StrategyFunctions, rules: Rules, after_any_keep: bool = False
    ) -> None:
        self._asker, self._rules, self._scoring = Asker(functions, rules), rules, scoring_of(rules)
        self._after_any_keep = after_any_keep
        self.reached = np.zeros((self._scoring.card_room, UPPER_TOTALS), np.bool_)
        self._rows = np.zeros((*self.reached.shape, ROLLS), np.uint32)
        self._store, self._form = RowStore.empty(), self._asker.form
        self._by_hand = self._form.by_hand.view(np.uint64)
        self._by_arrival = self._form.by_arrival.view(np.uint64)
        self._moves = self._store.words.view(np.uint8)
        self._holds_for_any_card: dict[tuple[int, int], tuple[int, int]] = {}

    def completed(self) -> Policy:
        """Fill in the states that are reached, and all that they lead to."""
        cards = np.array(self._scoring.cards)
        # A box that is filled in every state so far stays filled.
        filled = np.bitwise_and.reduce(np.flatnonzero(self.reached.any(axis=1)))
        later = cards[cards & filled == filled].tolist()
        for card in reported(later, "Asking the strategy for its moves"):
            if uppers := self.reached[card].nonzero()[0].tolist():
                self._fill_card(card, uppers)
                if not self._after_any_keep:
                    _reach_from(self._scoring, card, self._rows, self._moves, self.reached)
        self._asker.check_untouched()
        return Policy(self._rows, self._store.moves)

    def fill_turn(
        self, card: int, upper: int, roll: int, keeps: list[int], hands: int | slice
    ) -> None:
        """Fill in the rest of a turn, from a roll after these keeps that shows these hands."""
        kept, shown, entries = self._form.kept, self._form.shown, self._rows[card, upper]
        kept[:] = shown[:] = False
        kept[keeps] = shown[hands] = True
        entries[roll] = self._file(self._checked_ask(card, upper, roll, _TIMES_IF_NEVER_AGAIN))
        shown[:] = True
        for later in range(roll + 1, ROLLS):
            entries[later] = self._row(card, upper, later, 2, int(entries[later - 1]))[0]
        _reach_from(self._scoring, card, self._rows, self._moves, self.reached)

    def _fill_card(self, card: int, uppers: list[int]) -> None:
        rows = self._rows[card]
        # By roll, the entry that serves every upper total, or 0.
        shared = [0] * ROLLS
        for upper in uppers:
            entry = 0
            for roll in range(ROLLS):
                if shared[roll]:
                    entry = shared[roll]
                else:
                    # Asking twice for one total a card is millions of chances to expose randomness.
                    times = 2 if upper == uppers[0] else 1
                    entry, found = self._row(card, upper, roll, times, entry)
                    # Every hand can show on every roll, whatever the rows before it keep.
                    if not found & USES_UPPER and (not found & USES_HELD or all(shared[:roll])):
                        shared[roll] = entry
                rows[upper, roll] = entry
            if all(shared):
                rows[uppers] = shared
                return

    def _row(self, card: int, upper: int, roll: int, times: int, before: int) -> tuple[int, int]:
        """Return the entry for a roll and what asking found, given the entry of the roll before."""
        if known := self._holds_for_any_card.get((roll, before)):
            return known
        _list_keeps(self._moves, before, self._form.kept)
        if roll and self._after_any_keep:
            self._form.kept[:] = True
        found = self._checked_ask(card, upper, roll, times)
        entry = self._file(found)
        if roll < ROLLS - 1 and not found & (USES_CARD | USES_UPPER):
            self._checked_ask(card, upper, roll, _TIMES_IF_NEVER_AGAIN)
            self._holds_for_any_card[roll, before] = entry, found
        return entry, found

    def _checked_ask(self, card: int, upper: int, roll: int, times: int) -> int:
        try:
            found = self._asker.ask(card, upper, roll, times)
        except (KeyboardInterrupt, RefusedStrategyError):
            raise
        except BaseException as error:
            fault = f"raised {describe_failure(error)}"
            raise self._refusal(card, upper, roll, fault) from error
        if found == RANDOM:
            fault = "gave two different answers; a strategy must not be random"
            raise self._refusal(card, upper, roll, fault)
        if found == ILLEGAL:
            fault = describe_illegal(self._rules, card, roll, self._form)
            raise self._refusal(card, upper, roll, fault)
        return found

    def _file(self, found: int) -> Any:
        if self._store.used_bytes[0] > MOST_BYTES - ARRIVAL_ROW:
            raise ConfigError(
                f"its table of moves passes the limit of {MOST_BYTES >> 30} GiB; "
                "let it depend less on turn.held or card.upper_total"
            )
        if found & VARIES_WITH_HELD:
            _complete_arrivals(self._form.kept, self._form.by_hand, self._form.by_arrival)
            return file_row(self._store, self._by_arrival)
        return file_row(self._store, self._by_hand)

    def _refusal(self, card: int, upper: int, roll: int, fault: str) -> ConfigError:
        position = describe_position(self._rules, card, upper, roll, self._form)
        return ConfigError(f"at {position}: {'keep' if roll < ROLLS - 1 else 'box'} {fault}")


@inline
def _row_size(entry: int) -> int:
    return ARRIVAL_COUNT if entry & BY_ARRIVAL else HAND_COUNT


@kernel
def _list_keeps(moves: NDArray[np.uint8], entry: int, kept: NDArray[np.bool_]) -> None:
    """Mark the keeps that a row makes. Before the first roll, the entry 0 keeps nothing."""
    for keep in range(KEEP_COUNT):
        kept[keep] = False
    for place in range(_row_size(entry)):
        hold = moves[(entry & ~BY_ARRIVAL) + place]
        if hold != NO_MOVE:
            kept[KEEP_OF[ARRIVAL_HAND[place], hold]] = True


@kernel
def _complete_arrivals(
    kept: NDArray[np.bool_], by_hand: NDArray[np.int8], by_arrival: NDArray[np.int8]
) -> None:
    for arrival in range(ARRIVAL_COUNT):
        if kept[ARRIVAL_KEEP[arrival]] and by_arrival[arrival] < 0:
            by_arrival[arrival] = by_hand[ARRIVAL_HAND[arrival]]


@kernel
def _reach_from(
    scoring: Scoring,
    card: int,
    rows: NDArray[np.uint32],
    moves: NDArray[np.uint8],
    reached: NDArray[np.bool_],
) -> None:
    for upper in range(UPPER_TOTALS):
        entry = rows[card, upper, ROLLS - 1]
        if not entry:
            continue
        for place in range(_row_size(entry)):
            box, hand = moves[(entry & ~BY_ARRIVAL) + place], ARRIVAL_HAND[place]
            if box != NO_MOVE:
                points = scoring.points[is_joker(card, hand), hand, box]
                total = upper_after(upper, box, points)
                reached[card_after(scoring, card, box, points), total] = True
