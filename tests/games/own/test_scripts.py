"""Scripts that use `random` or NumPy's generators, as they were written."""

import math
from fractions import Fraction

import pytest
from scipy import stats

import rollmill
from games.own.playing import game_file, setup_of
from helpers import stream
from rollmill import ConfigError

TOP = """
import random, numpy as np
from random import randint, choice as pick
random.seed(1)
R, RNG = random.Random(5), np.random.default_rng()
DECK = [rank for rank in range(13) for suit in range(4)]
fresh, same = lambda: DECK[:], lambda cards: cards
def play():
"""
# The body of `play`, and the chance that it returns True.
DISCRETE = {
    "return randint(1, 6) + R.randint(1, 6) == 7": Fraction(1, 6),
    "random.seed(3); return random.randrange(10, 0, -3) > 5": Fraction(1, 2),
    "return pick('abc') == random.choices('ab', [1, 3])[0]": Fraction(1, 3),
    "return random.choices('ab', cum_weights=[1, 3], k=2)[1] == 'b'": Fraction(2, 3),
    "return random.random() < 0.3 or 25 > random.uniform(0, 100)": Fraction(19, 40),
    "return 0 in random.sample(DECK, 2)": 1 - Fraction(48 * 47, 52 * 51),
    "cards = fresh(); random.shuffle(cards); return cards[0] == cards[1]": Fraction(3, 51),
    "a = [1, 2]; b = same(a); random.shuffle(b); return a[0] == 2": Fraction(1, 2),
    "a = b = [1, 2, 3]; random.shuffle(a); return b[0] == 3": Fraction(1, 3),
    "rng = random.Random(42); return rng.getrandbits(3) == 0": Fraction(1, 8),
    "import random as r; return r.randint(0, 1) == 1": Fraction(1, 2),
    "return RNG.integers(1, 7) == np.random.randint(6)": Fraction(5, 36),
    "return RNG.integers(1, 7, size=3).sum() == 4": Fraction(3, 216),
    "return np.random.choice([-1, 1], size=(2, 2), p=[0.25, 0.75]).sum() == 4": Fraction(81, 256),
    "return np.random.choice(['hit', 'miss'], p=[0.25, 0.75]) == 'hit'": Fraction(1, 4),
    "return RNG.choice(5, 2, replace=False).max() == 4": Fraction(2, 5),
    "return np.random.default_rng(7).permutation(4)[0] == 0": Fraction(1, 4),
    "return RNG.binomial(4, 0.5) == RNG.hypergeometric(2, 2, 1)": Fraction(5, 32),
}
# Each with its distribution. The last four are drawn by the libraries themselves.
OTHERS = {
    "random.gauss(2, 3)": stats.norm(2, 3),
    "random.expovariate(4)": stats.expon(scale=1 / 4),
    "random.triangular(0, 4, 1)": stats.triang(1 / 4, 0, 4),
    "random.paretovariate(3)": stats.pareto(3),
    "RNG.lognormal(0, 0.5)": stats.lognorm(0.5),
    "np.random.randn(2, 2).sum()": stats.norm(0, 2),
    "random.betavariate(2, 5)": stats.beta(2, 5),
    "RNG.normal([0, 1], 1)[1]": stats.norm(1),
    "np.random.gamma(3)": stats.gamma(3),
    "RNG.random(5000)[-1]": stats.uniform(),
}


def script(body):
    return game_file(f"{TOP}    {body}")


@pytest.mark.parametrize("body", DISCRETE)
def test_discrete_draws_are_seeded_compiled_and_solved(here, body):
    setup = setup_of(script(body))
    counts = setup.play(stream(), 20_000)
    assert counts == setup.play(stream(), 20_000)
    assert (
        stats.binomtest(counts.hits["result"]["yes"], 20_000, float(DISCRETE[body])).pvalue > 1e-5
    )
    assert setup.solve().distributions["result"].chances["yes"] == DISCRETE[body]
    assert setup.notes == ()


@pytest.mark.parametrize("draw", OTHERS)
def test_other_draws_have_their_distributions(here, draw):
    hits = setup_of(script(f"return {draw}")).play(stream(), 2000).hits["result"]
    assert stats.kstest(list(map(float, hits)), OTHERS[draw].cdf).pvalue > 1e-5


def test_a_library_that_draws_from_the_global_generator_is_seeded(here):
    file = game_file("import pandas as pd\nS = [1, 2]\nplay = lambda: pd.Series(S).sample().item()")
    setup = setup_of(file)
    assert setup.play(stream(), 200) == setup.play(stream(), 200)
    assert setup.play(stream(), 200).hits["result"].keys() == {"1", "2"}


@pytest.mark.parametrize(
    "body",
    [
        "return random.Random(42).randrange(10) + randint(0, 1)",
        "return np.random.default_rng(seed=1).integers(9) + RNG.integers(2)",
        "return np.random.RandomState(1).randint(9) + np.random.randint(2)",
        "random.seed(4); prize = randint(0, 9); random.seed(); return prize + randint(0, 1)",
    ],
)
def test_a_seed_that_fixes_only_some_of_a_trials_draws_is_refused(here, body):
    with pytest.raises(ConfigError, match=r"line 8 .* fixes some of a trial's draws"):
        setup_of(script(body))


@pytest.mark.parametrize(
    "roll",
    ["random.Random(s).random()", "np.random.default_rng(s).random()", "random.seed(s) or 0"],
)
def test_a_seed_that_is_used_twice_in_a_trial_is_refused(here, roll):
    start = f"seed = randint(0, 10**9); roll = lambda s: {roll}; return roll(seed) <= "
    with pytest.raises(ConfigError, match=r"line 8 .* uses one seed twice"):
        rollmill.exact(script(f"{start}roll(seed)"))
    assert setup_of(script(f"{start}roll(seed + 1)")).play(stream(), 10).hits["result"]["yes"]


def test_a_seed_that_is_one_of_a_few_is_refused(here):
    with pytest.raises(ConfigError, match=r"line 8 .* picks one of a few seeds"):
        rollmill.exact(script("return random.Random(randint(0, 2)).randrange(100)"))


@pytest.mark.parametrize("items", ["np.eye(3)", "{0: 5, 1: 7}"])
def test_what_random_shuffle_would_garble_is_refused(here, items):
    with pytest.raises(ConfigError, match=r"line 8 .* give it a list"):
        rollmill.exact(script(f"items = {items}; random.shuffle(items); return len(items)"))


def test_a_function_takes_its_arguments_as_parameters():
    import random

    def trial(switch, chance=0.5, trials=2):
        return switch and all(random.random() < chance for _ in range(trials))

    before = random.getstate()
    answers = rollmill.exact(trial, ask="result", switch=True, chance=0.25, game_trials=3)
    assert answers.exact[0] == 1 / 64
    assert random.getstate() == before
    with pytest.raises(ConfigError, match="add --set switch=VALUE"):
        rollmill.exact(trial)


@pytest.mark.parametrize(
    ("top", "draw", "outcomes"),
    [
        ("import random", "randint(1, n)", {"1", "2", "3"}),
        ("import numpy as np", "randint(1, n)", {"1", "2"}),
        ("from numpy.random import default_rng", "integers(n)", {"0", "1", "2"}),
        ("import numpy as np", "die(n)", {"1", "2", "3"}),
    ],
)
def test_a_function_may_be_handed_its_generator(here, top, draw, outcomes):
    setup = setup_of(game_file(f"{top}\ndef play(rng, n=3):\n    return rng.{draw}"))
    assert setup.play(stream(), 200).hits["result"].keys() == outcomes


LOOPING = """
    import random, time
    def play():
        return random.random() < 0.5
    wins = 0
    for _ in range({}):
        wins += play()
    print(wins)
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOOPING.format(10**12), 'own long loop .* put lines 5 to 7 under if __name__ == "__m'),
        ("import random\nwhile True:\n    random.random()", "no function.* own loop at line 2"),
        ("def one(): ...\ndef two(): ...", 'it has one, two.* as in "game.py:two"'),
        ("import random\nD = [1, 2, 3]\nplay = lambda: random.shuffle(D) or D[0]", "changes D .*3"),
        ("import random, numpy\nplay = lambda rng: rng.randint(1, 6)", "which kind of generator"),
        ("import secrets\nplay = lambda: secrets.randbelow(3)", "line 2 .*no seed can repeat"),
        (
            "import functools, random\n@functools.cache\ndef play(): return random.random()",
            r"play \(game.py, line 2\) draws at random and is cached",
        ),
    ],
)
def test_what_cannot_be_played_is_named(here, text, message):
    with pytest.raises(ConfigError, match=message):
        setup_of(game_file(text))


def test_a_short_loop_and_a_table_drawn_at_import_are_left_alone(here):
    text = LOOPING.format(100).replace("0.5", "EDGE") + "    EDGE = random.random()"
    text = text.replace("import random, time", "import random; EDGE = 0.5")
    assert setup_of(game_file(text)).identity == setup_of(game_file(text)).identity
    assert 0 < rollmill.exact("game.py", ask="result").exact[0] < math.inf
