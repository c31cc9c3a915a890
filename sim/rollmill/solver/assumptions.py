"""The short cuts that are taken on trust. Each is checked as the steps run.

When a check fails, the short cut is withdrawn and the metric starts again without it. For example,
`total += x` is first taken to add whole numbers, whose order does not matter. If `x` turns out to
be 0.1, the additions are made again in the order written.
"""

from dataclasses import dataclass, field, fields


class Retry(BaseException):
    """An assumption has been withdrawn."""


@dataclass
class Assumptions:
    """These only ever weaken, so retries come to an end."""

    # Variables seen to hold something that can change, and those where mere reading may do so.
    mutable: set[str] = field(default_factory=set)
    touchy: set[str] = field(default_factory=set)
    # Variables that share an object, and so are stored as one.
    ties: set[tuple[str, str]] = field(default_factory=set)
    # Variables whose `+=` is not on whole numbers, and so depends on order.
    inexact_sums: set[str] = field(default_factory=set)
    # Whether equal named tuples and frozen dataclasses are one object. Only `is` can tell.
    records_by_value: bool = True
    regrouped_sums: bool = True
    repeats: bool = True
    views: bool = True
    symmetry: bool = True
    lazy_shuffles: bool = True
    # Whether `max(items, key=...)` and its like never meet a tie between different items.
    unique_keys: bool = True
    # Whether the order of a hand is never looked at, so that it can be dealt in one draw, and
    # whether that holds for all the hands of a pack.
    deals: bool = True
    joint_deals: bool = True
    # Whether a loop that asks a pool about one face at a time never asks about a face twice.
    face_counts: bool = True
    # Whether each place in a shuffled list is read once at most.
    forgetful: bool = True

    def short_cuts(self) -> set[str]:
        return {each.name for each in fields(self) if getattr(self, each.name) is True}

    def withdraw(self, *names: str) -> None:
        """Start again without these short cuts, unless they are all gone already."""
        if any(getattr(self, name) for name in names):
            for name in names:
                setattr(self, name, False)
            # The program may now be written otherwise, with other names for its variables.
            self.mutable, self.touchy, self.ties, self.inexact_sums = set(), set(), set(), set()
            raise Retry
