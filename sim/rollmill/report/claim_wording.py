"""Claims in words, the same in the terminal and in the report."""

from typing import NamedTuple

from rollmill.analysis.claims import HOLDS, REFUTED, SAMPLE_LEVEL, UNDECIDED
from rollmill.analysis.results import CellResult, Results
from rollmill.analysis.table import Row
from rollmill.config.model import CHANCE, DUEL, Claim
from rollmill.report.sections import label, title
from rollmill.report.wording import brief, chance_text, duration, number, percent

_WORST_FIRST = (REFUTED, UNDECIDED, HOLDS)


class JudgedClaim(NamedTuple):
    cell: CellResult
    claim: Claim
    row: Row
    # Where it stands for a formula claimed across a sweep: the verdict in each cell, and whether
    # the formula is about each outcome in turn.
    cells: tuple[str, ...] = ()
    is_by_outcome: bool = False

    @property
    def verdict(self) -> str:
        return str(self.row["verdict"])

    @property
    def place(self) -> str:
        return self.cell.entry.experiment if self.cells else title(self.cell)

    @property
    def extent(self) -> str:
        """Say in how many cells of a sweep it has its verdict."""
        alike, cells = self.cells.count(self.verdict), len(self.cells)
        share = "all" if alike == cells else f"{alike:,} of"
        return f"in {share} {cells:,} cells" if cells else ""

    @property
    def subject(self) -> str:
        question = self.claim.question
        if self.is_by_outcome:
            return f"P({question.metric} = outcome)"
        subject = f"P({question.expression})" if question.kind == CHANCE else question.expression
        return subject if self.claim.times == 1 else f"{number(self.row['times'])} x {subject}"

    @property
    def verb(self) -> str:
        return "gave" if self.claim.sample else "is"

    def figure(self, column: str) -> str:
        is_chance = self.claim.question.kind in (CHANCE, DUEL) and self.claim.times == 1
        return chance_text(self.row[column]) if is_chance else number(self.row[column], 8)

    @property
    def figures(self) -> str:
        names = {
            "claimed": "seen" if self.claim.sample else "claimed",
            "exact": "exact",
            "estimate": "simulated",
        }
        known = (column for column in names if self.row[column] is not None)
        figures = ", ".join(f"{names[column]} {self.figure(column)}" for column in known)
        if not self.cells:
            return figures
        outcome = f", outcome = {self.claim.question.name}" * self.is_by_outcome
        opening = "first fails where" if self.verdict == REFUTED else "where"
        return f"{opening} {label(self.cell)}{outcome}: {figures}"

    @property
    def command(self) -> str | None:
        """What looks for the right formula, where exact answers show this one to be wrong."""
        is_wrong = self.verdict == REFUTED and self.row["exact"] is not None
        return self.claim.formula_command if is_wrong else None

    @property
    def is_notable(self) -> bool:
        """Whether there is more to say of it than that it holds."""
        row = self.row
        surprising = row["simulation"] == "rejects" or self._is_beyond_sight
        if self.cells:
            return bool(self.verdict != HOLDS or row["simulation"] == "rejects")
        return bool(
            self.verdict != HOLDS
            or surprising
            or row["reading"]
            or self.claim.sample
            or row["exact"] is None
        )

    @property
    def remarks(self) -> str:
        """Say how a claim was read, how far off it is, and what the simulation makes of it."""
        row = self.row
        remarks = [f"read as {row['reading']}"] if row["reading"] else []
        if row["p_value"] is not None:
            remarks.append(f"p = {row['p_value']:.2g}, {self._how_unusual}")
        elif self.verdict != HOLDS and (off_by := row["off_by"]) is not None:
            remarks.append(_how_far(off_by))
        if row["simulation"] == "rejects":
            remarks.append("the simulation rejects it")
        elif row["exact"] is None and self.verdict == HOLDS and not self.claim.sample:
            remarks.append("the simulation's whole interval lies within it")
        elif row["simulation"] and not (self.verdict == UNDECIDED and row["hint"]):
            unsure = ", but cannot yet confirm it" * (self.verdict == UNDECIDED)
            remarks.append(f"the simulation is consistent with it{unsure}")
        if row["trials_to_tell"]:
            remarks.append(f"about {brief(row['trials_to_tell'])} trials tell the difference")
        if self._is_beyond_sight and (rate := self.cell.rate):
            wait = duration(row["times"] / row["exact"] / rate)
            remarks.append(f"at the measured {rate:,.0f} trials/s, a core waits {wait} for one")
        return "; ".join([*remarks, *filter(None, [row["hint"]])])

    @property
    def _how_unusual(self) -> str:
        if self.row["p_value"] > SAMPLE_LEVEL:
            return "so such a count is not unusual"
        if self.verdict == HOLDS:
            return "which is not unusual among this many counts from real play"
        return "so chance rarely gives such a count"

    @property
    def _is_beyond_sight(self) -> bool:
        """Whether it is about something that plain play would not see for over a day."""
        if self.claim.question.kind != CHANCE or self.cell.entry.cell.method != "plain":
            return False
        daily = (self.row["exact"] or 0) / self.row["times"] * (self.cell.rate or 0) * 86_400
        return bool(0 < daily < 1)


def judged_claims(results: Results) -> list[JudgedClaim]:
    """Return the claims with the refuted first. A formula claimed across a sweep is one claim."""
    groups: dict[object, list[JudgedClaim]] = {}
    for cell in results.cells:
        for claim, row in cell.claims:
            formula = cell.entry.experiment, claim.formula_number, claim.text
            key = len(groups) if claim.formula_number is None else formula
            groups.setdefault(key, []).append(JudgedClaim(cell, claim, row))
    return sorted((each for group in groups.values() for each in _merged(group)), key=_rank)


def _merged(group: list[JudgedClaim]) -> list[JudgedClaim]:
    by_cell: dict[int, list[JudgedClaim]] = {}
    for each in group:
        by_cell.setdefault(id(each.cell), []).append(each)
    if len(by_cell) == 1:
        return group
    worst = min(
        group,
        key=lambda each: (
            _rank(each),
            each.verdict == HOLDS and each.row["simulation"] != "rejects",
        ),
    )
    verdicts = tuple(min(own, key=_rank).verdict for own in by_cell.values())
    return [worst._replace(cells=verdicts, is_by_outcome=len(group) > len(by_cell))]


def _rank(claim: JudgedClaim) -> int:
    return _WORST_FIRST.index(claim.verdict)


def _how_far(off_by: float) -> str:
    if off_by > 1:
        return f"the claim is {number(1 + off_by, 3)} times the exact value"
    if -1 < off_by < -0.5:
        return f"the exact value is {number(1 / (1 + off_by), 3)} times the claim"
    return f"the claim is {percent(abs(off_by), 3)} too {'high' if off_by > 0 else 'low'}"
