"""Translating dice notation into the Python function that a user could have written for it.

That function is then an own game like any other, so notation needs no engine. `2d6ro1+3` becomes

    def die_1(chance):
        face = chance.die(6)
        if face == 1:
            face = chance.die(6)
        return face

    def roll(chance):
        return sum([die_1(chance) for _ in range(2)]) + 3

A change to the draws that any notation makes raises `VERSION` in `games/own/finding.py`.
"""

import linecache
from collections.abc import Callable
from functools import lru_cache
from textwrap import indent
from types import CodeType, FunctionType
from typing import Any

from rollmill.parsing.notation import read_notation
from rollmill.parsing.notation.tree import (
    Arithmetic,
    DicePool,
    Die,
    Explosion,
    Roll,
    RollGroup,
    Tally,
    Threshold,
)


@lru_cache(maxsize=1024)
def notation_function(text: str) -> Callable[[Any], int]:
    """Return a function that takes `chance` and makes the roll."""
    source = python_source(read_notation(text))
    # `Place` reads the roll back from this name, which a slash would split into folders.
    file = f"<roll {' '.join(text.split()).replace('/', '÷')}>"
    # The compiler and the solver read a function's source, and find it here.
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    functions: dict[str, Any] = {"__name__": "dice_notation"}
    for code in compile(source, file, "exec", dont_inherit=True).co_consts:
        if isinstance(code, CodeType):
            functions[code.co_name] = FunctionType(code, functions)
    roll: Callable[[Any], int] = functions["roll"]
    return roll


def python_source(roll: Roll) -> str:
    """Write the functions. Only whole numbers reach them from the notation, and never its text."""
    writer = _SourceWriter()
    result = writer.expression(roll)
    return "\n".join([*writer.functions, f"def roll(chance):\n    return {result}\n"])


class _SourceWriter:
    def __init__(self) -> None:
        self.functions: list[str] = []

    def expression(self, roll: Roll) -> str:
        if isinstance(roll, int):
            return str(roll)
        if isinstance(roll, Arithmetic):
            return _arithmetic(roll.operator, list(map(self.expression, roll.operands)))
        if isinstance(roll, RollGroup):
            values = f"[{', '.join(map(self.expression, roll.items))}]"
            return _tallied(f"sorted({values})" if roll.tally.selects else values, roll.tally)
        if isinstance(roll.count, int) and isinstance(roll.die.sides, int):
            return self._pool(roll, str(roll.count), str(roll.die.sides))
        # All the dice share one rolled number of sides.
        count, sides = self.expression(roll.count), self.expression(roll.die.sides)
        total = self._pool(roll, "count", sides if isinstance(roll.die.sides, int) else "sides")
        rolled = [] if isinstance(roll.die.sides, int) else [f"sides = {sides}"]
        return self._function("pool", [f"count = {count}", *rolled, f"return {total}"])

    def _function(self, kind: str, body: list[str], **arguments: str) -> str:
        """Add a function, and return a call of it."""
        name = f"{kind}_{len(self.functions) + 1}"
        lines = indent("\n".join(body), "    ")
        self.functions.append(f"def {name}({', '.join(['chance', *arguments])}):\n{lines}\n")
        return f"{name}({', '.join(['chance', *arguments.values()])})"

    def _pool(self, pool: DicePool, count: str, sides: str) -> str:
        die, tally = pool.die, pool.tally
        throw = f"chance.die({sides})" + f" - {1 - die.first_face}" * (die.first_face != 1)
        if die.explosion and not die.explosion.compounds:
            if tally.selects:
                body = _selecting_from_explosions(die, die.explosion, throw, tally)
                return self._function("pool", body, count=count)
            # Nothing is dropped, so a die and its extra dice score as one.
            score = _score(_bounded("value", die), tally)
            body = ["total = 0", *_throws(die.explosion, throw, [f"total += {score}"])]
            return _sum_of(self._function("die", [*body, "return total"]), count)
        value = self._value(die, throw)
        if not tally.selects and not tally.success:
            return _sum_of(value, count)
        if value == f"chance.die({sides})":
            return _tallied(f"chance.dice({count}, {sides})", tally)
        values = f"[{value} for _ in range({count})]"
        return _tallied(f"sorted({values})" if tally.selects else values, tally)

    def _value(self, die: Die, throw: str) -> str:
        """Return an expression for one die that brings no others with it."""
        if die.reroll:
            again = f"{'if' if die.reroll.once else 'while'} {_meets('face', die.reroll.on)}:"
            body = [f"face = {throw}", again, f"    face = {throw}", "return face"]
            throw = self._function("die", body)
        elif die.explosion:
            body = ["total = 0", *_throws(die.explosion, throw, ["total += value"])]
            throw = self._function("die", [*body, "return total"])
        return _bounded(throw, die)


def _arithmetic(operator: str, operands: list[str]) -> str:
    match operator:
        case "+" | "*":
            return f"({f' {operator} '.join(operands)})"
        case "-":
            return f"(-({operands[0]}))"
        case "floor":
            return f"({operands[0]} // {operands[1]})"
        case "ceil":
            return f"(({operands[0]} + {operands[1]} - 1) // {operands[1]})"
        case "abs" | "min" | "max":
            return f"{operator}({', '.join(operands)})"
    return f"(1 if {operands[0]} {operator} {operands[1]} else 0)"


def _meets(name: str, threshold: Threshold) -> str:
    return f"{name} {threshold.sign} {threshold.value}"


def _bounded(value: str, die: Die) -> str:
    value = value if die.least is None else f"max({value}, {die.least})"
    return value if die.most is None else f"min({value}, {die.most})"


def _score(value: str, tally: Tally) -> str:
    if tally.success is None:
        return value
    failure = f" - (1 if {_meets(value, tally.failure)} else 0)" if tally.failure else ""
    return f"(1 if {_meets(value, tally.success)} else 0){failure}"


def _sum_of(value: str, count: str) -> str:
    return f"({value})" if count == "1" else f"sum([{value} for _ in range({count})])"


def _tallied(values: str, tally: Tally) -> str:
    """Add up the scores of the values that are kept. If some are dropped, they must be sorted."""
    if tally.selects:
        start = -tally.keep_highest or tally.drop_lowest or ""
        values += f"[{start}:{tally.keep_lowest or -tally.drop_highest or ''}]"
    if tally.success:
        return f"sum([{_score('value', tally)} for value in {values}])"
    return f"sum({values})"


def _throws(explosion: Explosion, throw: str, use: list[str]) -> list[str]:
    """Return lines that throw a die and its extra dice, and `use` the `value` of each."""
    again = f"{'if' if explosion.once else 'while'} {_meets('face', explosion.on)}:"
    extra = [f"face = {throw}", "value = face" + " - 1" * explosion.penetrates, *use]
    return [f"face = {throw}", "value = face", *use, again, *(f"    {line}" for line in extra)]


def _selecting_from_explosions(
    die: Die, explosion: Explosion, throw: str, tally: Tally
) -> list[str]:
    """Keep or drop among dice of which there is no most, holding only a few of them at a time.

    For `kh3` that is the three highest so far. For `dl1` it is the lowest, and a total of the rest.
    Keeping dice thus has finitely many states, and so its chances are exact fractions.
    """
    use = [f"value = {_bounded('value', die)}"] * (_bounded("value", die) != "value")
    if kept := tally.keep_highest or tally.keep_lowest:
        worst = 0 if tally.keep_highest else -1
        use += ["kept.append(value)", "kept.sort()", f"if len(kept) > {kept}:"]
        use += [f"    kept.pop({worst})"]
        start = ["kept = []"]
        result = _tallied("kept", Tally(success=tally.success, failure=tally.failure))
    else:
        start, result, depth = ["total = 0"], "total", ""
        for name, most, inner in ("low", tally.drop_lowest, -1), ("high", tally.drop_highest, 0):
            if most:
                start.append(f"{name} = []")
                lines = [f"{name}.append(value)", f"{name}.sort()", f"if len({name}) > {most}:"]
                use += [depth + line for line in (*lines, f"    value = {name}.pop({inner})")]
                depth += "    "
        use.append(f"{depth}total += {_score('value', tally)}")
    loop = (f"    {line}" for line in _throws(explosion, throw, use))
    return [*start, "for _ in range(count):", *loop, f"return {result}"]
