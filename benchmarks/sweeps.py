"""How long a sweep takes, with an empty cache, to play the first trial of its last cell.

Give the `sim` folder of another revision to time it in turn. One cell shows a first run's cost.
"""

import sys
from itertools import combinations
from pathlib import Path
from typing import Any

from first_run import run_cold

# It prints the seconds on the clock, and those of processor time in all its processes.
COMMAND = """
import time
from pathlib import Path

import psutil

began = time.perf_counter()
from rollmill.games import find_game
from rollmill.sampling.streams import open_stream

game = find_game({game!r})
for setup in [game.prepare(game.parameters.read(cell), Path()) for cell in {cells!r}]:
    setup.play(open_stream(0, "0", 0), 1)
this = psutil.Process()
used = sum(sum(each.cpu_times()[:2]) for each in [this, *this.children(recursive=True)])
print(time.perf_counter() - began, used)
"""
MOVES = [
    {"showing": " ".join(hand), "move": f"keep {' '.join(kept) or 'none'}"}
    for hand in ("12346", "12356", "12456", "13456")
    for size in range(5)
    for kept in combinations(hand, size)
][:100]
FILLED = {"ones": 3, "twos": 6, "threes": 12, "fives": 15, "sixes": 18, "chance": 24}
FILLED |= {"three-of-a-kind": 26, "four-of-a-kind": 24, "full-house": 25}
OWN = {"strategy": str(Path(__file__).resolve().parents[1] / "strategies" / "yahtzee_game.py")}
SWEEPS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "One cell of craps": ("craps", [{}]),
    "100 cells of risk": (
        "risk",
        [{"attackers": a, "defenders": d} for a in range(1, 11) for d in range(1, 11)],
    ),
    "100 moves of yahtzee-turn": ("yahtzee-turn", MOVES),
    "100 moves of yahtzee-game with four boxes open, by a strategy in a file": (
        "yahtzee-game",
        [move | OWN | {"filled": FILLED} for move in MOVES],
    ),
    "10 moves of the same with an empty card": ("yahtzee-game", [m | OWN for m in MOVES[:10]]),
}


def seconds(game: str, cells: list[dict[str, Any]], source: str | None = None) -> list[float]:
    printed = run_cold(["-c", COMMAND.format(game=game, cells=cells)], source)[1]
    return list(map(float, printed.split()))


def main() -> None:
    for name, sweep in SWEEPS.items():
        clock, processor = seconds(*sweep)
        print(f"{name}: {clock:.2f} s, and {processor:.2f} s of processor time.", flush=True)
        for source in sys.argv[1:]:
            other = seconds(*sweep, source)
            ratios = f"{other[0] / clock:.1f} and {other[1] / processor:.1f}"
            print(f"  That is {ratios} times as fast as {source}.", flush=True)


if __name__ == "__main__":
    main()
