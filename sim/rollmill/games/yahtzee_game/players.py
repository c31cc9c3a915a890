"""Where a policy comes from: a built-in strategy's name, or a user's table."""

import io
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.cache import Arrays, cached
from rollmill.games.yahtzee_game.policy import PackedPolicy, Policy
from rollmill.games.yahtzee_game.rules import Rules
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.cache import read_sealed, write_sealed
from rollmill.sampling.sources import module_digest

# The modules that make each built-in strategy's table.
_SOLVERS = {
    "optimal": ("solving.points",),
    "greedy": ("solving.points",),
    "perfect": ("solving.points", "solving.perfect"),
    "chase": ("custom.prelude.chase", "custom.tabulating"),
}
_LOADING = threading.RLock()
# An exact pass takes hundreds of megabytes. Play never waits for this lock.
_WORKING_OUT = threading.Lock()


@dataclass(frozen=True)
class Player:
    rules: Rules
    # The name of a built-in strategy, whose table serves every start. Or the digest of a user's
    # table, which `packed` then holds, and which covers only what its own start can reach.
    plays: str
    packed: PackedPolicy | None = field(default=None, compare=False, repr=False)

    def policy(self) -> Policy:
        with _LOADING:
            return _recent_policy(self)

    def distributions(self, start: Start) -> Arrays:
        """Return the exact chances of each metric's outcomes."""
        key = f"{self} {start} {self._code('exact.game')}"
        with _WORKING_OUT:
            if saved := read_sealed("answers", key):
                return list(np.load(io.BytesIO(saved)).values())
            from rollmill.games.yahtzee_game.exact.game import distributions

            chances, file = distributions(start, self.policy()), io.BytesIO()
            np.savez(file, *chances)
            write_sealed("answers", key, file.getvalue())
            return chances

    def futures(self) -> NDArray[np.float64]:
        """Return the points still to be expected, by card and upper total."""
        name = self._file("futures")
        if self.plays == "optimal":
            return cached(name, self._code(), self._solve)[0]
        from rollmill.games.yahtzee_game.exact.futures import futures_of

        def build() -> Mapping[str, Arrays]:
            return {name: [futures_of(self.rules, self.policy())]}

        if self.packed:
            return build()[name][0]
        return cached(name, self._code("exact.futures"), build)[0]

    def _load(self) -> Policy:
        if self.packed:
            return self.packed.unpack()
        rows, moves, first_card = cached(self._file("policy"), self._code(), self._solve)
        return Policy(rows, moves, int(first_card))

    def _solve(self) -> Mapping[str, Arrays]:
        rules, tables = self.rules, {}
        if self.plays == "chase":
            from rollmill.games.yahtzee_game.custom import asking, tabulating
            from rollmill.games.yahtzee_game.custom.prelude import chase

            functions = asking.StrategyFunctions(chase.keep, chase.box)
            policy = tabulating.tabulate_everywhere(functions, rules)
        else:
            from rollmill.games.yahtzee_game.solving import perfect, points

            if self.plays == "optimal":
                policy, futures = points.solve_optimal(rules)
                tables[self._file("futures")] = [futures]
            elif self.plays == "greedy":
                policy = points.solve_greedy(rules)
            else:
                policy = perfect.solve_perfect(rules, Player(rules, "greedy").policy())
        return {**tables, self._file("policy"): [np.asarray(part) for part in policy]}

    def _file(self, table: str) -> str:
        return f"{self.rules.name}-{self.plays}-{table}"

    def _code(self, *modules: str) -> str:
        """Return a hash of these modules and of those that made the policy."""
        used = (*_SOLVERS.get(self.plays, ()), *modules)
        return module_digest(*(f"{__package__}.{module}" for module in used))


# A cluster's worker gets a fresh copy of the player with every task.
_recent_policy = lru_cache(maxsize=4)(Player._load)
