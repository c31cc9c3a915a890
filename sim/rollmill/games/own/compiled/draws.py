"""The draws that compiled `chance` is built from. They use words just as `chance.py` does."""

from rollmill.compiler.front.assembly import LIKELY
from rollmill.compiler.front.context import Context, UnreachableError
from rollmill.compiler.front.intrinsics import intrinsic
from rollmill.compiler.front.loops import now_and_then
from rollmill.compiler.front.memory import address_of, pack_run, table_of
from rollmill.compiler.front.numbers import Whole, as_whole, within
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import Int, Run, Value, known
from rollmill.games.own.chance import sorted_throws
from rollmill.games.own.words import BLOCK_WORDS, WORD_BITS, WORD_VALUES


def _next_word(t: Context) -> str:
    """`%ahead` counts up to 0 at the end of the block, which takes the fewest instructions."""
    get = t.code.get
    with now_and_then(t, get(f"icmp ne i64 {get('load i64, ptr %ahead')}, 0")):
        t.code.do("call void @fill(ptr %generators, ptr %block)")
        filled = get(f"add i64 {get('load i64, ptr %filled')}, {BLOCK_WORDS}")
        t.code.do(f"store i64 {filled}, ptr %filled")
        t.code.do(f"store i64 -{BLOCK_WORDS}, ptr %ahead")
    ahead = get("load i64, ptr %ahead")
    t.code.do(f"store i64 {get(f'add i64 {ahead}, 1')}, ptr %ahead")
    word = get(f"load i32, ptr {get(f'getelementptr i32, ptr %block.end, i64 {ahead}')}")
    return get(f"zext i32 {word} to i64")


def _below(t: Context, limit: Value) -> Whole:
    bound = within(t, as_whole(t, limit), 1, WORD_VALUES)
    get, again = t.code.get, t.code.enter()
    product = get(f"mul nuw i64 {_next_word(t)}, {bound.ir}")
    rest = get(f"and i64 {product}, {WORD_VALUES - 1}")
    # The words to reject are fewer than the bound, so the division is seldom needed.
    with t.code.unless(get(f"icmp uge i64 {rest}, {bound.ir}")):
        is_fair = get(f"icmp uge i64 {rest}, {get(f'urem i64 {WORD_VALUES}, {bound.ir}')}")
        fair = t.code.new_block()
        t.code.do(f"br i1 {is_fair}, label %{fair[0]}, label %{again[0]}, {LIKELY}")
        t.code.block = fair
    return Whole(get(f"lshr i64 {product}, {WORD_BITS}"), 0, bound.high - 1)


word = intrinsic(lambda t: Value(Int(0, WORD_VALUES - 1), _next_word(t)))
below = intrinsic(lambda t, limit: _below(t, limit).value)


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
