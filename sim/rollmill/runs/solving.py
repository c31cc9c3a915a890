"""Working out exact answers beside the simulation, which never waits for them."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rollmill._errors import ConfigError, RunError
from rollmill.config.bounds import check_outcomes
from rollmill.config.command_lines import how_to_replay
from rollmill.config.model import Entry, Plan
from rollmill.games.model import Setup
from rollmill.games.solutions import Solution
from rollmill.parsing.names import quoted
from rollmill.runs.derived import solve_derived
from rollmill.sampling.stopping import abandoned_on

_log = logging.getLogger("rollmill")


class Solver:
    def __init__(self, setups: Mapping[str, Setup], entries: Sequence[Entry] = ()) -> None:
        self._setups = setups
        self._entries: dict[str, list[Entry]] = {}
        for entry in entries:
            self._entries.setdefault(entry.cell.id, []).append(entry)
        self.solutions: dict[str, Solution] = {}
        # A ConfigError is the user's mistake. Anything else is ours, and only costs the answer.
        self.failures: dict[str, BaseException] = {}
        self.done, self._abandoned = threading.Event(), threading.Event()

    def start(self) -> None:
        threading.Thread(target=self.solve_all, daemon=True).start()

    def solve_all(self) -> None:
        told = time.monotonic()
        try:
            for done, cell in enumerate(self._setups):
                if self._abandoned.is_set():
                    return
                if time.monotonic() - told > 5:
                    told = time.monotonic()
                    _log.info("exact answers: %d of %d cells", done, len(self._setups))
                self.solve(cell)
        finally:
            self.done.set()

    def solve(self, cell: str) -> Solution:
        if not self.has_tried(cell):
            try:
                with abandoned_on(self._abandoned):
                    solution = self._solution_for(cell)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                if not self._abandoned.is_set():
                    self.failures[cell] = error
            else:
                if not self._abandoned.is_set():
                    self.solutions[cell] = solution
        return self.solutions.get(cell, Solution())

    def _solution_for(self, cell: str) -> Solution:
        setup = self._setups[cell]
        solution = setup.solution()
        whole = [
            name
            for name, each in solution.distributions.items()
            if each.chances and not each.dropped
        ]
        if any(each.may_have_mean and each.name not in whole for each in setup.metrics):
            solution = replace(solution, bounds=setup.bounds())
        for entry in self._entries.get(cell, ()):
            for name in entry.bounds.keys() & solution.distributions.keys():
                possible = list(solution.distributions[name].chances)
                check_outcomes(entry, name, possible, "a trial can give")
            solution = solve_derived(setup, entry.derived, solution)
        return solution

    def has_tried(self, cell: str) -> bool:
        return cell in self.solutions or cell in self.failures

    def abandon(self) -> None:
        self._abandoned.set()

    def mistakes(self) -> dict[str, BaseException]:
        failures = self.failures.copy().items()
        return {cell: error for cell, error in failures if isinstance(error, ConfigError)}


def solve_plan(plan: Plan) -> dict[str, Solution]:
    solver = Solver(plan.setups, plan.entries)
    solver.solve_all()
    refuse_mistakes(plan, solver)
    for message in failure_messages(plan, solver.failures):
        raise RunError(message)
    # A run goes on, as its trials may never meet the error. Here there is nothing else to show.
    found = solver.solutions.items()
    errors = {cell: ConfigError(each.obstacle) for cell, each in found if each.is_mistake}
    for message in failure_messages(plan, errors):
        raise ConfigError(message)
    return solver.solutions


def refuse_mistakes(plan: Plan, solver: Solver) -> None:
    mistakes = solver.mistakes()
    for error, message in zip(mistakes.values(), failure_messages(plan, mistakes), strict=True):
        raise ConfigError(message) from error.__cause__


def failure_messages(plan: Plan, failures: Mapping[str, BaseException]) -> list[str]:
    entries = {entry.cell.id: entry for entry in plan.entries}
    messages = []
    for cell, error in failures.items():
        swept = "".join(f", {key} = {quoted(value)}" for key, value in entries[cell].swept.items())
        kind = (
            "" if isinstance(error, ConfigError | RunError) else f"failed: {type(error).__name__}: "
        )
        message = f"experiment {quoted(entries[cell].experiment)}{swept}: {kind}{error}"
        messages.append(message + _replay_hint(plan, entries[cell], getattr(error, "trial", None)))
    return messages


def _replay_hint(plan: Plan, entry: Entry, trial: int | None) -> str:
    if trial is None:
        return ""
    is_alone = all(each.experiment == entry.experiment for each in plan.entries)
    experiment = None if is_alone else entry.experiment
    command = how_to_replay(plan.command, plan.seed, experiment, entry.swept, trial)
    return f". That was trial {trial}; to watch it, use `{command}`"
