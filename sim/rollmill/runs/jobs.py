"""Advancing one track: what to play next, and adding results in order."""

from collections.abc import Callable
from dataclasses import dataclass

from rollmill._errors import ConfigError
from rollmill.config.derived import Derived
from rollmill.games.metrics import Metric
from rollmill.games.model import Setup
from rollmill.games.tallies import MOST_OUTCOMES, Counts, Tally
from rollmill.parsing.names import quoted
from rollmill.runs.batches import FIRST_BATCH, last_boundary, next_checkpoint
from rollmill.runs.derived import with_derived
from rollmill.runs.ledger import Ledger, Totals, Track
from rollmill.runs.tasks import Stretch, Task

# A cell's first task is tiny, so that every cell soon has data. Later ones grow by this much.
_GROWTH = 16


@dataclass
class Goal:
    """A position to reach. `is_enough` lowers it to the first checkpoint that passes."""

    limit: int
    # It takes a checkpoint's total and the one before. While it returns None, it is asked again.
    is_enough: Callable[[Tally, Tally], bool | None] | None = None
    checked: int = 0
    # What must be counted in those trials, besides the game's metrics.
    derived: tuple[Derived, ...] = ()
    metrics: tuple[Metric, ...] = ()
    # Raises ConfigError for trials that go against what the user said of them.
    check: Callable[[Tally], None] | None = None

    def lower(self, totals: Totals, setup: Setup) -> None:
        while self.is_enough and len(totals) > 1:
            checkpoint = next_checkpoint(self.checked, setup.batch_trials)
            if checkpoint >= self.limit or checkpoint not in totals:
                break
            total = with_derived(totals[checkpoint], self.derived, self.metrics)
            if total is None or (is_enough := self.is_enough(total, totals[self.checked])) is None:
                break
            self.checked = checkpoint
            if is_enough:
                self.limit = checkpoint


class Job:
    def __init__(self, track: Track, setup: Setup, ledger: Ledger, goals: list[Goal]) -> None:
        self.track, self.setup, self.goals = track, setup, goals
        self.failure: BaseException | None = None
        self._ledger = ledger
        self._derived = tuple({each: None for goal in goals for each in goal.derived})
        self._saved = ledger.totals(track)
        # Saved trials that lack a derived metric are played again, and their totals gain it.
        self._totals = {
            position: total
            for position, saved in self._saved.items()
            if (total := with_derived(saved, self._derived, setup.metrics))
        }
        self._replayed = self._saved.keys() - self._totals.keys()
        # Positions that are saved or being played.
        self._coming = set(self._totals)
        self._opening = 0
        # Results that arrived before the ones that they follow.
        self._early: dict[Stretch, Tally] = {}
        self._first_limits, self._first_totals = {goal.limit for goal in goals}, set(self._totals)
        self._kept: set[int] = set()
        self._check(self._saved[max(self._saved)])
        self._check_goals()

    @property
    def _full(self) -> int:
        """An own game plays a trial to find this out, so it is not read before the cell's turn."""
        return self.setup.batch_trials

    @property
    def has_data(self) -> bool:
        least = min(goal.limit for goal in self.goals)
        return any(0 < position <= least for position in self._totals)

    def goals_reached(self) -> int:
        return sum(goal.limit in self._totals for goal in self.goals)

    def trials_left(self) -> int:
        """Reckon the trials still to play, if no goal is lowered."""
        limit = max(
            (goal.limit for goal in self.goals if goal.limit not in self._totals), default=0
        )
        return (limit - max(at for at in self._totals if at <= limit)) // self.track.shard.of

    def open_within(self, seconds: float) -> None:
        """Begin with part of the first batch, in a game so slow that the whole would overrun."""
        if not self.has_data:
            trials = max(1, self.setup.trials_within(seconds))
            if trials < min(FIRST_BATCH, *(goal.limit for goal in self.goals)):
                self._opening = trials

    def next_task(self, most_batches: int) -> Task | None:
        """Plan the next trials, or return None if all are planned."""
        if opening := self._opening:
            self._opening = 0
            self._coming.add(opening)
            return Task(self.track, ((0, opening),), self._derived)
        if self.failure or not (stretch := self._next_stretch(0)):
            return None
        size = min(max(FIRST_BATCH, _GROWTH * stretch[0]), most_batches * self._full)
        room = size * self.track.shard.of
        stretches: list[Stretch] = []
        while stretch := self._next_stretch(room):
            room -= stretch[1] - stretch[0]
            if stretches and room < 0:
                break
            stretches.append(stretch)
            self._coming.add(stretch[1])
        return Task(self.track, tuple(stretches), self._derived)

    def _next_stretch(self, room: int) -> Stretch | None:
        """Return at least one batch and at most `room`, without passing a checkpoint or goal."""
        limits = [goal.limit for goal in self.goals if goal.limit not in self._coming]
        if not limits:
            return None
        limit = min(limits)
        start = self._boundary(max(position for position in self._coming if position < limit))
        if start == self._boundary(limit):
            return start, limit
        furthest = self._boundary(start + max(room, self._full))
        return start, min(furthest, next_checkpoint(start, self._full), self._boundary(limit))

    def add(self, task: Task, tallies: list[Tally]) -> None:
        self._early.update(zip(task.stretches, tallies, strict=True))
        for start, end in sorted(self._early):
            if start in self._totals:
                total = self._totals[start] + self._early.pop((start, end))
                if not self._check(total):
                    return
                self._totals[end] = total
                self._ledger.include(self.track, {end: total})
                if not self._is_kept(start):
                    del self._totals[start]
                    self._coming.remove(start)
                    if start not in self._replayed:
                        del self._saved[start]
        self._check_goals()

    def _check(self, total: Tally) -> bool:
        """Tell whether a total may be kept. If not, the cell has failed."""
        try:
            if crowded := self._crowded_metric(total):
                raise ConfigError(
                    f"{quoted(crowded)} has more than {MOST_OUTCOMES:,} different texts; "
                    "return a number, which may take any value, or group them"
                )
            for goal in self.goals:
                if goal.check:
                    goal.check(total)
        except ConfigError as error:
            self.failure = error
            return False
        return True

    def _crowded_metric(self, total: Tally) -> str | None:
        binned = total.histograms if isinstance(total, Counts) else {}
        for metric in self.setup.metrics:
            # Text that looks like numbers must not pass for them in a histogram.
            is_binned_text = metric.textual and metric.name in binned
            if is_binned_text or (
                not metric.declared and len(total.seen(metric.name)) > MOST_OUTCOMES
            ):
                return metric.name
        return None

    def _positions_to_keep(self) -> set[int]:
        # A partial batch is played again in full to go on, so its start must stay too.
        partial = (at for at in self._first_totals if at != self._boundary(at))
        return self._first_limits | set(map(self._boundary, (*self._first_limits, *partial)))

    def _is_kept(self, position: int) -> bool:
        self._kept = self._kept or self._positions_to_keep()
        return (
            not position
            or position in self._kept
            or next_checkpoint(position - 1, self._full) == position
        )

    def _check_goals(self) -> None:
        for goal in self.goals:
            goal.lower(self._totals, self.setup)

    def _boundary(self, position: int) -> int:
        return last_boundary(position, self._full)
