"""Can't Stop: chance that a roll advances one of three columns, and rolls survived."""

from itertools import combinations


def play(chance, columns=[6, 7, 8]):  # noqa: B006
    survived = 0
    while True:
        dice = chance.dice(4)
        sums = {a + b for a, b in combinations(dice, 2)}
        if not sums & set(columns):
            return {"survived": survived}
        survived += 1
