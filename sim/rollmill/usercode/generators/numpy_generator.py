"""Stands for a NumPy `Generator`, such as `default_rng()` gives.

The functions here are both run and compiled. They draw up to a few thousand values one by one,
where the parameters are single numbers. NumPy itself draws all else, seeded by the trial.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from rollmill.usercode.current import borrowed, current

# For more, NumPy is faster than a loop in Python by more than compiling could gain.
_MOST_VALUES = 4096
_NUMBERS = (int, float, np.integer, np.floating)


def random(size: Any = None, dtype: Any = None) -> Any:
    if dtype is not None or _is_large(size):
        return _numpy("random", size, dtype or float)
    return _shaped([current().uniform() for _ in _each(size)], size, float)


def integers(
    low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: bool = False
) -> Any:
    if dtype is not None or _is_beyond(size, low, 0 if high is None else high):
        return _numpy("integers", low, high, size, dtype or int, endpoint)
    least = 0 if high is None else int(low)
    sides = int(low if high is None else high) - least + int(endpoint)
    if sides < 1:
        raise ValueError("low >= high")
    if size is None:
        return np.int64(current().die(sides) + (least - 1))
    return _shaped([current().die(sides) + (least - 1) for _ in _each(size)], size, int)


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    if _is_beyond(size, low, high):
        return _numpy("uniform", low, high, size)
    return _shaped([low + (high - low) * current().uniform() for _ in _each(size)], size, float)


def normal(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if _is_beyond(size, loc, scale):
        return _numpy("normal", loc, scale, size)
    return _shaped([current().normal(loc, scale) for _ in _each(size)], size, float)


def standard_normal(size: Any = None) -> Any:
    return normal(0.0, 1.0, size)


def lognormal(mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    if _is_beyond(size, mean, sigma):
        return _numpy("lognormal", mean, sigma, size)
    return _shaped([math.exp(current().normal(mean, sigma)) for _ in _each(size)], size, float)


def exponential(scale: Any = 1.0, size: Any = None) -> Any:
    if _is_beyond(size, scale, 0):
        return _numpy("exponential", scale, size)
    return _shaped([current().exponential(scale) for _ in _each(size)], size, float)


def standard_exponential(size: Any = None) -> Any:
    return exponential(1.0, size)


def binomial(n: Any, p: Any, size: Any = None) -> Any:
    if _is_beyond(size, n, p):
        return _numpy("binomial", n, p, size)
    return _shaped([current().binomial(int(n), p) for _ in _each(size)], size, int)


def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    if _is_beyond(size, lam, 0):
        return _numpy("poisson", lam, size)
    return _shaped([current().poisson(lam) for _ in _each(size)], size, int)


def geometric(p: Any, size: Any = None) -> Any:
    if _is_beyond(size, p, 0) or p < 1e-3:
        return _numpy("geometric", p, size)
    return _shaped([_tosses_to_heads(p) for _ in _each(size)], size, int)


def hypergeometric(ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
    if _is_beyond(size, ngood, nbad) or _is_beyond(size, nsample, 0) or nsample > _MOST_VALUES:
        return _numpy("hypergeometric", ngood, nbad, nsample, size)
    if ngood < 0 or nbad < 0 or not 0 <= nsample <= ngood + nbad:
        raise ValueError("the counts must be 0 or more, and nsample at most ngood + nbad")
    return _shaped([_good_among(ngood, nbad, nsample) for _ in _each(size)], size, int)


def choice(
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    axis: int = 0,
    shuffle: bool = True,
) -> Any:
    if axis != 0 or _is_large(size) or (p is not None and not replace):
        return _numpy("choice", a, size, replace, p, axis, shuffle)
    if p is not None and not abs(math.fsum(p) - 1.0) < 1e-7:
        raise ValueError("Probabilities do not sum to 1")
    if isinstance(a, (int, np.integer)):
        return _places(int(a), size, replace, p)
    if size is None and isinstance(a, (list, tuple)) and all(type(each) is str for each in a):
        return a[_places(len(a), size, replace, p)]
    items = np.asarray(a)
    return items[_places(len(items), size, replace, p)]


def permutation(x: Any, axis: int = 0) -> Any:
    if axis != 0 or (x if isinstance(x, (int, np.integer)) else len(x)) > _MOST_VALUES:
        return _numpy("permutation", x, axis)
    if isinstance(x, (int, np.integer)):
        return np.array(current().shuffled(range(x)), int)
    return np.asarray(x)[np.array(current().shuffled(range(len(x))), int)]


def shuffle(x: Any, axis: int = 0) -> None:
    if axis != 0 or len(x) > _MOST_VALUES:
        _numpy("shuffle", x, axis)
    else:
        # The rows of an array are views, which the first swap would overwrite.
        for place, item in enumerate(current().shuffled(x.copy())):
            x[place] = item


def _places(count: int, size: Any, replace: bool, p: Any) -> Any:
    if size is None:
        return current().choice(range(count), p)
    if replace:
        return _shaped([current().choice(range(count), p) for _ in _each(size)], size, int)
    return _shaped(current().sample(range(count), _count(size)), size, int)


def _tosses_to_heads(p: Any) -> int:
    tosses = 1
    while not current().coin(p):
        tosses += 1
    return tosses


def _good_among(good: int, bad: int, taken: int) -> int:
    found = 0
    for drawn in range(taken):
        if current().die(good + bad - drawn) <= good - found:
            found += 1
    return found


def _each(size: Any) -> range:
    return range(1 if size is None else _count(size))


def _shaped(values: list[Any], size: Any, kind: type) -> Any:
    if size is None:
        return values[0]
    array: Any = np.array(values, kind)
    return array if isinstance(size, (int, np.integer)) else array.reshape(size)


def _count(size: Any) -> int:
    count = int(size) if isinstance(size, (int, np.integer)) else math.prod(size)
    if count < 0:
        raise ValueError("negative dimensions are not allowed")
    return count


def _is_large(size: Any) -> bool:
    return size is not None and _count(size) > _MOST_VALUES


def _is_beyond(size: Any, first: Any, second: Any) -> bool:
    return not (isinstance(first, _NUMBERS) and isinstance(second, _NUMBERS)) or _is_large(size)


def _numpy(name: str, *arguments: Any, **options: Any) -> Any:
    return borrowed("Generator", name, arguments, options)


def __getattr__(name: str) -> Any:
    if (
        name[0] == "_"
        or name in ("bit_generator", "spawn")
        or not hasattr(np.random.Generator, name)
    ):
        raise AttributeError(f"{name!r} is not one of the draws of a NumPy generator")
    return partial(_numpy, name)
