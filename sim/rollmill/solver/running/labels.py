"""States and draws of variables that only hold labels, up to a renaming of the labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, NoReturn

import numpy as np

from rollmill.solver.assumptions import Retry
from rollmill.solver.planning.symmetry import Role, Symmetry
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.sets import SETS, in_any_order


class Labels:
    def __init__(self, symmetry: Symmetry, chance: EveryDraw) -> None:
        self.roles, self.chance = symmetry.roles, chance
        self.draws, self.starts = symmetry.draws, symmetry.starts
        self.size = len(next(iter(self.roles.values())).labels)

    def key(self, values: Mapping[str, Any]) -> Hashable:
        """Describe the variables in a way that no renaming changes."""
        rows, singles, rest = self._table(values)
        held = tuple((rows[at], singles.index(at)) for at in singles)
        return tuple(values), frozenset(Counter(rows).items()), held, rest

    def draw(self, name: str, values: Mapping[str, Any]) -> Any:
        """Draw one label for all those that the variables treat alike."""
        rows, singles, _ = self._table(values)
        for at in singles:
            rows[at] = ("held", at)
        alike = Counter(rows)
        row = list(alike)[self.chance.pick(alike.values())]
        return self.roles[name].labels[rows.index(row)]

    def check_start(self, name: str, value: Any) -> None:
        """A value from outside knows nothing of the renaming, so it may favour no label."""
        rows, singles, _ = self._table({name: value})
        if singles or len(set(rows)) > 1:
            self.fail()

    def fail(self) -> NoReturn:
        self.chance.assumptions.symmetry = False
        raise Retry

    def _table(self, values: Mapping[str, Any]) -> tuple[list[Any], list[int], Hashable]:
        """Return what the collections say of each label, the labels held singly, and all else."""
        self.chance.budget.spend(10 + self.size // 20)
        columns, singles, rest = [], [], list[Any]()
        for name, value in values.items():
            role = self.roles[name]
            if not role.single:
                column, other = self._column(role, value)
                columns.append(column)
                rest.append((type(value), other))
            elif type(value) is type(role.labels[0]) and value in role.labels:
                singles.append(role.labels.index(value))
                rest.append(())
            elif value is None or type(value) is str:
                rest.append(value)
            else:
                self.fail()
        if len(columns) == 1:
            return columns[0], singles, tuple(rest)
        return list(zip(*columns, strict=True)) or [()] * self.size, singles, tuple(rest)

    def _column(self, role: Role, value: Any) -> tuple[list[Any], Any]:
        kind, labels = type(value), role.labels
        if kind in (list, np.ndarray) and not role.holds and isinstance(labels, range):
            items = value if kind is list else value.tolist()
            if kind is not list and value.itemsize < 4:
                # Such a count may wrap round.
                role.cap = math.inf
            if not role.scanned_from <= labels.start < labels.stop <= len(items):
                self.fail()
            items = self._entries(items, role)
            outside = (*items[: labels.start], "", *items[labels.stop :])
            return items[labels.start : labels.stop], (outside, type(value[0]))
        is_table = kind in (dict, Counter, defaultdict)
        if role.scanned or not (is_table or (kind in (list, *SETS) and not role.indexed)):
            self.fail()
        items = list(in_any_order(value) if kind in SETS else value)
        if is_table:
            entries = dict(zip(items, self._entries(list(value.values()), role), strict=True))
        else:
            entries = Counter(items) if role.counts else dict.fromkeys(items, 1)
        if not all(type(item) is type(labels[0]) and item in labels for item in entries):
            self.fail()
        other = len(value), getattr(value, "default_factory", None)
        return list(map(entries.get, labels)), other

    def _entries(self, items: list[Any], role: Role) -> list[Any]:
        """Return a table's entries in a form in which 1 is not True, and none is over the cap."""
        kinds = set(map(type, items))
        if not kinds <= {int, bool, float}:
            self.fail()
        if kinds == {int} and role.cap < math.inf and max(items) > role.cap:
            return [item if item < role.cap else role.cap for item in items]
        return items if len(kinds) == 1 else list(map(repr, items))
