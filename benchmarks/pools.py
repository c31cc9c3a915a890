"""Seconds to solve dice pools and hands of cards exactly, beside icepool.

Each problem is plain Python for rollmill, and icepool's own calls for icepool. Both get fresh
caches and their best of three tries, and their means must agree. rollmill's time is given whole,
and also without compiling, which is all that comes before any draw: reading the function, analysing
it, grouping its steps into stages and assembling their code.
"""

import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from rollmill.solver.budget import Budget
from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.running.assembling import Assembler
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.staging import StagedGame
from rollmill.solver.solving import LoweredGame, StepSolver

PACK = [(rank, suit) for rank in range(2, 15) for suit in "SHDC"]
TRIES = 3


def drop_both_ends(chance: Any) -> Any:
    return sum(chance.dice(12, 12)[2:-2])


def exploding(chance: Any) -> int:
    total = 0
    for _ in range(4):
        roll = chance.die(10)
        total += roll
        if roll < 10:
            break
    return total


def keep_exploding(chance: Any) -> Any:
    return sum(sorted(exploding(chance) for _ in range(7))[-3:])


def longest_suit(chance: Any) -> Any:
    deck = chance.deck(PACK)
    suits = [deck.draw()[1] for _ in range(13)]
    return max(suits.count(suit) for suit in "SHDC")


def longest_straight(chance: Any) -> Any:
    deck = chance.deck(dict.fromkeys(range(13), 4))
    ranks = {deck.draw() for _ in range(7)}
    best = run = 0
    for rank in range(13):
        run = run + 1 if rank in ranks else 0
        best = max(best, run)
    return best


def two_hands(chance: Any) -> Any:
    deck = chance.shuffled(list(range(1, 14)) * 4)
    return max(0, sum(deck[:3]) - sum(deck[3:6]))


def second_best_ability(chance: Any) -> Any:
    return sorted(sum(chance.dice(4)[1:]) for _ in range(6))[-2]


def mixed_pool(chance: Any) -> Any:
    rolls = [chance.die(sides) for sides in (4, 6, 8, 8, 10, 12, 12)]
    return sum(sorted(roll for roll in rolls if roll > 1)[-2:])


def hits(chance: Any, dice: int) -> Any:
    return sum(die >= 5 for die in chance.dice(dice))


def opposed_hits(chance: Any) -> Any:
    return max(0, hits(chance, 14) - hits(chance, 10))


def risk_battle(chance: Any) -> Any:
    attackers, defenders = 12, 10
    while attackers and defenders:
        attack = sorted(chance.dice(min(attackers, 3)), reverse=True)
        defence = sorted(chance.dice(min(defenders, 2)), reverse=True)
        for mine, yours in zip(attack, defence):  # noqa: B905
            if mine > yours:
                defenders -= 1
            else:
                attackers -= 1
    return attackers


def hundred_dice(chance: Any) -> Any:
    return sum(chance.dice(100))


def ten_again(chance: Any) -> Any:
    dice, successes = 8, 0
    while dice:
        roll = chance.die(10)
        successes += roll >= 8
        dice -= roll != 10
    return successes


def widest_set(chance: Any) -> Any:
    dice = chance.dice(10, 10)
    return max(dice.count(face) for face in dice)


def in_icepool(name: str) -> Any:
    from icepool import Again, Deck, Die, MultisetEvaluator, Pool, d, d6, d10, d12, map  # type: ignore[import-untyped]

    class Lead(MultisetEvaluator):  # type: ignore[misc]
        def next_state(self, state: Any, order: Any, rank: int, counts: Any) -> Any:
            return (state or 0) + rank * (counts[0] - counts[1])

    @cache
    def attackers_wins(attack: int, defence: int) -> Any:
        def wins(mine: Any, yours: Any) -> int:
            return sum(a > b for a, b in zip(mine[::-1], yours[::-1], strict=False))

        return map(wins, d6.pool(attack).expand(), d6.pool(defence).expand(), star=False)

    def risk_round(attackers: int, defenders: int) -> Any:
        if not (attackers and defenders):
            return attackers, defenders
        pairs = min(attackers, defenders, 2)
        wins = attackers_wins(min(attackers, 3), min(defenders, 2))
        return wins.map(lambda won: (attackers - pairs + won, defenders - won))

    spellings: dict[str, Callable[[], Any]] = {
        "drop_both_ends": lambda: d12.pool(12)[2:-2].sum(),
        "keep_exploding": lambda: d10.explode(depth=3).highest(7, 3),
        "longest_suit": lambda: Deck(range(4), times=13).deal(13).largest_count(),
        "longest_straight": lambda: Deck(range(13), times=4).deal(7).largest_straight(),
        "two_hands": lambda: Lead()(Deck(range(1, 14), times=4).deal((3, 3))).clip(0, None),
        "second_best_ability": lambda: d6.highest(4, 3).pool(6)[-2],
        "mixed_pool": lambda: (
            Pool([d(sides).map({1: 0}) for sides in (4, 6, 8, 8, 10, 12, 12)]).highest(2).sum()
        ),
        "opposed_hits": lambda: (14 @ (d6 >= 5) - 10 @ (d6 >= 5)).clip(0, None),
        "risk_battle": lambda: map(risk_round, Die([(12, 10)]), repeat="inf").marginals[0],
        "hundred_dice": lambda: 100 @ d6,
        "ten_again": lambda: 8 @ Die([0] * 7 + [1, 1, 1 + Again], again_depth=6, again_end=0),
        "widest_set": lambda: d10.pool(10).largest_count(),
    }
    return spellings[name]


PROBLEMS = (
    *(drop_both_ends, keep_exploding, longest_suit, longest_straight, two_hands),
    *(second_best_ability, mixed_pool, opposed_hits, risk_battle, hundred_dice, ten_again),
    widest_set,
)


def time_icepool() -> None:
    for play in PROBLEMS:
        solve = in_icepool(play.__name__)
        start = time.process_time()
        die = solve()
        print(time.process_time() - start, float(die.mean()))


def time_rollmill() -> None:
    compiling: list[float] = []

    def timed(build: Callable[..., None]) -> Callable[..., None]:
        def built(*arguments: Any) -> None:
            start = time.process_time()
            build(*arguments)
            compiling.append(time.process_time() - start)

        return built

    for stage in LoweredGame, ProgramSlice, StateSlots, StagedGame, Assembler:
        stage.__init__ = timed(stage.__init__)  # type: ignore[method-assign]
    for play in PROBLEMS:
        compiling.clear()
        solver, start = StepSolver(play, {}, Budget()), time.process_time()
        found = solver.returns(solver.keys())
        whole = time.process_time() - start
        returns: list[tuple[Any, int]] = found.returns
        mean = sum(value * weight for value, weight in returns) / found.total
        print(whole - sum(compiling), mean, whole)


def in_a_fresh_process(which: str) -> list[str]:
    return subprocess.check_output([sys.executable, __file__, which], text=True).splitlines()


def best_of(tries: Iterable[list[str]]) -> list[list[float]]:
    return [
        min([float(x) for x in line.split()] for line in own) for own in zip(*tries, strict=True)
    ]


def main() -> None:
    print(f"{'problem':22}{'icepool':>9}{'solving':>9}{'ratio':>7}{'with compiling':>16}")
    # In turn, so that a slow spell of the machine falls on both.
    turns = [(in_a_fresh_process("icepool"), in_a_fresh_process("rollmill")) for _ in range(TRIES)]
    theirs, ours = map(best_of, zip(*turns, strict=True))
    ratios, whole_ratios = [], []
    for play, (peer, their_mean), (seconds, mean, whole) in zip(
        PROBLEMS, theirs, ours, strict=True
    ):
        if not math.isclose(mean, their_mean, rel_tol=1e-5):
            raise SystemExit(f"{play.__name__}: the means differ: {mean} and {their_mean}")
        ratios.append(seconds / peer)
        whole_ratios.append(whole / peer)
        print(f"{play.__name__:22}{peer:9.4f}{seconds:9.4f}{ratios[-1]:7.2f}{whole:16.4f}")
    solving, whole = map(statistics.geometric_mean, (ratios, whole_ratios))
    print(f"geometric mean of the ratios: {solving:.2f}, or {whole:.2f} with compiling")


if __name__ == "__main__":
    {"icepool": time_icepool, "rollmill": time_rollmill, "": main}["".join(sys.argv[1:])]()
