"""From samples to a closed form: search, prove where the game allows, and spell the result."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby, islice

import sympy

from rollmill.closed_forms.checking import Checker
from rollmill.closed_forms.families import FAMILIES
from rollmill.closed_forms.letters import Letters
from rollmill.closed_forms.pairs import search_plane
from rollmill.closed_forms.printing import as_latex, as_text
from rollmill.closed_forms.proofs import Proof, bound_on_variance, prove
from rollmill.closed_forms.result import CHECKED, NOT_FOUND, PROVED, ClosedForm
from rollmill.closed_forms.samples import OutOfTimeError, Point, Samples, Variable
from rollmill.closed_forms.search import Axis, fits_of, search_line
from rollmill.closed_forms.writing import length, roots_of, spellings
from rollmill.games.form_bounds import FormBound

_SHOWN_VALUES, _LONGEST_GUESS = 5, 120


def find_closed_form(
    samples: Samples,
    letters: Letters,
    constants: Mapping[str, Fraction],
    bound: Callable[[], FormBound | None],
    is_deviation: bool,
) -> ClosedForm:
    """For a deviation the samples are of the variance, since only that is a fraction."""
    checker, proof = Checker(samples), None
    try:
        if samples.variables[1:]:
            candidates = list(filter(None, [search_plane(samples, checker)]))
        else:
            candidates, proof = _in_one_variable(samples, checker, bound, is_deviation)
    except OutOfTimeError:
        return _not_found(samples, "The time ran out; a larger --solve tries more values.")
    if not candidates:
        return _not_found(samples, None)
    # Of fits that differ far from where they were found, only the best supported remain.
    support = [[at for at in sorted(samples.known) if checker.holds(c, at)] for c in candidates]
    valid = max(support, key=len)
    typical = _typical(samples.variables, valid[len(valid) // 2], letters)
    best = [each for each, points in zip(candidates, support, strict=True) if points == valid]
    forms = sorted((f for each in best for f in spellings(each, letters, typical)), key=length)
    forms = roots_of([*forms, *best]) if is_deviation else [*forms, *best]
    final = Checker(samples, letters.definitions, constants, 2 if is_deviation else 1)
    form = next(each for each in forms if all(final.holds(each, at) for at in valid))
    missed = [at for at in sorted(samples.known) if at > valid[0] and checker.misses(best[0], at)]
    remarks = [proof.argument] if proof else []
    if missed:
        remarks.append(f"It does not hold for {_points_text(samples.variables, missed[:1])}.")
    if not proof:
        remarks.append("It is not proved, so it may fail at values that were not tried.")
    if isinstance(samples.known[valid[0]], float):
        remarks.append("The exact answers are floats here, and it matches them to 11 digits.")
    used = {symbol.name for symbol in form.free_symbols}
    return ClosedForm(
        PROVED if proof else CHECKED,
        _proved_for(samples.variables[0], proof)
        if proof
        else _points_text(samples.variables, valid),
        tuple(remarks),
        as_text(form),
        as_latex(form),
        {name: each.text for name, each in letters.definitions.items()}
        if used & letters.definitions.keys()
        else {},
        {at: samples.known[at] for at in _few(samples.variables, valid)},
    )


def _in_one_variable(
    samples: Samples, checker: Checker, bound: Callable[[], FormBound | None], is_deviation: bool
) -> tuple[list[sympy.Expr], Proof | None]:
    line = Axis(samples, samples.variables[0], lambda value: (value,))
    fits = search_line(line, checker)
    if fits and (limit := bound()):
        limit = bound_on_variance(limit) if is_deviation else limit
        with suppress(OutOfTimeError):
            if proof := prove(fits, limit, line, checker):
                return [proof.expression], proof
    return [each.expression for each in fits], None


def _typical(
    variables: Sequence[Variable], point: Point, letters: Letters
) -> dict[sympy.Symbol, sympy.Expr]:
    values = {
        sympy.Symbol(each.name): sympy.Rational(value)
        for each, value in zip(variables, point, strict=True)
    }
    return values | {letter: each.xreplace(values) for letter, each in letters.meanings.items()}


def _few(variables: Sequence[Variable], valid: list[Point]) -> list[Point]:
    """Choose the values to show: the simplest, and those as set."""
    as_set = tuple(each.value for each in variables)
    simplest = sorted(valid, key=lambda at: (at != as_set, [(x.denominator, x) for x in at]))
    return sorted(simplest[:_SHOWN_VALUES])


def _proved_for(variable: Variable, proof: Proof) -> str:
    if proof.least is None:
        return f"every {variable.key} above 0 and below 1"
    return f"every whole number of {variable.key} from {proof.least} up"


def _points_text(variables: Sequence[Variable], points: Sequence[Point]) -> str:
    """Say "rolls = 1 to 12, 30", and for two variables join the lines that have the same values."""
    if not variables[1:]:
        return _values_text(variables[0], [at[0] for at in points])

    def along(axis: int) -> str:
        lines: dict[Fraction, list[Fraction]] = {}
        for at in sorted(points):
            lines.setdefault(at[1 - axis], []).append(at[axis])
        alike: dict[str, list[Fraction]] = {}
        for other, values in sorted(lines.items()):
            alike.setdefault(_values_text(variables[axis], values), []).append(other)
        return "; ".join(
            f"{text} with {_values_text(variables[1 - axis], others)}"
            for text, others in alike.items()
        )

    return min(along(0), along(1), key=len)


def _values_text(variable: Variable, values: Sequence[Fraction]) -> str:
    runs = [
        [value for _, value in run]
        for _, run in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0])
    ]
    texts = (f"{run[0]} to {run[-1]}" if run[2:] else ", ".join(map(str, run)) for run in runs)
    return f"{variable.key} = {', '.join(texts)}"


def _not_found(samples: Samples, ending: str | None) -> ClosedForm:
    variables, known = samples.variables, sorted(samples.known)
    has_count = any(each.is_count for each in variables)
    names = [each.name for each in FAMILIES if has_count or not each.needs_counts]
    remarks = []
    if known:
        values = f"{len(known)} exact values" if variables[1:] else _points_text(variables, known)
        remarks.append(
            f"Tried {', '.join(names)} on {values}. "
            "No formula also matched ten values that it was not fitted to."
        )
    if known and not variables[1:]:
        line = Axis(samples, variables[0], lambda value: (value,))
        for found in islice(fits_of(line.series([at[0] for at in known]), variables[0]), 1):
            text = as_text(found.expression)
            if len(text) <= _LONGEST_GUESS:
                remarks.append(f"The values fit {text}, but too few are left over to check it.")
    if any(isinstance(each, float) for each in samples.known.values()):
        remarks.append(
            "The exact answers are floats here, so only a formula that gives short fractions can "
            "be found."
        )
    beyond = [at for at in samples.missing if not known or at > known[-1]]
    if beyond:
        reason = samples.missing[beyond[-1]].rstrip(".")
        remarks.append(
            f"There is no exact value for {_points_text(variables, beyond[-1:])}: {reason}."
        )
    return ClosedForm(NOT_FOUND, None, (*remarks, *filter(None, [ending])))
