"""A whole Yubisuma match: a correct caller withdraws a hand, and the first with none wins."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from rollmill._errors import ConfigError, key_error
from rollmill.games.advice import StrategyAdviser, StrategySheet
from rollmill.games.joint_tables import joint_chances
from rollmill.games.metrics import Metric
from rollmill.games.model import Exact, Game, Headline, ListedSetup, Records
from rollmill.games.parameters import Parameters, Switch, whole
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.games.strategies import digest_of, load_strategy
from rollmill.games.thumbs_match.best_play import SEATS, winning_chance, with_best_response
from rollmill.games.thumbs_match.exact import endings_by_winner, match_chances
from rollmill.games.thumbs_match.moves import MatchView, tabulate_moves
from rollmill.games.together import CountsTogether, Group, Together, from_whole_table
from rollmill.parsing.names import canonical
from rollmill.sampling.streams import Stream
from rollmill.sampling.weights import SPARE_BITS, pack_weights

if TYPE_CHECKING:
    from rollmill.games.thumbs_match.kernel import MatchRules

MOST_POSITIONS = 1024
# A crowd's calls have to fit in memory when they are recorded.
_LARGEST_CROWD = 2**16
_CROWD_MOVES = 2**28
STRATEGIES = {
    "mixed": "Calls the own raise plus a uniformly chosen possible total of the others",
    "informed": "Calls the own raise plus the others' likeliest total",
    "equilibrium": "For two players: the play that no other strategy can exploit",
    "optimal": "For two players: the best response to the other seat, or else the equilibrium",
}
_SOLVED_STRATEGIES = {"optimal", "equilibrium"}


class MatchParameters(Parameters):
    players: Annotated[int, whole(2, 100)] = Field(2, description="Players, who call in seat order")
    hands: Annotated[int, whole(1, 10)] = Field(2, description="Hands that each starts with")
    again: Switch = Field(False, description="Whether a correct caller calls again")
    strategy: Any = Field("mixed", description='Built in or "file.py:function"; or a list by seat')


class Match(ListedSetup, CountsTogether, StrategyAdviser):
    def __init__(self, given: MatchParameters, folder: Path) -> None:
        self.players, self.hands, self.again = given.players, given.hands, given.again
        if given.hands**given.players > MOST_POSITIONS:
            raise ConfigError(f"hands to the power of players may be at most {MOST_POSITIONS:,}")
        by_seat = isinstance(given.strategy, list | tuple)
        typed = given.strategy if by_seat else [given.strategy] * given.players
        if len(typed) != given.players:
            raise key_error("strategy", f"{len(typed)} are listed for {given.players} players")
        built_in = [canonical(each) if isinstance(each, str) else None for each in typed]
        if given.players > 2 and _SOLVED_STRATEGIES & set(built_in):
            raise key_error("strategy", "best play is solved for two players; for more, use mixed")
        optimal = [seat for seat, name in enumerate(built_in) if name == "optimal"]
        strategies = [
            load_strategy(
                "equilibrium" if seat in optimal else each, folder, "thumbs_match", STRATEGIES
            )
            for seat, each in enumerate(typed)
        ]
        self.moves = tabulate_moves(strategies, given.hands)
        if len(optimal) == 1 and "equilibrium" not in built_in:
            self.moves = with_best_response(self.moves, given.again, optimal[0])
        self.weights = pack_weights(self.moves.mixes, SPARE_BITS)
        # The chain decides where the outcomes of `calls` end, and exposes endless matches.
        self.chances = match_chances(self.moves, given.again)
        longest = len(self.chances.calls)
        lengths = (*map(str, range(1, longest)), f">={longest}")
        values = (*range(1, longest), self.chances.longest_mean)
        seats = tuple(str(seat + 1) for seat in range(given.players))
        self.metrics = (
            Metric("winner", seats),
            Metric("calls", lengths, values, open_ended=True),
        )
        names = ["optimal" if at in optimal else each.name for at, each in enumerate(strategies)]
        self._solved_seats = [s for s, name in enumerate(built_in) if name in _SOLVED_STRATEGIES]
        if given.players == 2 and "strategy" in given.model_fields_set:
            self.notes = (self._best_responses(),)
        self.params = given.in_effect() | {"strategy": names if by_seat else names[0]}
        decisions = self.moves.mixes, self.moves.mix_at.tolist()
        self.identity = self.params | {"strategy": digest_of(decisions)}
        self.headlines = (
            Headline("first caller wins", "winner == 1"),
            Headline("length", "mean(calls)"),
        )
        fitting = _CROWD_MOVES // (longest * given.players)
        self.crowd_size = min(_LARGEST_CROWD, 2 ** (fitting.bit_length() - 1))
        mean = sum(calls * float(chance) for calls, chance in enumerate(self.chances.calls, 1))
        # The more positions a crowd is spread over, the emptier its lanes.
        self.pace(round(mean) * given.players * (80 + len(self.moves.positions)) / 500)
        self.batch_trials = max(self.batch_trials, self.crowd_size)

    def _best_responses(self) -> str:
        """Say how much each seat would gain by playing its best against the other's strategy."""
        gains = []
        for seat in SEATS:
            now, best = (
                winning_chance(self.moves, self.again, seat, each) for each in (False, True)
            )
            if best > now:
                gains.append(
                    f"seat {seat + 1} would win {float(best):.4%}, a gain of "
                    f"{float(100 * (best - now)):.4g} points"
                )
        if not gains:
            return "This is an equilibrium: neither player can gain by another strategy."
        return f"With a best response (optimal) to the other's strategy, {'; '.join(gains)}."

    @property
    def has_solved_strategy(self) -> bool:
        return bool(self._solved_seats)

    def strategy_sheet(self) -> StrategySheet:
        from rollmill.games.thumbs_match.sheets import moves_table

        if self.players > 2:
            raise key_error("players", "advice is worked out for two players")
        table = moves_table(self.moves, self.again)
        gap, value = self._gap(self._solved_seats or SEATS), float(self.chances.winner[0])
        return StrategySheet(table, "winner == 1", True, True, gap, value)

    def solve(self) -> Solution:
        gap = self._gap(self._solved_seats) if self._solved_seats else None
        return replace(super().solve(), gap=gap)

    def _gap(self, seats: Sequence[int]) -> float:
        """Return the most that any of these seats could gain by a best response."""
        chance = partial(winning_chance, self.moves, self.again)
        return float(max(chance(seat, True) - chance(seat, False) for seat in seats))

    @cached_property
    def _rules(self) -> "MatchRules":
        from rollmill.games.thumbs_match.kernel import state_rules

        return state_rules(self.moves, self.weights, self.again)

    def count(self, stream: Stream, trials: int) -> list[int]:
        table = self._count(stream, trials)
        return [*table.sum(axis=1).tolist(), *table.sum(axis=0).tolist()]

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        return from_whole_table(self.metrics, trials, self._count(stream, trials), groups)

    def _count(self, stream: Stream, trials: int) -> NDArray[np.int64]:
        from rollmill.games.thumbs_match.kernel import count_matches, new_crowd

        counts = np.zeros([len(metric.outcomes) for metric in self.metrics], np.int64)
        crowd, no_trace = new_crowd(self._rules), np.zeros((0, 0), np.int16)
        count_matches(stream, trials, self.crowd_size, self._rules, crowd, counts, no_trace)
        return counts

    def record(self, stream: Stream) -> Iterator[Records]:
        from rollmill.games.thumbs_match.records import record_matches

        return record_matches(stream, self.crowd_size, self._rules, len(self.chances.calls))

    def exact(self) -> Exact:
        return {"winner": self.chances.winner, "calls": self.chances.calls}

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        table, longest = (
            endings_by_winner(self.moves, self.again, self.chances),
            self.chances.calls[-1],
        )
        return joint_chances(self.metrics, names, table, longest if type(longest) is float else 0.0)


def _favour_extremes(view: MatchView) -> dict[Any, float]:
    """A strategy as a user might write it, with chances that no small table holds."""
    raises = {0: 0.4142135623730951, view.hands: 0.5857864376269049}
    if not view.calling:
        return raises
    guesses = {0: 0.3, sum(view.others): 0.7}
    return {(own, own + guess): p * q for own, p in raises.items() for guess, q in guesses.items()}


GAME = Game(
    version=2,
    summary="A whole Yubisuma match: who wins, and after how many calls",
    parameters=MatchParameters,
    prepare=Match,
    strategies=STRATEGIES,
    benchmarks={"thumbs-match": {}, "match-user": {"strategy": _favour_extremes}},
)
