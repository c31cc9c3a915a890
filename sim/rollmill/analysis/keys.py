"""The columns that say which cell a row is about."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from rollmill.analysis.table import Row
from rollmill.config.model import Entry
from rollmill.parsing.names import shown

_FIXED = ("experiment", "cell", "game", "params")


class Keys:
    def __init__(self, entries: Sequence[Entry], taken: Collection[str]) -> None:
        """A swept key that a table has a column for, such as `count`, gets a `_` after its name."""
        self._swept: dict[str, tuple[str, type]] = {}
        # Every table has these columns as it is. A sweep over dice notation sets `game`.
        swept = {name: None for entry in entries for name in entry.swept}
        for name in (name for name in swept if name not in ("method", "game")):
            values = [value for entry in entries if (value := _value(entry, name)) is not None]
            # A lottery's price is the same thing as the summary's column, and so has its type.
            priced = name == "price" and any(m.price for e in entries for m in e.cell.metrics)
            clashes = name in (*_FIXED, *taken) and not priced
            kind = _kind([*values, 0.0] if priced else values)
            self._swept[name] = name + "_" * clashes, kind
        self.types = dict.fromkeys(_FIXED, str) | dict(self._swept.values())

    def place_types(self, taken: Collection[str] = ()) -> dict[str, type]:
        """Return the columns of the experiment and the swept keys, but for any that are taken."""
        left_out = ("cell", "game", "params", *taken)
        return {name: kind for name, kind in self.types.items() if name not in left_out}

    def of(self, entry: Entry) -> Row:
        cell = entry.cell
        keys: Row = {"experiment": entry.experiment, "cell": cell.id}
        keys |= {"game": entry.swept.get("game", cell.game)}
        keys |= {"params": shown(entry.params), "method": cell.method}
        for name, (column, kind) in self._swept.items():
            value = _value(entry, name)
            if value is not None:
                keys[column] = shown(value) if kind is str else kind(_as_number(value))
        return keys


def places_of(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Return what tells each cell from the others of its experiment.

    That is its swept values, but merged folders can hold cells that differ in any parameter.
    """
    places = [dict(entry.swept) for entry in entries]
    experiments: dict[tuple[str, str], list[int]] = {}
    for at, entry in enumerate(entries):
        experiments.setdefault((entry.experiment, entry.cell.game), []).append(at)
    for own in experiments.values():
        swept = {name: None for at in own for name in entries[at].swept}
        marks = [shown([_value(entries[at], name) for name in swept]) for at in own]
        if len(set(marks)) == len(own) and all(places[at].keys() == swept.keys() for at in own):
            continue
        for name in swept | {name: None for at in own for name in entries[at].params}:
            values = [_value(entries[at], name) for at in own]
            finer = [mark + shown([value]) for mark, value in zip(marks, values, strict=True)]
            if name in swept or len(set(finer)) > len(set(marks)):
                marks = finer
                for at, value in zip(own, values, strict=True):
                    places[at][name] = value
        for at in own if len(set(marks)) < len(own) else ():
            places[at]["cell id"] = entries[at].cell.id
    return places


def _value(entry: Entry, name: str) -> Any:
    outer, _, inner = name.partition(".")
    value = entry.params.get(outer)
    if inner:
        value = value.get(inner) if isinstance(value, Mapping) else None
    return entry.swept.get(name, value)


def _kind(values: Sequence[Any]) -> type:
    kinds = set(map(type, values))
    if kinds == {bool} or (kinds == {int} and max(map(abs, values)) < 2**63):
        return kinds.pop()
    # A number that no float holds, such as 1/3, is text in `params`.
    numbers = all(type(_as_number(value)) in (int, float, Fraction) for value in values)
    return float if numbers and kinds != {str} else str


def _as_number(value: Any) -> Any:
    with suppress(ValueError, ZeroDivisionError):
        return Fraction(value) if isinstance(value, str) and "/" in value else value
    return value
