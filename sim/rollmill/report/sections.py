"""The tables' rows, grouped as a reader meets them: by experiment, cell and metric."""

from collections import Counter
from dataclasses import dataclass, field

from rollmill.analysis.keys import shown
from rollmill.analysis.significance import AGREES, DISAGREES, NO_EXACT, TOO_FEW
from rollmill.analysis.table import Row
from rollmill.analysis.tables import Tables
from rollmill.runs.findings import Finding, Findings


@dataclass
class MetricRows:
    name: str
    outcomes: list[Row] = field(default_factory=list)
    summary: Row | None = None

    @property
    def judged(self) -> list[Row]:
        return [*self.outcomes, *([self.summary] if self.summary else [])]


@dataclass
class CellRows:
    finding: Finding
    metrics: dict[str, MetricRows]
    claims: list[Row] = field(default_factory=list)

    @property
    def label(self) -> str:
        """The cell's place in its sweep; empty if there is none."""
        return ", ".join(f"{key} = {shown(value)}" for key, value in self.finding.swept.items())

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.finding.experiment, self.label)))

    @property
    def verdicts(self) -> Counter[str]:
        rows = (row for metric in self.metrics.values() for row in metric.judged)
        return Counter(row["verdict"] for row in rows if "verdict" in row)


@dataclass
class Section:
    experiment: str
    cells: list[CellRows]

    @property
    def verdicts(self) -> Counter[str]:
        return sum((cell.verdicts for cell in self.cells), Counter())


def count_verdicts(verdicts: Counter[str]) -> str:
    names = (DISAGREES, AGREES, TOO_FEW, NO_EXACT)
    words = {DISAGREES: "disagree", AGREES: "agree"}
    return ", ".join(
        f"{verdicts[name]:,} {name if verdicts[name] == 1 else words.get(name, name)}"
        for name in names
        if verdicts[name]
    )


def group_rows(findings: Findings, tables: Tables) -> list[Section]:
    cells: dict[tuple[str, str, str], CellRows] = {}
    sections: dict[tuple[str, str], Section] = {}
    for finding in findings.cells:
        description = finding.description
        key = finding.experiment, description.cell, shown(finding.params)
        if key not in cells:
            metrics = {each.name: MetricRows(each.name) for each in description.metrics}
            cells[key] = CellRows(finding, metrics)
            # A merged folder can hold different games under one name.
            name = finding.experiment, description.game
            sections.setdefault(name, Section(finding.experiment, [])).cells.append(cells[key])

    def cell_of(row: Row) -> CellRows:
        return cells[row["experiment"], row["cell"], row["params"]]

    for row in tables.results.rows():
        cell_of(row).metrics[row["metric"]].outcomes.append(row)
    for row in tables.summary.rows():
        cell_of(row).metrics[row["metric"]].summary = row
    for row in tables.claims.rows():
        cell_of(row).claims.append(row)
    return list(sections.values())
