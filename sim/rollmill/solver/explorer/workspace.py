"""The array of words through which the search and the step function talk.

Besides its state, a step leaves *notes* that describe the cut it reached: the odds of a draw, what
a player sees, or a trial's outcomes. Notes are a list of fields, each a length and so many words.
The first word of the first field is a `Note`. A draw with equal odds leaves none.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Input, Operand
from rollmill.usercode.failures import Place

# Single words. The search sets the first four, and the step function the others.
RESULT, ARENA_ADDRESS, FORGETTING, NEVER_STOP, EXIT_TAKEN, STATE_WORDS, NOTE_WORDS = range(7)
# For `cells.py`. The search sets the first, and the last two gather what all steps have met.
PROBE, PROBED_LOCATION, CELLS_IN, CELLS_OUT, MAY_ROUND, LARGEST_FLOAT = range(7, 13)
# The starts of regions. `HELD` has a word for each location, which is 0 while that is carried.
MOST_TOTALS, MOST_CELLS, MOST_WORDS = 56, 256, 2**14
REWARDS = 16
STATE_IN, STATE_OUT, NOTES, CELLS, HELD, ARRAYS_MET = (80 + at * MOST_WORDS for at in range(6))
# The search's own: the states that it has yet to look up, each after a head of its edge, its note,
# its length and its key.
WAITING, MOST_WAITING, WAITING_HEAD = ARRAYS_MET + 2 * MOST_WORDS, 96, 5
WORDS = WAITING + MOST_WAITING * (WAITING_HEAD + MOST_WORDS)
# A state's first words. Its cut is 0 at the start of a trial, and at an end it has no results.
CUT, RESULTS, NOTE_HIGH, NOTE_LOW, VALUES = range(5)

WORKSPACE = ir.Register("workspace", ADDRESS)
NOTED = ir.Register("noted", INT)
MOST_RESULTS = 2**20
TOO_BIG = "holds too much to list its states"


class Note(IntEnum):
    # The words that follow are: the number of a row of constant weights,
    TABLED = 0
    # the bits of a coin's chance,
    COIN = 1
    # weights, as whole numbers or as the bits of floats,
    WHOLE_WEIGHTS = 2
    FLOAT_WEIGHTS = 3
    # the tag, the bits and the float of each metric, or nothing if the trial is not counted,
    END = 4
    # or whatever the game's `decide` notes, in this field and further ones.
    DECISION = 5


def note(b: Builder, place: Place, *words: Input) -> None:
    for word in words:
        count = b.read(NOTED)
        b.op("guard", b.op("ult", count, MOST_WORDS), detail=ir.Exit(place, TOO_BIG))
        b.store(b.read(WORKSPACE), b.op("add", count, NOTES), word)
        b.write(NOTED, b.op("add", count, 1))


@contextmanager
def field(b: Builder, place: Place, *words: Input) -> Iterator[None]:
    """Make one field of these words and of those that are noted inside."""
    start = b.read(NOTED)
    note(b, place, 0, *words)
    yield
    length = b.op("sub", b.op("sub", b.read(NOTED), start), 1)
    b.store(b.read(WORKSPACE), b.op("add", start, NOTES), length)


def cut(b: Builder, place: Place, results: Input, *kept: Operand) -> Operand:
    """End a step, and return the number of the result with which the next one starts.

    Values that are `kept` are never taken for running totals there.
    """
    exit = ir.Exit(place, "has too many results to list")
    b.op("guard", b.op("ule", results, MOST_RESULTS), detail=exit)
    return b.op("decide", results, *kept, detail=place)
