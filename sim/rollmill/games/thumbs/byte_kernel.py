"""Counting rounds whose totals fit a byte, from the words that `kernel` draws.

No player's raise is written down. The first k digits of a word, read as one number, are
floor(word * bound^k / 2^16), and those numbers give the digits' sum by Legendre's formula. Two
registers of 16-bit results are then packed into one of bytes, since counting needs no order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.blocks import BLOCK, Counts, DigitPlan, Row, Rows
from rollmill.sampling.byte_tally import FILLS_A_BYTE, tally_bytes
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import (
    LANES_8,
    LANES_16,
    Lanes,
    bit_count,
    filled,
    high_product,
    lane_sum,
    load,
    look_up,
    store,
    viewed,
)
from rollmill.sampling.streams import Stream, aligned
from rollmill.sampling.weights import Weights
from rollmill.sampling.word_rows import WordRows, draw_word_rows

Pair = tuple[Lanes, Lanes]

_PAGE = 16
# These rows fit the first-level cache.
_ROWS_AT_ONCE = 5
_BLOCKS_TALLIED = 15


class RoundLayout(NamedTuple):
    # For each word: the product of its digits' bounds, and how many players it serves.
    words: NDArray[np.int64]
    bound: int
    coins: bool
    # As in `Weights`, with the table cut into pages that each fill a register.
    call_span: int
    call_pages: NDArray[np.uint8]


def lay_out(plan: DigitPlan, coins: bool, calls: Weights) -> RoundLayout:
    starts = np.flatnonzero(plan[:, 1])
    words = np.column_stack([plan[starts, 1], np.diff(starts, append=len(plan))])
    table = np.pad(calls.table, (0, -len(calls.table) % _PAGE)).astype(np.uint8)
    pages = np.tile(table.reshape(-1, _PAGE), LANES_8 // _PAGE)
    return RoundLayout(words, int(plan[0, 0]), coins, calls.span, pages)


def count_rounds(
    stream: Stream, trials: int, layout: RoundLayout, counts: Counts, shift: int = 0
) -> None:
    """Add each total's count, and then the hits and misses, to `counts`.

    The total of a round that is a hit is counted `shift` places further on.
    """
    spans = [*layout.words[:, 0], *[layout.call_span] * (layout.call_span > 1)]
    at_once = max(1, _ROWS_AT_ONCE // len(spans))
    rows = WordRows.for_spans(np.tile(spans, at_once))
    totals, lines = aligned((2, _BLOCKS_TALLIED // at_once * at_once, BLOCK), np.uint8)
    blocks, rest = divmod(trials, BLOCK)
    _count(stream, blocks, layout, rows, totals, lines, counts, shift)
    if rest:
        # A whole block is played, and only its first trials are counted.
        _count(stream, 1, layout, rows, totals, lines, np.zeros_like(counts), 0)
        total, line = _unpacked(totals[0])[:rest], _unpacked(lines[0])[:rest]
        is_hit = layout.call_pages[:, :_PAGE].ravel()[line] == total
        places, hits = total + shift * is_hit, np.count_nonzero(is_hit)
        counts += [*np.bincount(places, minlength=len(counts) - 2), hits, rest - hits]


def _unpacked(row: Row) -> Row:
    """Undo `_packed`, which interleaves the trials of two registers."""
    return row.reshape(-1, LANES_16, 2).transpose(0, 2, 1).ravel()


@kernel
def _count(
    stream: Stream,
    blocks: int,
    layout: RoundLayout,
    rows: WordRows,
    totals: Rows,
    lines: Rows,
    counts: Counts,
    shift: int,
) -> None:
    rows_each = len(layout.words) + (layout.call_span > 1)
    for left in range(blocks, 0, -len(totals)):
        played, row = min(left, len(totals)), len(rows.spans)
        for block in range(played):
            if row == len(rows.spans):
                draw_word_rows(stream, rows, min(row, (played - block) * rows_each))
                row = 0
            for word in range(len(layout.words)):
                _add_raises(layout, word, rows.words[row + word], totals[block], lines[block])
            row += rows_each
            if layout.call_span > 1:
                _choose_calls(layout.call_span, rows.words[row - 1], lines[block])
        hits = _count_hits(layout.call_pages, lines, totals[:played])
        counts[-2] += hits
        counts[-1] += played * BLOCK - hits
        if shift:
            _shift_hits(layout.call_pages, lines, totals[:played], shift)
        tally_bytes(totals, played * BLOCK, counts[:-2])


@inline
def _packed(left: Lanes, right: Lanes) -> Lanes:
    return left + (right << 8)


@inline
def _add_raises(layout: RoundLayout, word: int, words: Row, total: Row, owns: Row) -> None:
    """Add the raises of the players who share one word. The first word holds the caller's."""
    bound, span, players = layout.bound, layout.words[word, 0], layout.words[word, 1]
    for at in range(0, BLOCK, 2 * LANES_8):
        a, b = load(words, at), load(words, at + LANES_16)
        c, d = load(words, at + 2 * LANES_16), load(words, at + 3 * LANES_16)
        if layout.coins:
            first = _heads(a, b, bound), _heads(c, d, bound)
            raised = _heads(a, b, span), _heads(c, d, span)
        else:
            first, raised = _digit_sums((a, b, c, d), bound, span, players)
        left, right = viewed(raised[0], np.uint8), viewed(raised[1], np.uint8)
        if word:
            left, right = left + load(total, at), right + load(total, at + LANES_8)
        else:
            store(owns, at, viewed(first[0], np.uint8))
            store(owns, at + LANES_8, viewed(first[1], np.uint8))
        store(total, at, left)
        store(total, at + LANES_8, right)


@inline
def _heads(left: Lanes, right: Lanes, span: int) -> Lanes:
    return _packed(bit_count(high_product(left, span)), bit_count(high_product(right, span)))


@inline
def _digit_sums(words: tuple[Lanes, ...], bound: int, span: int, digits: int) -> tuple[Pair, Pair]:
    """Return the first digits and the sums of all. Packing is linear, so carries cancel out."""
    a, b, c, d = words
    sum_a, sum_b = high_product(a, bound), high_product(b, bound)
    sum_c, sum_d = high_product(c, bound), high_product(d, bound)
    first = _packed(sum_a, sum_b), _packed(sum_c, sum_d)
    power = bound * bound
    while power < span:
        sum_a, sum_b = sum_a + high_product(a, power), sum_b + high_product(b, power)
        sum_c, sum_d = sum_c + high_product(c, power), sum_d + high_product(d, power)
        power *= bound
    carry = bound - 1 if digits > 1 else 0
    return first, (
        _packed(high_product(a, span), high_product(b, span)) - _packed(sum_a, sum_b) * carry,
        _packed(high_product(c, span), high_product(d, span)) - _packed(sum_c, sum_d) * carry,
    )


@inline
def _choose_calls(span: int, words: Row, owns: Row) -> None:
    """Turn each own raise into a line of the table of calls."""
    for at in range(0, BLOCK, LANES_8):
        left, right = load(words, at), load(words, at + LANES_16)
        choice = _packed(high_product(left, span), high_product(right, span))
        store(owns, at, viewed(viewed(load(owns, at), np.uint16) * span + choice, np.uint8))


@inline
def _count_hits(pages: NDArray[np.uint8], lines: Rows, total: Rows) -> int:
    found = 0
    for page in range(len(pages)):
        calls = load(pages, page * LANES_8)
        for start in range(0, total.size, FILLS_A_BYTE):
            hits = filled(total, 0)
            for at in range(start, min(total.size, start + FILLS_A_BYTE), LANES_8):
                line, raised = load(lines, at) - page * _PAGE, load(total, at)
                if len(pages) == 1:
                    hits -= look_up(calls, line) == raised
                else:
                    hits -= (line < _PAGE) & (look_up(calls, line & (_PAGE - 1)) == raised)
            found += lane_sum(hits)
    return found


@inline
def _shift_hits(pages: NDArray[np.uint8], lines: Rows, total: Rows, shift: int) -> None:
    for page in range(len(pages)):
        calls = load(pages, page * LANES_8)
        for at in range(0, total.size, LANES_8):
            line, raised = load(lines, at) - page * _PAGE, load(total, at)
            is_hit = (line < _PAGE) & (look_up(calls, line & (_PAGE - 1)) == raised)
            store(total, at, raised + (is_hit & shift))
