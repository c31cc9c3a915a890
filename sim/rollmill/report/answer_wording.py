"""One cell's answer in words, and what a table of answers says of their baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rollmill.analysis.results import CellResult
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.table import Row
from rollmill.config.model import DUEL, Question
from rollmill.parsing.names import first_few_counted
from rollmill.report.figures import (
    Texts,
    answer_texts,
    difference_texts,
    is_in_points,
    is_indistinct,
)
from rollmill.report.sections import label, swept_text

_MOST_NAMED = 4


@dataclass
class Answer:
    cell: CellResult
    question: Question
    row: Row

    @cached_property
    def texts(self) -> Texts:
        return answer_texts(self.question, self.row)

    @property
    def differs(self) -> bool:
        """A duel already is a comparison with the baseline."""
        known = self.row["difference"] is not None or self.row["exact_difference"] is not None
        return known and self.cell.baseline is not self.cell and self.question.kind != DUEL

    def lines(self, simulated: bool, with_exact: bool) -> dict[str, str]:
        """Return what its place in a sweep's table says, by the name of each line."""
        flag = " !" * (self.texts.verdict == DISAGREES)
        lines = {"": f"{self.texts.estimate}{flag}" if simulated else self.texts.exact}
        if simulated and with_exact and (self.row["exact"] is not None or self.row["exact_high"]):
            lines["exact"] = self.texts.exact
        if self.differs:
            difference = difference_texts(self.question, self.row)
            lines["difference"] = str(difference.estimate) if simulated else difference.exact
            if simulated and with_exact and self.row["exact_difference"] is not None:
                lines["exact difference"] = difference.exact
        return lines


def name_of(question: Question, briefly: bool = False) -> str:
    if question.row:
        return f"{question.row}, {question.name}"
    if question.name == question.expression:
        return question.expression
    return question.name if briefly else f"{question.name}: {question.expression}"


def baseline_notes(answers: Sequence[Answer], simulated: bool) -> Iterator[str]:
    compared = [answer for answer in answers if answer.differs]
    for cell in [answer.cell for answer in answers if answer.cell.baseline][:1]:
        values = (
            f"{key} = {swept_text(cell.baseline or cell, key)}" for key in cell.entry.baseline
        )
        yield f"The baseline is {', '.join(values)}."
    if any(is_in_points(each.question) for each in compared):
        yield "A difference of chances is in percentage points."
    same = {label(each.cell): None for each in compared if each.cell.sides.alike}
    close = {
        f"{label(each.cell) or each.cell.entry.experiment} in {name_of(each.question, True)}": None
        for each in compared
        if simulated and not each.cell.sides.alike and is_indistinct(each.question, each.row)
    }
    if same:
        yield f"These play just as their baseline does: {first_few_counted(same, _MOST_NAMED)}."
    if close:
        names = first_few_counted(close, _MOST_NAMED)
        yield f"The simulation cannot yet tell these from their baseline: {names}."
