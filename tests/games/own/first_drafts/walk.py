"""Simple random walk with NumPy."""

import numpy as np


def play(chance, steps=100):
    path = np.cumsum([chance.choice([-1, 1]) for _ in range(steps)])
    return {"end": path[-1], "peak": max(0, path.max()), "returned": (path == 0).any()}
