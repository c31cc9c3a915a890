"""Ratios of polynomials, by rational interpolation.

This is the usual form in a number of sides or in a chance p. If f = N/D, then D(x) f(x) - N(x) = 0
at every value, which is linear in the coefficients of N and D. The values 1/2, 1/3, 1/4, 1/5 at
x = 1, 2, 3, 4 give 1/(x + 1).
"""

from fractions import Fraction

from flint import fmpq_poly

from rollmill.closed_forms.families.fits import (
    Fit,
    Series,
    Slots,
    as_polynomial,
    polynomial_relation,
)

# How fast the numerator's degree rises against the denominator's, in each try. The nearer that is
# to the truth, the fewer values are needed.
_PACES = ((1, 1), (3, 1), (1, 3), (1000, 1), (1, 1000))


def fit_ratio(series: Series) -> Fit | None:
    found = interpolate(series)
    if found is None:
        return None
    (numerator, denominator), slots = found, Slots()
    template = slots.polynomial(numerator.coeffs()) / slots.polynomial(denominator.coeffs())
    return slots.fit(template, max(numerator.degree(), denominator.degree()))


def interpolate(series: Series) -> tuple[fmpq_poly, fmpq_poly] | None:
    """Return a numerator and a monic denominator, in lowest terms."""
    sequences = [Fraction(1)] * len(series), [-value for value in series.values()]
    for paces in _PACES:
        found = polynomial_relation(list(series), sequences, paces)
        if found and any(found[1]):
            numerator, denominator = map(as_polynomial, found)
            common = numerator.gcd(denominator) * denominator.leading_coefficient()
            return numerator // common, denominator // common
    return None
