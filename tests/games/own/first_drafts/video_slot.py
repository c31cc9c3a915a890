"""5x3 video slot, five lines, wilds; 3+ scatters give 8 free spins at x2, which retrigger. Win in bets."""  # noqa: E501

from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
strips = pd.read_csv(HERE / "reels.csv")
REELS = [strips[c].tolist() for c in strips]
PAYS = pd.read_csv(HERE / "paytable.csv", index_col="symbol").rename(columns=int).to_dict("index")
LINES = [(1, 1, 1, 1, 1), (0, 0, 0, 0, 0), (2, 2, 2, 2, 2), (0, 1, 2, 1, 0), (2, 1, 0, 1, 2)]


def line_win(symbols):
    first = next((s for s in symbols if s != "W"), "A")
    n = 0
    for s in symbols:
        if s not in (first, "W"):
            break
        n += 1
    return PAYS.get(first, {}).get(n, 0)


def spin(chance):
    stops = [chance.die(len(reel)) - 1 for reel in REELS]
    window = [[reel[(stop + r) % len(reel)] for r in range(3)] for reel, stop in zip(REELS, stops)]  # noqa: B905
    win = sum(line_win([window[i][row] for i, row in enumerate(line)]) for line in LINES)
    return win, sum(col.count("S") for col in window)


def play(chance, free_spins=8):
    win, scatters = spin(chance)
    left = free_spins if scatters >= 3 else 0
    bonus = left > 0
    while left:
        w, scatters = spin(chance)
        win += 2 * w
        left += (free_spins if scatters >= 3 else 0) - 1
    return {"rtp": win / len(LINES), "hit": win > 0, "bonus": bonus}
