"""Bounding the formula of an own game in one parameter, which is what makes it `proved`.

Two uses of a parameter are understood, in a function that calls none of the user's own:

    for _ in range(rounds):  ...   The parameter only counts the rounds.
    chance.coin(p)                 The parameter is only a coin's chance, as `p` or `1 - p`.

Either way, which states the game can be in does not depend on the parameter. They are counted by
playing every path, and noting the variables at the head of each loop. A game that looks at the
parameter in any other way could change its rule at any value, and so gets no bound.
"""

import ast
import copy
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from rollmill.games.form_bounds import FormBound
from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.parsing.names import canonical
from rollmill.usercode.sources import definition_of

_MOST_STATES, _MOST_PATHS, _MOST_DRAWS, _LARGEST_STATE = 120, 30_000, 40, 2000
_DRAWS = {"die", "dice", "coin", "choice"}
_METHODS = {"append", "count", "index", "pop", "sort", "get"}
_BUILTINS = {
    *("abs", "all", "any", "bool", "divmod", "enumerate", "int", "len", "list", "max", "min"),
    *("range", "reversed", "sorted", "sum", "tuple", "zip"),
}
_NODES = (
    *(ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While, ast.Return, ast.Pass),
    *(ast.Break, ast.Continue, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare),
    *(ast.Call, ast.keyword, ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice),
    *(ast.List, ast.Tuple, ast.Dict, ast.Starred, ast.ListComp, ast.GeneratorExp),
    *(ast.comprehension, ast.expr_context, ast.boolop, ast.operator, ast.unaryop, ast.cmpop),
)


def bound_for_program(program: Program, parameter: str) -> FormBound | None:
    game = Copy(program)
    name = next(each for each in game.arguments if canonical(each) == canonical(parameter))
    return _form_bound(game.function, game.arguments, name)


def _form_bound(
    function: Callable[..., Any], arguments: Mapping[str, Any], name: str
) -> FormBound | None:
    """`name` is the function's own name for the parameter."""
    definition = definition_of(function) if type(function) is FunctionType else None
    if not isinstance(definition, ast.FunctionDef) or definition.decorator_list:
        return None
    assert isinstance(function, FunctionType)
    body, chance = copy.deepcopy(definition.body), function.__code__.co_varnames[0]
    if not _is_understood(body, function, chance):
        return None
    uses = {node for node in _walk(body) if isinstance(node, ast.Name) and node.id == name}
    loop = next((each for each in body if _counts_rounds(each, uses, body)), None)
    whiles = [node for node in _walk(body) if isinstance(node, ast.While)]
    if isinstance(loop, ast.For) and not whiles:
        going_on = ast.parse(f"{chance}.note(0, locals()) and {chance}.die(2) == 1", mode="eval")
        body[body.index(loop)] = ast.While(going_on.body, loop.body, loop.orelse)
    elif uses <= set(_coin_chances(body, chance)) and not _has_while_in_for(body):
        loop = None
        for number, each in enumerate(whiles):
            noted = ast.parse(f"{chance}.note({number}, locals())", mode="eval").body
            each.test = ast.BoolOp(ast.And(), [noted, each.test])
    else:
        return None
    paths = _EveryPath()
    # An error on any path, or too many of them, leaves the game unproved.
    with suppress(Exception):
        paths.play(_rebuilt(function, definition, body), arguments)
        states = len(paths.states) + 1
        if loop:
            return FormBound(True, states, 0, f"each round ends in one of {states} states")
        reason = (
            f"the game has {states} states, and tosses {paths.most_coins} or fewer coins in each"
        )
        return FormBound(False, states * paths.most_coins, None, reason)
    return None


def _walk(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    return (node for statement in body for node in ast.walk(statement))


def _is_understood(body: list[ast.stmt], function: FunctionType, chance: str) -> bool:
    """Whether all that it does is on the lists, so that its variables hold its whole state."""
    nodes = list(_walk(body))
    code, stored = function.__code__, ast.Store
    own = {*code.co_varnames, *code.co_cellvars}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is stored}
    drawn_from = set()
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(owner) as base, draw) if owner == chance and draw in _DRAWS:
                drawn_from.add(base)
            case ast.Attribute(_, method) if method not in _METHODS:
                return False
            case ast.Compare(_, signs, right) if {ast.Is, ast.IsNot} & set(map(type, signs)):
                if ast.unparse(ast.Tuple(right)) != "(None,)":
                    return False
    read = {node.id for node in nodes if isinstance(node, ast.Name) and node not in drawn_from}
    shared = function.__globals__
    return (
        all(isinstance(node, _NODES) for node in nodes)
        and not code.co_freevars
        and chance not in read
        and "locals" not in {*own, *shared}
        and all(_is_plain(shared[name]) for name in read & shared.keys() - own)
        and read - own - shared.keys() <= _BUILTINS
    )


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    return value is None or type(value) in (bool, int, float, str, range)


def _counts_rounds(statement: ast.stmt, uses: set[ast.Name], body: list[ast.stmt]) -> bool:
    match statement:
        case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [rounds], [])):
            named = [node for node in _walk(body) if isinstance(node, ast.Name)]
            counted = [node for node in named if node.id == counter and type(node.ctx) is ast.Load]
            shadowed = any(node.id == "range" and type(node.ctx) is ast.Store for node in named)
            added_to = any(
                isinstance(node, ast.AugAssign) and ast.unparse(node.target) == counter
                for node in _walk(body)
            )
            return uses == {rounds} and not (counted or shadowed or added_to)
    return False


def _coin_chances(body: list[ast.stmt], chance: str) -> Iterator[ast.expr]:
    """Yield each expression that is a coin's chance, or 1 less that chance."""
    pending = [
        argument
        for node in _walk(body)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == f"{chance}.coin"
        for argument in (*node.args, *(each.value for each in node.keywords))
    ]
    for node in pending:
        match node:
            case ast.BinOp(ast.Constant(1), ast.Sub(), rest):
                pending.append(rest)
            case ast.IfExp(_, first, second):
                pending += [first, second]
            case _:
                yield node


def _has_while_in_for(body: list[ast.stmt]) -> bool:
    """How far a `for` has got is in no variable, so the state inside one cannot be noted."""
    loops = [node for node in _walk(body) if isinstance(node, ast.For)]
    return any(isinstance(node, ast.While) for node in _walk(loops))


def _rebuilt(
    function: FunctionType, definition: ast.FunctionDef, body: list[ast.stmt]
) -> FunctionType:
    changed = copy.copy(definition)
    changed.body, changed.returns = body, None
    module = ast.parse(ast.unparse(ast.fix_missing_locations(changed)))
    parts = compile(module, "<states>", "exec").co_consts
    code = next(each for each in parts if type(each) is CodeType and each.co_name == changed.name)
    rebuilt = FunctionType(code, function.__globals__, argdefs=function.__defaults__)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt


class _SeenBefore(Exception):
    """Ends a path at a state whose paths onward are played already."""


class _EveryPath:
    """A `chance` that takes every result of every draw, by playing the game again for each."""

    def __init__(self) -> None:
        self.states: set[bytes] = set()
        # The most coins between one noted state and the next.
        self.most_coins = 0
        self._waiting: list[tuple[int, ...]] = [()]

    def play(self, function: FunctionType, arguments: Mapping[str, Any]) -> None:
        for script in self._waiting:
            self._script, self._taken = script, list[int]()
            self._coins = self._draws = 0
            with suppress(_SeenBefore):
                function(self, **copy.deepcopy(dict(arguments)))

    def note(self, loop: int, variables: Mapping[str, Any]) -> bool:
        self._coins = self._draws = 0
        if len(self._taken) < len(self._script):
            return True
        values = sorted((name, value) for name, value in variables.items() if value is not self)
        # A pickle also tells which variables are the same list.
        state = pickle.dumps((loop, values))
        if state in self.states:
            raise _SeenBefore
        self.states.add(state)
        if len(self.states) > _MOST_STATES or len(state) > _LARGEST_STATE:
            raise OverflowError
        return True

    def die(self, sides: int = 6) -> int:
        return self._pick(sides) + 1

    def dice(self, n: int, sides: int = 6) -> tuple[int, ...]:
        return tuple(sorted(self.die(sides) for _ in range(n)))

    def coin(self, p: float = 0.5) -> bool:
        if not 0 <= p <= 1:
            raise ValueError
        self._coins += 1
        self.most_coins = max(self.most_coins, self._coins)
        return bool(self._pick(2))

    def choice(self, items: Any, weights: object = None) -> Any:
        items = list(items)
        return items[self._pick(len(items))]

    def _pick(self, options: int) -> int:
        taken = self._taken
        self._draws += 1
        if len(taken) < len(self._script):
            taken.append(self._script[len(taken)])
            return taken[-1]
        if not 0 < options <= _MOST_PATHS - len(self._waiting) or self._draws > _MOST_DRAWS:
            raise OverflowError
        self._waiting += [(*taken, other) for other in range(1, options)]
        taken.append(0)
        return 0
