"""How much of its speed each game keeps while it counts a few questions about several metrics.

Both speeds are taken in one process, on one core, from the same batches. The goal is at least half.
"""

import time
from typing import Any

from rollmill.config.plans import read_plan
from rollmill.runs.derived import play_derived

_SECONDS = 0.4


def two_dice(chance: Any) -> dict[str, int]:
    return {"mine": chance.die(), "theirs": chance.die()}


def two_floats(chance: Any) -> dict[str, float]:
    return {"mine": chance.die(10**12) / 5e11, "theirs": chance.die(10**12) / 1e12}


_CARDS = {"aces": "count(ace)", "hearts": "count(hearts)", "faces": "count(face) >= 2"}
_DUEL = ["mine > theirs", "mean(mine - theirs) given mine >= 1", "correlation(mine, theirs)"]
_TURN = ["matches >= 4 and reached-on == never", "mean(matches) given reached-on != 1"]
_CASES: dict[str, tuple[Any, dict[str, Any], list[str]]] = {
    "cards": ("cards", {"events": _CARDS}, ["aces >= 1 and hearts >= 2", "faces given aces == 0"]),
    "holdem": ("holdem", {}, ["hand:1 > hand:2", "mean(share:1) given hand:2 >= flush"]),
    "lottery": ("lottery", {"prizes": {"4": 10}}, ["payout == 0 and tier != none"]),
    "thumbs": ("thumbs", {"players": 5}, ["hit given total >= 5", "correlation(hit, total)"]),
    "thumbs-match": ("thumbs-match", {}, ["mean(calls) given winner == 1"]),
    "yahtzee-turn": ("yahtzee-turn", {}, _TURN),
    "yahtzee-turn, optimal": ("yahtzee-turn", {"strategy": "optimal"}, _TURN),
    "yahtzee-game": (
        "yahtzee-game",
        {"strategy": "greedy"},
        ["score >= 200 given upper-bonus", "correlation(score, yahtzees)"],
    ),
    "risk": ("risk", {}, ["mean(attackers-left) given win", "attackers-left > defenders-left"]),
    "own, two dice": (two_dice, {}, _DUEL),
    "own, two floats": (two_floats, {}, _DUEL),
}


def nanoseconds_a_trial(target: Any, settings: dict[str, Any], ask: list[str]) -> list[float]:
    plan = read_plan(target, {"ask": ask, "trials": 1}, settings)
    setup, entry = plan.entry_setups[0], plan.entries[0]
    setup.reach_full_speed()
    times = []
    for derived in (), entry.derived:
        play_derived(setup, derived, setup.stream(0, entry.cell.id, 0, 0), 4096)
        best, began = float("inf"), time.process_time()
        while time.process_time() - began < _SECONDS:
            start = time.process_time()
            play_derived(setup, derived, setup.stream(0, entry.cell.id, 0, 0), setup.batch_trials)
            best = min(best, time.process_time() - start)
        times.append(1e9 * best / setup.batch_trials)
    return times


def main() -> None:
    print(f"{'game':<24}{'ns alone':>10}{'ns jointly':>12}{'speed kept':>12}")
    for name, case in _CASES.items():
        alone, jointly = nanoseconds_a_trial(*case)
        print(f"{name:<24}{alone:>10.2f}{jointly:>12.2f}{alone / jointly:>12.0%}", flush=True)


if __name__ == "__main__":
    main()
