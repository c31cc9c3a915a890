"""From a compiled trial to its state graph."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rollmill.compiler import ir
from rollmill.solver.budget import Budget
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.draws import DrawsAsCuts
from rollmill.solver.explorer.flows import ItemPart, LinearFlows
from rollmill.solver.explorer.listing import CompiledStep, UnexplorableError
from rollmill.solver.explorer.needs import NeedsAnalysis
from rollmill.solver.explorer.scalars import without_structs
from rollmill.solver.explorer.search import Frontier
from rollmill.solver.explorer.shuffles import lazily_shuffled
from rollmill.solver.explorer.steps import StatePlan
from rollmill.solver.explorer.transfers import NotLinearError, Transfers
from rollmill.solver.explorer.walks import has_infinite_mean
from rollmill.solver.explorer.workspace import Note
from rollmill.solver.float_chances import simplest_fraction
from rollmill.solver.graphs.chains import ProvenValue
from rollmill.solver.graphs.graph import CHANCE, END, Array, Odds, StateGraph, odds_of
from rollmill.solver.limits import Obstacle
from rollmill.usercode.failures import Place

# Of the time, for listing a compounded metric's values. The rest is kept for its mean.
_SHARE_FOR_HOLDING = 0.6


class MixedGroup(Obstacle):
    """Some metrics that were to share their states are better explored one by one."""


class Exploration(NamedTuple):
    """A graph in which every decision is player 1's, and is labelled by its row in `decisions`."""

    graph: StateGraph
    # The numbers of the fields that each decision noted, ending with -1, and each field's words.
    decisions: Array
    words_of: Callable[[int], list[int]]


class Explorer:
    def __init__(
        self,
        function: ir.Function,
        metrics: Sequence[str],
        outcome_of: Callable[[int, int, float], str],
        place: Place,
        most_fields: int = 1,
    ) -> None:
        """`function` returns a tag, bits and a float for each metric, which `outcome_of` names."""
        self._draws, self._with_draws = DrawsAsCuts(), function
        self._function = without_structs(lazily_shuffled(self._draws.rewrite(function)))
        for callee in ir.functions_from(self._function)[1:]:
            for cut in (each for each in callee.instructions() if each.op == "decide"):
                raise UnexplorableError(ir.Exit(cut.detail, "draws in a function that recurses"))
        self._metrics, self._outcome_of = list(metrics), outcome_of
        self._place, self._most_fields = place, most_fields
        # For each metric that turned out to be scaled along the way, and not just added to.
        self._compounded: dict[str, Transfers] = {}

    def groups(self, wanted: Sequence[str], may_be_totals: Collection[str]) -> list[list[str]]:
        """Group the metrics that need the same states, with those that need the least first."""
        groups: dict[frozenset[object], list[str]] = {}
        for metric in wanted:
            groups.setdefault(self._planned([metric], may_be_totals)[1], []).append(metric)
        return [groups[held] for held in sorted(groups, key=len)]

    def explore(
        self,
        wanted: Sequence[str],
        may_be_totals: Collection[str],
        budget: Budget,
        may_split: bool = False,
    ) -> Exploration:
        """List the states that these metrics need. Only metrics of numbers may be totals.

        With `may_split`, it raises `MixedGroup` where one metric would spoil the others' rewards.
        """
        plan, _ = self._planned(wanted, may_be_totals)
        totals = [self._metrics[at] for at in plan.totals]
        step = CompiledStep(self._function, plan, self._place, budget)
        share = 1.0
        while True:
            with budget.portion(share):
                found = step.searched(self._most_fields, budget)
            exploration, carried = self._exploration(found, wanted, budget)
            graph, rewards, units, transfers = exploration.graph, {}, {}, None
            if not plan.flows:
                rewards = dict(zip(totals, found.rewards[: len(graph.target)].T, strict=True))
            try:
                for name in carried if plan.flows else ():
                    transfers = transfers or Transfers(
                        graph, found.states, step, len(totals), budget
                    )
                    rewards[name], units[name] = transfers.rewards(totals.index(name))
            except NotLinearError as error:
                if may_split and len(wanted) > 1:
                    raise MixedGroup from None
                if transfers and transfers.is_small and len(wanted) == 1:
                    self._compounded.setdefault(wanted[0], transfers)
                    share = _SHARE_FOR_HOLDING
                step.words[workspace.HELD : workspace.ARRAYS_MET][error.locations] = 1
                continue
            rewards = {name: _narrowed(each) for name, each in rewards.items()}
            return exploration._replace(graph=replace(graph, rewards=rewards, units=units))

    def open_mean(self, metric: str, is_whole: bool) -> ProvenValue | None:
        """Return the mean of a metric whose states were too many to list, if it can be found."""
        if metric in self._compounded:
            return self._compounded[metric].mean()
        function, at = without_structs(self._with_draws), self._metrics.index(metric)
        return ProvenValue(math.inf) if is_whole and has_infinite_mean(function, at) else None

    def _planned(
        self, wanted: Sequence[str], may_be_totals: Collection[str]
    ) -> tuple[StatePlan, frozenset[object]]:
        """Return the plan, and a set that stands for what its states hold."""
        places = list(map(self._metrics.index, wanted))
        offered = [at for at in places if self._metrics[at] in may_be_totals]
        del offered[workspace.MOST_TOTALS :]
        cuts = NeedsAnalysis(self._function, places, offered).at_cuts
        held = frozenset((cut, value) for cut in cuts for value in cuts[cut].needed)
        totals = [each for needs in cuts.values() for each in (needs.totals or {}).items()]
        flows = LinearFlows(self._function, places, offered, (value for value, _ in totals))
        parts = {each for each in flows.candidates if isinstance(each, ItemPart)}
        if parts or any(value in flows.candidates for _, value in held):
            loads = (each for read in flows.loads.values() for each in read.items())
            looked_at = {
                number for number, part in loads if part in parts and number in flows.needed
            }
            # The rounding of one metric's floats would cast doubt on the others too.
            floats = {each for each in flows.candidates if getattr(each, "type", None) is ir.FLOAT}
            return StatePlan(places, offered, flows), held | looked_at | parts | floats
        paid = {at for _, factors in totals for at in factors}
        return StatePlan(places, [at for at in places if at in paid]), held

    def _exploration(
        self, found: Frontier, wanted: Sequence[str], budget: Budget
    ) -> tuple[Exploration, list[str]]:
        """Return it without rewards, and the metrics that some end leaves to rewards."""
        untagged: set[str] = set()
        states, edges = found.progress.tolist()
        notes, words_of = found.fields_of[: found.notes.size[0]], found.fields.words
        heads = np.unique(notes[:, 0])
        odds: list[Odds] = []
        ends: list[dict[str, str] | None] = []
        # By the first field of a note, and then by note.
        mover, label = np.ones(found.fields.size[0], np.int8), np.zeros(found.fields.size[0], "i4")
        for head in heads.tolist():
            budget.spend(10)
            kind, *words = words_of(head)
            if kind == Note.END:
                mover[head], label[head] = END, len(ends)
                tags = words[::3]
                outcomes = map(self._outcome_of, tags, words[1::3], _floats(words[2::3]))
                ends.append(dict(zip(wanted, outcomes, strict=True)) if words else None)
                untagged.update(name for name, tag in zip(wanted, tags, strict=False) if not tag)
            elif kind != Note.DECISION:
                mover[head], label[head] = CHANCE, len(odds)
                odds.append(self._odds(kind, words))
        mover, label = mover[notes[:, 0]], label[notes[:, 0]]
        decisions = notes[mover > 0]
        label[mover > 0] = np.arange(len(decisions))
        # A draw with n equal results has the note -n, so these entries go backwards from the end.
        noted = found.label[:states]
        counts = np.flatnonzero(np.bincount(-noted[noted < 0]))
        equal = np.zeros(counts[-1], np.int32)
        equal[-counts] = len(odds) + np.arange(len(counts))
        odds += [(1,) * count for count in counts]
        graph = StateGraph(
            found.first[: states + 1],
            found.target[:edges],
            np.append(mover, np.full(len(equal), CHANCE, np.int8))[noted],
            np.append(label, equal)[noted],
            odds,
            ends,
        )
        return Exploration(graph, decisions, words_of), sorted(untagged)

    def _odds(self, kind: int, words: list[int]) -> Odds:
        if kind == Note.TABLED:
            return self._draws.rows[words[0]]
        if kind == Note.WHOLE_WEIGHTS:
            return tuple(words)
        chances: list[Fraction] = list(map(simplest_fraction, _floats(words)))
        return odds_of([*chances, 1 - chances[0]] if kind == Note.COIN else chances)


def _floats(words: list[int]) -> list[float]:
    return np.array(words, np.int64).view(float).tolist()  # type: ignore[no-any-return]


def _narrowed(rewards: Array) -> Array:
    size = max(-int(rewards.min()), int(rewards.max()))
    return rewards.astype(np.int8 if size < 2**7 else np.int32 if size < 2**31 else np.int64)
