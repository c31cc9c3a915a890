"""The three tables of a run."""

from dataclasses import dataclass

from rollmill.analysis.claims import CLAIM_TYPES, REFUTED, judge_claim
from rollmill.analysis.keys import Keys
from rollmill.analysis.observed import observe
from rollmill.analysis.results import results_table
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.summary import summary_table
from rollmill.analysis.table import Table
from rollmill.parsing.names import choose
from rollmill.runs.findings import Findings

TABLE_NAMES = ("results", "summary", "claims")
_SIMULATED = (
    *("method", "trials", "count", "estimate", "ci_low", "ci_high", "p_value", "mean", "sd"),
    *("mode", "return_to_player", "house_edge", "simulation"),
)


@dataclass(frozen=True)
class Tables:
    results: Table
    summary: Table
    claims: Table

    def named(self, name: str) -> Table:
        table: Table = getattr(self, choose("table", name, TABLE_NAMES))
        return table

    @property
    def disagrees(self) -> bool:
        return any(
            DISAGREES in each.columns.get("verdict", ()) for each in (self.results, self.summary)
        )

    @property
    def refutes(self) -> bool:
        return REFUTED in self.claims.columns["verdict"]

    def exact_only(self) -> "Tables":
        judged = (*_SIMULATED, "verdict")
        return Tables(
            self.results.without(judged),
            self.summary.without(judged),
            self.claims.without(_SIMULATED),
        )


def build_tables(findings: Findings) -> Tables:
    keys = Keys(findings.cells)
    metrics = []
    claims = Table(keys.types | CLAIM_TYPES)
    for cell in findings.cells:
        cell_keys = keys.of(cell)
        observed = {seen.metric.name: seen for seen in observe(cell.description, cell.tally)}
        metrics += [(cell_keys, seen) for seen in observed.values()]
        for claim in cell.claims:
            claims.add(1, cell_keys | judge_claim(claim, observed[claim.metric], findings.alpha))
    # Each check gets an equal share of alpha, so that all of them together stay within it.
    checks = sum(
        len(seen.possible) + (seen.metric.values is not None) for _, seen in metrics if seen.exact
    )
    level = findings.alpha / max(1, checks)
    return Tables(
        results_table(keys.types, metrics, level), summary_table(keys.types, metrics, level), claims
    )
