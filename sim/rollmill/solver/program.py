"""A function as simple steps and jumps. Python itself runs each step."""

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from rollmill.usercode.failures import Place

if TYPE_CHECKING:
    from rollmill.solver.reading.effects import Effects


class JumpTarget:
    """A place that jumps lead to. It stands in a block, after all its jumps."""


# Where a node leads when it does not jump, and where a trial that fails its condition goes.
ONWARD = JumpTarget()
REJECTED = JumpTarget()


@dataclass(eq=False)
class Step:
    statement: ast.stmt
    place: Place
    # If set, the statement is a test, and this is where it leads when false.
    otherwise: JumpTarget | None = None


@dataclass(eq=False)
class Jump:
    label: JumpTarget


@dataclass(eq=False)
class StepBlock:
    nodes: list["Node"] = field(default_factory=list)


@dataclass(eq=False)
class Loop:
    """Repeats until a jump leaves it."""

    body: StepBlock
    # Not so for a `for` loop, which hardly ever comes back to a state.
    endless: bool = True


@dataclass(eq=False)
class Routine:
    """A recursive function, which takes a tuple in one variable and answers in another."""

    arguments: str
    result: str
    body: StepBlock = field(default_factory=StepBlock)


@dataclass(eq=False)
class RoutineCall:
    """Replaces the arguments in a variable by the routine's result."""

    routine: Routine
    variable: str


Node: TypeAlias = Step | RoutineCall | Jump | StepBlock | Loop | JumpTarget


@dataclass
class StepProgram:
    body: StepBlock
    # The variable that ends up holding each metric, or under None whatever was returned.
    results: dict[str | None, str]
    routines: list[Routine]
    # The iterators of `for` loops.
    cursors: set[str]
    # Those of them that count without end, or far.
    counting: set[str]
    # Variables that seem to hold a deck or a shuffled list, so that using them may be a draw.
    decks: set[str]
    # Variables that seem to hold one card from those.
    cards: set[str]
    # Variables whose additions were regrouped, which only whole numbers allow.
    regrouped: set[str]
    # By step, once they have been worked out.
    effects: "dict[Step, Effects]" = field(default_factory=dict)

    def steps(self) -> list[Step]:
        bodies = [self.body, *(routine.body for routine in self.routines)]
        return [step for body in bodies for step in steps_in(body)]


def steps_in(node: Node) -> list[Step]:
    return [part for part in within(node) if isinstance(part, Step)]


def within(node: Node) -> list[Node]:
    """List a node and all that are inside it, in the order written."""
    found, waiting = list[Node](), [node]
    while waiting:
        found.append(node := waiting.pop())
        if type(node) is Loop:
            waiting.append(node.body)
        elif isinstance(node, StepBlock):
            waiting += reversed(node.nodes)
    return found
