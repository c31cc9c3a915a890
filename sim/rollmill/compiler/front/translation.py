"""Translating a program again and again, until its types are settled.

In `total = 0; while total < 20: total += die`, the first pass takes `total` for the constant 0 and
learns at the end of the loop that it is not. The second takes it to be from 0 to 6, and after a few
such passes its bound is dropped. The first pass that learns nothing is right, and its IR is kept.
"""

import ast
import time
from collections.abc import Callable

from rollmill._garbage import collecting_seldom
from rollmill.compiler import ir, prelude
from rollmill.compiler.front import calls, expressions, statements
from rollmill.compiler.front.context import Context, Frame, Translators, UntranslatableError
from rollmill.compiler.front.inference import Inference
from rollmill.compiler.front.types import Value
from rollmill.usercode.failures import Place

__all__ = ["UntranslatableError", "translate"]

_TRANSLATORS = Translators(expressions.evaluate, statements.execute, statements.assign, calls.call)
_MOST_PASSES = 80
_MOST_ENTRIES = 2_000_000
# Processor time. Running out changes no result, since Python then plays the same trials.
_MOST_SECONDS = 5.0


@collecting_seldom()
def translate(write: Callable[[Context], Value], place: Place) -> ir.Function:
    """Return a function whose body `write` writes, and which returns the value that it does."""
    inferred, entries, began = Inference(), 0, time.thread_time()
    for number in range(_MOST_PASSES):
        inferred.begin_pass(number)
        t = Context(inferred, place, _TRANSLATORS)
        t.frame = Frame(0, prelude.iteration.as_list, ast.Pass(), frozenset(), is_own=False)  # type: ignore[arg-type]
        for end in t.attempt(lambda: write(t)):  # noqa: B023 - it is called at once
            t.code.function.result = end.value.ir.type
            t.code.op("return", end.value.ir)
        if not inferred.learnt:
            return t.code.function
        entries += t.used["entries"]
        if entries > _MOST_ENTRIES:
            break
        if time.thread_time() - began > _MOST_SECONDS:
            raise UntranslatableError(ir.Exit(t.news or place, "takes too long to compile"))
    raise UntranslatableError(ir.Exit(t.news or place, "builds ever more texts or kinds of value"))
