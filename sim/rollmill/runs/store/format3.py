"""Format 3, which is the one that is written. `schema` says how its values are stored.

A file's first part is `TAG`. A view then has a head and a part for each cell, and the counts
have a part for each track. What many values have in common is stored once: the questions and cells
of a sweep's entries, and the names of the outcomes in a track's totals.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rollmill.config.model import Cell, Question
from rollmill.games.solutions import Solution
from rollmill.runs.ledger import Totals, Track
from rollmill.runs.store.packing import pack, unpack
from rollmill.runs.store.schema import decode, encode, stored_fields
from rollmill.runs.view import View

VERSION, TAG = 3, b"format 3"


def encode_track(track: Track, totals: Totals) -> bytes:
    """Each table of counts becomes a list, in the order of all the outcomes that it ever has."""
    # The tables that a field such as `hits` has for one metric, at each position.
    series: dict[tuple[str, object], list[Mapping[Any, int]]] = defaultdict(list)
    for tally in totals.values():
        for field in stored_fields(type(tally)):  # type: ignore[arg-type]
            tables = getattr(tally, field)
            for key, table in tables.items() if isinstance(tables, Mapping) else ():
                if isinstance(table, Mapping):
                    series[field, key].append(table)
    outcomes: list[Any] = []
    rows: list[tuple[int, list[int]]] = []
    shared = {}
    for tables in series.values():
        names = list({name: None for table in tables for name in table})
        for table in tables:
            shared[id(table)] = {"shared": len(rows)}
            rows.append((len(outcomes), [table.get(name, 0) for name in names]))
        outcomes.append(encode(names))
    stored = {"track": encode(track), "totals": encode(totals, shared)}
    return pack(stored | {"outcomes": outcomes, "tables": rows})


def decode_track(part: bytes) -> tuple[Track, Totals]:
    stored = unpack(part)
    outcomes = decode(stored["outcomes"])
    tables = [
        {name: number for name, number in zip(outcomes[at], numbers, strict=True) if number}
        for at, numbers in stored["tables"]
    ]
    return decode(stored["track"]), decode(stored["totals"], tables)


def encode_head(view: View) -> bytes:
    # An entry's cell is stored as its id, and the name that this entry knows its game by.
    listed: dict[Question | tuple[str, str], int] = {}
    shared = {}
    for entry in view.entries:
        asked = (*entry.questions, *entry.headlines, *(claim.question for claim in entry.claims))
        cell = entry.cell.id, entry.cell.game
        shared[id(entry.cell)] = {"shared": listed.setdefault(cell, len(listed))}
        for question in asked:
            shared[id(question)] = {"shared": listed.setdefault(question, len(listed))}
    head = replace(view, cells={}, solutions={})
    return pack({"shared": encode(list(listed)), "view": encode(head, shared)})


def encode_cell(cell: Cell, solution: Solution | None) -> bytes:
    return pack(encode([cell, solution]))


def decode_view(parts: Sequence[bytes]) -> View:
    head, *described = map(unpack, parts)
    pairs = decode(described)
    cells = {cell.id: cell for cell, _ in pairs}
    shared = [
        each if isinstance(each, Question) else replace(cells[each[0]], game=each[1])
        for each in decode(head["shared"])
    ]
    solutions = {cell.id: solution for cell, solution in pairs if solution is not None}
    view: View = decode(head["view"], shared)
    return replace(view, cells=cells, solutions=solutions)
