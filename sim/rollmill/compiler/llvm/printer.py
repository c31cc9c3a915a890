"""Printing lowered IR in LLVM's assembly language. Nothing else writes it for users' code.

Most operations are one line, from `_TEMPLATES`. Block parameters become phi nodes. A function
takes and returns the program's registers that it uses, so that LLVM can keep them in the
processor's own.
"""

import struct
from collections import defaultdict
from typing import Any

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.ir.operations import EXACT_MATH

_SCALARS = dict(zip(ir.Scalar, ["i1", "i64", "double", "i8", "i32", "ptr"], strict=True))
_NUMPY_TYPES = dict(zip(ir.Scalar, ["?", "i8", "f8", "i1", "i4"], strict=False))
_HINTS = {
    None: "",
    ir.Hint.LIKELY: ', !prof !{!"branch_weights", i32 100000, i32 1}',
    ir.Hint.UNLIKELY: ', !prof !{!"branch_weights", i32 1, i32 100000}',
    ir.Hint.UNPREDICTABLE: ", !unpredictable !{}",
}
_INLINING = {None: "", True: "alwaysinline", False: "noinline"}
_ORDERS = ("lt", "le", "gt", "ge")
_PLAIN = ("udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
_CASTS = {"float_bits": "bitcast", "bits_float": "bitcast"}
_CASTS |= {"address_bits": "ptrtoint", "bits_address": "inttoptr", "from_byte": "zext"}
_CASTS |= {name: name for name in ("zext", "trunc", "sitofp")}
# {r} is the result and {t} its type. {0}, {1} and {2} are operands with their types, and {b} is
# the last operand without, and {u} is its type. {w} is the width of any vector.
_TEMPLATES = {
    **{name: f"{{r}} = {name} nsw {{0}}, {{b}}" for name in ("add", "sub", "mul")},
    **{f"wrapping_{name}": f"{{r}} = {name} {{0}}, {{b}}" for name in ("add", "sub", "mul")},
    **{name: f"{{r}} = {name} {{0}}, {{b}}" for name in (*_PLAIN, "fadd", "fsub", "fmul", "fdiv")},
    **{name: f"{{r}} = icmp {name} {{0}}, {{b}}" for name in ("eq", "ne")},
    **{s + name: f"{{r}} = icmp {s}{name} {{0}}, {{b}}" for s in "su" for name in _ORDERS},
    **{f"f{name}": f"{{r}} = fcmp o{name} {{0}}, {{b}}" for name in ("eq", *_ORDERS)},
    **{name: f"{{r}} = {cast} {{0}} to {{t}}" for name, cast in _CASTS.items()},
    **{name: f"{{r}} = call {{t}} @llvm.{name}({{0}}, {{1}})" for name in ("smin", "smax")},
    **{name: f"{{r}} = call {{t}} @llvm.{name}({{0}}, i1 0)" for name in ("ctlz", "cttz")},
    "ctpop": "{r} = call {t} @llvm.ctpop({0})",
    "rotl": "{r} = call {t} @llvm.fshl({0}, {0}, {1})",
    "wide_mul": """{r}.a = zext {0} to i128
        {r}.b = zext {1} to i128
        {r}.product = mul nuw i128 {r}.a, {r}.b
        {r}.shifted = lshr i128 {r}.product, 64
        {r}.low = trunc i128 {r}.product to i64
        {r}.high = trunc i128 {r}.shifted to i64
        {r}.half = insertvalue {t} undef, i64 {r}.low, 0
        {r} = insertvalue {t} {r}.half, i64 {r}.high, 1""",
    "mul_overflows": """{r}.both = call {{{u}, {t}}} @llvm.smul.with.overflow({0}, {1})
        {r} = extractvalue {{{u}, {t}}} {r}.both, 1""",
    "fne": "{r} = fcmp une {0}, {b}",
    "fptosi": "{r}.raw = fptosi {0} to {t}\n{r} = freeze {t} {r}.raw",
    "splat": """{r}.one = insertelement {t} poison, {0}, i64 0
        {r} = shufflevector {t} {r}.one, {t} poison, <{w} x i32> zeroinitializer""",
    "count_lanes": """{r}.bits = bitcast {0} to i{w}
        {r}.word = zext i{w} {r}.bits to i64
        {r} = call i64 @llvm.ctpop(i64 {r}.word)""",
    "gather": """{r}.table = extractvalue {0}, 0
        {r}.each = getelementptr i8, ptr {r}.table, {1}
        {r} = call {t} @llvm.masked.gather(<{w} x ptr> {r}.each, {every_lane}, {t} poison)""",
    "expand": "{r} = call {t} @llvm.masked.expandload({0}, {1}, {t} zeroinitializer)",
    "compress": "call void @llvm.masked.compressstore({1}, {0}, {2})",
    "fneg": "{r} = fneg {0}",
    "select": "{r} = select {0}, {1}, {2}",
    "field": "{r} = extractvalue {0}, {detail}",
    "load": "{r} = load {t}, {0}",
    "store": "store {1}, {0}",
    "poll": "{r} = load volatile i64, {0}",
    "copy": "call void @llvm.memcpy.p0.p0.i64({0}, {1}, {2}, i1 0)",
    "clear": "call void @llvm.memset.p0.i64({0}, i8 0, {1}, i1 0)",
    "reinterpret": "{r} = select i1 true, {0}, {0}",
    "read": "{r} = load {t}, ptr %{detail.name}",
    "write": "store {0}, ptr %{detail.name}",
}


def assembly(*exported: ir.Function) -> str:
    """Return a module with these functions, which take addresses that do not overlap."""
    return Printer(exported).module()


class Printer:
    def __init__(self, exported: tuple[ir.Function, ...]) -> None:
        self._exported, self._functions = exported, ir.functions_from(*exported)
        self._names: dict[object, str] = {each: f"@{each.name}" for each in exported}
        self._globals: dict[str, None] = {}
        self._states: dict[ir.Function, list[ir.Register]] = {}

    def _registers(self, function: ir.Function) -> list[ir.Register]:
        """List the registers that a function uses, itself or through its calls."""
        if function not in self._states:
            everything = (i for each in ir.functions_from(function) for i in each.instructions())
            used = (each.detail for each in everything if each.op in ("read", "write"))
            self._states[function] = list(dict.fromkeys(used))
        return self._states[function]

    def _read_registers(self, function: ir.Function, name: str) -> tuple[list[str], list[str]]:
        """Return the lines that load a function's registers, and their values with types."""
        types = {each.name: _type(each.type) for each in self._registers(function)}
        loads = [f"{name}.in.{each} = load {type_}, ptr %{each}" for each, type_ in types.items()]
        return loads, [f"{type_} {name}.in.{each}" for each, type_ in types.items()]

    def module(self) -> str:
        definitions = [self._definition(function) for function in self._functions]
        return "\n".join([*definitions, *self._globals])

    def _name(self, node: object, prefix: str = "%v") -> str:
        return self._names.setdefault(node, f"{prefix}{len(self._names)}")

    def _value(self, value: ir.Operand) -> str:
        if isinstance(value, ir.Constant):
            return self._constant(value.type, value.data)
        return "zeroinitializer" if value.type == ir.NOTHING else self._name(value)

    def _typed(self, value: ir.Operand) -> str:
        return f"{_type(value.type)} {self._value(value)}"

    def _returned(self, function: ir.Function) -> str:
        return _type(
            ir.Struct((function.result, *(each.type for each in self._registers(function))))
        )

    def _definition(self, function: ir.Function) -> str:
        blocks, given = function.blocks(), function.entry.parameters
        is_exported, registers = function in self._exported, self._registers(function)
        if is_exported:
            parameters = ", ".join(f"ptr noalias {self._name(each)}" for each in given)
            head = f"void @{function.name}({parameters})"
        else:
            state = (f"{_type(each.type)} %{each.name}.given" for each in registers)
            parameters, name = (
                ", ".join([*map(self._declared, given), *state]),
                self._name(function, "@f"),
            )
            head = f"internal fastcc {self._returned(function)} {name}({parameters})"
        lines = [f"define {head} nounwind {_INLINING[function.is_inlined]} {{"]
        for name, type_ in registers:
            first = "zeroinitializer" if is_exported else f"%{name}.given"
            lines += [
                f"%{name} = alloca {_type(type_)}",
                f"store {_type(type_)} {first}, ptr %{name}",
            ]
        # Only slots in the first block are given a fixed place in the frame.
        jumps = defaultdict(list)
        for block in blocks:
            for each in block.instructions:
                if each.op == "slot":
                    room = f"[{each.detail[1]} x {_type(each.detail[0])}]"
                    lines.append(f"{self._name(each)} = alloca {room}, align 64")
                elif each.op == "jump":
                    jumps[each.targets[0]].append((self._name(block), each.operands))
        lines.append(f"br label {self._name(function.entry)}")
        for block in blocks:
            lines.append(f"{self._name(block)[1:]}:")
            for at, parameter in enumerate(block.parameters if jumps[block] else ()):
                pairs = (
                    f"[{self._value(passed[at])}, {source}]" for source, passed in jumps[block]
                )
                phi = f"phi {_type(parameter.type)} {', '.join(pairs)}"
                lines.append(f"{self._name(parameter)} = {phi}")
            lines += [self._instruction(function, each) for each in block.instructions]
        return "\n".join([*lines, "}"])

    def _declared(self, parameter: ir.BlockParameter) -> str:
        return f"{_type(parameter.type)} {self._name(parameter)}"

    def _instruction(self, function: ir.Function, instruction: ir.Instruction) -> str:
        op, detail = instruction.op, instruction.detail
        r, t = self._name(instruction), _type(instruction.type)
        typed = list(map(self._typed, instruction.operands))
        if op == "store" and isinstance(instruction.operands[1].type, ir.Vector):
            # LLVM would otherwise take the address for a multiple of the whole vector's size.
            return f"store {typed[1]}, {typed[0]}, align 8"
        if op in _TEMPLATES:
            last = instruction.operands[-1] if typed else instruction
            w = getattr(instruction.type, "width", None) or getattr(last.type, "width", None)
            names = {"r": r, "t": t, "b": self._value(last), "u": _type(last.type), "w": w}
            every_lane = f"<{w} x i1> splat (i1 1)"
            return _TEMPLATES[op].format(*typed, **names, detail=detail, every_lane=every_lane)
        labels = [f"label {self._name(target)}" for target in instruction.targets]
        match op:
            case "slot":
                return ""
            case "offset":
                return f"{r} = getelementptr inbounds {_type(detail)}, {', '.join(typed)}"
            case "pack":
                return _packed(r, t, typed)
            case "math" if detail in EXACT_MATH:
                return f"{r} = call {t} @llvm.{detail}({', '.join(typed)})"
            case "math":
                types = ", ".join(each.partition(" ")[0] for each in typed)
                declaration = f"declare double @{detail}({types})"
                self._globals[declaration] = None
                return f"{r} = call double @{detail}({', '.join(typed)}) nobuiltin"
            case "call":
                return self._call(detail, r, typed)
            case "return" if function in self._exported:
                return "ret void"
            case "return":
                returned, (loads, state) = (
                    self._returned(function),
                    self._read_registers(function, r),
                )
                return "\n".join(
                    [*loads, _packed(r, returned, typed + state), f"ret {returned} {r}"]
                )
            case "jump":
                return f"br {labels[0]}"
            case "branch":
                return f"br {', '.join([*typed, *labels])}{_HINTS[detail]}"
            case "switch":
                cases = " ".join(f"i64 {at}, {label}" for at, label in enumerate(labels[:-1]))
                return f"switch {typed[0]}, {labels[-1]} [{cases}]"
        raise ir.MalformedError(f"`{op}` must be lowered before it is printed")

    def _call(self, callee: ir.Function, r: str, typed: list[str]) -> str:
        returned, (lines, state) = self._returned(callee), self._read_registers(callee, r)
        call = f"call fastcc {returned} {self._name(callee, '@f')}({', '.join(typed + state)})"
        lines += [f"{r}.all = {call}", f"{r} = extractvalue {returned} {r}.all, 0"]
        for at, (name, type_) in enumerate(self._registers(callee), 1):
            lines.append(f"{r}.{at} = extractvalue {returned} {r}.all, {at}")
            lines.append(f"store {_type(type_)} {r}.{at}, ptr %{name}")
        return "\n".join(lines)

    def _constant(self, type_: ir.IrType, data: Any) -> str:
        if data is None:
            return "zeroinitializer"
        if isinstance(type_, ir.Vector):
            numbers = data if isinstance(data, tuple) else [data] * type_.width
            return f"<{', '.join(self._typed(ir.Constant(type_.item, n)) for n in numbers)}>"
        if isinstance(type_, ir.Slice):
            return f"{{ptr {self._table(type_, data)}, i64 {len(data.items)}}}"
        if isinstance(type_, ir.Struct):
            pairs = zip(type_.fields, data, strict=True)
            return f"{{{', '.join(f'{_type(t)} {self._constant(t, d)}' for t, d in pairs)}}}"
        return f"0x{struct.pack('>d', data).hex()}" if type_ is ir.FLOAT else str(int(data))

    def _table(self, type_: ir.Slice, table: ir.ConstantTable) -> str:
        if table not in self._names:
            name, item = self._name(table, "@t"), ir.stored_item(type_)
            if isinstance(item, ir.Scalar) and len(table.items):
                data = np.asarray(table.items, _NUMPY_TYPES[item]).tobytes()
                escaped = data.hex("\\")
                layout, contents = f"[{len(data)} x i8]", f'c"\\{escaped}"'
            else:
                items = [f"{_type(item)} {self._constant(item, each)}" for each in table.items]
                layout, contents = f"[{len(items)} x {_type(item)}]", f"[{', '.join(items)}]"
            # A spare word follows, since `gather` reads a whole one at any offset.
            padded = f"{{{layout}, i64}} {{{layout} {contents}, i64 0}}"
            self._globals[f"{name} = private unnamed_addr constant {padded}, align 8"] = None
        return self._names[table]


def _type(type_: ir.IrType) -> str:
    if isinstance(type_, ir.Vector):
        return f"<{type_.width} x {_type(type_.item)}>"
    layout = ir.layout_of(type_)
    if isinstance(layout, ir.Scalar):
        return _SCALARS[layout]
    return f"{{{', '.join(map(_type, layout.fields))}}}"


def _packed(name: str, type_: str, fields: list[str]) -> str:
    names = ["undef", *(f"{name}.{at}" for at in range(len(fields) - 1)), name]
    return "\n".join(
        f"{names[at + 1]} = insertvalue {type_} {names[at]}, {field}, {at}"
        for at, field in enumerate(fields)
    )
