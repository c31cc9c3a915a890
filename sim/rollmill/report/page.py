"""The HTML report: one file that needs no network."""

import base64
import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import jinja2

from rollmill.analysis.claims import HOLDS
from rollmill.analysis.results import CellResult, Results
from rollmill.analysis.significance import AGREES, DISAGREES
from rollmill.config.model import Question
from rollmill.report import remarks, sections, wording
from rollmill.report.answer_grids import answer_grids, sweep_grid
from rollmill.report.answer_wording import Answer
from rollmill.report.best_wording import best_sentences
from rollmill.report.claim_wording import judged_claims
from rollmill.report.featured import featured_in
from rollmill.report.grids import BEST_MARK, Grid
from rollmill.report.metric_grids import disagreements, metric_grids
from rollmill.report.question_remarks import missed_precisions
from rollmill.report.sections import Section, is_doubted, sections_of
from rollmill.runs.store.files import replacing

if TYPE_CHECKING:
    from rollmill.report.charts import Chart, Picture

# These keep the page under 10 MB. What they leave out is in the Parquet tables.
_MOST_CHARTS, _CHART_BYTES, _MOST_ROWS, _MOST_LISTED = 150, 5_000_000, 8000, 300
_MOST_DETAILED, _FEWEST_ROWS, _LONGEST_CONFIG = 24, 8, 200_000
_FLAG = r"--(?:json|table|ask|solve|set|out|trials|time)\b"
_FLAG_CLAUSE = re.compile(rf"(?:;|, or) (?:(?!, or )[^;()])*{_FLAG}[^;()]*?(?=[;)]|\.?$)")
# A plot, and its SVG in Base64.
Image: TypeAlias = "tuple[Chart, str]"


def render(template: str, results: Results, experiments: list[Section], **more: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rollmill.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    templates.filters["without_flags"] = without_flags
    cells, claims = results.cells, judged_claims(results)
    verdicts = sections.verdicts_of(cells)
    return templates.get_template(template).render(
        results=results,
        experiments=experiments,
        verdicts=verdicts,
        checked=verdicts[AGREES] or verdicts[DISAGREES],
        trials=sum({cell.entry.cell.id: cell.shown.tally.trials for cell in cells}.values()),
        disagreeing=[cell for cell in cells if cell.verdicts[DISAGREES]],
        doubted=[claim for claim in claims if claim.verdict != HOLDS],
        holding=[claim for claim in claims if claim.verdict == HOLDS],
        most_listed=_MOST_LISTED,
        wording=wording,
        remarks=remarks,
        sections=sections,
        answer_grids=answer_grids,
        missed_precisions=missed_precisions,
        best_sentences=best_sentences,
        best_mark=BEST_MARK,
        metric_grids=metric_grids,
        disagreements=disagreements,
        **more,
    )


def without_flags(note: str) -> str:
    """Drop the advice about the command line, which is of no use to the reader of a page."""
    note = _FLAG_CLAUSE.sub("", note)
    return "" if re.search(_FLAG, note) else note


class OpeningAnswer(NamedTuple):
    """One of the answers that an experiment opens with."""

    grids: list[Grid]
    formula: str | None
    image: "Image | None"


def _openings(section: Section, images: list[Image], most_rows: int) -> list[OpeningAnswer]:
    """Pair each table with its plot, which is taken out of `images`."""

    def take(question: Question | None) -> "Image | None":
        found = (at for at, (chart, _) in enumerate(images) if question in (None, chart.question))
        return None if (at := next(found, None)) is None else images.pop(at)

    if len(section.cells) == 1:
        grids = list(answer_grids(section, True)) or list(metric_grids(section.cells[0], True))
        return [OpeningAnswer(grids, None, take(None))]
    figures, openings = featured_in(section), []
    for figure in figures:
        answers = [Answer(cell, figure.question, row) for cell, row in figure.rows.items()]
        most = min(_MOST_LISTED, max(_FEWEST_ROWS, most_rows // len(figures)))
        grid = sweep_grid(section, figure.question, answers, True, most)
        openings.append(OpeningAnswer([grid], figure.formula, take(figure.question)))
    return openings


def write_report(path: Path, results: Results, figures: Path | None = None) -> None:
    """Write the page, and each of its figures as SVG and PNG if a folder is given."""
    from rollmill.report.charts import charts_of, draw, plotted_metrics

    experiments = sections_of(results)
    images: list[list[Image]] = [[] for _ in experiments]
    charts = [list(charts_of(section)) for section in experiments]
    # Each experiment gets its first figure before any gets its second, and doubt goes first.
    sound = [not any(map(is_doubted, section.cells)) for section in experiments]
    order = sorted(
        (bool(rank) and sound[at], rank, at)
        for at, own in enumerate(charts)
        for rank in range(len(own))
    )
    size, names = 0, Counter[str]()
    for _, rank, at in order[:_MOST_CHARTS]:
        if size > _CHART_BYTES:
            break
        chart = charts[at][rank]
        image = base64.b64encode(draw([chart], titled=False).as_bytes("svg")).decode()
        images[at].append((chart, image))
        size += len(image)
        if figures:
            _save_figure(chart, draw([chart], titled=True), figures, names)
    config = json.dumps(results.about.get("config"), indent=1, ensure_ascii=False)
    if len(config) > _LONGEST_CONFIG:
        config = "(too long to show: see manifest.json)"
    left_out = [len(own) - len(drawn) for own, drawn in zip(charts, images, strict=True)]
    listed = list(zip(experiments, images, strict=True))[:_MOST_LISTED]
    openings = [_openings(section, own, _MOST_ROWS // len(listed)) for section, own in listed]
    page = render(
        "report.html",
        results,
        experiments,
        images=images,
        openings=openings,
        left_out=left_out,
        unplotted=[plotted_metrics(section)[1] for section in experiments],
        detailed=_detailed_cells(experiments),
        config_lines=config.splitlines(),
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _detailed_cells(experiments: list[Section]) -> list[list[CellResult]]:
    """Choose the cells of each section that get a table, those in doubt first."""
    room, chosen = _MOST_ROWS, set()
    ranked = [
        (not is_doubted(cell), at, cell)
        for each in experiments
        for at, cell in enumerate(each.cells)
    ]
    for sound, at, cell in sorted(ranked, key=lambda entry: entry[:2]):
        rows = sum(min(len(each.seen.possible), _MOST_LISTED) + 3 for each in cell.metrics.values())
        if rows <= room and (at < _MOST_DETAILED or not sound):
            chosen.add(id(cell))
            room -= rows
    return [[cell for cell in section.cells if id(cell) in chosen] for section in experiments]


def _save_figure(chart: "Chart", picture: "Picture", folder: Path, taken: Counter[str]) -> None:
    parts = (
        re.sub(r"[\W_]+", "-", part)[:24].strip("-")
        for part in (chart.experiment, chart.metric, chart.kind)
    )
    name = "-".join(filter(None, parts))
    taken[name.casefold()] += 1
    if taken[name.casefold()] > 1:
        name += f"-{taken[name.casefold()]}"
    for kind in "svg", "png":
        with replacing(folder / f"{name}.{kind}") as file:
            file.write(picture.as_bytes(kind))
