"""Where a policy comes from: a built-in strategy's name, or a user's table."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rollmill.games.yahtzee_game.cache import Arrays, cached
from rollmill.games.yahtzee_game.policy import PackedPolicy, Policy
from rollmill.games.yahtzee_game.rules import Rules

_LOCK = threading.RLock()


@dataclass(frozen=True)
class Player:
    rules: Rules
    # The name of a built-in strategy, or the digest of a user's table, which `packed` then holds.
    plays: str
    packed: PackedPolicy | None = field(default=None, compare=False, repr=False)

    def policy(self) -> Policy:
        with _LOCK:
            return _recent_policy(self)

    def distributions(self) -> Arrays:
        """Return the exact chances of each metric's outcomes."""
        with _LOCK:
            return cached(f"{self.rules.name}-{self.plays}-exact", self._work_out_distributions)

    def _work_out_distributions(self) -> Arrays:
        from rollmill.games.yahtzee_game.exact.game import distributions

        return distributions(self.rules, self.policy())


# A cluster's worker gets a fresh copy of the player with every task.
@lru_cache(maxsize=4)
def _recent_policy(player: Player) -> Policy:
    if player.packed is not None:
        return player.packed.unpack()

    def build() -> Arrays:
        return [np.asarray(part) for part in _solve(player.rules, player.plays)]

    rows, moves, first_card = cached(f"{player.rules.name}-{player.plays}-policy", build)
    return Policy(rows, moves, int(first_card))


def _solve(rules: Rules, strategy: str) -> Policy:
    if strategy == "chase":
        from rollmill.games.yahtzee_game.custom import asking, chase, tabulating

        return tabulating.tabulate(asking.compile_strategy(chase.keep, chase.box, rules), rules)

    from rollmill.games.yahtzee_game.solving import perfect, points

    if strategy == "perfect":
        return perfect.solve_perfect(rules, Player(rules, "greedy").policy())
    return points.solve_optimal(rules) if strategy == "optimal" else points.solve_greedy(rules)
