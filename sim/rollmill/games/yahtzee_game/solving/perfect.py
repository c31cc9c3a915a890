"""The strategy with the best chance of 1575.

That score takes the top gain in every box: a Yahtzee in its own box first, then twelve more.
"""

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.policy import EARNS_BONUS, FLAWLESS, Policy
from rollmill.games.yahtzee_game.positions import FIRST_HAND, HAND_COUNT
from rollmill.games.yahtzee_game.rows import HAND_ROW, RowStore, file_row
from rollmill.games.yahtzee_game.rules import FACES, ROLLS, UPPER_TARGET, Rules
from rollmill.games.yahtzee_game.scoring import (
    Scoring,
    card_after,
    is_joker,
    legal_boxes,
    scoring_of,
    yahtzee_bonus,
)
from rollmill.games.yahtzee_game.solving.turn import TIE_MARGIN, Workspace, choose_holds
from rollmill.sampling.compiler import kernel


def solve_perfect(rules: Rules, greedy: Policy) -> Policy:
    """Add rows for the flawless cards to `greedy`, which plays all others."""
    scoring = scoring_of(rules)
    rows = np.concatenate([greedy.rows, np.zeros_like(greedy.rows)])
    store, work = RowStore.empty(), Workspace.empty()
    chances = np.zeros(scoring.card_room)
    chances[-1] = 1
    for card in reversed([card for card in scoring.cards if card == 0 or card & EARNS_BONUS]):
        upper = min(sum(5 * face for face in FACES if card >> (face - 1) & 1), UPPER_TARGET)
        start = greedy.rows[card, upper, -1]
        work.moves[0, -1] = greedy.moves[start : start + HAND_ROW]
        _choose_flawless_boxes(scoring, card, chances, work)
        choose_holds(work)
        chances[card] = work.worth[0, 0]
        entries = [greedy.moves.size + file_row(store, row) for row in work.words[0]]
        rows[card | FLAWLESS, upper] = entries
    return Policy(rows, np.concatenate([greedy.moves, store.moves]), FLAWLESS)


@kernel
def _choose_flawless_boxes(
    scoring: Scoring, card: int, chances: NDArray[np.float64], work: Workspace
) -> None:
    """Value each final hand in the first lane, and set its box if any keeps 1575 in reach."""
    for hand in range(HAND_COUNT):
        legal, best = legal_boxes(scoring, card, hand), 0.0
        for box in range(scoring.boxes):
            points = scoring.points[is_joker(card, hand), hand, box]
            is_top = points + yahtzee_bonus(scoring, card, hand) == scoring.top_gains[box]
            chance = chances[card_after(scoring, card, box, points)]
            if legal >> box & 1 and is_top and chance * TIE_MARGIN > best:
                best = chance
                work.moves[0, ROLLS - 1, hand] = box
        work.worth[FIRST_HAND + hand, 0] = best
