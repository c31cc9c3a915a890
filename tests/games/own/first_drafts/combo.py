"""Yu-Gi-Oh opening five: starters and hand traps."""

from collections import Counter

DECK = Counter(starter=9, extender=8, handtrap=9, brick=3, other=11)


def play(chance, going_second=False):
    deck = chance.deck(DECK)
    hand = Counter(deck.draw() for _ in range(6 if going_second else 5))
    return {"starters": hand["starter"], "traps": hand["handtrap"], "bricks": hand["brick"]}
