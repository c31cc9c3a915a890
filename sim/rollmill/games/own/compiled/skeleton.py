"""The fixed parts of every kernel, in LLVM's assembly language.

An outcome is a lane, which stands for a metric and a kind of value, and 64 bits. Small bits have
a counter each, in rows that lie before the table, with lane 1 last. The rest are counted in a hash
table with open addressing, whose slots are (lane, bits, count, unused). Lane 0 marks a free slot.
"""

from enum import IntEnum

from rollmill.compiler.front.assembly import FUEL
from rollmill.sampling.trial_streams import MIXERS, STEPS

SLOT_WORDS = 4
SMALL = range(-256, 768)
NO_EXIT = -1
_FIBONACCI = 0x9E3779B97F4A7C15


class Control(IntEnum):
    """The words by which Python and the kernel talk."""

    # Trials played, and where to stop.
    DONE = 0
    TRIALS = 1
    # The number of the trial that is played first.
    FIRST = 2
    # 64 less the bits of a slot's number, and how many more slots may be taken.
    SHIFT = 3
    ROOM = 4
    EXIT = 5
    KEY_LOW = 6
    KEY_HIGH = 7


def _control(word: Control) -> str:
    return f"%at.{word.name} = getelementptr i64, ptr %control, i64 {word.value}"


TALLY_STATE = "ptr %table, i64 %shift, ptr %room, ptr %log, i64 %done"
_CONTROLS = "\n".join(map(_control, Control))
_PLAY = f"""
define void @play(ptr noalias %arena, ptr noalias %table, ptr noalias %log,
                  ptr %stop, ptr noalias %control) nounwind {{
  {_CONTROLS}
  %state.a = alloca i64
  %state.b = alloca i64
  %digits = alloca i64
  %room = alloca i64
  %top = alloca i64
  %fuel = alloca i64
  %exit = alloca i64
  %first = load i64, ptr %at.DONE
  %trials = load i64, ptr %at.TRIALS
  %shift = load i64, ptr %at.SHIFT
  %first.room = load i64, ptr %at.ROOM
  %first.number = load i64, ptr %at.FIRST
  %key.low = load i64, ptr %at.KEY_LOW
  %key.high = load i64, ptr %at.KEY_HIGH
  store i64 %first.room, ptr %room
  store i64 {NO_EXIT}, ptr %exit
  BODY
start:
  br label %trial
trial:
  %done = phi i64 [%first, %start], [%next, %played]
  %number = add i64 %first.number, %done
  %seed.a = call i64 @seed(i64 %key.low, i64 {STEPS[0]}, i64 %number)
  %seed.b = call i64 @seed(i64 %key.high, i64 {STEPS[1]}, i64 %number)
  store i64 %seed.a, ptr %state.a
  store i64 %seed.b, ptr %state.b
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
  %last.room = load i64, ptr %room
  %last.exit = load i64, ptr %exit
  store i64 %done, ptr %at.DONE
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

# As in `sampling/trial_streams.py`.
_SEED = f"""
define internal i64 @seed(i64 %key, i64 %step, i64 %number) alwaysinline {{
  %way = mul i64 %step, %number
  %a = add i64 %key, %way
  %a.high = lshr i64 %a, 30
  %a.mixed = xor i64 %a, %a.high
  %b = mul i64 %a.mixed, {MIXERS[0]}
  %b.high = lshr i64 %b, 27
  %b.mixed = xor i64 %b, %b.high
  %c = mul i64 %b.mixed, {MIXERS[1]}
  %c.high = lshr i64 %c, 31
  %c.mixed = xor i64 %c, %c.high
  ret i64 %c.mixed
}}"""


def around(body: str) -> str:
    """Return a module whose function `play` runs this body for each trial."""
    return "\n".join([_PLAY.replace("BODY", body), _TALLY, _SEED])
