"""A kernel that plays a chunk of trials in vector lanes."""

from rollmill.compiler import ir
from rollmill.compiler.ir import BOOL, INT, Builder, Constant, Operand
from rollmill.compiler.passes import draws
from rollmill.compiler.passes.arrays import lower_arrays
from rollmill.compiler.vectors.rounds import VectorRound
from rollmill.compiler.vectors.values import FALSE, LaneBuilder
from rollmill.games.own.compiled.chunks import ChunkLoop
from rollmill.games.own.compiled.skeleton import SPARE_SLOTS, count_outcomes

# A chunk that takes more rounds than this is left to the usual kernel, which can be stopped.
_MOST_ROUNDS = 2**18


def vector_loop(trial: ir.Function, metrics: int, width: int, vectors: int) -> ChunkLoop:
    """Return the kernel of a trial that is not lowered. It may raise `NotInLanesError`."""
    most = max(1, min(1024, SPARE_SLOTS // metrics))
    # Whole vectors are seeded fastest.
    loop = ChunkLoop(most - most % 16 or most)
    b = loop.b
    with loop.each_chunk() as chunk:
        is_whole, counted, columns = _play_chunk(
            LaneBuilder(b, width), vectors, trial, chunk.starts, loop.trials
        )
        chunk.require(is_whole)
        with b.counting(0, counted) as at:
            words = [
                each if isinstance(each, Constant) else b.load(INT, each, at) for each in columns
            ]
            outcomes = list(map(b.pack, words[::2], words[1::2]))
            count_outcomes(b, loop.table, loop.log, loop.control, outcomes)
    b.op("return", b.pack())
    return loop


def _play_chunk(
    lanes: LaneBuilder, vectors: int, trial: ir.Function, starts: list[Operand], chunk: int
) -> tuple[Operand, Operand, list[Operand]]:
    """Return whether all trials ended well, how many gave results, and those results by word.

    A word that is the same for every trial is a constant. Any other is the address of a column.
    """
    b, width = lanes.b, lanes.width
    lowered, masks = lower_arrays(draws.lower_draws(trial)), ir.Vector(BOOL, width)
    started, counted, rounds, failed = b.local(0), b.local(0), b.local(0), b.local(ir.zero(masks))
    before, busy = b.block, FALSE
    variables: list[tuple[Operand, ir.IrType]] = []
    columns: dict[int, Operand] = {}
    with b.loop() as leave_unless:
        for _ in range(vectors):
            one_round, waiting = VectorRound(lanes, lowered), b.op("slot", detail=(masks, 1))
            starting, first_words = _admit(lanes, b.load(masks, waiting), starts, started, chunk)
            ended, outcomes = one_round.write(starting, draws.starting_registers(first_words))
            for at, word in enumerate(word for outcome in outcomes for word in outcome):
                if isinstance(word, Constant):
                    columns[at] = word
                else:
                    column = columns.setdefault(at, b.op("slot", detail=(INT, chunk + width)))
                    b.op("compress", b.offset(INT, column, counted.get()), word, ended)
            counted.set(b.op("add", counted.get(), b.op("count_lanes", ended)))
            b.store(waiting, 0, lanes.vector(one_round.waiting))
            failed.set(lanes.either(failed.get(), one_round.failed))
            busy = lanes.either(busy, one_round.waiting)
            variables += [*one_round.variables, (waiting, masks)]
        rounds.set(b.op("add", rounds.get(), 1))
        is_busy = b.op("ne", b.op("count_lanes", lanes.vector(busy)), 0)
        leave_unless(b.op("or", b.op("slt", started.get(), chunk), is_busy))
        leave_unless(b.op("slt", rounds.get(), _MOST_ROUNDS))
    _clear_before(b, before, variables)
    is_sound = b.op("eq", b.op("count_lanes", failed.get()), 0)
    return (
        b.op("and", is_sound, b.op("slt", rounds.get(), _MOST_ROUNDS)),
        counted.get(),
        list(columns.values()),
    )


def _admit(
    lanes: LaneBuilder,
    waiting: Operand,
    starts: list[Operand],
    started: ir.LocalVariable,
    chunk: int,
) -> tuple[Operand, list[Operand]]:
    """Give the next trials to idle lanes. Return those lanes, and their first words."""
    b, width, words = lanes.b, lanes.width, ir.Vector(INT, lanes.width)
    # Near the end of a chunk only the first lanes are offered one, so that none is taken too many.
    left = b.op("splat", b.op("sub", chunk, started.get()), type=words)
    starting = lanes.both(
        lanes.op("xor", waiting, True), lanes.op("slt", Constant(words, tuple(range(width))), left)
    )
    firsts = [b.offset(INT, row, started.get()) for row in starts]
    started.set(b.op("add", started.get(), b.op("count_lanes", starting)))
    return starting, [b.op("expand", first, starting, type=words) for first in firsts]


def _clear_before(
    b: Builder, block: ir.BasicBlock, variables: list[tuple[Operand, ir.IrType]]
) -> None:
    here, b.block, jump = b.block, block, block.instructions.pop()
    for slot, type_ in variables:
        b.store(slot, 0, ir.zero(type_))
    block.instructions.append(jump)
    b.block = here
