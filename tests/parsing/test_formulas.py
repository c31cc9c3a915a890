from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollmill import ConfigError
from rollmill.parsing.expressions import parse_expression
from rollmill.parsing.formulas import Evaluation, Formula


def evaluate(text, **let):
    evaluation = Evaluation(
        {name: Formula.read(each) for name, each in let.items()}, {"rolls": F(3)}
    )
    return evaluation.of(Formula.read(text)), evaluation.approximate


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 + 0.2", F(3, 10)),
        ("2 * 3^2 + 1", 19),
        ("-2^-2", F(-1, 4)),
        ("Comb(52, 5) / perm(4, 2) × factorial(ROLLS)", 1_299_480),
        ("comb(3, 5) + comb(3, -1)", 0),
        ("sqrt(4 / 9)", F(2, 3)),
        ("1e-30 * 10**30", 1),
        ("binomial(52, 5) * Symbol('rolls')", 7_796_880),
        ("6 * harmonic(6) + harmonic(2, 2)", F(147, 10) + F(5, 4)),
        ("Sum((-1)**k / factorial(k), (k, 0, rolls + 1))", F(9, 24)),
        ("sum(sum(j for j in range(k)) for k in range(2, 6))", 1 + 3 + 6 + 10),
        ("sum(k, (k, 5, 4))", 0),
        # The tenth Lucas number, and the tenth Perrin number.
        ("RootSum(x**2 - x - 1, Lambda(x, x**10))", 123),
        ("RootSum(2*x**3 - 2*x - 2, Lambda(x, -x**(rolls + 7)/2))", F(-17, 2)),
    ],
)
def test_formulas_are_exact(text, value):
    assert evaluate(text) == (value, False)


def test_only_irrational_roots_are_approximate():
    assert evaluate("sqrt(2)") == (pytest.approx(2**0.5, rel=1e-15), True)
    assert evaluate("8 ** (1/3)") == (pytest.approx(2, rel=1e-12), True)


def test_roots_that_cancel_leave_nothing_and_large_powers_of_them_keep_their_digits():
    assert evaluate("(1 + sqrt(5)) * (1 - sqrt(5)) + 4")[0] == 0
    before, fibonacci = 0, 1
    for _ in range(1999):
        before, fibonacci = fibonacci, before + fibonacci
    value, _ = evaluate("(((1 + sqrt(5))/2)**2000 - ((1 - sqrt(5))/2)**2000) / sqrt(5)")
    assert abs(value / fibonacci - 1) < 1e-30


def test_definitions_keep_their_case_and_come_in_any_order():
    assert evaluate("P - p", P="2 * q", q="1 - p", p="1/6") == (F(3, 2), False)
    with pytest.raises(ConfigError, match="in terms of itself"):
        evaluate("a", a="b", b="a + 1")


@pytest.mark.parametrize(
    "text",
    [
        *("9**9**9", "factorial(10**9)", "comb(10**50, 10**9)", "1e999999999", "2**-10**9"),
        *("*".join(["7**30000"] * 150), "+".join(["(1/3)**60000"] * 100), "1+" * 1001 + "1"),
        *(
            "(" * 300 + "1" + ")" * 300,
            "-" * 1500 + "1",
            "1/0",
            "0**-1",
            "sqrt(-1)",
            "comb(1.5, 1)",
        ),
        *("sum(k, (k, 1, 10**9))", "sum(sum(1, (j, 1, 999)), (k, 1, 999))", "harmonic(10**9)"),
        *("sum(1, 2)", "sum(k, (k, 1, 1.5))", "sum(k for k in [1])", "(sqrt(2) + 1)**10**9"),
        *("RootSum(x**999, Lambda(x, x))", "RootSum(x**2 - 3, Lambda(x, x**10**9))"),
        *("RootSum(1, Lambda(x, x))", "RootSum(x**2 - 3, Lambda(x, sqrt(x)))", "RootSum(x)"),
        *("__import__('os')", "(1).real", "[1][0]", "lambda: 1", "True", "'1'", "2(3)", "x", "1j"),
    ],
    ids=lambda text: text[:20],
)
def test_huge_or_foreign_formulas_are_refused(text):
    with pytest.raises(ConfigError):
        evaluate(text)


LEAVES = st.sampled_from(["0", "1", "-1", "9", "0.5", "1e300", "rolls", "(1/3)", "99999"])
FORMS = ["({}+{})", "({}*{})", "({}/{})", "({}**{})", "comb({},{})", "sqrt({}-{})", "perm({},{})"]
FORMULAS = st.recursive(
    LEAVES, lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part)
)


@settings(max_examples=600)
@given(FORMULAS | st.text())
def test_any_formula_is_worked_out_or_refused(text):
    try:
        value, _ = evaluate(text)
    except ConfigError:
        return
    assert isinstance(value, F)


@pytest.mark.parametrize(("text", "hinted"), [("count(ace) = 1", True), ("f(a=1) >= ", False)])
def test_a_single_equals_sign_gets_a_hint(text, hinted):
    with pytest.raises(ConfigError) as refusal:
        parse_expression(text)
    assert ("write ==" in str(refusal.value)) == hinted
