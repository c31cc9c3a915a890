"""Which of a folder's counts its tables show, and how to read them."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from rollmill.config.model import DEFAULT_ALPHA, Cell, Entry
from rollmill.games.solutions import Solution
from rollmill.games.tallies import Counts, Tally
from rollmill.runs.batches import FIRST_BATCH
from rollmill.runs.ledger import Ledger, ShardSet, pooled
from rollmill.runs.origins import Origin


@dataclass
class View:
    entries: list[Entry] = field(default_factory=list)
    # Every cell that the folder has ever listed, and the exact answers worked out so far.
    cells: dict[str, Cell] = field(default_factory=dict)
    solutions: dict[str, Solution] = field(default_factory=dict)
    # Trials a second on one core, as last measured for each cell.
    rates: dict[str, float] = field(default_factory=dict)
    seeds: list[int] = field(default_factory=list)
    alpha: float = DEFAULT_ALPHA
    # For reproducing the run: `name`, `config`, `versions`, `cpu` and times, as in manifest.json.
    about: dict[str, Any] = field(default_factory=dict)
    origin: Origin | None = None


class Shown(NamedTuple):
    """The trials that an entry shows."""

    tally: Tally = Counts()
    # Gives running totals at about each doubling, ending with `tally`. Only plots ask for them.
    history: Callable[[], tuple[Tally, ...]] = tuple


def shown_trials(view: View, ledger: Ledger) -> tuple[list[Shown], tuple[str, ...]]:
    """Return each entry's trials, and warnings about those that are missing."""
    shown = []
    gaps = _Gaps()
    for entry in view.entries:
        parts = []
        for seed in view.seeds:
            limit = entry.limits.get(seed, math.inf)
            parts.append((ledger.fullest(seed, entry.cell.id, limit), limit))
            gaps.note(entry.cell.id, seed, *parts[-1], ledger)
        shown.append(Shown(_total(parts, math.inf), partial(_history, parts)))
    return shown, gaps.warnings()


def _total(parts: list[tuple[ShardSet, float]], cut: float) -> Tally:
    return pooled([shard_set.total(min(cut, limit)) for shard_set, limit in parts])


def _history(parts: list[tuple[ShardSet, float]]) -> tuple[Tally, ...]:
    reach = max((shard_set.reach(limit) for shard_set, limit in parts), default=0)
    totals = {}
    for doubling in range((reach // FIRST_BATCH).bit_length() + 1):
        total = _total(parts, FIRST_BATCH << doubling)
        totals[total.trials] = total
    return tuple(total for total in totals.values() if total.trials)


class _Gaps:
    """What is missing from the trials that were asked for."""

    def __init__(self) -> None:
        self.missing: dict[tuple[int, int], set[int]] = defaultdict(set)
        self.unfinished = 0
        self.unused: set[int] = set()

    def note(self, cell: str, seed: int, shown: ShardSet, limit: float, ledger: Ledger) -> None:
        if shown.of > 1:
            self.missing[seed, shown.of] |= set(range(1, shown.of + 1)) - shown.shards.keys()
        if limit < math.inf and not all(
            limit in totals for totals in shown.shards.values() or [{}]
        ):
            self.unfinished += 1
        for other in ledger.shard_sets(seed, cell):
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
            cells = "1 cell is" if self.unfinished == 1 else f"{self.unfinished:,} cells are"
            warnings.append(
                f"{cells} short of the trials asked for, and the figures are from those played; "
                "run the same config on this folder again to go on"
            )
        return tuple(warnings)


def _ranges(numbers: set[int]) -> str:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    spans = zip(starts, ends, strict=True)
    return ", ".join(
        f"{a}-{b}" if b > a + 1 else ", ".join(map(str, range(a, b + 1))) for a, b in spans
    )
