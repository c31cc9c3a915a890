"""The breadth-first search of a game's states, in machine code."""

from typing import NamedTuple

import numpy as np

from rollmill.compiler.passes.exits import NO_EXIT
from rollmill.sampling.compiler import kernel, subroutine
from rollmill.sampling.internals.calls import call_address
from rollmill.solver.budget import Budget
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.interning import (
    WordTable,
    expect,
    grown,
    key_of,
    number_of,
    number_with_key,
    read_entry,
    recalled,
    room_in,
)
from rollmill.solver.explorer.workspace import NOTES, STATE_IN, STATE_OUT, WAITING
from rollmill.solver.graphs.graph import Array

# Why `expand` has returned.
FINISHED, PAUSED, BAILED, OVERFLOWED = range(4)
_WORDS_A_CALL = 4_000_000
# The entries that a table is given room for at least.
_AHEAD = 16
_HEAD = workspace.WAITING_HEAD


class Frontier(NamedTuple):
    """All that the search has found. States are numbered as they are met, and expanded in order."""

    states: WordTable
    notes: WordTable
    # The different fields of notes, and for each note the numbers of its fields, ending with -1.
    fields: WordTable
    fields_of: Array
    # By state: its first edge, and the number of its note, or minus its count of equal results.
    first: Array
    label: Array
    # By edge.
    target: Array
    rewards: Array
    # The state that is being expanded, and the edges that have been made.
    progress: Array

    @classmethod
    def at_start(cls, totals: int, fields: int, budget: Budget) -> "Frontier":
        tables = (WordTable.empty() for _ in range(3))
        by_state = np.zeros(1, np.int64), np.full(1, -1, np.int32)
        by_edge = np.zeros(0, np.int32), np.zeros((0, totals), np.int32)
        parts = *tables, np.zeros((0, fields), np.int32), *by_state, *by_edge, np.zeros(2, np.int64)
        return cls(*parts).with_room(budget)  # type: ignore[arg-type]

    def with_room(self, budget: Budget) -> "Frontier":
        """Make room for one more edge, and for the state and the note that it may lead to."""
        states, edges = int(self.states.size[0]) + 2, int(self.progress[1]) + 1
        return Frontier(
            self.states.with_room(_AHEAD, budget),
            self.notes.with_room(_AHEAD, budget),
            self.fields.with_room(self.fields_of.shape[1] * _AHEAD, budget),
            grown(self.fields_of, int(self.notes.size[0]) + 1, budget),
            grown(self.first, states + 1, budget),
            grown(self.label, states, budget),
            grown(self.target, edges, budget),
            grown(self.rewards, edges, budget),
            self.progress,
        )


@kernel
def expand(step: int, words: Array, found: Frontier) -> int:
    """Step from each state with each result, until an array is full or it is time for a pause.

    The states that are reached wait to be numbered in batches, and so wait for memory together.
    """
    states, notes, fields, fields_of, first, label, target, rewards, progress = found
    if states.size[0] == 0:
        words[STATE_OUT + workspace.CUT], words[STATE_OUT + workspace.RESULTS] = 0, 1
        number_of(states, words, STATE_OUT, 2)
    work, room, waiting = 0, 0, WAITING
    while progress[0] < states.size[0]:
        state = progress[0]
        length = read_entry(states, state, words, STATE_IN)
        for result in range(progress[1] - first[state], words[STATE_IN + workspace.RESULTS]):
            edge, noted = progress[1], notes.size[0]
            if not room:
                _number_waiting(states, words, waiting, target, label)
                waiting, count = WAITING, states.size[0]
                room = min(room_in(states), room_in(notes), room_in(fields) // fields_of.shape[1])
                room = min(room, len(fields_of) - noted, len(first) - 1 - count, len(label) - count)
                room = min(room, len(target) - edge, len(rewards) - edge, workspace.MOST_WAITING)
                if room <= 0 or work > _WORDS_A_CALL:
                    return PAUSED
            room -= 1
            words[workspace.RESULT] = result
            call_address(step, words)
            if words[workspace.EXIT_TAKEN] != NO_EXIT:
                return BAILED
            note = -words[STATE_OUT + workspace.RESULTS]
            if words[workspace.NOTE_WORDS]:
                note = number_of(notes, words, NOTES, words[workspace.NOTE_WORDS])
                # In two parts, which keeps the state short enough for `number_of`'s quick way.
                words[STATE_OUT + workspace.NOTE_HIGH] = note >> 12
                words[STATE_OUT + workspace.NOTE_LOW] = note & 4095
            if note == noted:
                at = 0
                for column in range(fields_of.shape[1]):
                    fields_of[note, column] = -1
                    if at < words[workspace.NOTE_WORDS]:
                        size = words[NOTES + at]
                        fields_of[note, column] = number_of(fields, words, NOTES + at + 1, size)
                        at += 1 + size
            size = words[workspace.STATE_WORDS]
            key = key_of(words, STATE_OUT, size)
            target[edge] = recalled(states, key)
            if target[edge] < 0:
                expect(states, key)
                words[waiting], words[waiting + 1], words[waiting + 2] = edge, note, size
                words[waiting + 3], words[waiting + 4] = key
                for place in range(np.uint64(size)):
                    words[np.uint64(waiting + _HEAD) + place] = words[np.uint64(STATE_OUT) + place]
                waiting += _HEAD + size
            for total in range(rewards.shape[1]):
                rewards[edge, total] = words[workspace.REWARDS + total]
                if rewards[edge, total] != words[workspace.REWARDS + total]:
                    return OVERFLOWED
            progress[1], work = edge + 1, work + 8 + length
        progress[0], first[state + 1] = state + 1, progress[1]
        if progress[0] == states.size[0]:
            _number_waiting(states, words, waiting, target, label)
            waiting = WAITING
    return FINISHED


@subroutine
def _number_waiting(states: WordTable, words: Array, end: int, target: Array, label: Array) -> None:
    at = WAITING
    while at < end:
        edge, note, size, count = words[at], words[at + 1], words[at + 2], states.size[0]
        key = np.uint64(words[at + 3]), np.uint64(words[at + 4])
        target[edge] = number_with_key(states, key, words, at + _HEAD, size)
        if target[edge] == count:
            label[count] = note
        at += _HEAD + size
