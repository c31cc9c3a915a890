"""The HTML report: one file that needs no network."""

import base64
import json
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2

from rollmill.analysis.claims import HOLDS
from rollmill.analysis.keys import shown
from rollmill.analysis.significance import DISAGREES
from rollmill.report import wording
from rollmill.report.charts import Chart, charts_of, draw, is_doubted
from rollmill.report.sections import CellRows, Section, count_verdicts
from rollmill.runs.findings import Findings
from rollmill.runs.store.files import replacing

# These keep the page under 10 MB. What they leave out is in the Parquet tables.
_MOST_CHARTS, _CHART_BYTES, _MOST_ROWS, _MOST_LISTED = 150, 5_000_000, 8000, 300
_MOST_DETAILED, _LONGEST_CONFIG = 24, 200_000


def render(template: str, findings: Findings, sections: list[Section], **more: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rollmill.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    cells = [cell for section in sections for cell in section.cells]
    claims = [(cell, row) for cell in cells for row in cell.claims]
    judged = (
        (cell, row) for cell in cells for each in cell.metrics.values() for row in each.judged
    )
    return templates.get_template(template).render(
        findings=findings,
        sections=sections,
        cells=cells,
        verdicts=sum((section.verdicts for section in sections), Counter()),
        trials=sum({c.finding.description.cell: c.finding.tally.trials for c in cells}.values()),
        disagreeing=[(cell, row) for cell, row in judged if row["verdict"] == DISAGREES],
        doubted=[(cell, row) for cell, row in claims if row["verdict"] != HOLDS],
        holding=[(cell, row) for cell, row in claims if row["verdict"] == HOLDS],
        most_listed=_MOST_LISTED,
        wording=wording,
        count_verdicts=count_verdicts,
        shown=shown,
        **more,
    )


def write_report(
    path: Path, findings: Findings, sections: list[Section], figures: Path | None
) -> None:
    """Write the page, and each of its figures as SVG and PNG if a folder is given."""
    images: dict[int, list[tuple[Chart, str]]] = {}
    # What is in doubt gets its figures first, in case there is no room for all.
    order = sorted(
        range(len(sections)), key=lambda at: not any(map(is_doubted, sections[at].cells))
    )
    charts = ((at, chart) for at in order for chart in charts_of(sections[at]))
    size, names = 0, Counter[str]()
    for at, chart in islice(charts, _MOST_CHARTS):
        if size > _CHART_BYTES:
            break
        image = base64.b64encode(draw([chart], titled=False).as_bytes("svg")).decode()
        images.setdefault(at, []).append((chart, image))
        size += len(image)
        if figures:
            _save_figure(chart, figures, names)
    config = json.dumps(findings.about.get("config"), indent=1, ensure_ascii=False)
    page = render(
        "report.html",
        findings,
        sections,
        images=images,
        detailed=_detailed_cells(sections),
        config=config
        if len(config) <= _LONGEST_CONFIG
        else "(too long to show: see manifest.json)",
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _detailed_cells(sections: list[Section]) -> list[list[CellRows]]:
    """Choose the cells of each section that get a table, those in doubt first."""
    room, chosen = _MOST_ROWS, set()
    ranked = [
        (not is_doubted(cell), at, cell) for each in sections for at, cell in enumerate(each.cells)
    ]
    for sound, at, cell in sorted(ranked, key=lambda entry: entry[:2]):
        rows = sum(min(len(each.outcomes), _MOST_LISTED) + 3 for each in cell.metrics.values())
        if rows <= room and (at < _MOST_DETAILED or not sound):
            chosen.add(id(cell))
            room -= rows
    return [[cell for cell in section.cells if id(cell) in chosen] for section in sections]


def _save_figure(chart: Chart, folder: Path, taken: Counter[str]) -> None:
    parts = (
        re.sub(r"[\W_]+", "-", part)[:24].strip("-") for part in (chart.experiment, chart.metric)
    )
    name = "-".join(filter(None, (*parts, chart.kind)))
    taken[name.casefold()] += 1
    if taken[name.casefold()] > 1:
        name += f"-{taken[name.casefold()]}"
    picture = draw([chart], titled=True)
    for kind in "svg", "png":
        with replacing(folder / f"{name}.{kind}") as file:
            file.write(picture.as_bytes(kind))
