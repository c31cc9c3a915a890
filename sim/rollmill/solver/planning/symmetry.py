"""Finding draws whose results are mere labels, such as birthdays or coupons.

If a game only compares such results with one another, collects them, or indexes a table by them,
it plays alike however the labels are renamed. States that differ by a renaming are then one.
"""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rollmill.solver.planning.observations import LENGTH, is_nameless, is_order_free
from rollmill.solver.planning.slicing import ProgramSlice, groups
from rollmill.solver.program import Step
from rollmill.solver.reading.effects import constant_value, effects_of
from rollmill.solver.reading.syntax import called, copied, load


@dataclass
class Role:
    """How a variable uses labels."""

    # What stands for each label in this variable.
    labels: Sequence[Any]
    # Whether it is one label. If not, it holds labels or is indexed by them, or as a dict both.
    single: bool = False
    holds: bool = False
    indexed: bool = False
    # Whether it matters how often a label is held.
    counts: bool = False
    # Whether its items are read as plain values, and from which index on.
    scanned: bool = False
    scanned_from: int = 0
    # A table that only counts up, and is only compared with constants, is alike from here on.
    cap: float = 1


@dataclass
class Symmetry:
    roles: dict[str, Role]
    # The steps that draw a label, and those that set a variable from outside, with the variable.
    draws: dict[Step, str] = field(default_factory=dict)
    starts: dict[Step, str] = field(default_factory=dict)


def symmetries(plan: ProgramSlice) -> Iterator[Symmetry]:
    search = _SymmetryFinder(plan)
    for group in sorted(set(groups(search.links).values()), key=min):
        roles = {name: search.roles[name] for name in sorted(group)}
        is_sound = group.isdisjoint(search.spoilt) and group.isdisjoint(plan.tied)
        if is_sound and not all(role.single for role in roles.values()):
            draws = {step: name for step, name in search.draws.items() if name in group}
            starts = {step: name for step, name in search.starts.items() if name in group}
            yield Symmetry(roles, draws, starts)


class _SymmetryFinder(ast.NodeTransformer):
    """Takes each symmetric use out of a copy of the steps, and then looks at what is left."""

    def __init__(self, plan: ProgramSlice) -> None:
        self.plan, self.world = plan, plan.world
        self.roles: dict[str, Role] = {}
        self.links: list[tuple[str, str]] = []
        # What is returned is seen as it is.
        self.spoilt = {*plan.program.results.values()}
        self.spoilt |= {routine.result for routine in plan.program.routines}
        self.draws: dict[Step, str] = {}
        self.starts: dict[Step, str] = {}
        others = [step for step in plan.steps() if not self._sets_label(step)]
        rests = {step: self.visit(copied(step.statement)) for step in others if self.roles}
        for step, rest in rests.items():
            self._check(step, _Scans(self.roles, self._constant).visit(rest))

    def _constant(self, node: ast.expr) -> Any:
        return (constant_value(node, self.world) or (None,))[0]

    def _drawn(self, node: ast.expr) -> Sequence[Any] | None:
        if not isinstance(node, ast.Call) or node.keywords or len(node.args) > 1:
            return None
        if called(node) == "$chance.die":
            sides = self._constant(node.args[0]) if node.args else 6
            return range(1, sides + 1) if type(sides) is int and sides > 2 else None
        if called(node) == "$chance.choice" and node.args:
            items: Sequence[Any] = self._constant(ast.Call(load("$tuple"), node.args, [])) or []
            if set(map(type, items)) in ({int}, {str}) and len(set(items)) == len(items) > 2:
                run = range(items[0], items[-1] + 1) if type(items[0]) is int else ()
                return run if len(run) == len(items) and tuple(run) == items else items
        return None

    def _label(self, node: ast.expr) -> tuple[str, Sequence[Any]] | None:
        """Return the variable in `name` or `name + constant`, and what stands for each label."""
        match node:
            case ast.Name(id=name) if name in self.roles and self.roles[name].single:
                return name, self.roles[name].labels
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right) if inner := self._label(
                left
            ):
                (name, labels), by = inner, self._constant(right)
                if isinstance(labels, range) and type(by) is int:
                    by = by if isinstance(sign, ast.Add) else -by
                    return name, range(labels.start + by, labels.stop + by)
        return None

    def _role(self, name: str, labels: Sequence[Any], single: bool = False) -> Role:
        role = self.roles.setdefault(name, Role(labels, single))
        if role.labels != labels or role.single != single or name not in self.world.variables:
            self.spoilt.add(name)
        return role

    def _linked(self, name: str, label: ast.expr, single: bool = False) -> Role | None:
        if not (found := self._label(label)):
            return None
        self.links.append((name, found[0]))
        return self._role(name, found[1], single)

    def _sets_label(self, step: Step) -> bool:
        match step.statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if labels := self._drawn(value):
                    self._role(name, labels, single=True)
                    self.draws[step] = name
                    return True
                return bool(self._linked(name, value, single=True))
        return False

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Compare(label, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                if role := self._linked(name, label):
                    role.holds = True
                    return load("$label")
            case ast.Compare(ast.Subscript(ast.Name(name), label), [_], [bound]) if type(
                limit := self._constant(bound)
            ) is int and (role := self._linked(name, label)):
                role.indexed, role.cap = True, max(role.cap, limit + 1)
                return load("$label")
            case ast.Compare(one, [ast.Eq() | ast.NotEq()], [other]):
                first, second = self._label(one), self._label(other)
                if first and second and first[1] == second[1]:
                    self.links.append((first[0], second[0]))
                    return load("$label")
            case ast.AugAssign(
                ast.Subscript(ast.Name(name), label), ast.Add(), ast.Constant(1)
            ) if role := self._linked(name, label):
                role.indexed = True
                return ast.Pass()
            case ast.AugAssign(target=ast.Subscript(ast.Name(name), label)) if role := self._linked(
                name, label
            ):
                role.cap = math.inf
            case ast.Subscript(ast.Name(name), label, context) if role := self._linked(name, label):
                role.indexed = True
                role.cap = math.inf if isinstance(context, ast.Load) else role.cap
                return ast.Subscript(load("$label"), ast.Constant(0), context)
            case ast.Call(ast.Attribute(ast.Name(name), action), [label, *others], []):
                is_known = action in ("add", "append", "discard", "remove", "count", "get")
                if is_known and (role := self._linked(name, label)):
                    role.indexed |= action == "get"
                    role.cap = math.inf if action == "get" else role.cap
                    role.holds |= action != "get"
                    role.counts |= action in ("remove", "count")
                    return ast.Tuple([self.visit(each) for each in others], ast.Load())
        return self.generic_visit(node)

    def _check(self, step: Step, rest: ast.stmt) -> None:
        effects, plan = effects_of(rest, self.world), self.plan
        self.spoilt |= effects.changes | effects.hidden
        match rest:
            case ast.Assign(targets=[ast.Name(id=name)]) if effects.writes == {name}:
                self.starts[step] = name
            case _:
                self.spoilt |= effects.writes
        after = plan.after[step]
        later = {name: after[name] if name in effects.sets else frozenset() for name in after}
        needs = plan.analysis.of(rest, effects, later, step.otherwise is not None)
        for name in needs.keys() & self.roles.keys():
            role, wanted = self.roles[name], needs[name]
            if role.single or not is_order_free(wanted):
                self.spoilt.add(name)
            role.cap = role.cap if wanted <= LENGTH else math.inf
            role.counts |= any("counter" in seen.names() for seen in wanted)
            role.scanned |= not all(map(is_nameless, wanted))


class _Scans(ast.NodeTransformer):
    """Takes out the ways to read a whole table that only compare its entries with a constant."""

    def __init__(self, roles: dict[str, Role], constant: Callable[[ast.expr], Any]) -> None:
        self.tables = {name: role for name, role in roles.items() if role.indexed}
        self.constant = constant

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        match node:
            # The first place of such a table stands for no label.
            case ast.Subscript(ast.Name(name), ast.Slice(ast.Constant(1), None, None), ast.Load()):
                if role := self.tables.get(name):
                    role.scanned, role.scanned_from = True, 1
                    return load(name)
            case ast.Compare(ast.Call(ast.Name("$min" | "$max"), [table], []), [_], [bound]):
                return self._compared(table, self.constant(bound)) or node
            case ast.Compare(bound, [ast.In() | ast.NotIn()], [table]):
                return self._compared(table, self.constant(bound)) or node
            case ast.Call(ast.Name("$all"), [table], []):
                return self._compared(table, 0) or node
        return node

    def _compared(self, table: ast.expr, bound: object) -> ast.expr | None:
        if not (isinstance(table, ast.Name) and table.id in self.tables and type(bound) is int):
            return None
        role = self.tables[table.id]
        role.scanned, role.cap = True, max(role.cap, bound + 1)
        return load("$label")
