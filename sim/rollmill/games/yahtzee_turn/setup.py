"""The turn as the rest of the program sees it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from rollmill._errors import key_error
from rollmill.games.advice import Advice, Adviser
from rollmill.games.form_bounds import FormBound, Parametric
from rollmill.games.joint_tables import joint_chances
from rollmill.games.metrics import Metric
from rollmill.games.model import Exact, Headline, ListedSetup, Records
from rollmill.games.opening_parameters import read_opening, require_opening
from rollmill.games.openings import Opening, Score
from rollmill.games.solutions import Distribution, JointDistribution, Solution
from rollmill.games.strategies import Strategy, load_strategy
from rollmill.games.together import CountsTogether, Group, Together, from_records, from_whole_table
from rollmill.games.yahtzee_turn.automaton import build_automaton
from rollmill.games.yahtzee_turn.exact import goal_chances, turn_chances, turn_pairs
from rollmill.games.yahtzee_turn.limits import check_size
from rollmill.games.yahtzee_turn.lumped import can_lump, lumped_bound, lumped_chances
from rollmill.games.yahtzee_turn.parameters import STRATEGIES, TurnParameters
from rollmill.games.yahtzee_turn.policy import TurnPolicy, tabulate_rolls, tabulate_turn
from rollmill.games.yahtzee_turn.rules import GROUP_GOALS, TurnRules
from rollmill.sampling.streams import Stream

# The bit kernel drops one turn in twenty for each five dice, so long turns lose its lead.
_MOST_BIT_ROLLS = 24


class YahtzeeTurn(ListedSetup, Adviser, Parametric, CountsTogether):
    headlines = (Headline("goal reached", "reached-on != never"),)

    def __init__(self, given: TurnParameters, folder: Path) -> None:
        strategy = load_strategy(given.strategy, folder, "yahtzee_turn", STRATEGIES)
        named = isinstance(given.strategy, str) and strategy.name in STRATEGIES
        built_in = strategy.name if named else None
        face = given.face or (given.sides if built_in == "target" else None)
        if face and face > given.sides:
            raise key_error("face", f"a die with {given.sides} sides has no face {face}")
        rules, opening = TurnRules(given.dice, given.sides, face, given.goal), _read_opening(given)
        # Those that are played, counting the one that shows.
        rolls = opening.rolls_left + 1 if opening else given.rolls
        self.rules, self.rolls, self.opening = rules, rolls, opening
        check_size(rules, rolls, solved=built_in == "optimal")
        if built_in:
            self.policy = _built_in_policy(built_in, rules, rolls, opening)
        else:
            self.policy = tabulate_turn(strategy, rules, rolls, opening)
        if self._fits_bit_kernel():
            self.automaton = None
            self.pace(rolls * (9 + rolls) / 50)
        else:
            self.automaton = build_automaton(rules, self.policy)
            self.pace(1 + self.automaton.steps.size * 3 / 4)
        self.params = {"strategy": strategy.name, "dice": rules.dice, "sides": rules.sides}
        self.params |= {"rolls": given.rolls, "face": face, "goal": rules.goal}
        self.params |= opening.params if opening else {}
        self.identity = self.params | {"strategy": self.policy.digest}
        self.metrics = _metrics(rules, range(given.rolls - rolls + 1, given.rolls + 1))
        self._lumped = built_in if can_lump(built_in, rules) and not opening else None
        self.notes = _notes_on(built_in, rules) if rolls > 1 else ()
        self._chosen = strategy if "strategy" in given.model_fields_set else None

    def __getstate__(self) -> dict[str, Any]:
        local = ("_chosen", "_count")
        return {key: value for key, value in vars(self).copy().items() if key not in local}

    def _fits_bit_kernel(self) -> bool:
        rules = self.rules
        usual = (rules.dice, rules.sides, rules.goal) == (5, 6, "yahtzee")
        if not usual or self.opening or self.rolls > _MOST_BIT_ROLLS:
            return False
        name = "target" if rules.face else "abandon"
        return self.policy.digest == _built_in_policy(name, rules, self.rolls, None).digest

    @cached_property
    def _count(self) -> Callable[..., list[int]]:
        from rollmill.games.yahtzee_turn.bitwise.turns import count_turns
        from rollmill.games.yahtzee_turn.tabled.counting import turn_counter

        if self.automaton is None:
            return partial(count_turns, rolls=self.rolls, face=self.rules.face)
        return turn_counter(self.rules, self.policy, self.automaton)

    def count(self, stream: Stream, trials: int) -> list[int]:
        return self._count(stream, trials)

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs

        matches, width = (len(metric.outcomes) for metric in self.metrics)
        if self.automaton is None:
            # These strategies keep a Yahtzee, so it is reached exactly when five dice match.
            counts, table = self.count(stream, trials), np.zeros((matches, width), np.int64)
            table[:-1, -1], table[-1, :-1] = counts[: matches - 1], counts[matches:-1]
        elif (matches + 1) * width > 2**16:
            return from_records(self.metrics, trials, self.record(stream), groups)
        else:
            # One row more, for the turns that fill up a last block.
            pairs = TurnPairs.with_room((matches + 1) * width)
            self._count(stream, trials, pairs=pairs)
            table = pairs.table.reshape(-1, width)[:matches]
        return from_whole_table(self.metrics, trials, table, groups)

    def record(self, stream: Stream) -> Iterator[Records]:
        from rollmill.games.yahtzee_turn.bitwise import recording as bitwise
        from rollmill.games.yahtzee_turn.tabled import recording as tabled

        if self.automaton is None:
            return bitwise.record_turns(stream, self.rolls, self.rules.face)
        return tabled.record_turns(stream, self.rules, self.automaton)

    def exact(self) -> Exact:
        return turn_chances(self.rules, self.policy)

    def form_bound(self, parameter: str, metric: str) -> FormBound | None:
        return lumped_bound(self.rules, self.rolls, parameter, metric) if self._lumped else None

    def solve_at(
        self, changes: Mapping[str, Fraction]
    ) -> tuple[tuple[Metric, ...], Solution] | None:
        sides = int(changes.get("sides", self.rules.sides))
        rolls = int(changes.get("rolls", self.rolls))
        if not self._lumped or changes.keys() - {"sides", "rolls"} or sides < 2 or rolls < 1:
            return None
        # Which face is the target makes no difference.
        rules = replace(self.rules, sides=sides, face=self.rules.face and sides)
        metrics = _metrics(rules, range(1, rolls + 1))
        chances = lumped_chances(self._lumped, rules, rolls)
        solved = {
            each.name: Distribution.in_order(each.outcomes, chances[each.name]) for each in metrics
        }
        return metrics, Solution(solved)

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        return joint_chances(self.metrics, names, turn_pairs(self.rules, self.policy))

    def advise(self) -> Advice:
        opening, rules = require_opening(self.opening), self.rules
        if not opening.rolls_left:
            raise key_error("rolls-left", "with no roll left, a turn has no move to advise on")
        check_size(rules, self.rolls, solved=self._chosen is None)
        # In the order in which optimal settles ties.
        strategy, keeps = self._chosen or _built_in("optimal"), opening.keeps()[::-1]
        notes = self.notes if self._chosen else ()
        if rules(opening.showing):
            chances = {keep.dice: Fraction(1) for keep in keeps}
            notes = ("The goal is showing already, so it counts as reached whatever is kept.",)
        else:
            holds = sorted(keep.dice for keep in keeps)
            policy = tabulate_rolls(strategy, rules, opening.rolls_left, holds)
            chances = goal_chances(rules, policy)
        of_face = f" of face {rules.face}" if rules.face and rules.goal in GROUP_GOALS else ""
        return Advice(
            {str(keep): chances[keep.dice] for keep in keeps},
            measure=f"chance of {rules.goal}{of_face}",
            is_chance=True,
            strategy=strategy.name,
            notes=notes,
        )


def _metrics(rules: TurnRules, rolls: range) -> tuple[Metric, ...]:
    return (
        Metric.numeric("matches", range(rules.fewest_matches, rules.dice + 1)),
        Metric("reached-on", (*map(str, rolls), "never")),
    )


def _read_opening(given: TurnParameters) -> Opening | None:
    if isinstance(given.move, Score):
        raise key_error("move", 'a turn has no boxes; use "keep ...", or the game yahtzee-game')
    size = {"dice": given.dice, "sides": given.sides, "rolls": given.rolls}
    return read_opening(given.showing, given.rolls_left, given.move, **size)


def _notes_on(strategy: str | None, rules: TurnRules) -> tuple[str, ...]:
    """Say so if a built-in strategy does not play for what is measured."""
    groups, blind = rules.goal in GROUP_GOALS, strategy in ("abandon", "stick")
    if blind and groups and rules.face:
        ignored, better = f"face = {rules.face}", "target"
    elif (blind and rules.goal != "yahtzee") or (strategy == "target" and not groups):
        ignored, better = f"goal = {rules.goal}", "optimal"
    else:
        return ()
    return (f"The strategy {strategy} ignores {ignored}; strategy = {better} plays for it.",)


def _built_in(name: str) -> Strategy:
    return load_strategy(name, Path(), "yahtzee_turn", STRATEGIES)


@lru_cache(maxsize=64)
def _built_in_policy(
    name: str, rules: TurnRules, rolls: int, opening: Opening | None
) -> TurnPolicy:
    return tabulate_turn(_built_in(name), rules, rolls, opening)
