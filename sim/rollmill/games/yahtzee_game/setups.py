"""The game as the rest of the program sees it, counted plainly or by splitting."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from rollmill._errors import ConfigError
from rollmill.games.advice import Advice, Adviser
from rollmill.games.metrics import Metric
from rollmill.games.model import Coded, Exact, Headline, ListedSetup, Records, Setup
from rollmill.games.opening_parameters import require_opening
from rollmill.games.solutions import Distribution, Solution
from rollmill.games.tallies import Counts, Replicates
from rollmill.games.together import (
    CountsTogether,
    Group,
    JointCounts,
    Together,
)
from rollmill.games.yahtzee_game.advice import expected_scores, legal_moves
from rollmill.games.yahtzee_game.policy import Policy
from rollmill.games.yahtzee_game.rules import LOWEST_SCORE, PERFECT_SCORE
from rollmill.games.yahtzee_game.start import Start
from rollmill.games.yahtzee_game.strategies import GameStrategy
from rollmill.sampling.streams import Stream


class _WholeGame(Setup, Adviser):
    batch_trials = 2**17

    def __init__(self, start: Start, strategy: GameStrategy) -> None:
        self.params = {"rules": start.rules.name, "strategy": strategy.name, "method": self.method}
        self.params |= start.params
        self.identity = {**self.params, "strategy": strategy.player.plays}
        self._start, self._player, self._player_after = start, strategy.player, strategy.after

    def __getstate__(self) -> dict[str, Any]:
        local = ("_policy", "_player_after")
        return {key: value for key, value in vars(self).copy().items() if key not in local}

    @cached_property
    def _policy(self) -> Policy:
        return self._player.policy()

    def advise(self) -> Advice:
        opening = require_opening(self._start.opening)
        player = self._player_after(legal_moves(self._start, opening))
        scores = expected_scores(self._start, opening, player)
        return Advice(
            {str(move): score for move, score in scores.items()},
            measure="expected final score",
            is_chance=False,
            strategy=self.params["strategy"],
        )


class PlainGame(_WholeGame, ListedSetup, CountsTogether):
    default_trials = 10**7
    headlines = (Headline("mean score", "mean(score)"),)

    def __init__(self, start: Start, strategy: GameStrategy) -> None:
        super().__init__(start, strategy)
        rules = start.rules
        boxes = zip(rules.boxes, rules.box_points, strict=True)
        self.metrics = (
            Metric.numeric("score", range(LOWEST_SCORE, rules.top_score + 1)),
            Metric.numeric("yahtzees", range(len(rules.boxes) + 1)),
            Metric.yes_no("upper-bonus"),
            *(Metric.numeric(f"box:{name}", points) for name, points in boxes),
        )

    def count(self, stream: Stream, trials: int) -> list[int]:
        from rollmill.games.yahtzee_game.playing.counting import count_games

        return count_games(stream, self._start, self._policy, trials)

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        from rollmill.games.yahtzee_game.playing.counting import count_games, outcomes_in

        wanted = {name for group in groups for name in group}
        parts: dict[int, list[Any]] = {
            at: [] for at, each in enumerate(self.metrics) if each.name in wanted
        }

        def look(block: Any, games: int) -> None:
            for metric, own in parts.items():
                own.append(outcomes_in(block, games, self._start, metric))

        counts = count_games(stream, self._start, self._policy, trials, look)
        columns = {
            self.metrics[at].name: Coded(np.concatenate(own), self.metrics[at].outcomes)
            for at, own in parts.items()
        }
        joint = {
            group: [
                JointCounts.of_rows(
                    {name: columns[name] for name in group}, np.ones(trials, np.int64)
                )
            ]
            for group in groups
        }
        return Together(Counts.in_order(self.metrics, trials, counts), joint)

    def record(self, stream: Stream) -> Iterator[Records]:
        from rollmill.games.yahtzee_game.playing.recording import record_games

        return record_games(stream, self._start, self._policy)

    def exact(self) -> Exact:
        metrics = zip(self.metrics, self._player.distributions(self._start), strict=True)
        return {metric.name: chances.tolist() for metric, chances in metrics}


class PerfectGameBySplitting(_WholeGame):
    method = "splitting"
    default_trials = 2 * 10**7
    metrics = (Metric("score", (str(PERFECT_SCORE),)),)

    def __init__(self, start: Start, strategy: GameStrategy) -> None:
        super().__init__(start, strategy)
        if start.spoilt:
            self.notes = (f"{PERFECT_SCORE} is out of reach from this position: its chance is 0.",)

    def play(self, stream: Stream, trials: int) -> Replicates:
        """Spend the whole batch on one replicate: the larger it is, the nearer to normal."""
        from rollmill.games.yahtzee_game.playing.splitting import estimate_perfect

        if not trials:
            return Replicates()
        estimate = estimate_perfect(stream, self._start, self._policy, trials)
        return Replicates.single(trials, self.metrics[0], [estimate])

    def record(self, stream: Stream) -> Iterator[Records]:
        raise ConfigError('splitting has no records; use method = "plain" for those')

    def solve(self) -> Solution:
        scores = self._player.distributions(self._start)[0]
        chance = float(scores[PERFECT_SCORE - LOWEST_SCORE])
        return Solution({"score": Distribution({str(PERFECT_SCORE): chance})})
