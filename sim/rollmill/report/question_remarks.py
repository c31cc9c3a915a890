"""What a reader must know about an experiment's questions and its precision, in sentences."""

from collections.abc import Iterator

from rollmill.analysis.answers import how_to_bound
from rollmill.analysis.results import CellResult, Results
from rollmill.config.model import Question
from rollmill.report.answer_wording import name_of
from rollmill.report.sections import Section, label, sections_of
from rollmill.report.wording import brief, chance_text, number, percent

_MOST_REMARKS = 8


def question_remarks(section: Section, simulated: bool) -> list[str]:
    remarks = [
        remark
        for question in section.questions
        if question.derived
        for remark in _about(section, question, simulated)
    ]
    return list(dict.fromkeys(remarks))[:_MOST_REMARKS]


def _about(section: Section, question: Question, simulated: bool) -> Iterator[str]:
    rows = [(cell, row) for cell in section.cells if (row := section.answer(cell, question))]
    name, derived = name_of(question, briefly=True), question.derived
    if void := [(cell, row) for cell, row in rows if row["note"]]:
        cell, row = void[0]
        where = f" where {label(cell)}" * bool(section.cells[1:])
        where += f", or in {len(void) - 1:,} more cells" * (len(void) > 1)
        yield f"{name} has no estimate{where}: {row['note']}."
    rows = [(cell, row) for cell, row in rows if not row["note"]]
    if not (rows and derived):
        return
    if simulated and (lagging := [r for cell, r in rows if r["trials"] < cell.shown.tally.trials]):
        fewest = min(row["trials"] for row in lagging)
        yield f"{name} has been counted in only {fewest:,} of the trials so far."
    solutions = [cell.sides.own.solution_of(derived) for cell, _ in rows]
    if derived.given and len(rows) == 1:
        ((_, row),), chance = rows, solutions[0].condition
        parts = [f"has a chance of {chance_text(float(chance))}"] if chance else []
        parts += [f"was met in {row['counted']:,} trials"] * simulated
        yield from [f"The condition of {name} {' and '.join(parts)}."] * bool(parts)
    for (cell, row), solution in zip(rows, solutions, strict=True):
        is_solved_alone = cell.solution.distributions.keys() >= set(derived.metrics)
        if row["exact"] is None and is_solved_alone and solution.obstacle:
            yield f"no-exact: {name} has no exact answer, as {solution.obstacle}."
            return


def missed_precisions(results: Results) -> list[str]:
    sections = sections_of(results) if results.simulated else []
    return [
        f"{section.experiment}: " * bool(sections[1:]) + missed
        for section in sections
        if (missed := missed_precision(section))
    ]


def missed_precision(section: Section) -> str | None:
    """State the precision that was not reached, for the cell that is furthest from it."""
    short = [(cell, cell.shortfall) for cell in section.cells if cell.shortfall]
    if not short:
        return None
    cell, shortfall = max(short, key=lambda each: (each[1].is_unbounded, each[1].more_trials or 0))
    wanted = _width(cell, cell.entry.precision.width if cell.entry.precision else 0)
    watch = cell.entry.precision and cell.entry.precision.watch
    scope = f" in {len(short):,} of {len(section.cells):,} cells" * bool(section.cells[1:])
    subject = f" for {watch.expression}" if watch else ""
    opening = f"The precision of {wanted}{subject} was not reached{scope}"
    if watch and shortfall.is_unbounded:
        return f"{opening}, and more trials cannot reach it: {how_to_bound(watch, cell.sides.own)}."
    where = f" where {label(cell)}" * bool(section.cells[1:])
    reached = shortfall.reached
    state = "" if reached is None else f": it stands at {_width(cell, reached, 2)}{where}"
    if shortfall.more_trials is None:
        return (
            f"{opening}{state}. Too little has been seen to tell how many more trials are needed."
        )
    needed = f"About {brief(shortfall.more_trials)} more trials are needed"
    if short[1:]:
        total = sum(each.more_trials or 0 for _, each in short)
        needed += f" there, and {brief(total)} in all"
    return f"{opening}{state}. {needed}."


def _width(cell: CellResult, width: float, digits: int = 6) -> str:
    is_relative = cell.entry.precision and cell.entry.precision.relative
    return f"±{percent(width, digits) if is_relative else number(width, digits)}"
