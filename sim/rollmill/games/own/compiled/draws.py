"""The draws that compiled `chance` is built from. They use words just as `chance.py` does."""

from rollmill.compiler.front.assembly import LIKELY
from rollmill.compiler.front.context import Context, UnreachableError
from rollmill.compiler.front.intrinsics import intrinsic
from rollmill.compiler.front.memory import address_of, pack_run, table_of
from rollmill.compiler.front.numbers import Whole, as_whole, within
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import LIMIT, NONE, Int, Run, Value, known
from rollmill.sampling.trial_streams import WORD_BITS
from rollmill.usercode.chance import sorted_throws


def _next_word(t: Context) -> str:
    """Step xoroshiro128++, as `sampling/trial_streams.py` does."""
    get = t.code.get

    def rotated(word: str, bits: int) -> str:
        return t.code.call("i64", "llvm.fshl.i64", f"i64 {word}", f"i64 {word}", f"i64 {bits}")

    a, b = get("load i64, ptr %state.a"), get("load i64, ptr %state.b")
    word = get(f"add i64 {rotated(get(f'add i64 {a}, {b}'), 17)}, {a}")
    both = get(f"xor i64 {a}, {b}")
    mixed = get(f"xor i64 {both}, {get(f'shl i64 {both}, 21')}")
    t.code.do(f"store i64 {get(f'xor i64 {rotated(a, 49)}, {mixed}')}, ptr %state.a")
    t.code.do(f"store i64 {rotated(both, 28)}, ptr %state.b")
    return word


def _fair_word(t: Context, bound: Whole) -> str:
    get, again = t.code.get, t.code.enter()
    word = _next_word(t)
    rest = get(f"mul i64 {word}, {bound.ir}")
    # The words to reject are fewer than the bound, so the division is seldom needed.
    with t.code.unless(get(f"icmp uge i64 {rest}, {bound.ir}")):
        rejected = get(f"urem i64 {get(f'sub i64 0, {bound.ir}')}, {bound.ir}")
        is_fair, fair = get(f"icmp uge i64 {rest}, {rejected}"), t.code.new_block()
        t.code.do(f"br i1 {is_fair}, label %{fair[0]}, label %{again[0]}, {LIKELY}")
        t.code.block = fair
    return word


def _scaled(t: Context, word: str, bound: Whole) -> Whole:
    get = t.code.get
    wide = [get(f"zext i64 {each} to i128") for each in (word, bound.ir)]
    high = get(f"lshr i128 {get(f'mul nuw i128 {wide[0]}, {wide[1]}')}, {WORD_BITS}")
    return Whole(get(f"trunc i128 {high} to i64"), 0, bound.high - 1)


def _bound(t: Context, limit: Value) -> Whole:
    return within(t, as_whole(t, limit), 1, LIMIT - 1)


def _below(t: Context, limit: Value) -> Whole:
    bound = _bound(t, limit)
    return _scaled(t, _fair_word(t, bound), bound)


below = intrinsic(lambda t, limit: _below(t, limit).value)


@intrinsic
def top_bits(t: Context, bits: Value) -> Value:
    top = t.code.get(f"lshr i64 {_next_word(t)}, {WORD_BITS - bits.constant}")
    return Value(Int(0, 2**bits.constant - 1), top)


@intrinsic
def start_digits(t: Context, ways: Value) -> Value:
    t.code.do(f"store i64 {_fair_word(t, _bound(t, ways))}, ptr %digits")
    return NONE


@intrinsic
def next_digit(t: Context, limit: Value) -> Value:
    word, bound = t.code.get("load i64, ptr %digits"), _bound(t, limit)
    t.code.do(f"store i64 {t.code.get(f'mul i64 {word}, {bound.ir}')}, ptr %digits")
    return _scaled(t, word, bound).value


@intrinsic
def thrown_at_once(t: Context, dice: Value, sides: Value) -> Value:
    """Draw one of the ways for dice to fall, from a table of them all, already sorted."""
    n, faces = as_whole(t, dice), sides.constant
    counts = range(int(n.low), int(n.high) + 1)
    face = Int(1, faces)
    table = table_of(
        t, face, lambda: [die for k in counts for throw in sorted_throws(k, faces) for die in throw]
    )
    start = tabulate(t, lambda n: sum(k * faces**k for k in range(counts[0], n)), dice)
    way = _below(t, tabulate(t, pow, known(faces), dice))
    place = t.code.get(
        f"add i64 {as_whole(t, start).ir}, {t.code.get(f'mul i64 {way.ir}, {n.ir}')}"
    )
    run = pack_run(t, address_of(t, face, table, place), n.ir)
    return Value(Run(face, Int(n.low, n.high)), run)


@intrinsic
def end_uncounted(t: Context) -> Value:
    t.code.do("br label %played")
    raise UnreachableError
