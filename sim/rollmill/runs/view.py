"""Which of a folder's counts its tables show, and how to read them."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add
from typing import Any

from rollmill.config.model import DEFAULT_ALPHA, Claim
from rollmill.runs.batches import FIRST_BATCH
from rollmill.runs.findings import Description, Finding, Findings, Tally
from rollmill.runs.ledger import Family, Ledger


@dataclass(frozen=True)
class Listing:
    """One cell of one experiment."""

    experiment: str
    cell: str
    params: dict[str, Any]
    swept: dict[str, Any]
    claims: tuple[Claim, ...]
    # The trials asked for under each seed. Any other seed shows all that is saved.
    limits: dict[int, int]


@dataclass
class View:
    listings: list[Listing] = field(default_factory=list)
    # Of every cell that the folder has ever listed.
    descriptions: dict[str, Description] = field(default_factory=dict)
    # Trials a second on one core, as last measured for each cell.
    rates: dict[str, float] = field(default_factory=dict)
    seeds: list[int] = field(default_factory=list)
    alpha: float = DEFAULT_ALPHA
    about: dict[str, Any] = field(default_factory=dict)


def collect_findings(view: View, ledger: Ledger) -> Findings:
    cells = []
    gaps = _Gaps()
    for listing in view.listings:
        parts = []
        for seed in view.seeds:
            limit = listing.limits.get(seed, math.inf)
            parts.append((ledger.fullest(seed, listing.cell, limit), limit))
            gaps.note(listing.cell, seed, *parts[-1], ledger)
        tally, history = _total(parts, math.inf), partial(_history, parts)
        description = view.descriptions[listing.cell]
        details = listing.params, listing.swept, listing.claims
        rate = view.rates.get(listing.cell)
        cells.append(Finding(listing.experiment, description, *details, tally, history, rate))
    about = view.about | {"seeds": view.seeds}
    return Findings(tuple(cells), view.alpha, about, gaps.warnings())


def _total(parts: list[tuple[Family, float]], cut: float) -> Tally:
    return reduce(add, (family.total(min(cut, limit)) for family, limit in parts), Tally())


def _history(parts: list[tuple[Family, float]]) -> tuple[Tally, ...]:
    reach = max((family.reach(limit) for family, limit in parts), default=0)
    totals = {}
    for doubling in range((reach // FIRST_BATCH).bit_length() + 1):
        total = _total(parts, FIRST_BATCH << doubling)
        totals[total.trials] = total
    return tuple(total for total in totals.values() if total.trials)


class _Gaps:
    """What is missing from the trials that were asked for."""

    def __init__(self) -> None:
        self.missing: dict[tuple[int, int], set[int]] = defaultdict(set)
        self.unfinished: set[str] = set()
        self.unused: set[int] = set()

    def note(self, cell: str, seed: int, shown: Family, limit: float, ledger: Ledger) -> None:
        if shown.of > 1:
            self.missing[seed, shown.of] |= set(range(1, shown.of + 1)) - shown.shards.keys()
        if limit < math.inf and not all(limit in marks for marks in shown.shards.values() or [{}]):
            self.unfinished.add(cell)
        for other in ledger.families(seed, cell):
            covered = shown.of == 1 and shown.reach(limit) >= other.reach(limit)
            folded = other.of == 1 and len(shown.shards) == shown.of
            if other is not shown and not covered and not folded and other.total(limit).trials:
                self.unused.add(other.of)

    def warnings(self) -> tuple[str, ...]:
        warnings = [
            f"seed {seed} is missing shard{'s' * (len(numbers) > 1)} {_ranges(numbers)} of {of}; "
            "merge them in for the whole run"
            for (seed, of), numbers in sorted(self.missing.items())
            if numbers
        ]
        warnings += [
            f"{f'shards out of {of}' if of > 1 else 'unsharded trials'} are left out, as they may "
            "overlap with those shown; run the config on this folder to complete it"
            for of in sorted(self.unused)
        ]
        if self.unfinished:
            warnings.append(f"cells that are short of their trials: {len(self.unfinished):,}")
        return tuple(warnings)


def _ranges(numbers: set[int]) -> str:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    spans = zip(starts, ends, strict=True)
    return ", ".join(
        f"{a}-{b}" if b > a + 1 else ", ".join(map(str, range(a, b + 1))) for a, b in spans
    )
