"""Playing a game as plain Python, and finding the line of each mistake."""

import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from types import FrameType
from typing import Any, TypeAlias, TypeVar

from rollmill._errors import ConfigError
from rollmill.games.own.program import Program
from rollmill.games.own.returns import MOST_OUTCOMES, named_outcomes, too_many_outcomes
from rollmill.games.tallies import Counts
from rollmill.parsing.names import quoted
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode import patience
from rollmill.usercode.chance import Chance, Uncounted, what_it_has
from rollmill.usercode.failures import Place, describe_failure, running, staying_put
from rollmill.usercode.fingerprint import Fingerprint
from rollmill.usercode.libraries import is_library

Result = TypeVar("Result")
# A trial's outcome of each metric, or nothing if it failed the condition.
Row: TypeAlias = tuple[str, ...]
Stopped: TypeAlias = Callable[[], bool]

_TRIALS_AT_ONCE = 4096


class EndlessTrialError(ConfigError):
    pass


class Copy:
    """A copy of the user's function and arguments, and what they held before any trial."""

    def __init__(self, program: Program) -> None:
        with running("copying it"):
            self.function: Callable[..., Any] = pickle.loads(program.code.snapshot)
        self.arguments: dict[str, Any] = pickle.loads(program.arguments)
        self._untouched = self._fingerprint()

    def _fingerprint(self) -> Fingerprint:
        return Fingerprint({**self.arguments, "the game": self.function})

    def check_untouched(self) -> None:
        now = self._fingerprint()
        if now.digest == self._untouched.digest:
            return
        before = self._untouched.variables
        name, place = next(key for key, held in now.variables.items() if before.get(key) != held)
        raise ConfigError(
            f"the game changes {name}{f' ({place})' if place else ''}, so one trial would affect "
            "the next; make it afresh inside the function, or change a copy such as list(items). "
            "To remember results, use functools.cache"
        )


copy_of = lru_cache(maxsize=32)(Copy)


class Player:
    """Plays a cell's trials, each from its number."""

    def __init__(self, program: Program, key: TrialKey, copy: Copy | None = None) -> None:
        self.copy, self.key = copy or copy_of(program), key
        self.metrics = program.metrics
        self.played = 0
        # What the last counted trial returned, and its number.
        self.returned: object = None
        self._number = 0

    def supervised(
        self, work: Callable[[], Result], stopped: Stopped, progress: Callable[[], object] = int
    ) -> Result:
        """Do work that calls `trial`, and catch endless trials and state kept between trials."""
        with staying_put():
            try:
                result = patience.supervised(work, lambda: (self.played, progress()), stopped)
            except patience.StuckError as stuck:
                where = f", at {stuck.place.quoted()}" if stuck.place else ""
                raise EndlessTrialError(
                    f"a trial has not ended after {patience.MOST_SECONDS:g} seconds{where}; "
                    "check that the loop can end, or give it a limit"
                ) from None
            except ConfigError:
                # State that is kept is the likelier cause of whatever else went wrong.
                self.copy.check_untouched()
                raise
        self.copy.check_untouched()
        return result

    def trial(self, number: int) -> Row:
        chance = Chance(self.key.words(number))
        self.played += 1
        try:
            returned = self.copy.function(chance, **self.copy.arguments)
        except Uncounted:
            return ()
        except (KeyboardInterrupt, patience.Interrupted):
            raise
        except BaseException as error:
            hint = what_it_has(error.obj) if isinstance(error, AttributeError) else ""
            raise ConfigError(f"the game raised {describe_failure(error)}{hint}") from error
        if not chance._met:
            return ()
        self.returned, self._number = returned, number
        try:
            outcomes = named_outcomes(returned)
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

    def rows(self, trials: Iterable[int], stopped: Stopped) -> list[Row]:
        return self.supervised(lambda: list(map(self.trial, trials)), stopped)

    def counts(self, trials: range, stopped: Stopped) -> Counts:
        def play() -> Counts:
            hits = Hits(self.metrics)
            for done in range(0, len(trials), _TRIALS_AT_ONCE):
                rows = Counter(map(self.trial, trials[done : done + _TRIALS_AT_ONCE]))
                for row, times in rows.items():
                    hits.add_row(row, times)
                self.check_variety(hits)
            return hits.counts(len(trials))

        return self.supervised(play, stopped)

    def check_variety(self, hits: "Hits") -> None:
        for metric, outcomes in hits.by_metric.items():
            if len(outcomes) > MOST_OUTCOMES:
                raise self.mistake(too_many_outcomes(metric))

    def mistake(self, what: str) -> ConfigError:
        """Blame the line that the last counted trial returned from, by playing it again."""
        places: list[Place] = []

        def note(frame: FrameType, event: str, _: object) -> None:
            if event == "return" and not is_library(frame.f_code.co_filename):
                places[:] = [Place(frame.f_code.co_filename, frame.f_lineno)]

        before = sys.getprofile()
        sys.setprofile(note)
        with suppress(Exception, Uncounted):
            self.copy.function(Chance(self.key.words(self._number)), **self.copy.arguments)
        sys.setprofile(before)
        return ConfigError("".join([*(f"at {at.quoted()} " for at in places), f"the game {what}"]))


class Hits:
    def __init__(self, metrics: tuple[str, ...]) -> None:
        self.by_metric: dict[str, Counter[str]] = {metric: Counter() for metric in metrics}

    def add_row(self, row: Row, times: int = 1) -> None:
        for outcomes, outcome in zip(self.by_metric.values(), row, strict=False):
            outcomes[outcome] += times

    def counts(self, trials: int) -> Counts:
        hits = {metric: dict(outcomes) for metric, outcomes in self.by_metric.items() if outcomes}
        return Counts(trials, sum(next(iter(hits.values()), {}).values()), hits)
