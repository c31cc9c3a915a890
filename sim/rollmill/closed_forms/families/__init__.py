"""The kinds of formula that are tried."""

from rollmill.closed_forms.families.fits import Family
from rollmill.closed_forms.families.harmonics import fit_harmonics
from rollmill.closed_forms.families.powers import fit_powers
from rollmill.closed_forms.families.products import fit_product, fit_sum_of_products
from rollmill.closed_forms.families.ratios import fit_ratio

RATIOS = Family("ratios of polynomials", fit_ratio, needs_counts=False)
POWERS = Family("sums of powers", fit_powers)
FAMILIES = (
    RATIOS,
    POWERS,
    Family("products of factorials and binomials", fit_product),
    Family("harmonic sums", fit_harmonics),
    Family("sums of such products", fit_sum_of_products),
)
