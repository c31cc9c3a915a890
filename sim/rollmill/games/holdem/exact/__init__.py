"""The exact answer, by counting deals. It shares no ranking and no dealing with the kernel."""

import json
import threading
from collections.abc import Sequence
from math import comb, inf

from rollmill.games.holdem.exact.matchups import list_matchups
from rollmill.games.holdem.table import HoldemTable
from rollmill.sampling.cache import read_sealed, write_sealed
from rollmill.sampling.sources import module_digest
from rollmill.solver.budget import Allowance
from rollmill.solver.limits import Exhausted

# A step is one player's showdown on one class of boards. So many fit the default time.
BUDGET = 2 * 10**9
_WORTH_CACHING = 10**7


def exact_deals(
    table: HoldemTable,
    abandoned: threading.Event,
    allowance: Allowance,
    strides: Sequence[int] = (),
) -> list[list[int]]:
    """Return each metric's weighed deals by outcome. Raise `Exhausted` if they are too many.

    With a stride for each metric, return one list: the deals by the sum of outcome times stride.
    """
    key = f"{module_digest(__name__)} {table} {list(strides)}"
    if saved := read_sealed("answers", key):
        return list(json.loads(saved))
    steps_each = len(table.seats) * _board_classes(table)
    matchups = list_matchups(table, allowance)
    if matchups is None:
        raise Exhausted(seconds_needed=inf)
    steps = len(matchups.cards) * steps_each
    if steps > allowance.scaled_steps(BUDGET):
        raise Exhausted(seconds_needed=steps / BUDGET * Allowance.seconds)
    from rollmill.games.holdem.exact.counting import count_deals

    deals = count_deals(table, matchups, abandoned, strides)
    if steps >= _WORTH_CACHING:
        write_sealed("answers", key, json.dumps(deals).encode())
    return deals


def _board_classes(table: HoldemTable) -> int:
    """Count the classes of `runouts` that can matter, without listing them."""

    def shapes(cards: int) -> int:
        return comb(12 + cards, cards)

    classes = shapes(table.to_come)
    for suit in range(4):
        showing = sum(card % 4 == suit for card in table.board)
        sizes = range(max(0, 3 - showing), table.to_come + 1)
        classes += sum(comb(13, size) * shapes(table.to_come - size) for size in sizes)
    return classes
