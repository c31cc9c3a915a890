"""The best cell of a sweep, in the sentences that open its results."""

from collections.abc import Iterator

from rollmill.analysis.results import CellResult
from rollmill.analysis.table import Row
from rollmill.parsing.names import first_few_counted
from rollmill.report.answer_wording import name_of
from rollmill.report.figures import answer_texts
from rollmill.report.remarks import unbounded_means
from rollmill.report.sections import Section, label
from rollmill.report.wording import shortened

_MOST_NAMED, _LONGEST_LABEL = 8, 120


def best_rows(section: Section) -> list[tuple[CellResult, Row]]:
    """Return the cells that may be the best, with the likeliest first."""
    rows = [
        (cell, row)
        for cell in section.cells
        for question, row in cell.answers
        if question == cell.entry.objective and row["best"] and _figure(row) is not None
    ]
    return sorted(rows, key=lambda each: (_figure(each[1]) or 0) * (-1) ** each[0].entry.maximize)


def best_sentences(section: Section, is_alone: bool = True) -> Iterator[str]:
    if not (rows := best_rows(section)):
        return
    (leader, row), rivals = rows[0], rows[1:]
    question = next(
        question for question, _ in leader.answers if question == leader.entry.objective
    )
    texts, is_exact = answer_texts(question, row), row["exact"] is not None
    figure = f"{texts.exact} (exact)" if is_exact else str(texts.estimate)
    direction = "highest" if leader.entry.maximize else "lowest"
    subject = (
        f"chance of {name_of(question, True)}" if question.condition else name_of(question, True)
    )
    is_settled = is_exact and all(each["exact"] is not None for _, each in rivals)
    is_unbounded = not question.condition and any(
        unbounded_means(section, cell) for cell in section.cells
    )
    lead = "Best" if (is_settled or not rivals) and not is_unbounded else "Best so far"
    lead += "" if is_alone else f" in {section.experiment}"
    yield f"{lead}: {_name(leader)}. It has the {direction} {subject}, {figure}."
    if rivals:
        names = first_few_counted((_name(cell) for cell, _ in rivals), _MOST_NAMED)
        if is_settled or all(cell.entry.cell.id == leader.entry.cell.id for cell, _ in rivals):
            yield f"Just as good: {names}."
        else:
            yield f"These cannot yet be told from it: {names}. More trials may settle it."
    if is_unbounded:
        yield "A value too rare to have turned up could change that; bounds would rule it out."
    if unplayed := sum(
        bool(each["best"]) and _figure(each) is None
        for cell in section.cells
        for _, each in cell.answers
    ):
        yield f"{unplayed:,} of the cells have no estimate yet, and one of them may be better."


def _name(cell: CellResult) -> str:
    return shortened(label(cell), _LONGEST_LABEL)


def _figure(row: Row) -> float | None:
    figure: float | None = row["estimate"] if row["exact"] is None else row["exact"]
    return figure
