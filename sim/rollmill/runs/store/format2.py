"""Reading format 2, which has a fixed list of fields for each class.

A file's first part is `TAG`. A view then has a head and a part for each cell, and the counts
have a part for each track.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from rollmill.config.conditions import Compared, Condition, Joined, OutcomeIn
from rollmill.config.model import Cell, Claim, Entry, Question
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Distribution, Solution
from rollmill.games.tallies import Counts, Keyed, Replicates, Tally
from rollmill.parsing.figures import Figure
from rollmill.parsing.odds import Reading
from rollmill.runs.batches import Shard
from rollmill.runs.ledger import Totals, Track
from rollmill.runs.store.packing import decode_number, unpack
from rollmill.runs.view import View

VERSION, TAG = 2, b"format 2"
Stored = dict[str, Any]

_METRIC = ("name", "open_ended", "coined", "ranked", "declared", "textual")
_CELL = ("id", "game", "version", "method", "condition")
_DISTRIBUTION = ("dropped", "moments", "cases")
_QUESTION = ("name", "expression", "metric", "kind", "row", "percent")
_ENTRY = ("experiment", "params", "swept", "baseline")
_VIEW = ("rates", "seeds", "alpha", "about")


def _picked(stored: Stored, names: Iterable[str]) -> Stored:
    return {name: stored[name] for name in names}


def decode_track(part: bytes) -> tuple[Track, Totals]:
    stored = unpack(part)

    def keyed(lists: list[list[int]]) -> Keyed:
        return {
            metric: {name: number for name, number in zip(names, numbers, strict=True) if number}
            for (metric, names), numbers in zip(stored["outcomes"].items(), lists, strict=True)
            if any(numbers)
        }

    def decode(total: Stored) -> Tally:
        if "hits" in total:
            return Counts(total["trials"], total["counted"], keyed(total["hits"]))
        sums, squares = keyed(total["sums"]), keyed(total["squares"])
        return Replicates(total["trials"], total["replicates"], sums, squares)

    track = Track(stored["seed"], stored["cell"], Shard(*stored["shard"]))
    return track, {total["at"]: decode(total) for total in stored["totals"]}


def decode_view(parts: Sequence[bytes]) -> View:
    head, *described = map(unpack, parts)
    cells = {stored["id"]: _decode_cell(stored) for stored in described}
    questions = list(map(_decode_question, head["questions"]))
    entries = [
        Entry(
            **_picked(stored, _ENTRY),
            cell=replace(cells[stored["cell"]], game=stored["game"]),
            claims=tuple(
                _decode_claim(each, questions[each["question"]]) for each in stored["claims"]
            ),
            questions=tuple(questions[at] for at in stored["questions"]),
            headlines=tuple(questions[at] for at in stored["headlines"]),
            notes=tuple(stored["notes"]),
            limits=dict(stored["limits"]),
        )
        for stored in head["entries"]
    ]
    solutions = {each["id"]: _decode_solution(each["exact"]) for each in described if each["exact"]}
    return View(entries, cells, solutions, **_picked(head, _VIEW))


def _decode_cell(stored: Stored) -> Cell:
    metrics = tuple(
        Metric(
            **_picked(metric, _METRIC),
            outcomes=tuple(metric["outcomes"]),
            values=metric["values"] and tuple(map(decode_number, metric["values"])),
            price=decode_number(metric["price"]),
        )
        for metric in stored["metrics"]
    )
    return Cell(**_picked(stored, _CELL), metrics=metrics)


def _decode_solution(stored: Stored) -> Solution:
    distributions = {
        name: Distribution(
            {outcome: decode_number(p) for outcome, p in each["chances"].items()},
            **_picked(each, _DISTRIBUTION),
        )
        for name, each in stored["distributions"].items()
    }
    return Solution(distributions, decode_number(stored["condition"]), stored["obstacle"])


def _decode_question(stored: Stored) -> Question:
    condition = stored["if"] and _decode_condition(stored["if"])
    share = decode_number(stored["share"])
    return Question(**_picked(stored, _QUESTION), condition=condition, share=share)


def _decode_condition(stored: list[Any]) -> Condition:
    word, *rest = stored
    if word == "in":
        return OutcomeIn(tuple(rest))
    if word in ("and", "or", "not"):
        return Joined(word, tuple(map(_decode_condition, rest)))
    return Compared(word, decode_number(rest[0]))


def _decode_claim(stored: Stored, question: Question) -> Claim:
    readings = tuple(
        Reading(
            Figure(*(decode_number(each[end]) for end in ("value", "low", "high"))),
            each["label"],
            each["doubtful"],
        )
        for each in stored["readings"]
    )
    times, sample = decode_number(stored["times"]), stored["sample"] and tuple(stored["sample"])
    return Claim(question, stored["text"], stored["source"], times, readings, sample)
