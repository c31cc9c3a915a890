"""Own games on one core, beside the same rules in Python with `random` and in textbook Numba.

Run `python benchmarks/own_games.py`. It exits with 1 if a target is missed.
"""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from numba import njit

from rollmill._paths import bundled
from rollmill.games import find_game
from rollmill.games.model import Setup
from rollmill.sampling.streams import open_stream
from rollmill.usercode.loading import load_file

ROUNDS = 9
SAMPLE_SECONDS = 0.03
# Times as fast: on each game, and as the geometric mean.
TARGETS = {"Python": (100, 200), "Numba": (1, 4)}
BLACKJACK_TARGET = 5e6
LEADS_TO = load_file(bundled("games") / "snakes_and_ladders.py").LEADS_TO
Contender = Callable[[int], object]


def craps(_: Any) -> int:
    point = random.randint(1, 6) + random.randint(1, 6)
    if point in (2, 3, 7, 11, 12):
        return int(point in (7, 11))
    while True:
        total = random.randint(1, 6) + random.randint(1, 6)
        if total == point or total == 7:
            return int(total == point)


def risk(_: Any) -> int:
    attackers = defenders = 10
    while attackers > 0 and defenders > 0:
        attack = sorted([random.randint(1, 6) for _ in range(min(3, attackers))])
        defence = sorted([random.randint(1, 6) for _ in range(min(2, defenders))])
        for place in range(1, min(len(attack), len(defence)) + 1):
            if attack[-place] > defence[-place]:
                defenders -= 1
            else:
                attackers -= 1
    return attackers


def snakes(leads_to: Any) -> int:
    square = turns = 0
    while square < 100:
        turns += 1
        reached = square + random.randint(1, 6)
        if reached <= 100:
            square = leads_to[reached]
    return turns


def coupons(_: Any) -> int:
    owned = [False] * 6
    missing, draws = 6, 0
    while missing > 0:
        coupon = random.randint(0, 5)
        draws += 1
        missing -= not owned[coupon]
        owned[coupon] = True
    return draws


def four_dice(_: Any) -> int:
    return sum(sorted([random.randint(1, 6) for _ in range(4)])[1:])


GAMES: dict[str, tuple[Callable[[Any], int], str, dict[str, int]]] = {
    "craps": (craps, "craps", {}),
    "risk": (risk, "risk", {}),
    "snakes": (snakes, "snakes-and-ladders", {}),
    "coupons": (coupons, "coupons", {}),
    "four-dice": (four_dice, "dice-pool", {"dice": 4, "keep-highest": 3}),
}


def counting(trial: Callable[[Any], int]) -> Callable[[Any, Any, int], None]:
    def count(board: Any, counts: Any, trials: int) -> None:
        for _ in range(trials):
            counts[trial(board)] += 1

    return count


def compiled(name: str, parameters: dict[str, int]) -> Contender:
    game = find_game(name)
    setup: Setup = game.prepare(game.parameters.read(parameters), Path())
    setup.reach_full_speed()
    return partial(setup.play, open_stream(0, "0", 0))


def rates(contenders: dict[str, Contender]) -> dict[str, float]:
    """Time the contenders in turn, so that a slow spell falls on all, and take medians."""
    trials = dict.fromkeys(contenders, 100)
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(3 + ROUNDS):
        for name, contender in contenders.items():
            start = time.process_time()
            contender(trials[name])
            samples[name].append(trials[name] / (time.process_time() - start))
            trials[name] = max(100, int(samples[name][-1] * SAMPLE_SECONDS))
    return {name: median(own[-ROUNDS:]) for name, own in samples.items()}


def main() -> None:
    ratios: dict[str, list[float]] = {who: [] for who in TARGETS}
    print(f"{'game':12}{'M/s':>8}   times as fast as (M/s)")
    for name, (trial, game, parameters) in GAMES.items():
        textbook = njit(counting(njit(trial)))
        measured = rates(
            {
                "rollmill": compiled(game, parameters),
                "Python": partial(counting(trial), LEADS_TO, [0] * 10_000),
                "Numba": partial(textbook, np.array(LEADS_TO), np.zeros(10_000, np.int64)),
            }
        )
        own = measured.pop("rollmill")
        for who, rate in measured.items():
            ratios[who].append(own / rate)
        others = (f"{who} {own / rate:,.1f}x ({rate / 1e6:.3g})" for who, rate in measured.items())
        print(f"{name:12}{own / 1e6:8.1f}   {', '.join(others)}")
    blackjack = rates({"rollmill": compiled("blackjack", {})})["rollmill"]
    print(f"{'blackjack':12}{blackjack / 1e6:8.1f}")
    is_met = blackjack >= BLACKJACK_TARGET
    for who, (least, mean) in TARGETS.items():
        lowest, middle = min(ratios[who]), geometric_mean(ratios[who])
        print(f"Against {who}: at least {lowest:.1f}x (target {least}x), ", end="")
        print(f"geometric mean {middle:.1f}x (target {mean}x)")
        is_met &= lowest >= least and middle >= mean
    raise SystemExit(not is_met)


if __name__ == "__main__":
    main()
