"""Type inference: what the passes have learnt so far, and the join of several types."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front.types import (
    LIMIT,
    ArrayView,
    Bool,
    ConstantChoice,
    Fields,
    Float,
    Instance,
    Int,
    Known,
    List,
    Placeholder,
    Site,
    Transient,
    Tuple,
    Type,
    Union,
    Value,
    parts_of,
)
from rollmill.usercode.sources import Definition

# A frame's key and a name.
Variable: TypeAlias = tuple[int, str]

_MOST_OPTIONS = 20_000
_LONGEST_UNPACKED = 4
_NUMBERS = {int: Int, float: Float, bool: Bool, np.int64: Int, np.float64: Float, np.bool_: Bool}
_EXACT_WIDENINGS = 2
_KEPT = "keeps a generator or an inner function for later"


class UnsupportedError(Exception):
    """Python must take over from here. The message completes the sentence "This line ..."."""


class Inference:
    def __init__(self) -> None:
        self.passes, self.learnt = 0, False
        self.keys: dict[object, int] = {}
        self.sites: dict[int, Site] = {}
        # By loop, the variables that it changes. By real function, its parameters and result.
        self.carried: dict[int, dict[Variable, Type]] = {}
        self.widenings: Counter[tuple[int, Variable]] = Counter()
        # By place, the numbers of texts that joining two has given in the passes so far.
        self.text_sizes: dict[int, set[float]] = {}
        # Variables that are read where only some paths have set them.
        self.wanted: set[Variable] = set()
        # By frame, the variables that live in an object, and the classes of kept functions.
        self.boxed: dict[int, frozenset[str]] = {}
        self.classes: dict[object, type] = {}
        # What has been read of functions, and of their globals.
        self.closures: dict[object, Any] = {}
        self.constants: dict[tuple[object, str], Value] = {}
        # NumPy's numbers are held as Python's, so what differs between the two is then refused.
        self.has_numpy = False
        # The helpers that are called and not inlined, to keep the program small.
        self.outlined: set[Definition] = set()
        # In this pass, how often each helper has been met, and the real functions written.
        self.call_sites: Counter[Definition] = Counter()
        self.functions: dict[int, ir.Function] = {}
        # In this pass, the literals that are taken for constants, by id.
        self.literals: dict[int, tuple[Site, object]] = {}

    def begin_pass(self, number: int) -> None:
        self.passes, self.learnt, self.literals = number, False, {}
        self.call_sites, self.functions = Counter(), {}
        for site in self.sites.values():
            site.array = None

    def learn(self, owner: object, name: str, value: object) -> None:
        if getattr(owner, name) != value:
            setattr(owner, name, value)
            self.learnt = True

    def thaw(self, constant: object) -> None:
        """Have the next pass really make any literal or placeholder in this constant."""
        if isinstance(constant, Placeholder):
            for site in constant.sites():
                self.learn(site, "is_constant", False)
        elif id(constant) in self.literals:
            self.learn(self.literals[id(constant)][0], "is_constant", False)
        elif type(constant) is np.ndarray:
            self.thaw(constant.base)
        elif self.literals and (type(constant) in (list, dict) or isinstance(constant, tuple)):
            rows: Any = constant.values() if type(constant) is dict else constant
            for item in tuple.__iter__(rows) if isinstance(rows, tuple) else rows:
                self.thaw(item)

    def storable(self, type_: Type) -> Type:
        """Return a type that will mean the same in the next pass, or else make it so for then."""
        transients = transients_in(type_)
        for each in transients:
            self.thaw(each)
        if transients:
            raise UnsupportedError(_KEPT)
        return type_

    def escape(self, type_: Type) -> None:
        for part in parts_of(type_):
            if isinstance(part, List | Instance):
                self.learn(part.site.root, "escapes", True)

    def expect(self, site: Site, type_: Type) -> Type:
        """Let a site's lists hold items of this type too, and return the type of their items."""
        site, type_ = site.root, self.general(self.storable(type_))
        for part in parts_of(type_):
            if isinstance(part, Known) and not isinstance(part.value, Placeholder):
                self.thaw(part.value)
        if site.item:
            type_ = self.join(site.item, type_, widen=len(site.widened_in) > _EXACT_WIDENINGS)
        if type_ != site.item:
            site.widened_in.add(self.passes)
        self.learn(site, "item", type_)
        self.escape(type_)
        return type_

    def expect_field(self, site: Site, name: str, type_: Type) -> Type:
        """Let a site's objects hold this type in an attribute, and return the attribute's type."""
        field = site.root.fields.get(name) or Site()
        type_ = self.expect(field, type_)
        site.root.fields.setdefault(name, field)
        return type_

    def general(self, type_: Type) -> Type:
        return self.type_of([type_.value]) if isinstance(type_, Known) else type_

    def type_of(self, constants: Iterable[Any]) -> Type:
        """Return a type that has room for each of these."""
        whole: list[int] = []
        types: dict[Type, None] = {}
        options: dict[Known, None] = {}
        for constant in constants:
            number = _number_type(constant)
            if number and isinstance(constant, np.generic):
                self.learn(self, "has_numpy", True)
            if number is Int:
                whole.append(int(constant))
            elif number:
                types[number()] = None
            elif _is_unpacked(constant):
                types[Tuple(tuple(self.type_of([item]) for item in constant))] = None
            elif isinstance(constant, Transient):
                self.thaw(constant)
                raise UnsupportedError(_KEPT)
            else:
                if not isinstance(constant, Placeholder):
                    self.thaw(constant)
                options[Known(constant)] = None
        found = [*([Int(min(whole), max(whole))] if whole else []), *types]
        return reduce(self.join, found + ([ConstantChoice(tuple(options))] if options else []))

    def join(self, one: Type, other: Type, widen: bool = False) -> Type:
        """Return a type with room for both. To widen is to drop any bound that `other` passes."""
        if one == other:
            return one
        members: dict[object, Type] = {}
        for type_ in (*members_of(self.general(one)), *members_of(self.general(other))):
            family = family_of(type_)
            members[family] = self._join_alike(members.get(family, type_), type_, widen)
        return Union(tuple(members.values())) if len(members) > 1 else members.popitem()[1]

    def _join_alike(self, one: Any, other: Any, widen: bool) -> Any:
        if one == other:
            return one
        match one, other:
            case Int(), Int() if widen:
                low = one.low if other.low >= one.low else 0 if other.low >= 0 else -math.inf
                return Int(low, one.high if other.high <= one.high else math.inf)
            case Int(), Int():
                return Int(min(one.low, other.low), max(one.high, other.high))
            case ConstantChoice(), ConstantChoice():
                options = tuple(dict.fromkeys(one.options + other.options))
                if len(options) > _MOST_OPTIONS:
                    raise UnsupportedError("builds too many different texts or objects")
                return ConstantChoice(options)
            case List(), List():
                self._merge(one.site.root, other.site.root)
                return List(one.site, self._join_alike(one.first_length, other.first_length, widen))
            case Instance(), Instance():
                self._merge(one.site.root, other.site.root)
                return one
            case Fields(), Fields():
                values = self._join_alike(one.values, other.values, widen)
                return Fields(one.keys, values, one.sites | other.sites)
            case Tuple(), Tuple() if len(one.items) == len(other.items):
                pairs = zip(one.items, other.items, strict=True)
                return replace(one, items=tuple(self.join(*pair, widen) for pair in pairs))
        items = [item for type_ in (one, other) for item in _items_of(type_)]
        item = reduce(lambda a, b: self.join(a, b, widen), map(self.general, items))
        return ArrayView(item, self._join_alike(_length_of(one), _length_of(other), widen))

    def _merge(self, site: Site, other: Site) -> None:
        if site is not other:
            self.learn(other, "merged_into", site)
            site.grows |= other.grows
            site.escapes |= other.escapes
            site.is_short &= other.is_short
            if other.item:
                self.expect(site, other.item)
            for name, field in list(other.fields.items()):
                if field.item:
                    self.expect_field(site, name, field.item)


def members_of(type_: Type) -> tuple[Type, ...]:
    return type_.members if isinstance(type_, Union) else (type_,)


def family_of(type_: Type) -> object:
    """Types of one family join into one type. A union has one member from each."""
    match type_:
        case Tuple(record=record):
            return record or ArrayView
        case Instance(_, cls):
            return cls
        case Fields(keys):
            return keys
    return type(type_)


def family_of_constant(constant: object) -> object:
    return _number_type(constant) or (ArrayView if _is_unpacked(constant) else ConstantChoice)


def _number_type(constant: Any) -> Any:
    type_ = _NUMBERS.get(type(constant))
    return None if type_ is Int and not -LIMIT < constant < LIMIT else type_


def _is_unpacked(constant: object) -> bool:
    """Short tuples of numbers, such as positions, are worked with as numbers are."""
    if type(constant) is not tuple or len(constant) > _LONGEST_UNPACKED:
        return False
    return all(map(_number_type, constant))


def transients_in(type_: Type) -> list[Transient]:
    constants = (part.value for part in parts_of(type_) if isinstance(part, Known))
    return [each for each in constants if isinstance(each, Transient)]


def _items_of(type_: Tuple | ArrayView) -> tuple[Type, ...]:
    return type_.items if isinstance(type_, Tuple) else (type_.item,)


def _length_of(type_: Tuple | ArrayView) -> Int:
    return Int(len(type_.items), len(type_.items)) if isinstance(type_, Tuple) else type_.length
