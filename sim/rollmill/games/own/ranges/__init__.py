"""The least and most that each metric can be, read from a game's code by interval analysis.

It matters where there is no exact answer. Trials alone never bound a mean, since a prize may be too
rare to have turned up, but the code shows that `5_000_000 if chance.coin(1e-7) else 0` is at most
five million. The function is followed with an interval in place of each number. Whatever is not
understood becomes unknown, so a range may be missing or too wide, and is never too narrow.
"""

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from rollmill.games.bounds import Bounds
from rollmill.games.own.plain import Copy as Copy
from rollmill.games.own.program import Program
from rollmill.games.own.ranges.interpreter import Analysis, OutOfStepsError
from rollmill.games.own.ranges.values import CHANCE, Interval, Lookup, abstracted
from rollmill.games.own.returns import RESULT

# A range past this comes from a loop that was followed too loosely, and would make any interval
# useless. The metric is better called unknown, so that the user is asked for its bounds.
_WIDEST = 1e12


def bounds_of_program(program: Program) -> dict[str, Bounds]:
    function, arguments = pickle.loads(program.code.snapshot), pickle.loads(program.arguments)
    return bounds_of_function(function, arguments, program.code.takes_chance)


def bounds_of_function(
    function: Callable[..., Any], arguments: Mapping[str, Any], takes_chance: bool = True
) -> dict[str, Bounds]:
    """Return the range of each metric for which both ends can be told."""
    keywords = {name: abstracted(value) for name, value in arguments.items()}
    # An empty closure cell is a ValueError. Giving up is always safe.
    with suppress(OutOfStepsError, RecursionError, ValueError, OverflowError):
        returned = Analysis().call(function, [CHANCE] * takes_chance, keywords)
        metrics = returned.entries if isinstance(returned, Lookup) else {RESULT: returned}
        return {
            name.strip(): value.bounds
            for name, value in metrics.items()
            if isinstance(name, str) and isinstance(value, Interval)
            if value.bounds.high - value.bounds.low <= _WIDEST
        }
    return {}
