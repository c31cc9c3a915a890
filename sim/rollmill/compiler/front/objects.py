"""Objects in memory: instances of classes, and the variables that kept functions share.

An object is an array of one struct. Its first field has a bit for each attribute that has been
set, and the rest are the attributes that any object from the same place is ever given. So after
`self.hp = 10` and `self.hp -= damage`, a creature is a word of flags and a whole number.
"""

from rollmill.compiler import ir
from rollmill.compiler.front.branches import convert
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.lists import allocation_for
from rollmill.compiler.front.types import Bool, Instance, Site, Value, ir_type, known, value_of

_MOST_FIELDS = 62
_FLAGS = 0


def new_object(t: Context, cls: type) -> Value:
    made = Instance(t.site("object"), cls)
    made.site.root.is_object = True
    array = ir_type(made)
    assert isinstance(array, ir.Array)
    operand = t.code.op("new_array", 1, type=array, detail=allocation_for(t, made.site.root, 1))
    t.code.op("set", operand, 0, ir.zero(array.item))
    return Value(made, operand)


def fields_of(owner: Value) -> dict[str, Site]:
    assert isinstance(owner.type, Instance)
    return owner.type.site.root.fields


def is_set(t: Context, owner: Value, name: str) -> Value:
    if name not in fields_of(owner):
        return known(False)
    flag = t.code.op("and", _flags(t, owner), _bit(owner, name))
    return Value(Bool(), t.code.op("ne", flag, 0))


def load_field(t: Context, owner: Value, name: str) -> Value:
    """Return an attribute, which must be set."""
    type_ = fields_of(owner)[name].item
    assert type_
    number = _number(owner, name)
    return value_of(type_, t.code.op("get", owner.ir, 0, type=ir_type(type_), detail=number))


def read_field(t: Context, owner: Value, name: str) -> Value:
    """Return an attribute, or bail out if it is not set."""
    if name not in fields_of(owner):
        t.bail(f"reads {name}, which is not set")
    t.guard(is_set(t, owner, name).ir, f"reads {name}, which is not set")
    return load_field(t, owner, name)


def store_field(t: Context, owner: Value, name: str, value: Value) -> None:
    assert isinstance(owner.type, Instance)
    if len(fields_of(owner)) > _MOST_FIELDS:
        t.bail(f"gives an object over {_MOST_FIELDS} attributes")
    converted = convert(t, value, t.inferred.expect_field(owner.type.site, name, value.type))
    t.code.op("set", owner.ir, 0, converted.ir, detail=_number(owner, name))
    _set_flags(t, owner, t.code.op("or", _flags(t, owner), _bit(owner, name)))


def unset_field(t: Context, owner: Value, name: str) -> None:
    read_field(t, owner, name)
    _set_flags(t, owner, t.code.op("xor", _flags(t, owner), _bit(owner, name)))


def _flags(t: Context, owner: Value) -> ir.Operand:
    return t.code.op("get", owner.ir, 0, type=ir.INT, detail=_FLAGS)


def _set_flags(t: Context, owner: Value, flags: ir.Operand) -> None:
    t.code.op("set", owner.ir, 0, flags, detail=_FLAGS)


def _number(owner: Value, name: str) -> int:
    return 1 + list(fields_of(owner)).index(name)


def _bit(owner: Value, name: str) -> int:
    return 1 << (_number(owner, name) - 1)
