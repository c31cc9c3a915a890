"""Seconds for `rollmill formula` as a whole command, on a warm cache."""

import json
import subprocess
import sys
import time
from pathlib import Path

GAMES = Path(__file__).parents[1] / "tests/closed_forms/formula_games.py"
FIVE, TARGET = "matches == 5", "--set=strategy=target"
SEARCHES = [
    ("yahtzee-turn", FIVE, "rolls"),
    ("yahtzee-turn", FIVE, "sides", "--let=p=1/sides"),
    ("yahtzee-turn", FIVE, "sides", "--let=p=1/sides", "--set=rolls=2"),
    ("yahtzee-turn", FIVE, "rolls", TARGET),
    ("yahtzee-turn", FIVE, "sides", TARGET, "--let=q=1-1/sides"),
    ("yahtzee-turn", FIVE, "rolls,sides", TARGET, "--let=q=1-1/sides"),
    ("thumbs", "hit", "fingers", "--set=strategy=informed"),
    ("thumbs", "sd(total)", "players"),
    ("cards", "aces >= 1", "draw"),
    ("birthday", "shared", "people"),
    ("coupons", "mean(draws)", "kinds"),
    (f"{GAMES}:higher_of_two", "mean(result)", "sides"),
    (f"{GAMES}:first_to_four", "result", "p"),
    (f"{GAMES}:tennis", "result", "p"),
]


def main() -> None:
    print(f"{'game':14} {'in':12}{'seconds':>8}  {'status':10}formula")
    for game, question, variable, *flags in SEARCHES:
        command = [sys.executable, "-m", "rollmill", "formula", game, "--json", *flags]
        start = time.perf_counter()
        output = subprocess.check_output([*command, "--ask", question, "--in", variable])
        seconds, (row,) = time.perf_counter() - start, json.loads(output)
        name = game.rpartition(":")[2]
        print(f"{name:14} {variable:12}{seconds:8.1f}  {row['status']:10}{row['formula']}")


if __name__ == "__main__":
    main()
