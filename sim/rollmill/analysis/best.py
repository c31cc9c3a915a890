"""Finding the best cell of a sweep, and those that cannot yet be told from it.

A cell is left out only if another is shown to be better. Each ordered pair of cells gets an equal
share of 5%, so the chance that any cell is left out wrongly is at most that, however many there
are. An exact answer has no margin, so exact answers settle it.
"""

from collections.abc import Mapping

import numpy as np

from rollmill.analysis.estimators import Estimator

BEST_LEVEL = 0.05
# Only the cells that are surest to be good are tried as rivals. Fewer rivals leave out fewer.
_MOST_RIVALS = 64
# Floats for one exact value can differ in their last digits.
_ROUNDING = 1e-12


def best_cells(estimators: Mapping[str, Estimator], maximize: bool) -> set[str]:
    """Take each cell's estimator by the cell's id. One with no figure yet may still be the best."""
    sign = 1 if maximize else -1
    exact = {cell: each.exact() for cell, each in estimators.items()}
    known = {cell: sign * value for cell, value in exact.items() if value is not None}
    top = max(known.values(), default=0)
    beaten = {
        cell
        for cell, value in known.items()
        if top - value > isinstance(top - value, float) * _slack(estimators[cell], float(top))
    }
    estimates = {cell: estimators[cell].estimate() for cell in exact.keys() - known.keys()}
    cells = sorted([*known, *(cell for cell, value in estimates.items() if value is not None)])
    if len(cells) > max(1, len(known)):
        tail = BEST_LEVEL / (len(cells) * (len(cells) - 1))
        figures = []
        for cell in cells:
            middle = float(known[cell] if cell in known else sign * (estimates[cell] or 0))
            ends = (
                [middle] * 2
                if cell in known
                else [sign * x for x in estimators[cell].interval(tail)]
            )
            figures.append((middle, max(0.0, middle - min(ends)), max(0.0, max(ends) - middle)))
        middles, under, over = np.array(figures).T
        is_simulated = np.array([cell not in known for cell in cells])
        for rival in np.argsort(under - middles, kind="stable")[:_MOST_RIVALS]:
            # Independent errors add in squares, as in a difference from a baseline.
            is_worse = middles[rival] - middles > np.hypot(under[rival], over)
            is_worse &= is_simulated | is_simulated[rival]
            beaten.update(cells[at] for at in np.flatnonzero(is_worse))
    return set(estimators) - beaten


def _slack(estimator: Estimator, top: float) -> float:
    return _ROUNDING * abs(top) + estimator.seen.dropped
