"""A run's cells, grouped as a reader meets them: by experiment."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zlib import crc32

from rollmill.analysis.binned import Binned
from rollmill.analysis.claims import REFUTED
from rollmill.analysis.evidence import Evidence
from rollmill.analysis.results import CellResult, Results
from rollmill.analysis.significance import AGREES, DISAGREES, NO_EXACT, TOO_FEW
from rollmill.analysis.table import Row
from rollmill.config.model import Question
from rollmill.config.questions import chance_of
from rollmill.parsing.names import shown
from rollmill.report.wording import shortened_apart

MOST_OUTCOMES, LONGEST_VALUE = 12, 28


@dataclass
class Section:
    experiment: str
    cells: list[CellResult]

    @property
    def verdicts(self) -> Counter[str]:
        return verdicts_of(self.cells)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """Each swept key that varies, with its values as text."""
        names = {name: None for cell in self.cells for name in cell.place}
        values = {
            name: list({swept_text(cell, name): None for cell in self.cells}) for name in names
        }
        return {name: own for name, own in values.items() if len(own) > 1}

    @cached_property
    def short_values(self) -> dict[str, dict[str, str]]:
        """For each of `keys`, its values as they fit in a table."""
        return {
            key: dict(zip(values, shortened_apart(values, LONGEST_VALUE), strict=True))
            for key, values in self.keys.items()
        }

    @cached_property
    def is_asked(self) -> bool:
        return any(cell.answers for cell in self.cells)

    @cached_property
    def _headlines(self) -> list[Question]:
        return _each_once(
            question
            for cell in self.cells
            for question in self._headlines_of(cell)
            # An own game's metric can turn out to be text, which has no mean.
            if question.condition or question.derived or cell.metrics[question.metric].summary
        )

    def _headlines_of(self, cell: CellResult) -> tuple[Question, ...]:
        """In a sweep, splitting's one outcome stands beside the other cells' headlines."""
        if cell.entry.headlines or cell.entry.cell.method == "plain" or not self.cells[1:]:
            return cell.entry.headlines
        metric = cell.entry.cell.metrics[0]
        return (_named_in_full(metric.name, metric.outcomes[0]),)

    @property
    def shows_outcomes(self) -> bool:
        return not (self.is_asked or self._headlines) and len(self.cells) > 1

    @cached_property
    def questions(self) -> list[Question]:
        """What is shown first: the questions, else the headlines, else a sweep's outcomes."""
        if self.is_asked:
            return _each_once(each for cell in self.cells for each in cell.entry.questions)
        if not self.shows_outcomes:
            return self._headlines
        metric = next(iter(self.cells[0].metrics))
        seen = (cell.sides.own[metric] for cell in self.cells if metric in cell.metrics)
        outcomes = {name: None for each in seen for name in _outcomes_to_ask(each)}
        return [_named_in_full(metric, outcome) for outcome in list(outcomes)[:MOST_OUTCOMES]]

    def answer(self, cell: CellResult, question: Question) -> Row | None:
        """Return a cell's answer to its own form of one of `questions`, if it has one."""
        key = question.row, question.name
        for own, row in cell.answers:
            if (own.row, own.name) == key:
                return row
        if self.is_asked:
            return None
        if self._headlines:
            fitting = (own for own in self._headlines_of(cell) if (own.row, own.name) == key)
            return next(map(cell.ask, fitting), None)
        return cell.ask(question) if question.metric in cell.metrics else None


def _outcomes_to_ask(seen: Evidence) -> list[str]:
    """The ranges of a real-valued metric differ from cell to cell, so only its text is asked."""
    if isinstance(seen, Binned):
        return list(seen.texts)
    return [seen.metric.outcomes[at] for at in seen.possible]


def _named_in_full(metric: str, outcome: str) -> Question:
    question = chance_of(metric, [outcome])
    return replace(question, name=question.expression)


def _each_once(questions: Iterable[Question]) -> list[Question]:
    return list({(question.row, question.name): question for question in questions}.values())


def sections_of(results: Results) -> list[Section]:
    sections: dict[tuple[str, str], Section] = {}
    for cell in results.cells:
        # A merged folder can hold different games under one name.
        name = cell.entry.experiment, cell.entry.cell.game
        sections.setdefault(name, Section(name[0], [])).cells.append(cell)
    return list(sections.values())


def swept_text(cell: CellResult, key: str) -> str:
    value = cell.place.get(key, cell.entry.params.get(key))
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return " / ".join(value)
    return "none" if value is None else value_text(value)


def value_text(value: Any) -> str:
    return shown(_without_pages(value))


def _without_pages(value: Any) -> Any:
    """Name a text of many lines, such as a pasted deck list, by its length and a checksum."""
    if isinstance(value, dict):
        return {key: _without_pages(each) for key, each in value.items()}
    if isinstance(value, str) and (lines := len(value.strip().splitlines())) > 1:
        return f"text {crc32(value.encode(errors='replace')):08x} ({lines} lines)"
    return value


def label(cell: CellResult) -> str:
    """Name a cell's place in its sweep, if there is one."""
    return ", ".join(f"{key} = {swept_text(cell, key)}" for key in cell.place)


def title(cell: CellResult) -> str:
    return ", ".join(filter(None, (cell.entry.experiment, label(cell))))


def is_doubted(cell: CellResult) -> bool:
    return bool(cell.verdicts[DISAGREES]) or any(
        row["verdict"] == REFUTED for _, row in cell.claims
    )


def verdicts_of(cells: list[CellResult]) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    for cell in cells:
        verdicts.update(cell.verdicts)
    return verdicts


def count_verdicts(verdicts: Counter[str]) -> str:
    names = (DISAGREES, AGREES, TOO_FEW, NO_EXACT)
    words = {DISAGREES: "disagree", AGREES: "agree"}
    counted = (
        f"{verdicts[name]:,} {name if verdicts[name] == 1 else words.get(name, name)}"
        for name in names
        if verdicts[name]
    )
    return ", ".join(counted) or "none"
