"""Building a state graph in CPython, for a game that decides and does not compile.

It runs the same steps as the CPython solver. A state is a step that draws or decides, with the
variables that are live there. The step is run once for each path through its draws, and those paths
become a small tree of nodes whose leaves are the next states.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rollmill.solver.assumptions import Assumptions, Retry
from rollmill.solver.budget import Budget
from rollmill.solver.carrying import Carriers, Growth, carriers_of
from rollmill.solver.graphs.graph import CHANCE, END, Odds, StateGraph
from rollmill.solver.limits import Exhausted, Obstacle
from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import REJECTED, Jump, Loop, Node, RoutineCall, Step, StepBlock
from rollmill.solver.running.assembling import PLACE, Assembler
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.steps import run_checked
from rollmill.solver.running.values import thawed
from rollmill.solver.solving import Key, LoweredGame

# The calls that are under way, each with its caller's variables.
Stack: TypeAlias = tuple[tuple[RoutineCall, Any], ...]
_Rewards: TypeAlias = list[Fraction | int]

_AMOUNTS = {Growth.SUM: (-(2**31), 2**31), Growth.PRODUCT: (1, 2**31), Growth.POWER: (-60, 60)}


class GameHooks(NamedTuple):
    # As `Chance._decide`, with a first argument that takes the number of a position and a count of
    # options, and leaves the decision open.
    decide: Callable[..., int]
    # The metric of a key of the dict that the game returns.
    metric_of: Callable[[Key], str]
    outcomes_of: Callable[[object], Mapping[str, str]]


def stepped_graph(
    function: object,
    arguments: Mapping[str, Any],
    metrics: Sequence[str],
    growths: Sequence[Growth],
    hooks: GameHooks,
    budget: Budget,
) -> StateGraph:
    """Every decision is player 1's in the result, and is labelled by the number of its position.

    A metric that grows in one of the `growths` gets rewards. Unless it is a sum, these are factors.
    """
    trusted = Assumptions(regrouped_sums=False, repeats=False, symmetry=False, views=False)
    trusted.deals = trusted.joint_deals = False
    while True:
        try:
            reading = LoweredGame(function, arguments, budget, trusted)
            with np.errstate(all="ignore"):
                return _Walk(reading, metrics, growths, hooks).graph()
        except Retry:
            continue
        except Exception as error:  # odd code may fail anywhere
            raise Obstacle(f"its code could not be followed ({type(error).__name__})") from error


class _Walk:
    def __init__(
        self,
        reading: LoweredGame,
        metrics: Sequence[str],
        growths: Sequence[Growth],
        hooks: GameHooks,
    ) -> None:
        program, self._world, self._chance = reading.program, reading.world, reading.chance
        self._hooks, self._metrics = hooks, metrics
        self._results = {
            key: variable
            for key, variable in program.results.items()
            if key is None or hooks.metric_of(key) in metrics
        }
        # A decision must be in the graph even where no metric depends on it.
        is_compounded = Growth.PRODUCT in growths
        calls = [x for x in program.steps() if not is_compounded and _has(x.statement, ast.Call)]
        self._plan = ProgramSlice(
            program, list(self._results.values()), self._world, reading.assumptions, calls
        )
        self._slots = StateSlots(self._plan, self._chance)
        self._actions = {
            step: Assembler(StepBlock([step]), self._slots, set()) for step in self._plan.steps()
        }
        self._pauses = {step for step in self._actions if self._plan.effects[step].draws}
        self._after: dict[Node, Node | None] = {}
        for body in (program.body, *(routine.body for routine in program.routines)):
            self._link(body, None)
        self._totals: dict[str, Carriers] = {}
        for key, variable in self._results.items() if not program.routines else ():
            tried = (carriers_of(variable, growth, self._plan, self._after) for growth in growths)
            for found in filter(None, tried):
                names = set(found.before.values()) - {variable}
                if names and names.isdisjoint(reading.assumptions.inexact_sums):
                    self._totals.setdefault(
                        metrics[0] if key is None else hooks.metric_of(key), found
                    )
        if is_compounded and not self._totals:
            raise Obstacle("its result is not simply multiplied along the way")
        self._no_rewards = [int(each.growth is not Growth.SUM) for each in self._totals.values()]
        self._chance._decide = lambda *given: hooks.decide(self._open_decision, *given)
        # By depth on the present path, the positions at which a decision was left open.
        self._positions: dict[int, int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._waiting: list[tuple[int, Node, Stack, Any]] = []
        # By node: its mover, its label, and its edges as (target, rewards).
        self._nodes: list[tuple[int, int, list[tuple[int, _Rewards]]]] = []
        self._odds: dict[Odds, int] = {}
        self._ends: list[Mapping[str, str] | None] = []
        self._state(program.body, ())

    def graph(self) -> StateGraph:
        try:
            for state in self._waiting:
                self._expand(*state)
        except Exhausted as exhausted:
            ((line, _),) = Counter(getattr(at[1], "place", "") for at in self._waiting).most_common(
                1
            )
            exhausted.blame(f"over {len(self._waiting):,} were found, most of them at {line}", 1)
            raise
        mover, label, edges = zip(*self._nodes, strict=True)
        targets, rewards = zip(*(edge for each in edges for edge in each), strict=True)
        factors = {
            name: each.offset
            for name, each in self._totals.items()
            if each.growth is not Growth.SUM
        }
        rows = [each or self._no_rewards for each in rewards]
        columns = np.array(rows, object if factors else np.int64).T
        return StateGraph(
            np.cumsum([0, *map(len, edges)]),
            np.array(targets, np.int32),
            np.array(mover, np.int8),
            np.array(label, np.int32),
            list(self._odds),
            self._ends,
            dict(zip(self._totals, columns, strict=True)),
            offsets=factors,
        )

    def _link(self, node: Node, following: Node | None) -> None:
        """Note what comes after each node, where it does not jump."""
        if isinstance(node, Loop):
            self._link(node.body, node.body)
            following = node.body
        # The plan leaves out whole a block that nothing depends on.
        elif isinstance(node, StepBlock) and node in self._plan.before:
            for part in reversed(node.nodes):
                self._link(part, following)
                following = part
        self._after[node] = node.label if isinstance(node, Jump) else following

    def _open_decision(self, position: int, options: int) -> int:
        self._positions[self._chance._at] = position
        return self._chance._below(options)

    def _expand(self, number: int, node: Node, stack: Stack, variables: Any) -> None:
        tree: dict[tuple[int, ...], int] = {}
        for _ in self._chance.paths():
            self._positions.clear()
            self._slots.load(self._layout(node), variables)
            edge = self._run(node, stack)
            if not self._chance.is_exact:
                raise Obstacle("it decides, and makes a draw that has no largest result")
            taken = tuple(fork.taken for fork in self._chance._path)
            # From the leaf up, as far as the first node that an earlier path has made.
            for depth in reversed(range(max(1, len(taken)))):
                is_new = taken[:depth] not in tree
                if is_new:
                    at = tree[taken[:depth]] = self._new_node() if depth else number
                    self._nodes[at] = (*self._kind_of_fork(depth), [])
                self._nodes[tree[taken[:depth]]][2].append(edge)
                if not is_new:
                    break
                edge = at, []

    def _kind_of_fork(self, depth: int) -> tuple[int, int]:
        if depth in self._positions:
            return 1, self._positions[depth]
        odds: Odds = (1,)
        for fork in self._chance._path[depth : depth + 1]:
            odds = (
                tuple(weight for _, weight in fork.options) if fork.options else odds * fork.count
            )
        return CHANCE, self._odds.setdefault(odds, len(self._odds))

    def _run(self, first: Node, stack: Stack) -> tuple[int, _Rewards]:
        """Run to the next step that draws, or to an end. Return that node, and the rewards."""
        scope, node, has_run = self._world.scope, first, False
        drawn, has_drawn = 0, False
        following: Node | None
        while node is not REJECTED:
            following = self._after[node]
            if isinstance(node, Step) and node in self._actions:
                if has_run and (has_drawn or node in self._pauses):
                    rewards = self._paid_out(node)
                    return self._state(node, stack), rewards
                has_run = True
                self._world.budget.spend(5)
                if not run_checked(self._actions[node]):
                    break
                following = self._actions[node].exits.get(scope[PLACE], following)
                self._world.check_unchanged()
                # Reading a shuffled list is a draw that the step's text does not show.
                has_drawn = node not in self._pauses and self._chance._at > drawn
                drawn = self._chance._at
            elif isinstance(node, RoutineCall):
                following, stack = node.routine.body, (*stack, (node, self._saved_for(node)))
            while following is None and stack:
                (call, saved), stack = stack[-1], stack[:-1]
                result = scope.get(call.routine.result)
                self._slots.load(self._layout(call), saved)
                scope[call.variable], following = result, self._after[call]
            if following is None:
                return self._finish()
            node = following
        return self._end(None), []

    def _saved_for(self, call: RoutineCall) -> Any:
        saved = self._slots.store(self._layout(call), self._plan.before[call])
        if getattr(saved[self._layout(call).index(call.variable)], "traits", 0):
            raise Obstacle("it passes a list or a deck to a function that calls itself")
        self._world.scope[call.routine.arguments] = self._world.scope[call.variable]
        return saved

    def _paid_out(self, step: Step) -> _Rewards:
        """Return what each total has gained, and start it again."""
        scope, rewards = self._world.scope, []
        for growth, before, base, _, powers in self._totals.values():
            name, start = before.get(step, ""), int(growth is Growth.PRODUCT)
            amount = scope.get(name, start)
            least, most = _AMOUNTS[growth]
            if type(amount) is not int or not least <= amount <= most or name in powers:
                self._slots.not_whole(name)
            rewards.append(base**amount if base else amount)
            if name in scope:
                scope[name] = start
        return rewards

    def _finish(self) -> tuple[int, _Rewards]:
        variables = sorted(set(self._results.values()))
        stored = self._slots.store(variables, self._plan.after[self._plan.program.body])
        values = {key: thawed(stored[variables.index(at)], []) for key, at in self._results.items()}
        outcomes = dict(self._hooks.outcomes_of(values.get(None, values)))
        rewards: _Rewards = [*self._no_rewards]
        for at, (metric, carriers) in enumerate(self._totals.items()):
            if carriers.growth is Growth.SUM:
                if not re.fullmatch(r"-?\d{1,9}", outcomes.get(metric, "")):
                    self._plan.assumptions.inexact_sums |= set(carriers.before.values())
                    raise Retry
                rewards[at], outcomes[metric] = int(outcomes[metric]), "0"
        return self._end({metric: outcomes[metric] for metric in self._metrics}), rewards

    def _layout(self, node: Node) -> list[str]:
        return sorted(self._slots.of(self._plan.before.get(node, ())))

    def _state(self, node: Node, stack: Stack) -> int:
        key = node, stack, self._slots.store(self._layout(node), self._plan.before.get(node, {}))
        if key not in self._numbers:
            self._numbers[key] = self._new_node()
            self._waiting.append((self._numbers[key], *key))
        return self._numbers[key]

    def _end(self, outcomes: Mapping[str, str] | None) -> int:
        key = outcomes and tuple(outcomes.values())
        if key not in self._numbers:
            self._numbers[key] = number = self._new_node()
            self._nodes[number] = END, len(self._ends), []
            self._ends.append(outcomes)
        return self._numbers[key]

    def _new_node(self) -> int:
        self._nodes.append((CHANCE, 0, []))
        return len(self._nodes) - 1


def _has(tree: ast.AST, kind: type) -> bool:
    return any(isinstance(node, kind) for node in ast.walk(tree))
