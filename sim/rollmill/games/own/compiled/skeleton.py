"""The fixed parts of every kernel, in LLVM's assembly language.

An outcome is a lane, which stands for a metric and a kind of value, and 64 bits. Small bits have
a counter each, in rows that lie before the table, with lane 1 last. The rest are counted in a hash
table with open addressing, whose slots are (lane, bits, count, unused). Lane 0 marks a free slot.
"""

from enum import IntEnum

from rollmill.compiler.front.assembly import FUEL
from rollmill.games.own.words import BLOCK_WORDS
from rollmill.sampling.streams import GENERATORS

SLOT_WORDS = 4
SMALL = range(-256, 768)
NO_EXIT = -1
_FIBONACCI = 0x9E3779B97F4A7C15


class Control(IntEnum):
    """The words by which Python and the kernel talk."""

    # Trials played, and where to stop.
    DONE = 0
    TRIALS = 1
    # In the words: where the next trial starts, and how many have been made.
    START = 2
    FILLED = 3
    # 64 less the bits of a slot's number, and how many more slots may be taken.
    SHIFT = 4
    ROOM = 5
    EXIT = 6


def _control(word: Control) -> str:
    return f"%at.{word.name} = getelementptr i64, ptr %control, i64 {word.value}"


TALLY_STATE = "ptr %table, i64 %shift, ptr %room, ptr %log, i64 %done"
_CONTROLS = "\n".join(map(_control, Control))
_PLAY = f"""
define void @play(ptr noalias %generators, ptr noalias %block, ptr noalias %arena,
                  ptr noalias %table, ptr noalias %log, ptr %stop, ptr noalias %control) nounwind {{
  {_CONTROLS}
  %filled = alloca i64
  %ahead = alloca i64
  %room = alloca i64
  %top = alloca i64
  %fuel = alloca i64
  %exit = alloca i64
  %first = load i64, ptr %at.DONE
  %trials = load i64, ptr %at.TRIALS
  %shift = load i64, ptr %at.SHIFT
  %first.position = load i64, ptr %at.START
  %first.room = load i64, ptr %at.ROOM
  %first.filled = load i64, ptr %at.FILLED
  %first.ahead = sub i64 %first.position, %first.filled
  %block.end = getelementptr i32, ptr %block, i64 {BLOCK_WORDS}
  store i64 %first.filled, ptr %filled
  store i64 %first.ahead, ptr %ahead
  store i64 %first.room, ptr %room
  store i64 {NO_EXIT}, ptr %exit
  BODY
start:
  br label %trial
trial:
  %done = phi i64 [%first, %start], [%next, %played]
  %then.filled = load i64, ptr %filled
  %then.ahead = load i64, ptr %ahead
  %began = add i64 %then.filled, %then.ahead
  store i64 0, ptr %top
  store i64 {FUEL}, ptr %fuel
  %more = icmp slt i64 %done, %trials
  br i1 %more, label %glance, label %bail, !prof !0
glance:
  %stopped = load volatile i64, ptr %stop
  %left = load i64, ptr %room
  %is.wanted = icmp slt i64 %stopped, 1
  %has.room = icmp sgt i64 %left, 0
  %goes.on = select i1 %is.wanted, i1 %has.room, i1 false
  br i1 %goes.on, label %begin, label %bail, !prof !0
played:
  %next = add i64 %done, 1
  br label %trial
bail:
  %last.filled = load i64, ptr %filled
  %last.room = load i64, ptr %room
  %last.exit = load i64, ptr %exit
  store i64 %done, ptr %at.DONE
  store i64 %began, ptr %at.START
  store i64 %last.filled, ptr %at.FILLED
  store i64 %last.room, ptr %at.ROOM
  store i64 %last.exit, ptr %at.EXIT
  ret void
}}"""

# With a log, each trial's lanes and bits are written there too.
_TALLY = f"""
define internal void @tally({TALLY_STATE}, i64 %lane, i64 %bits, i64 %metrics, i64 %metric)
    alwaysinline {{
  %has.log = icmp eq ptr %log, null
  br i1 %has.log, label %sort, label %write, !prof !0
write:
  %row = mul i64 %done, %metrics
  %entry = add i64 %row, %metric
  %log.lane = getelementptr [2 x i64], ptr %log, i64 %entry, i64 0
  %log.bits = getelementptr [2 x i64], ptr %log, i64 %entry, i64 1
  store i64 %lane, ptr %log.lane
  store i64 %bits, ptr %log.bits
  br label %sort
sort:
  %column = sub i64 %bits, {SMALL.start}
  %is.small = icmp ult i64 %column, {len(SMALL)}
  br i1 %is.small, label %small, label %hash
small:
  %before = mul i64 %lane, -{len(SMALL)}
  %cell = add i64 %before, %column
  %at.cell = getelementptr i64, ptr %table, i64 %cell
  %so.far = load i64, ptr %at.cell
  %now = add i64 %so.far, 1
  store i64 %now, ptr %at.cell
  ret void
hash:
  %offset = mul i64 %lane, 1597
  %key = add i64 %bits, %offset
  %mixed = mul i64 %key, {_FIBONACCI}
  %home = lshr i64 %mixed, %shift
  br label %probe
probe:
  %slot = phi i64 [%home, %hash], [%following, %taken]
  %at.lane = getelementptr [{SLOT_WORDS} x i64], ptr %table, i64 %slot, i64 0
  %at.bits = getelementptr [{SLOT_WORDS} x i64], ptr %table, i64 %slot, i64 1
  %at.count = getelementptr [{SLOT_WORDS} x i64], ptr %table, i64 %slot, i64 2
  %its.lane = load i64, ptr %at.lane
  %its.bits = load i64, ptr %at.bits
  %same.lane = icmp eq i64 %its.lane, %lane
  %same.bits = icmp eq i64 %its.bits, %bits
  %same = and i1 %same.lane, %same.bits
  br i1 %same, label %count, label %other, !prof !0
other:
  %is.free = icmp eq i64 %its.lane, 0
  br i1 %is.free, label %claim, label %taken
taken:
  %step = add i64 %slot, 1
  %mask = lshr i64 -1, %shift
  %following = and i64 %step, %mask
  br label %probe
claim:
  store i64 %lane, ptr %at.lane
  store i64 %bits, ptr %at.bits
  %left = load i64, ptr %room
  %fewer = sub i64 %left, 1
  store i64 %fewer, ptr %room
  br label %count
count:
  %hits = load i64, ptr %at.count
  %one.more = add i64 %hits, 1
  store i64 %one.more, ptr %at.count
  ret void
}}"""

# xoshiro256++ as in `sampling/generator.py`, for eight generators at a time.
_V = "<8 x i64>"
_FILL = f"""
declare {_V} @llvm.fshl.v8i64({_V}, {_V}, {_V})
define void @fill(ptr noalias %generators, ptr noalias %block) noinline nounwind
    "min-legal-vector-width"="512" {{
begin:
  br label %group
group:
  %lane = phi i64 [0, %begin], [%next.lane, %save]
  %at.a = getelementptr i64, ptr %generators, i64 %lane
  %at.b = getelementptr i64, ptr %at.a, i64 {GENERATORS}
  %at.c = getelementptr i64, ptr %at.b, i64 {GENERATORS}
  %at.d = getelementptr i64, ptr %at.c, i64 {GENERATORS}
  %a0 = load {_V}, ptr %at.a, align 8
  %b0 = load {_V}, ptr %at.b, align 8
  %c0 = load {_V}, ptr %at.c, align 8
  %d0 = load {_V}, ptr %at.d, align 8
  br label %row
row:
  %place = phi i64 [%lane, %group], [%next.place, %row]
  %a = phi {_V} [%a0, %group], [%a2, %row]
  %b = phi {_V} [%b0, %group], [%b2, %row]
  %c = phi {_V} [%c0, %group], [%c2, %row]
  %d = phi {_V} [%d0, %group], [%d2, %row]
  %total = add {_V} %a, %d
  %turned = call {_V} @llvm.fshl.v8i64({_V} %total, {_V} %total, {_V} splat (i64 23))
  %word = add {_V} %turned, %a
  %at.word = getelementptr i64, ptr %block, i64 %place
  store {_V} %word, ptr %at.word, align 8
  %shifted = shl {_V} %b, splat (i64 17)
  %c1 = xor {_V} %c, %a
  %d1 = xor {_V} %d, %b
  %b2 = xor {_V} %b, %c1
  %a2 = xor {_V} %a, %d1
  %c2 = xor {_V} %c1, %shifted
  %d2 = call {_V} @llvm.fshl.v8i64({_V} %d1, {_V} %d1, {_V} splat (i64 45))
  %next.place = add i64 %place, {GENERATORS}
  %more.rows = icmp ult i64 %next.place, {BLOCK_WORDS // 2}
  br i1 %more.rows, label %row, label %save
save:
  store {_V} %a2, ptr %at.a, align 8
  store {_V} %b2, ptr %at.b, align 8
  store {_V} %c2, ptr %at.c, align 8
  store {_V} %d2, ptr %at.d, align 8
  %next.lane = add i64 %lane, 8
  %more.lanes = icmp ult i64 %next.lane, {GENERATORS}
  br i1 %more.lanes, label %group, label %end
end:
  ret void
}}"""


def around(body: str) -> str:
    """Return a module whose function `play` runs this body for each trial."""
    return "\n".join([_PLAY.replace("BODY", body), _TALLY, _FILL])
