import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import rollmill
from helpers import cli, prepare
from rollmill._api.formulas import plan_searches
from rollmill.games.yahtzee_turn.lumped import lumped_chances

GAMES = Path(__file__).with_name("formula_games.py")
FIVE = "matches == 5"
TENNIS = "p**4 * (15 - 34*p + 28*p**2 - 8*p**3) / (1 - 2*p + 2*p**2)"


def found(game, ask, variables, let=None, **settings):
    target = f"{GAMES}{game}" if game[0] == ":" else game
    (search,) = plan_searches(target, ask, [variables], "60s", settings)
    return search.run(let or {}).form


def assert_same(text, expected):
    """Compare at values that no search reaches, and between whole numbers for a chance."""
    first, second = sympy.sympify(text), sympy.sympify(expected)
    assert first.free_symbols == second.free_symbols
    for at in range(3):
        values = {
            each: sympy.Rational(2 + at, 11) if each.name in "pq" else 33 + at + 5 * place
            for place, each in enumerate(sorted(first.free_symbols, key=str))
        }
        assert abs(sympy.N(first.subs(values).doit() / second.subs(values).doit(), 40) - 1) < 1e-30


KNOWN = [
    ("yahtzee-turn", FIVE, "rolls", {"strategy": "target"}, "proved", "(1 - (5/6)**rolls)**5"),
    ("yahtzee-turn", FIVE, "sides", {"strategy": "target"}, "proved", "(1 - (1 - 1/sides)**3)**5"),
    (
        *("yahtzee-turn", FIVE, "rolls,sides", {"strategy": "target"}, "checked"),
        "(1 - (1 - 1/sides)**rolls)**5",
    ),
    ("thumbs", "hit", "fingers", {"strategy": "informed"}, "checked", "1/(fingers + 1)"),
    ("thumbs", "sd(total)", "players", {}, "checked", "sqrt(2*players/3)"),
    ("cards", "aces >= 1", "draw", {}, "checked", "1 - binomial(48, draw)/binomial(52, draw)"),
    (
        *("birthday", "shared", "people", {}, "checked"),
        "1 - factorial(365)/(factorial(365 - people) * 365**people)",
    ),
    ("coupons", "mean(draws)", "kinds", {}, "checked", "kinds * Sum(1/j, (j, 1, kinds))"),
    (":higher_of_two", "mean(result)", "sides", {}, "checked", "(sides+1)*(4*sides-1)/(6*sides)"),
    (":first_to_four", "result", "p", {}, "proved", "p**4 * (35 - 84*p + 70*p**2 - 20*p**3)"),
    (":tennis", "result", "p", {}, "checked", TENNIS),
    (":tennis_with_deuce", "result", "p", {}, "proved", TENNIS),
    (":run_of_heads", "result", "n", {}, "proved", "1 - fibonacci(n + 2)/2**n"),
    (":run_of_heads", "result", "n", {"length": 3}, "proved", "1 - tribonacci(n + 2)/2**n"),
    (":walk", "result == 0", "n", {}, "checked", "factorial(2*n)/(factorial(n)**2 * 4**n)"),
    (":heads", "result >= 1", "N,p", {}, "checked", "1 - (1 - p)**Symbol('N')"),
]


@pytest.mark.parametrize(("game", "ask", "variables", "settings", "status", "expected"), KNOWN)
def test_known_formulas_are_found(game, ask, variables, settings, status, expected):
    form = found(game, ask, variables, **settings)
    assert form.status == status
    assert_same(form.text, expected)


@pytest.mark.parametrize(
    ("variables", "let", "settings", "text"),
    [
        (
            *("rolls", {}, {}),
            "1 - 105/32*(5/6)**rolls + 265/78*(25/36)**rolls - 9/8*(5/9)**rolls "
            "+ 11/1248*(5/54)**rolls",
        ),
        (
            *("sides", {"p": "1/sides"}, {}),
            "p**4*(576*p**8 - 3120*p**7 + 7480*p**6 - 10580*p**5 + 9922*p**4 - 6525*p**3 "
            "+ 3045*p**2 - 955*p + 158)",
        ),
        (
            *("sides", {"p": "1/sides"}, {"rolls": 2}),
            "p**4*(24*p**4 - 80*p**3 + 110*p**2 - 80*p + 27)",
        ),
        ("sides", {"p": "1/sides", "q": "1-p"}, {"strategy": "target"}, "(1 - q**3)**5"),
        ("rolls", {"q": "1-1/sides", "n": "rolls"}, {"strategy": "target"}, "(1 - q**n)**5"),
    ],
)
def test_a_formula_is_written_as_a_person_would(variables, let, settings, text):
    form = found("yahtzee-turn", FIVE, variables, let, **settings)
    assert (form.text, form.status) == (text, "proved")


def test_a_rule_that_changes_late_is_not_proved_and_its_failure_is_named():
    form = found(":capped_die", "mean(result)", "n")
    assert (form.text, form.status) == ("(n + 1)/2", "checked")
    assert form.valid == "n = 1 to 13, 30, 50, 100"
    assert "It does not hold for n = 250." in form.remarks


def test_a_question_about_a_late_roll_is_not_proved():
    assert found("yahtzee-turn", "reached-on <= 40", "rolls", strategy="target").status != "proved"


def test_no_formula_says_what_was_tried(caplog):
    assert rollmill.formula(f"{GAMES}:digit_sum", ask="mean(result)", solve="1s") is None
    assert "No formula was found. Tried ratios of polynomials, sums of powers" in caplog.text


@pytest.mark.parametrize(
    ("game", "ask", "variable", "values", "settings"),
    [
        (f"{GAMES}:run_of_heads", "result", "n", "1..12", {}),
        (f"{GAMES}:run_of_heads", "result", "n", "1..12", {"length": 3}),
        (f"{GAMES}:heads", "sd(result)", "N", "1..6", {"p": 0.25}),
        ("cards", "aces >= 1", "draw", "45..52", {}),
        ("coupons", "mean(draws)", "kinds", "1..6", {}),
    ],
)
def test_a_formula_pastes_into_a_claim(game, ask, variable, values, settings):
    claim = [{"ask": ask, "formula": found(game, ask, variable, **settings).text}]
    claims = rollmill.exact(game, table="claims", claim=claim, sweep={variable: values}, **settings)
    assert set(claims.verdict) == {"holds"}


def test_the_command_prints_rows_and_the_function_an_expression():
    flags = "--set", "strategy=target", "--ask", FIVE, "--in", "rolls", "--json"
    (row,) = json.loads(cli("formula", "yahtzee-turn", *flags).stdout)
    assert row == {
        "question": FIVE,
        "formula": "(1 - (5/6)**rolls)**5",
        "latex": r"\left(1 - \left(\frac{5}{6}\right)^{\mathrm{rolls}}\right)^{5}",
        "status": "proved",
        "valid": "every whole number of rolls from 1 up",
    }
    expression = rollmill.formula("yahtzee-turn", ask=FIVE, variable="rolls")
    assert expression.subs("rolls", 3) == Fraction(347897, 7558272)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variable": "rols"}, 'Did you mean "rolls"'),
        ({}, "name one parameter or two"),
        ({"variable": "strategy"}, "unknown numeric parameter"),
        ({"variable": "rolls", "solve": "off"}, "cannot be off"),
        ({"variable": "rolls", "let": {"p": "1/side"}}, 'Did you mean "sides"'),
        ({"variable": "rolls", "let": {"p": "__import__('os')"}}, "let p"),
        ({"variable": "rolls", "let": {"sides": "2"}}, "choose another letter"),
        ({"variable": "rolls", "sweep": {"dice": [5, 6]}}, "that is 2 formulas"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(rollmill.ConfigError, match=message):
        rollmill.formula("yahtzee-turn", ask=FIVE, **options)


@pytest.mark.parametrize("strategy", ["target", "abandon", "stick"])
@pytest.mark.parametrize(
    ("dice", "sides", "goal"),
    [(5, 6, "yahtzee"), (1, 3, "yahtzee"), (6, 2, "four-of-a-kind"), (7, 4, "three-of-a-kind")],
)
def test_the_lumped_chain_matches_the_strategys_own_table(strategy, dice, sides, goal):
    turn = prepare("yahtzee-turn", strategy=strategy, dice=dice, sides=sides, goal=goal, rolls=4)
    assert lumped_chances(strategy, turn.rules, 4) == turn.exact()
