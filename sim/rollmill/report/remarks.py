"""What a reader must know about an experiment's figures, in sentences."""

import re
from collections.abc import Iterator

from rollmill.analysis.answers import IN_A_BIN
from rollmill.analysis.binned import Binned
from rollmill.analysis.evidence import Evidence
from rollmill.analysis.results import CellResult
from rollmill.analysis.table import Row
from rollmill.config.model import CORRELATION, Question
from rollmill.parsing.names import first_few
from rollmill.report.figures import bound_text
from rollmill.report.question_remarks import question_remarks
from rollmill.report.sections import LONGEST_VALUE, MOST_OUTCOMES, Section, swept_text, value_text
from rollmill.report.wording import chance_text, number, shortened

_MOST_NOTES = 6
_LOPSIDED = 3
_FEW_COUNTED = 1000
_LONGEST_SETTINGS = 200
_NUMBER = re.compile(r"\b\d{1,3}(?:,\d{3})*\b(?= [a-z])")


def heading(section: Section, simulated: bool) -> str:
    cells = section.cells
    trials = sorted(cell.shown.tally.trials for cell in cells)
    parts = [f"{len(cells):,} cells"] if cells[1:] else []
    if simulated:
        span = f"{trials[0]:,}" + (f" to {trials[-1]:,}" if trials[-1] > trials[0] else "")
        parts.append(f"{span} trial{'s' * (trials[-1] != 1)}{' each' * bool(parts)}")
        methods = {cell.entry.cell.method for cell in cells}
        some = "some " * ("plain" in methods)
        parts += [f"{some}weighted estimates by {each}" for each in sorted(methods - {"plain"})]
    return ": ".join(filter(None, (section.experiment, ", ".join(parts))))


def settings(section: Section) -> str:
    """Name the game, and the parameters that all the cells share."""
    first = section.cells[0].entry
    shared = {
        key: value_text(value)
        for key, value in first.params.items()
        if key != "game"
        and value is not None
        and all(cell.entry.params.get(key) == value for cell in section.cells)
    }
    # Long values give way, so that every key is named.
    for longest in range(120, 16, -8):
        text = ", ".join(f"{key} = {shortened(value, longest)}" for key, value in shared.items())
        if len(text) <= _LONGEST_SETTINGS:
            break
    return ": ".join(filter(None, (first.cell.game, text)))


def notes_of(cells: list[CellResult]) -> list[str]:
    """Return what the games have to say, each note once."""
    owners: dict[str, list[CellResult]] = {}
    for cell in cells:
        for note in cell.entry.notes:
            owners.setdefault(note, []).append(cell)
    families: dict[str, list[str]] = {}
    for note in owners:
        families.setdefault(_NUMBER.sub("", note), []).append(note)
    notes = [note for family in families.values() for note in _joined(family)]
    listed = [_where(owners.get(note, cells), cells) + note for note in notes[:_MOST_NOTES]]
    more = f"{len(notes) - _MOST_NOTES:,} more notes are about other cells."
    return [*listed, more] if notes[_MOST_NOTES:] else listed


def _joined(notes: list[str]) -> list[str]:
    """Join notes that differ in their one number: the deck has 56 to 63 cards."""
    numbers = [_NUMBER.findall(note) for note in notes]
    if len(notes) < 2 or any(len(own) != 1 for own in numbers):
        return notes
    order = sorted((own for (own,) in numbers), key=lambda text: int(text.replace(",", "")))
    return [_NUMBER.sub(f"{order[0]} to {order[-1]}", notes[0])]


def _where(own: list[CellResult], cells: list[CellResult]) -> str:
    """Say which cells a note is about, unless that is all of them."""
    if len(own) == len(cells):
        return ""
    for key in own[0].place:
        value = swept_text(own[0], key)
        if own == [cell for cell in cells if swept_text(cell, key) == value]:
            return f"With {key} = {shortened(value, LONGEST_VALUE)}: "
    return f"In {len(own):,} of {len(cells):,} cells: "


def remarks(section: Section, simulated: bool) -> list[str]:
    notes = notes_of(section.cells)
    if section.shows_outcomes and len(section.questions) == MOST_OUTCOMES:
        notes.append(f"Only the first {MOST_OUTCOMES} outcomes are shown; --ask picks others.")
    return [
        *notes,
        *_conditions(section, simulated),
        *question_remarks(section, simulated),
        *_resolutions(section),
        *_unsolved_metrics(section, simulated),
        *_about_ranges(section, simulated),
    ]


def _resolutions(section: Section) -> Iterator[str]:
    """Say where an answer is only as fine as the bins of a real-valued metric."""
    digits = []
    for question in section.questions:
        rows = (section.answer(cell, question) for cell in section.cells)
        if any(row and row["note"] == IN_A_BIN for row in rows):
            yield f"{question.name}: {IN_A_BIN}."
        for cell in section.cells if question.share else ():
            seen = cell.sides.own.about(question)
            if isinstance(seen, Binned) and not seen.bins.is_exact:
                digits.append(seen.bins.histogram.digits)
    if digits:
        yield f"Percentiles are resolved to {min(digits)} significant digits."


def _conditions(section: Section, simulated: bool) -> Iterator[str]:
    cells = [cell for cell in section.cells if cell.entry.cell.condition]
    if all(cell.solution.condition == 1 for cell in cells):
        return
    conditions = {cell.entry.cell.condition for cell in cells}
    given = f"Given {conditions.pop()}" if len(conditions) == 1 else "Given each cell's condition"
    chances = sorted(float(c.solution.condition) for c in cells if c.solution.condition is not None)
    ends = dict.fromkeys(map(chance_text, chances[:1] + chances[-1:]))
    parts = [f"which has a chance of {' to '.join(ends)}"] if len(chances) == len(cells) else []
    tally = min((cell.shown.tally for cell in cells), key=lambda tally: tally.counted)
    text = ", ".join([given, *parts])
    if simulated and tally.trials:
        fewest = "as few as " if cells[1:] else "only " * (tally.counted < _FEW_COUNTED)
        share = (
            ""
            if parts or not tally.counted
            else f" ({chance_text(tally.counted / tally.trials, 4)})"
        )
        text += f": {fewest}{tally.counted:,} of {tally.trials:,} trials counted{share}"
    yield f"{text}."


def why_not_exact(section: Section, simulated: bool) -> Iterator[str]:
    """Give the reason for each kind of exact value that a section's tables lack."""
    yield from _unsolved_metrics(section, simulated)
    reasons: dict[str, None] = {}
    for cell in section.cells:
        for name, metric in cell.metrics.items():
            lacks_a_mean = metric.summary and metric.summary["exact_mean"] is None
            if metric.seen.exact and lacks_a_mean and not metric.seen.has_infinite_mean:
                reasons[f"{name} has an endless tail that may move its mean"] = None
        for question, row in cell.answers:
            if row["exact"] is None and not _unsolved(cell):
                reasons[f"{question.name} has no exact value: {_reason(cell, question, row)}"] = (
                    None
                )
    yield from (f"no-exact: {reason}." for reason in reasons)


def _reason(cell: CellResult, question: Question, row: Row) -> str:
    if row["exact_high"]:
        return f"it lies in a tail that was cut off, and is {bound_text(row)} (see exact_high)"
    obstacle = question.derived and cell.sides.own.solution_of(question.derived).obstacle
    return obstacle or row["note"] or "the exact chances do not settle it"


def _unsolved_metrics(section: Section, simulated: bool) -> Iterator[str]:
    lacking = [cell for cell in section.cells if _unsolved(cell)]
    if lacking:
        cell, total = lacking[0], len(section.cells)
        names = _unsolved(cell)
        scope = f" for {first_few(names, 5)}" * (len(names) < len(cell.metrics))
        scope += f" in {len(lacking):,} of {total:,} cells" * (len(lacking) < total)
        reason = f" ({cell.solution.obstacle.rstrip('.')})" if cell.solution.obstacle else ""
        advice = "" if simulated else "; run can simulate it"
        yield f"no-exact: an exact answer is out of reach{scope}{reason}{advice}."


def _about_ranges(section: Section, simulated: bool) -> Iterator[str]:
    for cell in section.cells:
        if simulated and (remark := _about_unseen_extremes(cell)):
            yield remark
            return
        if unbounded := unbounded_means(section, cell):
            yield from _about_unbounded(unbounded, simulated)
            return


def _about_unseen_extremes(cell: CellResult) -> str | None:
    """Explain an interval that is lopsided because the range reaches far past the trials."""
    for metric in cell.metrics.values():
        row, known = metric.summary, metric.seen.metric.bounds
        if row and row["mean"] is not None and row["exact_mean"] is None and known.is_finite:
            under, over = row["mean"] - row["ci_low"], row["ci_high"] - row["mean"]
            if max(under, over) > _LOPSIDED * min(under, over):
                side, end = ("high", known.high) if over > under else ("low", known.low)
                return (
                    f"{metric.name} could be as {side} as {number(end)}, and the interval of its "
                    "mean allows for that. More trials narrow it; so does the key bounds, if that "
                    "value cannot really occur."
                )
    return None


def unbounded_means(section: Section, cell: CellResult) -> list[Evidence]:
    """Return the metrics with no known range that a mean on show rests on."""
    names = [name for name, metric in cell.metrics.items() if metric.summary]
    if section.cells[1:]:
        shown = [each for each in section.questions if each.kind in ("mean", "sd", CORRELATION)]
        read = (each.derived.metrics if each.derived else [each.metric] for each in shown)
        in_questions = {name for own in read for name in own}
        names = [name for name in names if name in in_questions]
    metrics = (cell.metrics[name] for name in names)
    return [
        metric.seen
        for metric in metrics
        if (metric.summary or {})["exact_mean"] is None and not metric.seen.range.is_finite
    ]


def _about_unbounded(unbounded: list[Evidence], simulated: bool) -> Iterator[str]:
    for seen in unbounded:
        if seen.has_infinite_mean:
            yield f"The mean of {seen.metric.name} is infinite, so no number of trials settles it."
        elif seen.exact:
            yield f"{seen.metric.name} has no largest value, and may have no mean at all."
    if simulated and (counted := unbounded[0].counted):
        odds = number(float(f"{max(1, counted / 3):.2g}"))
        yield (
            f"The range of {unbounded[0].metric.name} is not known, so the interval of its mean "
            f"covers only values like those seen. A value rarer than 1 in {odds} may have been "
            "missed; the key bounds allows for it."
        )


def _unsolved(cell: CellResult) -> list[str]:
    return [name for name in cell.metrics if name not in cell.solution.distributions]
