"""Keeping exact answers in the cache. A giving up is kept too, with the allowance that it had."""

import json
import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from rollmill.games.own.program import Program
from rollmill.games.own.solvers import joint_by_either, solved_by_either
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.sampling.cache import read_sealed, write_sealed
from rollmill.sampling.sources import module_digest
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.limits import Exhausted, Obstacle

_FOLDER = "answers"


@dataclass(frozen=True)
class Answers:
    program: Program
    # The cell's, which holds all that an answer depends on.
    identity: object
    allowance: Allowance
    stopped: Callable[[], bool]

    def solution(self) -> Solution:
        # The reason for a missing answer may name a line, which a comment can move.
        by_lines = self.program.code.lines
        if saved := self._saved("all") or self._saved(by_lines):
            return cast(Solution, saved[0])
        solution = solved_by_either(self.program, self._budget())
        self._save(by_lines if solution.obstacle else "all", solution, solution.gave_up)
        return solution

    def joint(self, names: Sequence[str]) -> JointDistribution | None:
        joint: JointDistribution | None
        if saved := self._saved(list(names)):
            return cast(JointDistribution | None, saved[0])
        if not self.allowance.seconds:
            return None
        gave_up = False
        try:
            joint = joint_by_either(self.program, names, self._budget())
        except Obstacle as obstacle:
            joint, gave_up = None, isinstance(obstacle, Exhausted)
        self._save(list(names), joint, gave_up)
        return joint

    def _budget(self) -> Budget:
        return Budget(self.allowance, self.stopped)

    def _key(self, question: object) -> str:
        # Python versions differ in small ways, such as how `sum` rounds floats.
        solver = module_digest(__name__), sys.version_info[:2]
        return json.dumps([self.identity, question, solver], sort_keys=True)

    def _saved(self, question: object) -> list[Any]:
        """Return the cached answer in a list, which is empty if it has to be worked out."""
        if payload := read_sealed(_FOLDER, self._key(question)):
            answer, too_little = pickle.loads(payload)
            if too_little is None or too_little.covers(self.allowance):
                return [answer]
        return []

    def _save(self, question: object, answer: object, gave_up: bool) -> None:
        if not self.stopped():
            payload = pickle.dumps((answer, self.allowance if gave_up else None))
            write_sealed(_FOLDER, self._key(question), payload)
