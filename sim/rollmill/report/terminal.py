"""Results as plain text, 80 columns wide: answers, then outcomes, then claims and checks."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rollmill.analysis.claims import HOLDS
from rollmill.analysis.results import Results
from rollmill.analysis.significance import DISAGREES, NO_EXACT
from rollmill.report.answer_grids import answer_grids
from rollmill.report.best_wording import best_sentences
from rollmill.report.claim_wording import JudgedClaim, judged_claims
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.metric_grids import disagreements, metric_grids
from rollmill.report.question_remarks import missed_precisions
from rollmill.report.remarks import heading, remarks, settings
from rollmill.report.sections import Section, count_verdicts, sections_of, title, verdicts_of
from rollmill.report.wording import WIDTH, printable, shortened, wrapped

# What passes these is counted, not listed. The tables always hold everything.
_MOST_CELLS, _MOST_WRONG, _MOST_CLAIMS = 300, 20, 200


def result_lines(results: Results, table: str = "results") -> Iterator[str]:
    """Yield the part that `table` names. `results` brings the others with it."""
    sections, simulated = sections_of(results), results.simulated
    if table == "summary":
        yield from _summary_lines(results)
    if table in ("results", "answers"):
        for section in sections:
            yield from _answer_lines(section, simulated, table == "answers", not sections[1:])
            # An experiment with nothing to open with, or no other beside it, goes straight on.
            if table == "results" and (not section.questions or len(sections) == 1):
                yield from _outcome_lines(section, simulated)
    if table == "results" and len(sections) > 1:
        for section in sections:
            if (
                section.questions
                and not section.is_asked
                and (lines := list(_outcome_lines(section, simulated)))
            ):
                yield from (*wrapped(f"{section.experiment}, in detail"), *lines)
    if table == "claims" and not any(cell.claims for cell in results.cells):
        yield "There are no claims."
    if table in ("results", "claims"):
        yield from _claim_lines(judged_claims(results))
    is_brief = any(section.cells[1:] or (section.is_asked and sections[1:]) for section in sections)
    if table == "results" and is_brief:
        yield "For every outcome, add --json; for every mean, --table summary."
    if simulated:
        yield from _check_lines(results)
    for missed in missed_precisions(results):
        yield from wrapped(missed)


def _answer_lines(
    section: Section, simulated: bool, in_full: bool, is_alone: bool
) -> Iterator[str]:
    if best := list(best_sentences(section, is_alone)):
        yield from (*(line for sentence in best for line in wrapped(sentence)), "")
    yield from wrapped(heading(section, simulated))
    if (about := settings(section)) != section.experiment:
        yield from wrapped(about, 2)
    grids = list(answer_grids(section, simulated, in_full))
    for at, grid in enumerate(grids):
        yield from [""] * bool(at)
        yield from grid_lines(grid)
    for remark in remarks(section, simulated):
        yield from wrapped(remark, 2)
    yield from [""] * (bool(grids) or in_full)


def _outcome_lines(section: Section, simulated: bool) -> Iterator[str]:
    if len(section.cells) == 1:
        yield from _spaced(metric_grids(section.cells[0], simulated))


def _spaced(grids: Iterable[Grid]) -> Iterator[str]:
    for grid in grids:
        yield from (*grid_lines(grid), "")


def _summary_lines(results: Results) -> Iterator[str]:
    cells = [cell for cell in results.cells if any(each.summary for each in cell.metrics.values())]
    for cell in cells[:_MOST_CELLS]:
        trials = f": {cell.shown.tally.trials:,} trials" * results.simulated
        yield from wrapped(title(cell) + trials)
        yield from _spaced(metric_grids(cell, results.simulated, means_only=True))
    if cells[_MOST_CELLS:]:
        yield f"And {len(cells) - _MOST_CELLS:,} more cells; --json lists them all."
    if not cells:
        yield "No metric is numeric."


def _claim_lines(claims: list[JudgedClaim]) -> Iterator[str]:
    if not claims:
        return
    doubted = [each for each in claims if each.verdict != HOLDS]
    holding = [each for each in claims if each.verdict == HOLDS]
    yield "Claims"
    listed = (*doubted[:_MOST_CLAIMS], *holding[:_MOST_CLAIMS])
    for each in listed:
        source = f" ({each.claim.source})" if each.claim.source else ""
        text = shortened(" ".join(each.claim.text.split()), 2 * WIDTH)
        extent = f"{each.verdict} {each.extent}: " * bool(each.cells)
        statement = f"{each.subject} {each.verb} {text}{source}"
        first, *rest = wrapped(f"{extent}{each.place}: {statement}", 12)
        yield from (f"  {'' if extent else each.verdict.ljust(10)}{first[12:]}", *rest)
        if each.is_notable:
            yield from wrapped(f"{each.figures}: {each.remarks}".rstrip(": "), 12)
        if each.command:
            # Never wrapped, so that it can be copied whole.
            yield from (f"{'':12}To find the right formula:", f"{'':12}{printable(each.command)}")
    if len(listed) < len(claims):
        yield f"  And {len(claims) - len(listed):,} more; --table claims --json lists them all."
    verdicts = Counter(each.verdict for each in claims)
    words = (f"{n:,} {'hold' if name == HOLDS and n > 1 else name}" for name, n in verdicts.items())
    yield from ("", f"Claims: {', '.join(words)}.")


def _check_lines(results: Results) -> Iterator[str]:
    wrong = [cell for cell in results.cells if cell.verdicts[DISAGREES]]
    for cell in wrong[:_MOST_WRONG]:
        yield from wrapped(f"{title(cell)}: the simulation disagrees with the exact answer")
        yield from _spaced(filter(None, [disagreements(cell, _MOST_WRONG)]))
    if wrong[_MOST_WRONG:]:
        yield f"And {len(wrong) - _MOST_WRONG:,} more cells disagree; --json lists them all."
    verdicts = verdicts_of(results.cells)
    if verdicts.keys() - {NO_EXACT}:
        yield from wrapped(f"Checks against the exact answers: {count_verdicts(verdicts)}.")
    elif verdicts:
        yield "There is no exact answer to check the simulation against."
