"""Two-player Pig to 100, with pluggable bots."""

from abc import ABC, abstractmethod


class Strategy(ABC):
    @abstractmethod
    def roll_again(self, mine, theirs, turn): ...


class HoldAt(Strategy):
    def __init__(self, n):
        self.n = n

    def roll_again(self, mine, theirs, turn):
        return turn < self.n and mine + turn < 100


def play(chance, hold_a=20, hold_b=20):
    bots = [HoldAt(hold_a), HoldAt(hold_b)]
    scores = [0, 0]
    seat = 0
    while True:
        turn = 0
        while bots[seat].roll_again(scores[seat], scores[1 - seat], turn):
            roll = chance.die()
            if roll == 1:
                turn = 0
                break
            turn += roll
        scores[seat] += turn
        if scores[seat] >= 100:
            return {"first_wins": seat == 0}
        seat = 1 - seat
