"""Translating in passes, until one of them learns nothing new."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rollmill.compiler import prelude
from rollmill.compiler.front import calls, expressions, statements
from rollmill.compiler.front.assembly import Assembly, Exit, TooLargeError
from rollmill.compiler.front.context import Context, Frame
from rollmill.compiler.front.inference import Facts, UnsupportedError
from rollmill.compiler.front.types import Value
from rollmill.usercode.failures import Place

Node = TypeVar("Node", bound=ast.AST)
Result = TypeVar("Result")

_MOST_PASSES = 80
_MOST_ENTRIES = 2_000_000


class UntranslatableError(Exception):
    def __init__(self, exit: Exit) -> None:
        self.exit = exit


class Translation(Context):
    # The first line that this pass learnt something from.
    news: Place | None = None

    def evaluate(self, node: ast.expr) -> Value:
        return self._at(node, expressions.evaluate)

    def execute(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            self._at(node, statements.execute)

    def assign(self, target: ast.expr, value: Value) -> None:
        statements.assign(self, target, value)

    def call(
        self, callee: Value, *arguments: Value, keywords: Mapping[str, Value] | None = None
    ) -> Value:
        return calls.call(self, callee, arguments, keywords or {})

    def _at(self, node: Node, write: Callable[[Context, Node], Result]) -> Result:
        before, knew = (self.node, self.place), self.facts.learnt
        self.node = node
        if self.frame.is_own and hasattr(node, "lineno"):
            self.place = Place(self.frame.function.__code__.co_filename, node.lineno)
        try:
            return write(self, node)
        except UnsupportedError as error:
            self.bail(str(error))
        except (TooLargeError, RecursionError):
            raise UntranslatableError(Exit(self.place, "makes too much code")) from None
        finally:
            if self.facts.learnt > knew and not self.news:
                self.news = self.place
            self.node, self.place = before


def translate(write: Callable[[Context], None], place: Place) -> Assembly:
    """Return the code of the last pass. `write` must end every path that it leaves open."""
    facts, entries = Facts(), 0
    for passes in range(_MOST_PASSES):
        facts.passes, facts.learnt, facts.displays = passes, False, {}
        t = Translation(facts, place)
        t.frame = Frame(0, prelude.iteration.as_list, ast.Pass(), frozenset(), is_own=False)  # type: ignore[arg-type]
        t.attempt(lambda: write(t))  # noqa: B023 - it is called at once
        if not facts.learnt:
            return t.code
        entries += t.used["entries"]
        if entries > _MOST_ENTRIES:
            break
    raise UntranslatableError(Exit(t.news or place, "builds ever more texts or kinds of value"))
