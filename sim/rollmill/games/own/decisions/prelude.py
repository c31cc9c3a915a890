"""The parts of `chance.decide` that are compiled from Python. They are never run."""

from collections.abc import Iterator, Mapping
from typing import Any

from rollmill.compiler.front import draws
from rollmill.compiler.front.intrinsics import assume_below, blank, put
from rollmill.games.own.decisions.strategies import ROUNDING


def taken(chance: Any, options: Any, answer: Any) -> Any:
    """Return the position of the option that a strategy's answer comes to."""
    if not isinstance(answer, Mapping):
        return options.index(answer)
    shares, total = blank(len(options)), 0.0
    for place in range(len(options)):
        put(shares, place, 0.0)
    for option, share in answer.items():
        if not 0 <= share <= 1 or float(share) != share:
            raise ValueError
        shares[options.index(option)] = float(share)
        total += share
    if abs(total - 1) > ROUNDING / 2:
        raise ValueError
    return chance.choice(range(len(options)), shares)


def unmixed(move: int, most_options: int, mixes: Any) -> Any:
    if move < most_options:
        return move
    if move - most_options >= len(mixes):
        raise IndexError
    return draws.tabled(tuple.__getitem__, mixes, assume_below(move - most_options, len(mixes)))


def for_each(items: Any, visit: Any) -> None:
    for item in items:
        visit(item)


def folded(items: Any, fold: Any, code: int) -> int:
    for item in items:
        code = fold(code, item)
    return code


def letter_codes(text: Any) -> Iterator[int]:
    yield from text.codes
