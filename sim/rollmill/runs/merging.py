"""Pooling folders. Work that two of them share is counted once."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rollmill._errors import ConfigError
from rollmill.runs.machine import timestamp
from rollmill.runs.records import check_records, records_in
from rollmill.runs.store.files import replacing
from rollmill.runs.store.reading import Contents, read_folder, read_results
from rollmill.runs.store.writing import Store
from rollmill.runs.view import Listing, View


def read_inputs(inputs: Sequence[Path], out: Path) -> Contents:
    """Pool the inputs in memory, so that a bad one is refused before anything is written."""
    pooled = Contents()
    for folder in inputs:
        if out.resolve().is_relative_to(folder.resolve()):
            raise ConfigError(f"--out must be outside the input {folder}, which is never changed")
        _include(pooled, read_results(folder))
        for file in records_in(folder):
            check_records(file)
    if read_folder(out).damaged:
        read_results(out)
    return pooled


def merge_into(store: Store, pooled: Contents, inputs: Sequence[Path]) -> None:
    """Add the pooled inputs to whatever the store holds already."""
    _include(Contents(store.view, store.ledger), pooled)
    store.ledger.fold_shards()
    store.view.about |= {"shard": None, "updated": timestamp(), "merged": list(map(str, inputs))}
    store.save_counts()
    store.save_view()


def copy_records(inputs: Sequence[Path], out: Path) -> None:
    """Copy each cell's records from the first folder that has them."""
    for folder in inputs:
        for source in records_in(folder):
            target = out / source.relative_to(folder)
            if not target.exists():
                with replacing(target) as file, source.open("rb") as original:
                    shutil.copyfileobj(original, file)


def _include(pooled: Contents, other: Contents) -> None:
    for track in other.ledger.tracks():
        pooled.ledger.include(track, other.ledger.marks(track))
    view, more = pooled.view, other.view
    view.alpha = min(view.alpha, more.alpha) if view.listings else more.alpha
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, listing in enumerate(view.listings):
        places[listing.experiment, listing.cell].append(at)
    for listing in more.listings:
        # A sweep lists one cell several times if its strategies act alike.
        twins = places[listing.experiment, listing.cell]
        if not twins:
            view.listings.append(listing)
        for at in twins:
            known = view.listings[at]
            view.listings[at] = replace(
                known,
                swept={key: known.params.get(key) for key in known.swept | listing.swept},
                claims=tuple(dict.fromkeys(known.claims + listing.claims)),
                limits=_widest_limits(known, view, listing, more),
            )
    view.descriptions = more.descriptions | view.descriptions
    view.rates = more.rates | view.rates
    view.seeds = sorted({*view.seeds, *more.seeds})
    view.about = more.about | view.about


def _widest_limits(one: Listing, its: View, other: Listing, others: View) -> dict[int, int]:
    """Show as much of each seed as either did. One that a folder showed whole has no limit."""
    unlimited = (set(its.seeds) - one.limits.keys()) | (set(others.seeds) - other.limits.keys())
    return {
        seed: max(one.limits.get(seed, 0), other.limits.get(seed, 0))
        for seed in sorted({*one.limits, *other.limits} - unlimited)
    }
