import numpy as np

rng = np.random.default_rng(42)


def play(n=12, density=0.6):
    trees = rng.random((n, n)) < density
    burning = np.zeros_like(trees)
    burning[0] = trees[0]
    burnt = burning.copy()
    while burning.any():
        padded = np.pad(burning, 1)
        near = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
        burning = near & trees & ~burnt
        burnt |= burning
    return {"crossed": burnt[-1].any(), "share": burnt.sum() / max(1, np.count_nonzero(trees))}
