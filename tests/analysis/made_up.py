"""Results from made-up counts, so that statistics can be tried on many samples."""

from rollmill.analysis.results import analyse
from rollmill.config.asking import asked_afresh
from rollmill.config.model import Cell, Entry
from rollmill.games.solutions import Distribution, Solution
from rollmill.games.tallies import Counts
from rollmill.runs.view import Shown, View


def answers(metric, chances, counts, ask, alpha=1e-6):
    """Each cell has its chances and counts. The first is the baseline."""
    cells = [Cell(str(at), "made-up", 1, "plain", (metric,)) for at in range(len(chances))]
    entries = [Entry("e", cell, {}, {"side": at}) for at, cell in enumerate(cells)]
    solutions = {
        cell.id: Solution({metric.name: Distribution.in_order(metric.outcomes, own)})
        for cell, own in zip(cells, chances, strict=True)
    }
    entries = asked_afresh(entries, {"ask": ask, "baseline": {"side": 0} if cells[1:] else None})
    shown = [Shown(Counts.in_order([metric], sum(own), own)) for own in counts]
    return list(
        analyse(View(entries, solutions=solutions, alpha=alpha), shown).table("answers").rows()
    )
