"""One Roll Engine: widest set in a pool of d10."""

from collections import Counter


def play(chance, pool=7):
    counts = Counter(chance.die(10) for _ in range(pool))
    width, height = max((n, face) for face, n in counts.items())
    return {"width": width, "height": height if width > 1 else 0}
