"""The figures that a report follows across a sweep: its questions, and its claimed formulas."""

from collections import Counter
from dataclasses import dataclass, replace

from rollmill.analysis.results import CellResult
from rollmill.analysis.table import Row
from rollmill.config.model import Question
from rollmill.report.sections import Section


@dataclass(eq=False)
class Featured:
    question: Question
    # Each cell's answer. Where a formula is claimed, `claimed` is its value in that cell.
    rows: dict[CellResult, Row]
    formula: str | None = None


def featured_in(section: Section) -> list[Featured]:
    featured = [
        Featured(each, {cell: row for cell in section.cells if (row := section.answer(cell, each))})
        for each in section.questions
    ]
    for figure in _formulas(section):
        for own in featured:
            if not own.formula and own.question.means_the_same(figure.question):
                own.formula = figure.formula
                own.rows |= {
                    cell: own.rows[cell] | {"claimed": row["claimed"]}
                    for cell, row in figure.rows.items()
                    if cell in own.rows
                }
                break
        else:
            featured.append(figure)
    return featured


def _formulas(section: Section) -> list[Featured]:
    """Leave out a formula that is about each outcome in turn, since it is no single figure."""
    formulas: dict[int, Featured] = {}
    by_outcome: set[int] = set()
    for cell in section.cells:
        claims = [
            (c.formula_number, c, row) for c, row in cell.claims if c.formula_number is not None
        ]
        by_outcome |= {number for number, n in Counter(each[0] for each in claims).items() if n > 1}
        for number, claim, row in claims:
            if number not in by_outcome and claim.times == 1:
                named = replace(claim.question, name=claim.question.expression)
                figure = formulas.setdefault(
                    number, Featured(named, {}, " ".join(claim.text.split()))
                )
                figure.rows[cell] = cell.ask(claim.question) | {"claimed": row["claimed"]}
    return [
        each for number, each in formulas.items() if number not in by_outcome and len(each.rows) > 1
    ]
