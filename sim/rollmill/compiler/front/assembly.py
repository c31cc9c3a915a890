"""Writing the body of one LLVM function, as text.

The function around it provides the slots `%top` and `%fuel`, the values `%arena` and `%stop`, and
the block `bail`, which finds the number of the exit that was taken in the slot `%exit`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple, TypeAlias

from rollmill.usercode.failures import Place

# A label, and then instructions.
Block: TypeAlias = list[str]

ARENA_BYTES = 2**26
# The turns of loops that one call may take.
FUEL = 2**30
LIKELY, UNPREDICTABLE = "!prof !0", "!unpredictable !1"
_MOST_INSTRUCTIONS = 40_000


class Exit(NamedTuple):
    place: Place
    # Completes the sentence "This line ...".
    reason: str


class NotConstantError(Exception):
    """Code was needed while only constants were being worked out."""


class TooLargeError(Exception):
    pass


class Assembly:
    def __init__(self) -> None:
        self.exits: list[Exit] = []
        self.only_constants = False
        self.declarations: dict[str, None] = {}
        self._numbers = count()
        self._blocks: list[Block] = []
        self._slots: list[str] = []
        self._tables: list[tuple[str, str, Callable[[], list[str]]]] = []
        self.block = self.new_block("begin")

    def new_name(self, prefix: str) -> str:
        if self.only_constants:
            raise NotConstantError
        number = next(self._numbers)
        if number > _MOST_INSTRUCTIONS:
            raise TooLargeError
        return f"{prefix}{number}"

    def new_block(self, label: str = "") -> Block:
        self._blocks.append([label or self.new_name("b")])
        return self._blocks[-1]

    def do(self, instruction: str) -> None:
        if self.only_constants:
            raise NotConstantError
        self.block.append(instruction)

    def get(self, instruction: str) -> str:
        name = self.new_name("%v")
        self.block.append(f"{name} = {instruction}")
        return name

    def call(self, result: str, function: str, *arguments: str, attributes: str = "") -> str:
        """Call one of LLVM's own functions or the C library's, with typed arguments."""
        types = ", ".join(argument.partition(" ")[0] for argument in arguments)
        self.declarations[f"declare {result} @{function}({types})"] = None
        return self.get(f"call {result} @{function}({', '.join(arguments)}) {attributes}")

    def slot(self, kind: str, items: int = 1) -> str:
        name = self.new_name("%s")
        self._slots.append(f"{name} = alloca [{items} x {kind}], align 8")
        return name

    def table(self, kind: str, entries: Callable[[], list[str]]) -> str:
        """Return the address of constants. They are only spelt out if this pass is the last."""
        self._tables.append((self.new_name("@t"), kind, entries))
        return self._tables[-1][0]

    def jump(self, target: Block) -> None:
        self.do(f"br label %{target[0]}")

    def enter(self) -> Block:
        """Go on in a new block, which a loop can come back to."""
        block = self.new_block()
        self.jump(block)
        self.block = block
        return block

    def fork(self, condition: str, hint: str = "") -> tuple[Block, Block]:
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label %{yes[0]}, label %{no[0]}{hint and ', '}{hint}")
        return yes, no

    @contextmanager
    def unless(self, likely: str) -> Iterator[None]:
        """Write code that runs in the rare case that a condition fails."""
        after, self.block = self.fork(likely, LIKELY)
        yield
        self.jump(after)
        self.block = after

    def bail(self, exit: Exit) -> None:
        self.do(f"store i64 {len(self.exits)}, ptr %exit")
        self.do("br label %bail")
        self.exits.append(exit)

    def body(self) -> str:
        """Return the slots, a jump to `start`, and the blocks, of which the first is `begin`."""
        lines = [*self._slots, "br label %start"]
        for label, *instructions in self._blocks:
            lines += [f"{label}:", *instructions]
        return "\n".join(lines)

    def preamble(self) -> str:
        lines = [*self.declarations, '!0 = !{!"branch_weights", i32 100000, i32 1}', "!1 = !{}"]
        # Spelling out one table may add another.
        for name, kind, entries in self._tables:
            items = [f"{kind} {entry}" for entry in entries()]
            array = f"[{len(items)} x {kind}] [{', '.join(items)}]"
            lines.append(f"{name} = private unnamed_addr constant {array}")
        return "\n".join(lines)
