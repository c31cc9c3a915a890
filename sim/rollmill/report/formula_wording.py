"""A closed form as the terminal shows it: the formula, how far to trust it, and a few values."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from rollmill.closed_forms.result import ClosedForm
from rollmill.config.model import CHANCE, Entry, Question
from rollmill.games.solutions import Probability
from rollmill.parsing.names import shown
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.wording import chance_text, number, printable, wrapped

_LONGEST_FRACTION = 40


class FoundFormula(NamedTuple):
    entry: Entry
    question: Question
    # The parameters that it is in.
    keys: tuple[str, ...]
    form: ClosedForm


def formula_lines(found: FoundFormula) -> Iterator[str]:
    entry, question, keys, form = found
    subject = f"P({question.expression})" if question.kind == CHANCE else question.expression
    yield from wrapped(f"{entry.experiment}: {subject}, in {' and '.join(keys)}")
    others = (
        f"{k} = {shown(v)}" for k, v in entry.params.items() if k not in keys and v is not None
    )
    yield from wrapped(", ".join(others), 2)
    yield ""
    if form.text:
        # Never wrapped, so that it can be copied whole.
        yield f"  {printable(form.text)}"
        letters = ", ".join(f"{name} = {text}" for name, text in form.letters.items())
        yield from (*wrapped(letters and f"where {letters}", 2), "")
    yield from wrapped(" ".join([form.standing, *form.remarks]), 2)
    if form.latex:
        rows = [[*map(str, at), *_figures(value, question)] for at, value in form.values.items()]
        grid = Grid([*keys, "exact", "fraction"], rows).without_empty_columns()
        yield from ("", *grid_lines(grid), "", f"  LaTeX: {printable(form.latex)}")


def _figures(value: Probability, question: Question) -> tuple[str, str]:
    if question.kind == "sd":
        return number(math.sqrt(value), 8), ""
    is_short = (
        isinstance(value, Fraction) and value.denominator.bit_length() < 3 * _LONGEST_FRACTION
    )
    fraction = str(value) if is_short and len(str(value)) <= _LONGEST_FRACTION else ""
    return chance_text(float(value)) if question.kind == CHANCE else number(
        float(value), 8
    ), fraction
