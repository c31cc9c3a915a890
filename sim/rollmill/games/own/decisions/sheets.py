"""What every move is worth at every position, as `advise` and strategy.parquet give it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rollmill.games.advice import LINE, OPTIONS, PLAYER, SHEET_COLUMNS
from rollmill.games.own.decisions.positions import Positions
from rollmill.solver.graphs.graph import Array, BehaviourStrategy, by_node

if TYPE_CHECKING:
    import pyarrow

# Worths that are closer than this share of their size differ only by rounding.
_TIE = 1e-11


@dataclass(frozen=True)
class MoveSheet:
    positions: Positions
    strategy: BehaviourStrategy
    # The mean of the goal after each option of each position in turn.
    worths: Array
    # As in `StrategySheet`.
    value: float
    maximize: bool
    totals: tuple[str, ...]

    def table(self) -> "pyarrow.Table":
        """Return a row for each move, by position and then with the best first."""
        import pyarrow

        positions = self.positions
        listed = [each if type(each) is tuple else () for each in positions.values]
        counts = np.array(list(map(len, listed)))[positions.fields[:, 0]]
        starts = np.concatenate([[0], np.cumsum(counts)])
        row = np.repeat(np.arange(len(positions)), counts)
        place = np.arange(len(row)) - starts[row]
        share = (place == self.strategy.moves[row]).astype(float)
        for at, odds in self.strategy.mixed.items():
            share[starts[at] : starts[at + 1]] = np.divide(odds, sum(odds))
        own = np.where((positions.player[row] == 1) == self.maximize, self.worths, -self.worths)
        is_known = np.isfinite(own)
        best = by_node(np.maximum, starts, np.where(is_known, own, -np.inf))[row]
        loss = np.subtract(best, own, out=np.full(len(row), np.inf), where=is_known)
        loss[loss <= _TIE * np.abs(best) + 1e-3 * _TIE * (share > 0)] = 0
        keys = self._keys()
        rank = np.empty(len(positions), np.int64)
        rank[np.lexsort([numbers for _, numbers in keys.values()][::-1])] = np.arange(len(rank))
        order = np.lexsort((-share, loss, rank[row]))
        firsts = np.cumsum([0, *map(len, listed)])[positions.fields[:, 0]]
        moves = pyarrow.array([str(option) for each in listed for option in each], "string")
        return pyarrow.table(
            {name: values.take(numbers[row[order]]) for name, (values, numbers) in keys.items()}
            | {
                "move": moves.take((firsts[row] + place)[order]),
                "exact": pyarrow.array(self.worths[order], mask=~is_known[order]),
                "loss": pyarrow.array(loss[order], mask=~is_known[order]),
                "share": share[order],
            }
        )

    def _keys(self) -> dict[str, tuple[Any, Array]]:
        """Return the columns that tell positions apart, as sorted values and places in them."""
        positions, sites = self.positions, self.positions.sites
        keys = {PLAYER: _column(range(3), positions.player)}
        used = np.unique(positions.site).tolist()
        if len(used) > 1:
            keys[LINE] = _column([site.place.line for site in sites], positions.site)
        for name in dict.fromkeys(name for at in used for name in sites[at].keywords):
            columns = np.array([(None, *site.keywords, name).index(name) for site in sites])
            has_it = np.array([name in site.keywords for site in sites])[positions.site]
            found = positions.fields[np.arange(len(positions)), columns[positions.site] * has_it]
            title = f"{name}_seen" if name in SHEET_COLUMNS else name
            keys[title] = _column([*positions.values, None], np.where(has_it, found, -1))
        numbers = np.array([each for _, each in keys.values()])
        in_order = numbers[:, np.lexsort(numbers)]
        if (in_order[:, 1:] == in_order[:, :-1]).all(axis=0).any():
            keys[OPTIONS] = _column(list(map(_listed, positions.values)), positions.fields[:, 0])
        return keys


def _listed(options: object) -> str:
    return ", ".join(map(str, options)) if type(options) is tuple else ""


def _column(values: Any, places: Array) -> tuple[Any, Array]:
    """Values of several types, or that are no number or text, become text."""
    import pyarrow

    used, numbers = np.unique(places, return_inverse=True)
    found = [values[at] for at in used.tolist()]
    kinds = {type(each) for each in found} - {type(None)}
    is_plain = kinds <= {int, float} and all(abs(each or 0) < 2**63 for each in found)
    shown = (
        found
        if is_plain or kinds == {bool}
        else [each if each is None else str(each) for each in found]
    )
    # Equal values may have been noted more than once, in other ways.
    first = {each: at for at, each in enumerate(shown)}
    try:
        order = sorted(first, key=lambda each: (each is not None, found[first[each]]))
    except TypeError:
        order = sorted(first, key=str)
    rank = {each: at for at, each in enumerate(order)}
    return pyarrow.array(order), np.array([rank[each] for each in shown])[numbers]
