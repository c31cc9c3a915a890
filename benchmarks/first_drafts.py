"""Games as people first write them, on one core, beside the same files in Python with `random`.

Those that use a class or a `Counter` are also timed against a rewrite with plain variables. Run
`python benchmarks/first_drafts.py`. It exits with 1 if a target is missed.
"""

import random
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from own_games import Contender, rates
from rollmill.games import find_game
from rollmill.usercode.loading import load_file

FOLDER = Path(__file__).parents[1] / "tests" / "games" / "own" / "first_drafts"
# Times as fast as Python, on each game and as the geometric mean; and a share of a rewrite's.
LEAST, MEAN, SHARE = 20, 80, 0.5


class RandomChance:
    """`chance`, written with `random` as its user would."""

    def die(self, sides: int = 6) -> int:
        return random.randint(1, sides)

    def dice(self, n: int, sides: int = 6) -> list[int]:
        return sorted([random.randint(1, sides) for _ in range(n)])

    def coin(self, p: float = 0.5) -> bool:
        return random.random() < p

    def shuffled(self, items: Iterable[Any]) -> list[Any]:
        random.shuffle(order := list(items))
        return order

    def deck(self, counts: Mapping[Any, int]) -> "RandomDeck":
        cards: list[Any] = []
        for card, count in counts.items():
            cards += [card] * count
        return RandomDeck(cards)

    # These are bound methods already, so they are not given `self`.
    choice: Any = random.choice
    uniform: Any = random.uniform
    normal: Any = random.gauss


class RandomDeck(list[Any]):
    def draw(self) -> Any:
        return self.pop(random.randrange(len(self)))


def duel(chance: Any) -> dict[str, Any]:
    fighter, ogre, rounds = 44, 59, 0
    while fighter > 0 and ogre > 0:
        rounds += 1
        roll = chance.die(20)
        if roll == 20 or roll + 7 >= 11:
            ogre -= sum(chance.dice(2 if roll == 20 else 1, 8)) + 4
        if ogre > 0:
            roll = chance.die(20)
            if roll == 20 or roll + 6 >= 18:
                fighter -= sum(chance.dice(4 if roll == 20 else 2, 8)) + 4
    return {"winner": "fighter" if fighter > 0 else "ogre", "rounds": rounds}


def pig_bots(chance: Any) -> dict[str, Any]:
    mine, theirs, seat = 0, 0, 0
    while True:
        turn = 0
        while turn < 20 and mine + turn < 100:
            roll = chance.die()
            if roll == 1:
                turn = 0
                break
            turn += roll
        if mine + turn >= 100:
            return {"first_wins": seat == 0}
        mine, theirs, seat = theirs, mine + turn, 1 - seat


def combo(chance: Any) -> dict[str, Any]:
    deck = chance.deck({"starter": 9, "extender": 8, "handtrap": 9, "brick": 3, "other": 11})
    starters = traps = bricks = 0
    for _ in range(5):
        card = deck.draw()
        starters += card == "starter"
        traps += card == "handtrap"
        bricks += card == "brick"
    return {"starters": starters, "traps": traps, "bricks": bricks}


def widest_set(chance: Any) -> dict[str, Any]:
    counts, width, height = [0] * 11, 0, 0
    for _ in range(7):
        counts[chance.die(10)] += 1
    for face in range(1, 11):
        if counts[face] >= width:
            width, height = counts[face], face
    return {"width": width, "height": height if width > 1 else 0}


REWRITES = {each.__name__: each for each in (duel, pig_bots, combo, widest_set)}


def compiled(target: Any) -> Contender:
    game = find_game(target)
    setup = game.prepare(game.parameters.read({}), Path())
    # A run's first batch shows how its outcomes are best counted.
    setup.reach_full_speed()
    return partial(setup.play, setup.stream(0, "0", 0, 0))


def in_python(trial: Callable[[], object], trials: int) -> None:
    for _ in range(trials):
        trial()


def main() -> None:
    ratios, shares = [], []
    print(f"{'game':18}{'M/s':>8}{'x Python':>10}{'of rewrite':>12}")
    for file in [FOLDER / name for name in sys.argv[1:]] or sorted(FOLDER.glob("*.py")):
        module = load_file(file)
        has_play = hasattr(module, "play")
        trial = partial(module.play, RandomChance()) if has_play else module.trial
        contenders = {"own": compiled(str(file) if has_play else f"{file}:trial")}
        contenders["Python"] = partial(in_python, trial)
        if file.stem in REWRITES:
            contenders["rewrite"] = compiled(REWRITES[file.stem])
        measured = rates(contenders)
        ratios.append(measured["own"] / measured["Python"])
        line = f"{file.stem:18}{measured['own'] / 1e6:8.2f}{ratios[-1]:10.0f}"
        if "rewrite" in measured:
            shares.append(measured["own"] / measured["rewrite"])
            line += f"{shares[-1]:12.2f}"
        print(line, flush=True)
    least, mean, share = min(ratios), geometric_mean(ratios), min(shares, default=1)
    print(f"Against Python: at least {least:.0f}x (target {LEAST}x), ", end="")
    print(f"geometric mean {mean:.0f}x (target {MEAN}x)")
    print(f"Against the rewrites: at least {share:.2f} (target {SHARE})")
    raise SystemExit(least < LEAST or mean < MEAN or share < SHARE)


if __name__ == "__main__":
    main()
