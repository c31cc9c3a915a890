"""Recursion, by fixed-point iteration.

A call that is already under way, or that lies too deep, gets the answer from the round before,
which at first is that it never returns. Rounds go on until hardly any chance is missing. It applies
to recursion that `inlining` cannot turn into a loop, such as `max(chance.die(), best(n - 1))`.
"""

from rollmill.solver.limits import Obstacle
from rollmill.solver.program import ONWARD, Routine, RoutineCall
from rollmill.solver.running.distributions import NEGLIGIBLE, State, StateDistribution
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.stages import NodeStage
from rollmill.solver.running.values import UNSET, Frozen

_DEEPEST = 12
# Loops inside a routine each drop a little, so its answers never come quite as near as theirs.
_SETTLED = NEGLIGIBLE * 256

_Question = tuple[Routine, Frozen]


class Routines:
    def __init__(self) -> None:
        self.bodies: dict[Routine, NodeStage] = {}
        # The stages of routines that lead to a call, whose answers may rest on unsettled ones.
        self.provisional: list[NodeStage] = []
        self._answers: dict[_Question, StateDistribution] = {}
        self._settled: set[_Question] = set()
        self._this_round: set[_Question] = set()
        self._put_off: dict[_Question, None] = {}
        self._depth = 0

    def answer(self, question: _Question) -> StateDistribution:
        if question in self._settled:
            return self._answers[question]
        if self._depth == _DEEPEST:
            self._put_off[question] = None
        elif self._depth:
            self._improve(question)
        else:
            self._settle(question)
        return self._answers.get(question) or StateDistribution({}, exact=False)

    def _settle(self, question: _Question) -> None:
        self._put_off = {question: None}
        while True:
            self._this_round.clear()
            for each in reversed(list(self._put_off)):
                for stage in self.provisional:
                    stage.known.clear()
                self._improve(each)
            answer = self._answers[question]
            if (answer.total - answer.weight()) / answer.total < _SETTLED:
                self._settled.add(question)
                return

    def _improve(self, question: _Question) -> None:
        if question in self._this_round or question in self._settled:
            return
        self._this_round.add(question)
        routine, arguments = question
        body = self.bodies[routine]
        body.budget.spend(10 + len(self.provisional))
        self._depth += 1
        try:
            key = tuple(arguments if slot == routine.arguments else UNSET for slot in body.keys)
            answer = self._answers[question] = body.work_out(key)
        finally:
            self._depth -= 1
        if answer.exact:
            self._settled.add(question)


class CallStage(NodeStage):
    def __init__(self, call: RoutineCall, slots: StateSlots, routines: Routines) -> None:
        super().__init__(call, slots, {call.variable}, set())
        self.routine, self.routines = call.routine, routines

    def work_out(self, key: State) -> StateDistribution:
        if key[0].traits:
            raise Obstacle("it passes a list or a deck to a function that calls itself")
        answer = self.routines.answer((self.routine, key[0]))
        if self.outs(ONWARD) or ONWARD not in answer.exits:
            return answer
        onward: dict[State, int] = {(): sum(answer.exits[ONWARD].values())}
        return StateDistribution(answer.exits | {ONWARD: onward}, answer.total, answer.exact)
