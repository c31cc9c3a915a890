"""What a game gives the rest of the program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from rollmill.games.parameters import Parameters
from rollmill.sampling.streams import Stream

Probability: TypeAlias = Fraction | float
Exact: TypeAlias = Mapping[str, Sequence[Probability]]
Records: TypeAlias = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Metric:
    """Something that a trial yields exactly one outcome of."""

    name: str
    outcomes: tuple[str, ...]
    # The number that each outcome stands for, if the metric has a mean.
    values: tuple[int | Fraction, ...] | None = None
    # What a trial costs, if the values are winnings.
    price: Fraction | None = None
    # Whether the last outcome stands for all larger values too.
    open_ended: bool = False
    # Whether the user named it, so that its letter case counts.
    coined: bool = False

    @classmethod
    def numeric(cls, name: str, values: Iterable[int]) -> "Metric":
        numbers = tuple(values)
        return cls(name, tuple(map(str, numbers)), numbers)

    @classmethod
    def yes_no(cls, name: str) -> "Metric":
        return cls(name, ("yes", "no"))


class Setup(ABC):
    """A game with its parameters resolved.

    Threads share one, and a cluster gets it pickled, so it holds what a strategy does and never
    the user's function or a path to it. Making one is cheap: kernels are imported on first use.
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

    def pace(self, nanoseconds: float) -> None:
        """Size batches and the default trials from a trial's cost, reckoned and never timed."""
        self.batch_trials = max(2**12, 2 ** int(5e7 / nanoseconds).bit_length() // 2)
        self.default_trials = min(10**8, 10 ** (len(str(int(2e10 / nanoseconds))) - 1))

    @abstractmethod
    def count(self, stream: Stream, trials: int) -> list[int]:
        """Play exactly the stream's first `trials` trials, and count each metric's outcomes.

        The metrics' counts come joined, in order. Splitting gives `replicates.add_up` instead.
        """

    @abstractmethod
    def record(self, stream: Stream) -> Iterator[Records]:
        """Yield the trials that `count` plays, in order, a few at a time and without end.

        Each metric has a column of outcome positions under its name. Any other column has one
        row a trial. Further axes become lists, and the innermost leave out masked entries.
        """

    @abstractmethod
    def exact(self) -> Exact:
        """Return each metric's chance of each outcome, leaving out a metric beyond reach."""


@dataclass(frozen=True)
class Game:
    # Raised whenever the same seed and parameters would give other counts.
    version: int
    summary: str
    parameters: type[Parameters]
    # Takes validated parameters and the folder that strategy files are relative to.
    prepare: Callable[[Any, Path], Setup]
    # Built-in strategies, each with a line that describes it.
    strategies: Mapping[str, str] = field(default_factory=dict)
    # Parameters of the workloads that `rollmill bench` times, by name.
    benchmarks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
