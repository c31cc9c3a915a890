"""Pooling folders. Work that two of them share is counted once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError
from rollmill.config.model import Entry, Question
from rollmill.runs.machine import timestamp
from rollmill.runs.private_paths import shorten_paths
from rollmill.runs.store.reading import Contents, read_intact, require_results
from rollmill.runs.store.writing import Store
from rollmill.runs.view import View


def read_inputs(inputs: Sequence[Path], out: Path) -> Contents:
    """Pool the inputs in memory, so that a bad one is refused before anything is written."""
    pooled = Contents()
    for folder in inputs:
        if out.resolve().is_relative_to(folder.resolve()):
            raise ConfigError(f"--out must be outside the input {folder}, which is never changed")
        contents = read_intact(folder)
        # Counts whose view is lost are welcome if another folder lists their cells.
        if not contents.view.seeds:
            require_results(contents, folder)
        _include(pooled, contents)
    if not read_intact(out).view.entries:
        require_results(pooled, inputs[0])
    return pooled


def merge_into(store: Store, pooled: Contents, inputs: Sequence[Path]) -> None:
    """Add the pooled inputs to whatever the store holds already."""
    store.repair()
    _include(store, pooled)
    store.ledger.fold_shards()
    names = [folder.resolve().name for folder in inputs]
    store.view.about |= {"shard": None, "updated": timestamp(), "merged": names}
    shorten_paths(store.view, None)
    store.save_counts()
    store.save_view()


def part_of(contents: Contents, entries: list[Entry]) -> Contents:
    """Return these entries with all that is saved of their cells."""
    view, cells = contents.view, {entry.cell.id: entry.cell for entry in entries}
    solutions = {cell: each for cell, each in view.solutions.items() if cell in cells}
    part = Contents(replace(view, entries=entries, cells=cells, solutions=solutions))
    for track in contents.ledger.tracks():
        if track.cell in cells:
            part.ledger.include(track, contents.ledger.totals(track))
    return part


def _include(pooled: Contents, other: Contents) -> None:
    for track in other.ledger.tracks():
        pooled.ledger.include(track, other.ledger.totals(track))
    view, more = pooled.view, other.view
    if more.entries:
        view.alpha = min(view.alpha, more.alpha) if view.entries else more.alpha
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, entry in enumerate(view.entries):
        places[entry.experiment, entry.cell.id].append(at)
    for entry in more.entries:
        # A sweep lists one cell several times if its strategies act alike.
        twins = places[entry.experiment, entry.cell.id]
        if not twins:
            view.entries.append(entry)
        for at in twins:
            known = view.entries[at]
            view.entries[at] = replace(
                known,
                swept=entry.swept | known.swept | _own_values(known, entry.swept),
                questions=_joined(known.questions, entry.questions),
                baseline=known.baseline or entry.baseline,
                bounds=entry.bounds | known.bounds,
                claims=tuple(dict.fromkeys(known.claims + entry.claims)),
                limits=_widest_limits(known, view, entry, more),
            )
    view.cells = more.cells | view.cells
    for cell, solution in more.solutions.items():
        known_solution = view.solutions.get(cell, solution)
        lesser, fuller = sorted(
            (known_solution, solution), key=lambda each: len(each.distributions)
        )
        view.solutions[cell] = fuller.with_derived_of(lesser)
    pooled.unread += other.unread
    pooled.read_known_tracks()
    view.rates = more.rates | view.rates
    view.seeds = sorted({*view.seeds, *more.seeds})
    view.about = more.about | view.about
    view.origin = view.origin or more.origin


def _own_values(entry: Entry, keys: Iterable[str]) -> dict[str, Any]:
    return {key: entry.params[key] for key in keys if key in entry.params}


def _joined(own: tuple[Question, ...], more: tuple[Question, ...]) -> tuple[Question, ...]:
    """Two questions under one name stay apart, the later one named by its text."""
    named = {question.name: question for question in own}
    for question in more:
        clash = named.get(question.name, question) != question
        name = question.expression if clash else question.name
        named.setdefault(name, replace(question, name=name))
    return tuple(named.values())


def _widest_limits(one: Entry, its: View, other: Entry, others: View) -> dict[int, int]:
    """Show as much of each seed as either did. One that a folder showed whole has no limit."""
    unlimited = (set(its.seeds) - one.limits.keys()) | (set(others.seeds) - other.limits.keys())
    return {
        seed: max(one.limits.get(seed, 0), other.limits.get(seed, 0))
        for seed in sorted({*one.limits, *other.limits} - unlimited)
    }
