"""Hold'em on one core, with all its metrics counted, beside the equity calculator `xiapl`."""

import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import median

from xiapl import simulation
from xiapl.range import Range

from rollmill.games import find_game
from rollmill.games.model import Setup
from rollmill.games.tallies import Counts
from rollmill.sampling.streams import open_stream

ROUNDS = 15
# Asked for more deals than there are boards, xiapl would enumerate them instead.
PEER_DEALS = 500_000
# It returns the deals played and the first player's equity.
Contender = Callable[[int], tuple[int, float]]


def own(setup: Setup, seed: int) -> tuple[int, float]:
    counts = setup.play(open_stream(seed, "0", 0), setup.batch_trials)
    assert isinstance(counts, Counts)
    pots = sum(Fraction(share) * deals for share, deals in counts.hits["share:1"].items())
    return counts.trials, float(pots / counts.trials)


def peer(hands: list[str]) -> Contender | None:
    # It takes ranges for two players only.
    if len(hands) > 2:
        return None
    ranges = [Range.from_string(text) for text in hands]
    known = [each.combos()[0].mask for each in ranges if each.size() == 1]

    def play(seed: int) -> tuple[int, float]:
        options = simulation.SimulationOptions.mc_seeded(PEER_DEALS, seed)
        options.threads = 1
        if len(known) == len(ranges):
            result = simulation.calculate_equity(known, 0, options)
            equity = result.players[0].equity
        else:
            fastest = simulation.RangeEquityMode.AggregateOnly
            result = simulation.calculate_range_equity(*ranges, 0, options, fastest)
            equity = result.hero_aggregate_equity
        assert not result.exact
        return result.trials, equity

    return play


def race(contenders: list[Contender]) -> list[tuple[float, float]]:
    """Time the contenders in turn. Return each one's median rate and equity."""
    samples: list[list[tuple[float, float]]] = [[] for _ in contenders]
    for seed in range(1 + ROUNDS):
        for contender, taken in zip(contenders, samples, strict=True):
            start = time.process_time()
            deals, equity = contender(seed)
            taken.append((deals / (time.process_time() - start), equity))
    return [(median(r for r, _ in each[1:]), median(e for _, e in each)) for each in samples]


def main() -> None:
    game = find_game("holdem")
    print(f"{'workload':15}{'M/s':>7}{'equity':>9}{'xiapl M/s':>12}{'equity':>9}   times as fast")
    for name, parameters in game.benchmarks.items():
        ours = partial(own, game.prepare(game.parameters.read(parameters), Path()))
        theirs = peer(parameters["hands"])
        (rate, equity), *others = race([ours, theirs] if theirs else [ours])
        beside = (f"{r / 1e6:12.1f}{e:9.2%}   {rate / r:.1f}x" for r, e in others)
        print(f"{name:15}{rate / 1e6:7.0f}{equity:9.2%}", *beside, sep="")


if __name__ == "__main__":
    main()
