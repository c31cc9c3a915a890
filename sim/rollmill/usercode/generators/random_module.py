"""Stands for the module `random`, and for any `random.Random`.

The functions here are both run and compiled. Python's own play the rest, seeded by the trial.
"""

import math
import random as real
import sys
from functools import partial
from typing import Any

from rollmill.usercode.current import borrowed, current

_THIS = sys.modules[__name__]


def Random(x: Any = None) -> Any:
    return _THIS


SystemRandom = Random


def seed(a: Any = None, version: int = 2) -> None:
    """Do nothing, since a seed of the script's own would make all trials alike."""


def random() -> Any:
    return current().uniform()


def uniform(a: Any, b: Any) -> Any:
    return a + (b - a) * current().uniform()


def randint(a: int, b: int) -> Any:
    if b < a:
        raise ValueError(f"there is no whole number from {a} to {b}")
    return current().die(b - a + 1) + (a - 1)


def randrange(start: int, stop: int | None = None, step: int = 1) -> Any:
    if stop is None:
        return randint(0, start - 1)
    return start + step * randint(0, (stop - start + step + (-1 if step > 0 else 1)) // step - 1)


def getrandbits(k: int) -> Any:
    return current().die(1 << k) - 1


def choice(seq: Any) -> Any:
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[current().die(len(seq)) - 1]


def choices(population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> Any:
    if cum_weights is not None:
        if weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        steps = [
            cum_weights[at] - (cum_weights[at - 1] if at else 0) for at in range(len(cum_weights))
        ]
        return [current().choice(population, steps) for _ in range(k)]
    if weights is None:
        return [choice(population) for _ in range(k)]
    listed = tuple(weights)
    return [current().choice(population, listed) for _ in range(k)]


def sample(population: Any, k: int, *, counts: Any = None) -> Any:
    if counts is None:
        return current().sample(population, k)
    if len(counts) != len(population):
        raise ValueError("The number of counts does not match the population")
    pool = [population[at] for at in range(len(population)) for _ in range(counts[at])]
    return current().sample(pool, k)


def shuffle(x: Any) -> None:
    for place, item in enumerate(current().shuffled(x)):
        x[place] = item


def gauss(mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    return mu + sigma * current().normal()


normalvariate = gauss


def lognormvariate(mu: Any, sigma: Any) -> float:
    return math.exp(gauss(mu, sigma))


def expovariate(lambd: Any = 1.0) -> Any:
    return current().exponential() / lambd


def paretovariate(alpha: Any) -> float:
    return math.exp(current().exponential() / alpha)


def binomialvariate(n: int = 1, p: Any = 0.5) -> Any:
    return current().binomial(n, p)


def triangular(low: Any = 0.0, high: Any = 1.0, mode: Any = None) -> Any:
    below = 0.5 if mode is None or high == low else (mode - low) / (high - low)
    share = current().uniform()
    if share < below:
        return low + (high - low) * math.sqrt(share * below)
    return high - (high - low) * math.sqrt((1.0 - share) * (1.0 - below))


def __getattr__(name: str) -> Any:
    if name.startswith("_") or not hasattr(real.Random, name):
        raise AttributeError(f"module 'random' has no attribute {name!r}")
    if name in ("getstate", "setstate"):
        raise AttributeError(f"random.{name} cannot be used, since each trial has its own stream")
    return partial(_by_python, name)


def _by_python(name: str, *arguments: Any, **options: Any) -> Any:
    return borrowed("Random", name, arguments, options)
