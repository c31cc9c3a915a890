"""A bank with two tellers, as a discrete-event simulation."""

import heapq
import itertools
import random
import statistics
from collections import deque
from dataclasses import dataclass, field
from typing import Callable  # noqa: UP035


@dataclass(order=True)
class Event:
    time: float
    number: int
    action: Callable[[], None] = field(compare=False)


class Bank:
    def __init__(self, tellers):
        self.now, self.free = 0.0, tellers
        self.events, self.line, self.waits = [], deque(), []
        self.numbers = itertools.count()

    def schedule(self, delay, action):
        heapq.heappush(self.events, Event(self.now + delay, next(self.numbers), action))

    def arrive(self):
        self.line.append(self.now)
        self.schedule(random.expovariate(1.5), self.arrive)
        self.serve()

    def depart(self):
        self.free += 1
        self.serve()

    def serve(self):
        if self.free and self.line:
            self.free -= 1
            self.waits.append(self.now - self.line.popleft())
            self.schedule(random.expovariate(1.0), self.depart)

    def run(self, until):
        self.schedule(0, self.arrive)
        while self.events[0].time < until:
            event = heapq.heappop(self.events)
            self.now = event.time
            event.action()


def play(hours=30):
    bank = Bank(tellers=2)
    bank.run(hours)
    return {"wait": statistics.mean(bank.waits), "longest": max(bank.waits)}
