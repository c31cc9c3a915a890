"""Choosing the fastest kernel for a policy. All of them play the same turns."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from rollmill.games.yahtzee_turn.automaton import Automaton
from rollmill.games.yahtzee_turn.policy import TurnPolicy
from rollmill.games.yahtzee_turn.rules import TurnRules
from rollmill.games.yahtzee_turn.tabled import by_hand_kernel, compact_kernel, kernel
from rollmill.games.yahtzee_turn.tabled.by_hand import by_hand
from rollmill.games.yahtzee_turn.tabled.compact import compact
from rollmill.sampling.internals.byte_tables import TRANSLATES_AT_ONCE

# It takes a stream and a number of trials, and `pairs` by name to count the metrics together.
TurnCounter: TypeAlias = Callable[..., list[int]]


def turn_counter(rules: TurnRules, policy: TurnPolicy, automaton: Automaton) -> TurnCounter:
    if TRANSLATES_AT_ONCE and (tables := by_hand(rules, policy, automaton)):
        return partial(by_hand_kernel.count_turns, rules=rules, policy=tables)
    if table := compact(rules, automaton):
        return partial(compact_kernel.count_turns, rules=rules, table=table)
    return partial(kernel.count_turns, rules=rules, automaton=automaton)
