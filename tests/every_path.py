"""A game's chances by walking its paths one by one, with nothing merged."""

from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple


class Ended(Exception):
    def __init__(self, forks):
        self.forks = forks


class Walker:
    """A `chance` that follows one path, written without regard to the product's."""

    def __init__(self, path):
        self.path, self.at, self.p = path, 0, Fraction(1)

    def pick(self, weights):
        if self.at == len(self.path):
            raise Ended(len(weights))
        taken = self.path[self.at]
        self.at += 1
        self.p *= Fraction(weights[taken]) / sum(map(Fraction, weights))
        return taken

    def die(self, sides=6):
        return self.pick([1] * sides) + 1

    def dice(self, n, sides=6):
        return tuple(sorted(self.die(sides) for _ in range(n)))

    def coin(self, p=0.5):
        return self.pick([p, 1 - p]) == 0

    def choice(self, items, weights=None):
        return list(items)[self.pick(weights or [1] * len(items))]

    def shuffled(self, items):
        # By identity, since items that are equal may still differ, as 1 and True do.
        items = list(items)
        deck, by_identity = self.deck(map(id, items)), {id(item): item for item in items}
        return [by_identity[deck.draw()] for _ in items]

    def deck(self, cards):
        return Pile(self, cards)

    def given(self, condition):
        if not condition:
            raise Ended(0)


class Pile(list):
    def __init__(self, walker, cards):
        super().__init__(cards)
        self.walker = walker

    def draw(self):
        kinds = list(dict.fromkeys(self))
        card = kinds[self.walker.pick([self.count(kind) for kind in kinds])]
        self.remove(card)
        return card

    def put_back(self, card):
        self.append(card)


class Walk(NamedTuple):
    # By metric and outcome, the chance of a trial that is counted and has it.
    chances: dict
    counted: Fraction
    unwalked: Fraction


def walked(play, most_paths=10**5):
    chances, counted, unwalked = defaultdict(Counter), Fraction(0), Fraction(0)
    paths = [()]
    for path in paths:
        walker = Walker(path)
        try:
            returned = play(walker)
        except Ended as ending:
            if len(paths) < most_paths:
                paths += [(*path, taken) for taken in range(ending.forks)]
            elif ending.forks:
                unwalked += walker.p
            continue
        counted += walker.p
        for metric, value in (returned if type(returned) is dict else {"result": returned}).items():
            chances[metric][named(value)] += walker.p
    return Walk(chances, counted, unwalked)


def named(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def assert_agrees(solution, walk):
    """Each chance lies between what the walk found, and that plus all that it left unwalked."""
    condition = 1 if solution.condition is None else solution.condition
    assert solution.distributions.keys() == walk.chances.keys(), solution.obstacle
    for metric, distribution in solution.distributions.items():
        slack = 1e-12 if distribution.dropped or isinstance(condition, float) else 0
        for outcome in {*distribution.chances, *walk.chances[metric]}:
            least = walk.chances[metric][outcome]
            chance = distribution.chances.get(outcome, 0) * condition
            assert least - slack <= chance <= least + walk.unwalked + slack, (metric, outcome)
