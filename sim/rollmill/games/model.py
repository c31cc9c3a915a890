"""What a game gives the rest of the program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Metric
from rollmill.games.objective import Objective
from rollmill.games.parameters import Parameters
from rollmill.games.solutions import SKIPPED, Distribution, JointDistribution, Probability, Solution
from rollmill.games.tallies import Counts, Tally
from rollmill.sampling.streams import Stream, open_stream
from rollmill.solver.budget import Allowance

Exact: TypeAlias = Mapping[str, Sequence[Probability]]


class Coded(NamedTuple):
    """A column of text, as positions in a list of names."""

    codes: NDArray[Any]
    names: Sequence[str]


class Ragged(NamedTuple):
    """A column of lists: their entries end to end, and each innermost list's length."""

    values: NDArray[Any]
    # One row a trial. Further axes are outer lists.
    lengths: NDArray[Any]


Records: TypeAlias = Mapping[str, NDArray[Any] | Coded | Ragged]
# The column that says which trials met the game's condition. No metric has an empty name.
COUNTED = ""


class Headline(NamedTuple):
    """A figure that opens a game's output when the user has asked nothing."""

    name: str
    # As `ask` takes it.
    question: str
    # Figures with a row are laid out as a table, such as a line for each player.
    row: str = ""
    # Whether a mean is shown as a percentage.
    percent: bool = False


class Setup(ABC):
    """A game with its parameters resolved: a cheap description, to be compiled, played or solved.

    Threads share one, and a cluster gets it pickled, so it holds what a user's code does, or its
    source, and never a live function or a path to one. Kernels are imported on first use.
    """

    # The resolved parameters as users see them, ready for JSON.
    params: dict[str, Any]
    # All that the counts depend on, ready for JSON: a strategy by what it does, not by its name.
    identity: dict[str, Any]
    metrics: tuple[Metric, ...]
    # Trials in a full batch: a power of two, of roughly 50 ms, set by the parameters alone.
    batch_trials: int
    default_trials: int = 10**8
    method: str = "plain"
    # What a trial must meet to be counted, in the user's words.
    condition: str | None = None
    headlines: tuple[Headline, ...] = ()
    # Sentences that are shown with the results, and saved with them.
    notes: tuple[str, ...] = ()
    # What the exact answer may take. The plan sets it.
    allowance: Allowance = Allowance()

    @property
    def is_compiled(self) -> bool:
        """Whether its trials are played as machine code. It is known once `compile` has run."""
        return True

    def reach_full_speed(self) -> None:  # noqa: B027
        """Make now any faster kernel that only a long run would wait for."""

    def choose_kernel_again(self) -> bool:
        """Repeat any choice that was made by timing, and tell whether it fell otherwise."""
        return False

    def pace(self, nanoseconds: float) -> None:
        """Size batches and the default trials from a trial's cost, reckoned and never timed."""
        self.batch_trials = max(2**12, 2 ** int(5e7 / nanoseconds).bit_length() // 2)
        self.default_trials = min(10**8, 10 ** (len(str(int(2e10 / nanoseconds))) - 1))

    def variants(self) -> Mapping[str, "Setup"]:
        """Return games that published figures mix up with this one, by the setting of each."""
        return {}

    def aiming_at(self, objective: Objective) -> "Setup":
        """Return this game with its decisions taken for that goal. Most games take none."""
        return self

    def without_a_goal(self) -> "Setup":
        """It is called in place of `aiming_at` where no goal is set."""
        return self

    def trials_within(self, seconds: float) -> int:
        """Return how many trials fit a time limit, if that is fewer than a batch."""
        return self.batch_trials

    def stream(self, seed: int, cell: str, batch: int, first_trial: int) -> Stream:
        """Return the stream of a batch, which starts at this trial of the cell."""
        return open_stream(seed, cell, batch)

    def load_ahead(self) -> None:  # noqa: B027
        """Load what `compile` will need, for a caller that must wait anyway."""

    def compile(self) -> None:
        """Do the slow work that comes before a first trial. It is cheap the second time."""
        self.play(open_stream(0, "0", 0), 1)

    @abstractmethod
    def play(self, stream: Stream, trials: int) -> Tally:
        """Play exactly the stream's first `trials` trials. A user's mistake is a ConfigError."""

    def abandon(self) -> None:  # noqa: B027 - only a game whose batches can be slow needs it
        """Make calls of `play` and `solve` that are under way in other threads end soon."""

    @abstractmethod
    def record(self, stream: Stream) -> Iterator[Records]:
        """Yield the trials that `play` plays, in order, a few at a time and without end.

        Each metric has a column under its name: outcome positions, or `Coded` if undeclared. Any
        other column has one row a trial. Further axes become lists, and the innermost leave out
        masked entries. A game with a condition yields every trial, and the column `COUNTED`.
        """

    @abstractmethod
    def solve(self) -> Solution:
        """Return the exact answer, giving up early on what would pass the allowance."""

    def solution(self) -> Solution:
        """Return the exact answer, unless the user has asked to skip it."""
        if not self.allowance.seconds:
            return Solution(obstacle=SKIPPED, gave_up=True)
        return self.solve()

    def bounds(self) -> Mapping[str, Bounds]:
        """Return the range of those undeclared metrics for which the rules alone tell it."""
        return {}

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        """Return the joint chances of these metrics, if they are within reach."""
        return None


class ListedSetup(Setup):
    """A game that declares its outcomes, and so can count and solve in lists."""

    # As in `Distribution`.
    cases: int | None = None

    @abstractmethod
    def count(self, stream: Stream, trials: int) -> list[int]:
        """Count the outcomes of each metric in turn, leaving out trials that fail the condition."""

    @abstractmethod
    def exact(self) -> Exact:
        """Return each metric's chance of each outcome, leaving out a metric beyond reach."""

    def play(self, stream: Stream, trials: int) -> Counts:
        return Counts.in_order(self.metrics, trials, self.count(stream, trials))

    def solve(self) -> Solution:
        outcomes = {metric.name: metric.outcomes for metric in self.metrics}
        return Solution(
            {
                name: Distribution.in_order(outcomes[name], chances, self.cases)
                for name, chances in self.exact().items()
            }
        )


@dataclass(frozen=True)
class Game:
    # Raised whenever the same seed and parameters would give other counts.
    version: int
    summary: str
    parameters: type[Parameters]
    # Takes validated parameters and the folder that the user's files are relative to.
    prepare: Callable[[Any, Path], Setup]
    # Built-in strategies, each with a line that describes it.
    strategies: Mapping[str, str] = field(default_factory=dict)
    # Parameters of the workloads that `rollmill bench` times, by name.
    benchmarks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # As tables show it. `find_game` fills it in from a built-in game's folder.
    name: str = ""
    # Stands for the name in cells' ids, where the name is only that of a user's file.
    id_name: str | None = None
    # Whether it is dice notation, whose one parameter has the key `game`.
    is_notation: bool = False
