"""The state of one pass, which every part of the translation works on."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType, GeneratorType
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeAlias, TypeVar

from rollmill.compiler import ir
from rollmill.compiler.front.code import LimitedBuilder, TooLargeError
from rollmill.compiler.front.inference import Inference, UnsupportedError, Variable
from rollmill.compiler.front.types import (
    NONE,
    ConstantChoice,
    Fields,
    Known,
    Site,
    Transient,
    Value,
    known,
    parts_of,
    python_type,
)
from rollmill.usercode.failures import Place

Consumer: TypeAlias = Callable[[Value], object]
Node = TypeVar("Node", bound=ast.AST)
Result = TypeVar("Result")

RAISES = "raises an exception"
# What stands for a builtin, an operator or a (type, method name), when values are not constants.
LIBRARY: dict[object, Any] = {}


class UnreachableError(Exception):
    """The code written so far has left for somewhere else, so nothing follows it."""


class UntranslatableError(Exception):
    def __init__(self, exit: ir.Exit) -> None:
        self.exit = exit


class Translators(NamedTuple):
    """The functions that translate each part of Python, which all call one another."""

    evaluate: Callable[["Context", ast.expr], Value]
    execute: Callable[["Context", ast.stmt], None]
    assign: Callable[["Context", ast.expr, Value], None]
    call: Callable[["Context", Value, Sequence[Value], Mapping[str, Value]], Value]


class Edge(NamedTuple):
    """A path that has reached the end of a block, which is still open."""

    block: ir.BasicBlock
    variables: dict[Variable, Value]
    value: Value = NONE

    def without(self, frame: int) -> "Edge":
        """Return the same path, less the variables of a frame that has ended."""
        kept = {name: value for name, value in self.variables.items() if name[0] != frame}
        return Edge(self.block, kept, self.value)


@dataclass(eq=False)
class Handler:
    """An open `try`, and the paths that have raised an exception inside it."""

    # How many generators were running when it began.
    generators: int
    thrown: list[tuple[type[BaseException], Edge]] = field(default_factory=list)


@dataclass(eq=False)
class Frame:
    """One call of a function, which is written out where it is made."""

    key: int
    # Whose globals and closure are seen. An inner function has that of the one around it.
    function: FunctionType
    node: ast.AST
    names: frozenset[str]
    # Whether the code is the user's, and not the prelude's.
    is_own: bool
    enclosing: "Frame | None" = None
    caller: "Frame | None" = None
    returns: list[Edge] = field(default_factory=list)
    # For each loop that is open, where it breaks and where it continues.
    loops: list[tuple[list[Edge], list[Edge]]] = field(default_factory=list)
    consumer: Consumer | None = None
    # The variables that live in an object, and that object.
    boxed: frozenset[str] = frozenset()
    cells: Value | None = None
    # Once it has returned, the last values of its variables, if anything may still read them.
    left: dict[str, Value] | None = None

    def with_enclosing(self) -> list["Frame"]:
        return [self, *(self.enclosing.with_enclosing() if self.enclosing else ())]

    def depth_in(self, definition: ast.AST) -> int:
        """Count the calls of a function that are under way."""
        frame: Frame | None = self
        depth = 0
        while frame:
            depth += frame.node is definition
            frame = frame.caller
        return depth


@dataclass(eq=False)
class Lazy(Transient):
    """A generator. Its loops are written out around the code that consumes it, just once."""

    stands_for: ClassVar[type] = GeneratorType
    run: Callable[[Consumer], object]
    loops: tuple[int, ...]
    # How many items it yields, if that is settled before it starts.
    length: Value | None = None
    # The same items as something that can be indexed, for `zip`.
    indexed: Value | None = None
    site: Site | None = None
    # Whether it is made of constants, so that its items may be too.
    may_fold: bool = False

    def spend(self, t: "Context") -> None:
        if self in t.spent or self.loops != t.loops:
            t.refuse("uses more than once a", known(self))
        t.spent.add(self)


@dataclass(eq=False)
class Intrinsic:
    """A function for the prelude that writes code itself. It takes the context, then values."""

    write: Callable[..., Value]
    # Whether it is called for each member of a union in turn.
    splits_unions: bool = True

    def __call__(self, *_: object) -> NoReturn:
        raise TypeError("an intrinsic can only be compiled")


class Context:
    frame: Frame

    def __init__(self, inferred: Inference, place: Place, translators: Translators) -> None:
        self.inferred, self._translators = inferred, translators
        self.code = LimitedBuilder(ir.Function.taking("main"))
        # The first line that this pass learnt something from.
        self.news: Place | None = None
        self.variables: dict[Variable, Value] = {}
        # The innermost line of the user's, and the innermost node of anyone's.
        self.place = place
        self.node: ast.AST | None = None
        self.path = 0
        self.handler: Handler | None = None
        # How many generators are running, and the inlined ones that have been run.
        self.generators = 0
        self.spent: set[Lazy] = set()
        self.loops: tuple[int, ...] = ()
        # The most turns that the open loops can take without spending fuel.
        self.free_turns = 1
        # How many more items of lists may lie in this function's frame.
        self.stack_room = 8192
        # How much has been used of whatever is limited, by name.
        self.used: Counter[str] = Counter()
        self._met: Counter[object] = Counter()

    def evaluate(self, node: ast.expr) -> Value:
        return self._at(node, self._translators.evaluate)

    def execute(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            if isinstance(node, ast.Expr) and self.frame.is_own and not self.code.only_constants:
                self._execute_and_go_on(node)
            else:
                self._at(node, self._translators.execute)

    def _execute_and_go_on(self, node: ast.Expr) -> None:
        """Go on past a call such as `hand.append(card)` if it bails out only to learn something.

        This pass is void then anyway, and it saves another for each such line that follows.
        """
        inferred, variables = self.inferred, self.variables
        knew, inferred.learnt = inferred.learnt, False
        try:
            self._at(node, self._translators.execute)
        except UnreachableError:
            if not inferred.learnt or isinstance(node.value, ast.Yield):
                raise
            self.code.block, self.variables = self.code.new_block(), dict(variables)
        finally:
            inferred.learnt |= knew

    def assign(self, target: ast.expr, value: Value) -> None:
        self._translators.assign(self, target, value)

    def call(
        self, callee: Value, *arguments: Value, keywords: Mapping[str, Value] | None = None
    ) -> Value:
        return self._translators.call(self, callee, arguments, keywords or {})

    def _at(self, node: Node, write: Callable[["Context", Node], Result]) -> Result:
        before, knew = (self.node, self.place), self.inferred.learnt
        self.node = node
        if self.frame.is_own and hasattr(node, "lineno"):
            self.place = Place(self.frame.function.__code__.co_filename, node.lineno)
        try:
            return write(self, node)
        except UnsupportedError as error:
            self.bail(str(error))
        except (TooLargeError, RecursionError):
            raise UntranslatableError(self.exit("makes too much code")) from None
        finally:
            if self.inferred.learnt > knew and not self.news:
                self.news = self.place
            self.node, self.place = before

    def library(self, key: object, *arguments: Value) -> Value:
        return self.call(known(LIBRARY[key]), *arguments)

    def key(self, purpose: str) -> int:
        """Number this place in the translation, the same way in every pass."""
        span = [getattr(self.node, name, 0) for name in ("lineno", "col_offset", "end_col_offset")]
        place = (self.path, purpose, *span)
        self._met[place] += 1
        return self.inferred.keys.setdefault((place, self._met[place]), len(self.inferred.keys) + 1)

    def site(self, purpose: str) -> Site:
        return self.inferred.sites.setdefault(self.key(purpose), Site())

    @contextmanager
    def changed(self, **state: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def exit(self, reason: str) -> ir.Exit:
        return ir.Exit(self.place, reason)

    def guard(
        self, condition: ir.Operand, reason: str = RAISES, raises: type[Exception] | None = None
    ) -> None:
        """Bail out unless the condition holds. If Python `raises` there, a handler may catch it."""
        if raises and self.handler and self.frame.is_own:
            self.code.block, failed = self.code.branch(condition)
            self.handler.thrown.append((raises, Edge(failed, dict(self.variables))))
        else:
            self.code.op("guard", condition, detail=self.exit(reason))

    def fail(self, raises: type[Exception] | None) -> NoReturn:
        """Do as `guard` does where its condition is known to fail."""
        if raises and self.frame.is_own:
            self.throw(raises)
        self.bail(RAISES)

    def throw(self, cls: type[BaseException], exception: Value = NONE) -> NoReturn:
        """Jump to the innermost handler. Python changes a StopIteration that leaves a generator."""
        handler = self.handler
        if not handler or (
            issubclass(cls, StopIteration) and handler.generators != self.generators
        ):
            self.bail(RAISES)
        handler.thrown.append((cls, Edge(self.code.block, dict(self.variables), exception)))
        raise UnreachableError

    def bail(self, reason: str) -> NoReturn:
        self.code.op("bail", detail=self.exit(reason))
        raise UnreachableError

    def refuse(self, action: str, *values: Value) -> NoReturn:
        """Bail out. If a literal or a placeholder is among the values, try again without it."""
        for part in (part for value in values for part in parts_of(value.type)):
            for option in part.options if isinstance(part, ConstantChoice) else [part]:
                if isinstance(option, Known):
                    self.inferred.thaw(option.value)
            for site in part.sites if isinstance(part, Fields) else ():
                self.inferred.learn(site, "is_constant", False)
        types = " and ".join(dict.fromkeys(map(_type_name, values)))
        article = "n" if action.endswith(" a") and types.lower().startswith(tuple("aeiou")) else ""
        self.bail(f"{action}{article} {types}".strip())

    def leave(self, value: Value = NONE) -> Edge:
        return Edge(self.code.block, self.variables, value)

    def resume(self, edge: Edge) -> None:
        self.code.block, self.variables = edge.block, dict(edge.variables)

    def attempt(self, write: Callable[[], Value | None]) -> list[Edge]:
        """Write some code, and return where it ends, if it ever does."""
        try:
            return [self.leave(write() or NONE)]
        except UnsupportedError as error:
            self.code.op("bail", detail=self.exit(str(error)))
        except UnreachableError:
            pass
        return []


def _type_name(value: Value) -> str:
    options = getattr(value.type, "options", [value.type])
    return python_type(options[0]).__name__
