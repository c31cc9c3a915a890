"""Stands for the module `numpy.random`, and for any `RandomState`: NumPy's older interface."""

import sys
from functools import partial
from typing import Any

import numpy as np

from rollmill.usercode.current import borrowed
from rollmill.usercode.generators import numpy_generator
from rollmill.usercode.generators.numpy_generator import integers, random, standard_normal

# These are called alike in both of NumPy's interfaces.
_SHARED = [
    "binomial",
    "choice",
    "exponential",
    "geometric",
    "hypergeometric",
    "lognormal",
    "normal",
]
_SHARED += ["permutation", "poisson", "shuffle", "standard_exponential", "uniform"]
globals().update({name: getattr(numpy_generator, name) for name in _SHARED})
_THIS = sys.modules[__name__]


def default_rng(seed: Any = None) -> Any:
    return numpy_generator


def RandomState(seed: Any = None) -> Any:
    return _THIS


def seed(seed: Any = None) -> None:
    """Do nothing, since a seed of the script's own would make all trials alike."""


Generator = default_rng
MT19937 = PCG64 = PCG64DXSM = Philox = SFC64 = SeedSequence = seed
random_sample = sample = ranf = random


def rand(*shape: int) -> Any:
    return random(_as_size(shape))


def randn(*shape: int) -> Any:
    return standard_normal(_as_size(shape))


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Any:
    drawn = integers(low, high, size, dtype)
    return int(drawn) if dtype is None and isinstance(drawn, np.integer) else drawn


def _as_size(shape: tuple[int, ...]) -> Any:
    return None if len(shape) == 0 else shape[0] if len(shape) == 1 else shape


def _by_numpy(name: str, *arguments: Any, **options: Any) -> Any:
    return borrowed("RandomState", name, arguments, options)


def __getattr__(name: str) -> Any:
    if name[0] == "_" or name.endswith("_state") or not hasattr(np.random.RandomState, name):
        raise AttributeError(f"{name!r} is not one of the draws of numpy.random")
    return partial(_by_numpy, name)
