"""A round robin of the prisoner's dilemma, with noise."""

import random
from abc import ABC, abstractmethod
from collections import defaultdict
from itertools import combinations
from operator import itemgetter

PAYOFFS = {("C", "C"): (3, 3), ("C", "D"): (0, 5), ("D", "C"): (5, 0), ("D", "D"): (1, 1)}


class Strategy(ABC):
    def __init__(self):
        self.reset()

    def reset(self):
        self.seen = []

    @property
    def name(self):
        return self.__class__.__name__

    @abstractmethod
    def move(self): ...


class TitForTat(Strategy):
    def move(self):
        return self.seen[-1] if self.seen else "C"


class Grudger(Strategy):
    def move(self):
        return "D" if "D" in self.seen else "C"


class Gambler(Strategy):
    def __init__(self, kindness=0.5):
        super().__init__()
        self.kindness = kindness

    def move(self):
        return random.choices("CD", weights=[self.kindness, 1 - self.kindness])[0]


def noisy(move, noise):
    return {"C": "D", "D": "C"}[move] if random.random() < noise else move


def play(rounds=20, noise=0.05):
    scores = defaultdict(int)
    for a, b in combinations([TitForTat(), Grudger(), Gambler(0.7)], 2):
        a.reset(), b.reset()
        for _ in range(rounds):
            moves = tuple(noisy(player.move(), noise) for player in (a, b))
            for player, points, seen in zip((a, b), PAYOFFS[moves], reversed(moves)):  # noqa: B905
                scores[player.name] += points
                player.seen.append(seen)
    name, points = max(scores.items(), key=itemgetter(1))
    return {"winner": name, "points": points}
