"""The tables that open an experiment: its answers, across its sweep."""

from collections.abc import Iterable, Iterator, Sequence

from rollmill.analysis.results import CellResult
from rollmill.analysis.significance import DISAGREES
from rollmill.config.model import Question
from rollmill.report.answer_wording import Answer, baseline_notes, name_of
from rollmill.report.figures import difference_texts
from rollmill.report.grids import BEST_MARK, MARGIN, Grid
from rollmill.report.sections import LONGEST_VALUE, Section, swept_text
from rollmill.report.wording import chance_text, number, one_in, shortened

_MOST_ROWS, _MOST_COLUMNS = 60, 12
# Past these, one table takes all questions, and exact values are left to the answers table.
_MOST_TABLES, _MOST_ROWS_WITH_EXACT = 4, 12


def answer_grids(section: Section, simulated: bool, in_full: bool = False) -> Iterator[Grid]:
    """`in_full` gives each cell a row of its own, with its exact value and verdict."""
    questions, cells = section.questions, section.cells
    is_solved = any(cell.solution.distributions or cell.solution.moments for cell in cells)
    if not (questions and (simulated or is_solved)):
        return
    if len(cells) == 1:
        answers = _answers(section, cells, questions)
        by_row = all(question.row for question in questions)
        yield _by_row(answers, simulated) if by_row else _listed(answers, simulated, "")
        return
    if any(question.row for question in questions) and not in_full:
        yield _by_cell_and_row(section, simulated)
        return
    keys = section.keys
    if len(keys) == 1 and len(cells) <= _MOST_COLUMNS and not in_full:
        grid = _across(section, questions, next(iter(keys)), simulated)
        if grid.fits() or len(questions) > _MOST_TABLES:
            yield grid
            return
    if len(keys) == 1 and 1 < len(questions) <= _MOST_TABLES and not in_full:
        yield _questions_across(section, simulated)
        return
    together = len(keys) > 1 and len(questions) > _MOST_TABLES and not in_full
    for group in [questions] if together else ([each] for each in questions):
        yield _one_table(section, group, simulated, in_full)


def _one_table(
    section: Section, questions: Sequence[Question], simulated: bool, in_full: bool
) -> Grid:
    keys = section.keys
    if len(keys) > 1 and not in_full:
        # The key with the most values that fit goes across; failing that, the one with fewest.
        order = sorted(keys, key=lambda key: len(keys[key]))[::-1]
        for key in [key for key in order if len(keys[key]) <= _MOST_COLUMNS] or order[-1:]:
            if (grid := _across(section, questions, key, simulated)).fits():
                break
        return grid
    answers = _answers(section, section.cells, questions[:1])
    return sweep_grid(section, questions[0], answers, simulated, _MOST_ROWS * (5 if in_full else 1))


def sweep_grid(
    section: Section, question: Question, answers: list[Answer], simulated: bool, most: int
) -> Grid:
    """Give each cell a row. If they are too many, the best are among those that stay."""
    kept = set(map(id, sorted(answers, key=lambda answer: not answer.row["best"])[:most]))
    grid = _listed(
        [each for each in answers if id(each) in kept], simulated, ", ".join(section.keys), section
    )
    grid.title = name_of(question, briefly=not section.is_asked)
    if any(answer.row["best"] for answer in answers):
        grid.notes.append(
            f"{BEST_MARK.strip()} marks the best, and any that cannot yet be told from it."
        )
    if len(answers) > most:
        _note_left_out(grid, most, section)
    return grid


def _answers(
    section: Section, cells: Sequence[CellResult], questions: Sequence[Question]
) -> list[Answer]:
    return [own for cell in cells for each in questions if (own := _answer(section, cell, each))]


def _answer(section: Section, cell: CellResult, question: Question) -> Answer | None:
    row = section.answer(cell, question)
    return Answer(cell, question, row) if row else None


def _place(section: Section, cell: CellResult, keys: Iterable[str]) -> str:
    return ", ".join(section.short_values[key][swept_text(cell, key)] for key in keys)


def _listed(
    answers: list[Answer], simulated: bool, corner: str, section: Section | None = None
) -> Grid:
    """Give each answer a row: one cell's questions, or one question's cells."""
    columns = (
        ["simulated", MARGIN, "exact", "verdict"] if simulated else ["exact", "odds", "fraction"]
    )
    grid = Grid([corner, *columns[:-1], "formula", columns[-1]])
    for answer in answers:
        row, cell = answer.row, answer.cell
        name = name_of(answer.question, briefly=not cell.answers)
        if section:
            name = _place(section, cell, section.keys) + BEST_MARK * bool(row["best"])
        fraction = row["exact_fraction"] or ""
        fraction = "" if len(fraction) > 24 or fraction.endswith("/1") else fraction
        odds = (
            one_in(row["exact"])
            if 0 < (row["exact"] or 0) < 1 and answer.texts.exact.endswith("%")
            else ""
        )
        exact = [answer.texts.exact, odds * bool(answer.question.condition), fraction]
        *figures, last = answer.texts.columns() if simulated else exact
        grid.rows.append([name, *figures, _formula_text(answer), last])
        if answer.differs:
            difference = difference_texts(answer.question, row)
            texts = difference.columns() if simulated else [difference.exact, "", ""]
            grid.rows.append(["  difference", *texts, ""])
    grid.notes += baseline_notes(answers, simulated)
    return grid.without_empty_columns()


def _formula_text(answer: Answer) -> str:
    if (claimed := answer.row.get("claimed")) is None:
        return ""
    return chance_text(claimed) if answer.question.condition else number(claimed, 8)


def _by_row(answers: list[Answer], simulated: bool) -> Grid:
    """A line for each player, say. Its first figure comes with its interval and exact value."""
    lines: dict[str, list[Answer]] = {}
    for answer in answers:
        lines.setdefault(answer.question.row, []).append(answer)
    first, *rest = (answer.question.name for answer in next(iter(lines.values())))
    grid = Grid(["", first, MARGIN, "exact", *rest])
    for name, (lead, *others) in lines.items():
        exact = lead.texts.exact * (lead.row["exact"] is not None)
        texts = [*lead.texts.estimate, exact] if simulated else [lead.texts.exact, "", ""]
        more = (each.texts.estimate.text if simulated else each.texts.exact for each in others)
        grid.rows.append([shortened(name, LONGEST_VALUE), *texts, *more])
    return grid.without_empty_columns()


def _by_cell_and_row(section: Section, simulated: bool) -> Grid:
    cells = section.cells[: _MOST_ROWS // 2]
    answers = [
        Answer(cell, each, cell.ask(each)) for cell in cells for each in cell.entry.headlines
    ]
    names = list({answer.question.name: None for answer in answers})
    lines: dict[tuple[CellResult, str], dict[str, Answer]] = {}
    for answer in answers:
        lines.setdefault((answer.cell, answer.question.row), {})[answer.question.name] = answer
    grid = Grid([", ".join(section.keys), *names])
    for cell in cells:
        grid.rows.append([_place(section, cell, section.keys), *[""] * len(names)])
        for (_, row), own in filter(lambda line: line[0][0] is cell, lines.items()):
            _add_lines(
                grid,
                f"  {shortened(row, LONGEST_VALUE)}",
                [own.get(n) for n in names],
                simulated,
                False,
            )
    return _with_notes(grid, answers, len(cells), section, simulated)


def _across(section: Section, questions: Sequence[Question], key: str, simulated: bool) -> Grid:
    down, values = [each for each in section.keys if each != key], section.keys[key][:_MOST_COLUMNS]
    places: dict[tuple[str, ...], dict[str, CellResult]] = {}
    for cell in section.cells:
        place = tuple(swept_text(cell, each) for each in down)
        places.setdefault(place, {}).setdefault(swept_text(cell, key), cell)
    lines = list(places.values())[: max(1, _MOST_ROWS // len(questions))]
    rows = len(lines) * len(questions) * (1 + any(cell.baseline for cell in section.cells))
    with_exact = rows <= _MOST_ROWS_WITH_EXACT
    corner = f"{', '.join(down)} \\ {key}" if down else key
    grid = Grid([corner, *(section.short_values[key][value] for value in values)], flush_left=())
    if down and len(questions) == 1:
        grid.title = name_of(questions[0], briefly=not section.is_asked)
    answers: list[Answer] = []
    for line in lines:
        for question in questions:
            own = [_answer(section, line[v], question) if v in line else None for v in values]
            names = (
                _place(section, next(iter(line.values())), down),
                name_of(question, True) * (not grid.title),
            )
            _add_lines(grid, ", ".join(filter(None, names)), own, simulated, with_exact)
            answers += filter(None, own)
    shown = sum(value in line for line in lines for value in values)
    return _with_notes(grid, answers, shown, section, simulated)


def _questions_across(section: Section, simulated: bool) -> Grid:
    """For one key whose values are too many, or too wide, to go across."""
    questions, keys, cells = section.questions, list(section.keys), section.cells[:_MOST_ROWS]
    names = (shortened(name_of(each, True), LONGEST_VALUE) for each in questions)
    grid = Grid([*keys, *names], flush_left=())
    lines = [[_answer(section, cell, each) for each in questions] for cell in cells]
    for cell, line in zip(cells, lines, strict=True):
        _add_lines(
            grid, _place(section, cell, keys), line, simulated, len(cells) <= _MOST_ROWS_WITH_EXACT
        )
    return _with_notes(
        grid, [each for line in lines for each in line if each], len(cells), section, simulated
    )


def _with_notes(
    grid: Grid, answers: list[Answer], shown: int, section: Section, simulated: bool
) -> Grid:
    if simulated and any(answer.texts.verdict == DISAGREES for answer in answers):
        grid.notes.append("A figure marked ! disagrees with its exact value.")
    grid.notes += baseline_notes(answers, simulated)
    solved = simulated and any(answer.row["exact"] is not None for answer in answers)
    if solved and all(row[0] != "  exact" for row in grid.rows):
        grid.notes.append("For the exact values, use --table answers.")
    _note_left_out(grid, shown, section)
    return grid


def _add_lines(
    grid: Grid, name: str, answers: Sequence[Answer | None], simulated: bool, with_exact: bool
) -> None:
    texts = [answer.lines(simulated, with_exact) if answer else {"": "-"} for answer in answers]
    for line in "", "exact", "difference", "exact difference":
        if any(line in own for own in texts):
            grid.rows.append([f"  {line}" if line else name, *(own.get(line, "") for own in texts)])


def _note_left_out(grid: Grid, shown: int, section: Section) -> None:
    if shown < len(section.cells):
        grid.notes.append(
            f"This shows {shown:,} of {len(section.cells):,} cells; --json lists them all."
        )
