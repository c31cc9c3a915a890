"""Playing a game as plain Python, and finding the line of each mistake.

Trials are played in a child process, which `engines.py` asks.
"""

import pickle
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any, NoReturn, TypeAlias

import numpy as np

from rollmill._errors import ConfigError, RunError
from rollmill.games.own.decisions.strategies import DecisionError
from rollmill.games.own.program import Code, Program
from rollmill.games.own.returns import MOST_OUTCOMES, Outcome, outcomes_in, too_many_outcomes
from rollmill.games.tallies import Counts
from rollmill.parsing.names import quoted
from rollmill.sampling.trial_streams import WORD_BITS, TrialKey
from rollmill.usercode import child
from rollmill.usercode.chance import Chance, Uncounted, what_it_has
from rollmill.usercode.current import CURRENT
from rollmill.usercode.failures import Place, describe_failure, running, staying_put
from rollmill.usercode.fingerprint import Fingerprint
from rollmill.usercode.loading import taking_chance
from rollmill.usercode.outside import reads_refused
from rollmill.usercode.snapshot import is_in_copy
from rollmill.usercode.versions import check_versions

# A trial's outcome of each metric, or nothing if it failed the condition.
Row: TypeAlias = tuple[Outcome, ...]

_TRIALS_AT_ONCE = 2**14


class Copy:
    """A copy of the user's function and arguments."""

    def __init__(self, program: Program) -> None:
        check_versions(program.code.needs)
        if child.is_this_process():
            program.code.settings.apply()
        with running("copying it"):
            self.function: Callable[..., Any] = pickle.loads(program.code.snapshot)
            self.strategies = program.strategies and program.strategies.with_functions(_unpickled)
        self.arguments: dict[str, Any] = pickle.loads(program.arguments)
        if not program.code.takes_chance:
            self.function = taking_chance(self.function, list(self.arguments))


def _unpickled(code: Code) -> Any:
    return pickle.loads(code.snapshot)


class WatchedCopy(Copy):
    """A copy that remembers what it held before any trial."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._untouched = self._fingerprint()

    def _fingerprint(self) -> Fingerprint:
        rules = list(filter(callable, self.strategies.listed)) if self.strategies else []
        return Fingerprint({**self.arguments, "the game": self.function, "a strategy": rules})

    def check_untouched(self) -> None:
        now = self._fingerprint()
        if now.digest == self._untouched.digest:
            return
        _copy_of.cache_clear()
        before = self._untouched.variables
        name, place = next(key for key, held in now.variables.items() if before.get(key) != held)
        raise ConfigError(
            f"the game changes {name}{f' ({place})' if place else ''}, so one trial would affect "
            "the next; make it afresh inside the function, or change a copy such as list(items). "
            "To remember results, use functools.cache"
        )


_copy_of = lru_cache(maxsize=32)(WatchedCopy)


class TrialPlayer:
    """Plays a cell's trials, each from its number."""

    def __init__(self, program: Program, key: TrialKey, copy: Copy | None = None) -> None:
        self.copy, self.key = copy or _copy_of(program), key
        self.metrics = program.metrics
        self._seeds_libraries = program.code.seeds_libraries
        self._settings = program.code.settings
        # What the last counted trial returned, and its number.
        self.returned: object = None
        self._number = 0
        self._status = child.status()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Catch trials inside that read a file, or that keep state. An error learns its trial."""
        if child.is_this_process():
            self._settings.apply()
        try:
            with staying_put(), reads_refused():
                yield
        except (ConfigError, RunError) as error:
            error.trial = child.trial_under_way() if error.trial is None else error.trial
            # State that is kept is the likelier cause of whatever else went wrong.
            self._check_untouched()
            raise
        finally:
            # Nothing else may draw from the last trial's chance.
            CURRENT.set(None)
        self._check_untouched()

    def _check_untouched(self) -> None:
        self._status[0] = 0
        if isinstance(self.copy, WatchedCopy):
            self.copy.check_untouched()

    def trial(self, number: int, chance: Chance | None = None) -> Row:
        self._status[0] = number + 1
        chance = chance or Chance(self.key.words(number))
        try:
            returned = self._call(chance)
        except Uncounted:
            return ()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise _explained(error) from error
        if not chance._met:
            return ()
        self.returned, self._number = returned, number
        try:
            outcomes = outcomes_in(returned)
        except ConfigError as error:
            raise self.mistake(str(error)) from None
        self.metrics = self.metrics or tuple(outcomes)
        if tuple(outcomes) == self.metrics:
            return tuple(outcomes.values())
        if outcomes.keys() != set(self.metrics):
            here, elsewhere = (", ".join(map(quoted, names)) for names in (outcomes, self.metrics))
            raise self.mistake(
                f"returned {here} in one trial, but {elsewhere} in another; "
                "every trial must return the same metrics"
            )
        return tuple(outcomes[name] for name in self.metrics)

    def rows(self, trials: Sequence[int]) -> list[Row]:
        with self.watched():
            return list(map(self.trial, trials))

    def counts(self, trials: Sequence[int]) -> Counts:
        total = Counts()
        with self.watched():
            for done in range(0, len(trials), _TRIALS_AT_ONCE):
                rows = list(map(self.trial, trials[done : done + _TRIALS_AT_ONCE]))
                total = total.plus(counts_of(rows, self.metrics))
                for metric, outcomes in total.hits.items():
                    if len(outcomes) > MOST_OUTCOMES:
                        raise self.mistake(too_many_outcomes(metric))
        return total

    def mistake(self, what: str) -> ConfigError:
        """Blame the line that the last counted trial returned from, by playing it again."""
        places: list[Place] = []

        def note(frame: FrameType, event: str, _: object) -> None:
            if event == "return" and is_in_copy(frame):
                places[:] = [Place(frame.f_code.co_filename, frame.f_lineno)]

        before = sys.getprofile()
        sys.setprofile(note)
        with suppress(Exception, Uncounted), child.prints_held():
            self._call(Chance(self.key.words(self._number)))
        sys.setprofile(before)
        return ConfigError("".join([*(f"at {at.quoted()} " for at in places), f"the game {what}"]))

    def _call(self, chance: Chance) -> object:
        if self.copy.strategies:
            chance._decide = self.copy.strategies.decide
        CURRENT.set(chance)
        if self._seeds_libraries:
            _seed_libraries(self.key, self._status[0])
        return self.copy.function(chance, **self.copy.arguments)


def count_trials(program: Program, key: TrialKey, trials: Sequence[int]) -> Counts:
    return TrialPlayer(program, key).counts(trials)


def list_trials(program: Program, key: TrialKey, trials: Sequence[int]) -> list[Row]:
    return TrialPlayer(program, key).rows(trials)


def blame_variety(program: Program, key: TrialKey, trials: range, metric: str) -> NoReturn:
    player = TrialPlayer(program, key)
    next(filter(None, map(player.trial, trials)))
    raise player.mistake(too_many_outcomes(metric))


def counts_of(rows: Sequence[Row], metrics: tuple[str, ...]) -> Counts:
    counted = list(filter(None, rows))
    hits: dict[str, dict[str, int]] = defaultdict(dict)
    floats = {}
    for metric, outcomes in zip(metrics, zip(*counted, strict=True), strict=False):
        if values := [each for each in outcomes if type(each) is float]:
            floats[metric] = np.array(values)
        if len(values) < len(outcomes):
            hits[metric] = dict(Counter(each for each in outcomes if type(each) is str))
    return Counts.of(len(rows), len(counted), hits, floats)


def _seed_libraries(key: TrialKey, trial: int) -> None:
    """Seed the global generators, from a stream that no trial draws from."""
    words = list(islice(key.words(-trial), 2))
    random.seed(words[0] << WORD_BITS | words[1])
    np.random.seed(np.array(words, np.uint64).view(np.uint32))


def _explained(error: BaseException) -> Exception:
    if isinstance(error, DecisionError):
        return ConfigError(str(error))
    described = f"the game raised {describe_failure(error)}"
    # Running out of stack or of memory is a crash, whether or not Python notices it in time.
    if isinstance(error, RecursionError | MemoryError):
        return RunError(described)
    return ConfigError(described + what_it_has(getattr(error, "obj", None)))
