"""Lists and tuples in memory. Nothing here checks an index."""

from collections.abc import Sequence

from rollmill.compiler.front.branches import convert
from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.memory import allocate, load, pack_run, size_of, store, unpack_run
from rollmill.compiler.front.numbers import Whole, as_whole
from rollmill.compiler.front.types import (
    MOST_ITEMS,
    NONE,
    RUN,
    Bool,
    Int,
    Kind,
    List,
    Run,
    Site,
    Value,
    known,
    stored_type,
    value_of,
)

# A run and its capacity.
_HEADER = f"{{{RUN}, i64}}"
_FIRST_CAPACITY = 16
_WORD_BITS = 64
_LONGEST_ON_STACK = 1024
_MOST_ON_STACK = 8192


def new_list(t: Context, length: Whole) -> Value:
    """Return a list whose items are yet to be put."""
    made = t.site("list")
    site = made.root
    if length.high > _WORD_BITS:
        t.facts.learn(site, "is_short", False)
    item, needed = ("i64", "1") if _is_packed(site) else (_stored(site), length.ir)
    room = 1 if _is_packed(site) else max(length.high, _FIRST_CAPACITY * site.grows)
    fits = room <= _LONGEST_ON_STACK and t.used["stack"] + room <= _MOST_ON_STACK
    # A slot is the same each time that the code passes here.
    is_local = not (t.loops and site.escapes)
    if is_local and fits:
        t.used["stack"] += int(room)
        capacity, start = str(int(room)), t.code.slot(item, int(room))
    else:
        capacity, start = needed, allocate(t, item, needed)
    if _is_packed(site):
        t.code.do(f"store i64 0, ptr {start}")
    ir = pack_run(t, start, length.ir)
    if site.grows:
        run, ir = ir, t.code.slot(_HEADER) if is_local else allocate(t, _HEADER, "1")
        _set_header(t, ir, run, capacity)
    return Value(List(made, Int(length.low, length.high)), ir)


def list_of(t: Context, items: Sequence[Value]) -> Value:
    made = new_list(t, as_whole(t, known(len(items))))
    for place, item in enumerate(items):
        put(t, made, str(place), item)
    return made


def length_of(t: Context, row: Value) -> Value:
    kind = row.kind
    assert isinstance(kind, List | Run)
    if isinstance(kind, Run):
        bounds = kind.length
    else:
        bounds = Int(0, MOST_ITEMS) if kind.site.root.grows else kind.first_length
    return value_of(Int(bounds.low, min(bounds.high, MOST_ITEMS)), contents(t, row)[1])


def item_kind(row: Value) -> Kind | None:
    assert isinstance(row.kind, List | Run)
    return row.kind.item if isinstance(row.kind, Run) else row.kind.site.root.item


def item_at(t: Context, row: Value, place: str) -> Value:
    kind = item_kind(row)
    if kind is None:
        t.bail(RAISES)
    if isinstance(row.kind, List) and _is_packed(row.kind.site.root):
        bits = t.code.get(f"load i64, ptr {contents(t, row)[0]}")
        bit = t.code.get(f"and i64 {t.code.get(f'lshr i64 {bits}, {place}')}, 1")
        return Value(kind, t.code.get(f"icmp ne i64 {bit}, 0") if kind == Bool() else bit)
    return load(t, kind, contents(t, row)[0], place)


def put(t: Context, row: Value, place: str, item: Value) -> Value:
    assert isinstance(row.kind, List)
    converted = convert(t, item, t.facts.expect(row.kind.site, item.kind))
    start, get = contents(t, row)[0], t.code.get
    if not _is_packed(row.kind.site.root):
        store(t, converted, start, place)
        return NONE
    bits, bit = get(f"load i64, ptr {start}"), get(f"shl i64 1, {place}")
    raised, cleared = (
        get(f"or i64 {bits}, {bit}"),
        get(f"and i64 {bits}, {get(f'xor i64 {bit}, -1')}"),
    )
    is_set = get(f"icmp ne {converted.typed}, 0")
    changed = get(f"select i1 {is_set}, i64 {raised}, i64 {cleared}")
    t.code.do(f"store i64 {changed}, ptr {start}")
    return NONE


def resize(t: Context, row: Value, length: Whole, may_grow: bool) -> Value:
    assert isinstance(row.kind, List)
    site, get = row.kind.site.root, t.code.get
    t.facts.learn(site, "grows", True)
    if may_grow:
        capacity = get(f"load i64, ptr {_field(t, row.ir, '1')}")
        with t.code.unless(get(f"icmp sle i64 {length.ir}, {capacity}")):
            old, used = contents(t, row)
            capacity = get(f"add i64 {get(f'shl i64 {length.ir}, 1')}, 4")
            new, size = allocate(t, _stored(site), capacity), size_of(t, _stored(site), used)
            t.code.declarations["declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"] = None
            t.code.do(f"call void @llvm.memcpy.p0.p0.i64(ptr {new}, ptr {old}, i64 {size}, i1 0)")
            _set_header(t, row.ir, pack_run(t, new, used), capacity)
    t.code.do(f"store i64 {length.ir}, ptr {_field(t, row.ir, '0, i32 1')}")
    return NONE


def contents(t: Context, row: Value) -> tuple[str, str]:
    """Return the address of the first item, and the length."""
    if isinstance(row.kind, List) and row.kind.site.root.grows:
        return unpack_run(t, t.code.get(f"load {RUN}, ptr {row.ir}"))
    return unpack_run(t, row.ir)


def _is_packed(site: Site) -> bool:
    """A word can stay in a register, which bytes that are indexed by a variable cannot."""
    return site.is_short and site.item in (Bool(), Int(0, 1)) and not site.grows


def _stored(site: Site) -> str:
    return stored_type(site.item) if site.item else "i8"


def _field(t: Context, header: str, path: str) -> str:
    return t.code.get(f"getelementptr inbounds {_HEADER}, ptr {header}, i32 0, i32 {path}")


def _set_header(t: Context, header: str, run: str, capacity: str) -> None:
    t.code.do(f"store {RUN} {run}, ptr {header}")
    t.code.do(f"store i64 {capacity}, ptr {_field(t, header, '1')}")
