"""The IR's interpreter, verifier and printer, each against another."""

import ctypes
import math
from itertools import accumulate, product

import numpy as np
import pytest

from games.own.compiled_examples import EXAMPLES
from games.own.playing import KEY
from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, BOOL, FLOAT, INT, Builder, Function
from rollmill.compiler.ir.operations import OPERATIONS
from rollmill.compiler.llvm.printer import assembly
from rollmill.games.own.compiled.trial import translate_trial
from rollmill.games.own.returns import outcome_of
from rollmill.sampling.internals.machine_code import MachineCode
from rollmill.usercode.chance import Chance, Uncounted
from rollmill.usercode.failures import Place

SAMPLES = {
    INT: [-(2**63) + 1, -(2**40) - 3, -7, -1, 0, 1, 6, 63, 2**40 + 5, 2**63 - 1],
    FLOAT: [-2.5, -0.0, 0.0, 0.1, 3.0, 1e18, math.nan],
}
ON_NUMBERS = [
    name
    for name, each in OPERATIONS.items()
    if each.meaning
    and each.takes
    and set(each.takes) <= {INT, FLOAT}
    and each.gives in (INT, FLOAT, BOOL)
]


def applying(name):
    function = Function.taking(name, *OPERATIONS[name].takes, result=INT)
    b = Builder(function)
    result = b.op(name, *function.entry.parameters)
    as_word = {BOOL: "zext", FLOAT: "float_bits"}.get(result.type)
    b.op("return", b.op(as_word, result) if as_word else result)
    return function


def is_defined(name, operands):
    if name in ("shl", "lshr", "ashr", "rotl"):
        return 0 <= operands[1] < 64
    return not (name in ("fadd", "fsub", "fmul", "fdiv") and any(map(math.isnan, operands)))


def test_each_operation_on_numbers_means_the_same_in_machine_code():
    functions, entries = list(map(applying, ON_NUMBERS)), []
    for function in functions:
        entries.append(entry := Function.taking(f"run_{function.name}", ADDRESS))
        b, (words,) = Builder(entry), entry.entry.parameters
        operands = [
            b.load(each.type, words, at) for at, each in enumerate(function.entry.parameters)
        ]
        b.store(words, 2, b.op("call", *operands, detail=function))
        b.op("return", b.pack())
        ir.verify(entry)
    code, words = MachineCode(assembly(*entries)), np.zeros(3, np.int64)
    for name, function in zip(ON_NUMBERS, functions, strict=True):
        takes, compared = OPERATIONS[name].takes, 0
        for operands in product(*map(SAMPLES.get, takes)):
            try:
                expected = ir.interpret(function, *operands) if is_defined(name, operands) else None
            except (ArithmeticError, ValueError):
                continue
            if expected is not None:
                words.view(float if takes[0] is FLOAT else np.int64)[: len(operands)] = operands
                code.function(f"run_{name}", 1)(words.ctypes.data)
                assert words[2] == expected, (name, operands)
                compared += 1
        assert compared > 4, name


def test_structs_are_laid_out_as_c_does():
    class Inner(ctypes.Structure):
        _fields_ = (("a", ctypes.c_bool), ("b", ctypes.c_int32), ("c", ctypes.c_int8))

    class Outer(ctypes.Structure):
        _fields_ = (
            ("a", ctypes.c_bool),
            ("b", Inner),
            ("c", ctypes.c_double),
            ("d", ctypes.c_bool),
        )

    outer = ir.Struct((BOOL, ir.Struct((BOOL, ir.INT32, ir.BYTE)), FLOAT, BOOL))
    assert ir.size_of(outer) == ctypes.sizeof(Outer)
    assert [ir.offset_of(outer, at) for at in range(4)] == [
        getattr(Outer, f).offset for f in "abcd"
    ]


def unfinished(b, x):
    b.op("add", x, 1)


def adds_a_float(b, x):
    b.op("return", b.op("add", x, 1.5))


def passes_too_few(b, x):
    b.jump(after := b.new_block(INT, INT), x)
    b.block = after
    b.op("return", x)


def uses_one_arms_value(b, x):
    with b.when(b.op("sgt", x, 0)):
        doubled = b.op("mul", x, 2)
    b.op("return", doubled)


@pytest.mark.parametrize(
    ("write", "fault"),
    [
        (unfinished, "one terminator"),
        (adds_a_float, r"`add` cannot take \(int, float\)"),
        (passes_too_few, "`jump` cannot take"),
        (uses_one_arms_value, "a path that does not define it"),
    ],
)
def test_the_verifier_names_each_fault(write, fault):
    function = Function.taking("faulty", INT, result=INT)
    write(Builder(function), *function.entry.parameters)
    with pytest.raises(ir.MalformedError, match=fault):
        ir.verify(function)


def drawing_from(chance):
    """Answer the IR's draws with Python's own, so that no lowering is involved."""

    def fill(array, items):
        array[:] = items

    def shuffle(array, places):
        for bound in range(len(array), max(1, len(array) - places), -1):
            other = chance._below(bound)
            array[bound - 1], array[other] = array[other], array[bound - 1]

    draws = {
        "uniform": lambda _, bound: chance._below(bound),
        "tabled": lambda rows, row: chance._weighted(list(accumulate(rows[row]))),
        "coin": lambda _, p: chance.coin(p),
        "weighted": lambda _, weights: chance.choice(range(len(weights)), weights),
        "sorted_dice": lambda pool, n: chance.dice(n, pool.sides),
        "dice": lambda _, array, sides: fill(array, chance.dice(len(array), sides)),
        "shuffle": lambda _, array, places: shuffle(array, places),
        "unit": lambda _: chance._unit(),
    }
    return lambda draw, *operands: draws[draw.kind](draw.data, *operands)


def in_python(game, trial):
    try:
        result = game(Chance(KEY.words(trial)))
    except Uncounted:
        return None
    return result if isinstance(result, dict) else {"result": result}


@pytest.mark.parametrize("game", EXAMPLES[::3], ids=lambda game: game.__name__)
def test_the_front_ends_ir_plays_as_python_when_it_is_interpreted(game):
    results = [in_python(game, trial) for trial in range(20)]
    metrics = tuple(next(filter(None, results)))
    trial = translate_trial(game, {}, metrics, Place("", 0))
    for number, expected in enumerate(results):
        try:
            outcomes = ir.interpret(trial.function, draw=drawing_from(Chance(KEY.words(number))))
        except ir.BailedError as ending:
            assert (ending.exit, expected) == (None, None)
        else:
            names = [trial.tags[tag - 1].name(bits) for tag, bits in outcomes]
            assert names == [outcome_of(expected[metric]) for metric in metrics]
