"""Values as JSON, with each class stored by the names of its fields.

A field that is added to one of these classes is stored with no change here. It needs a default,
which is what it reads as in an older folder. Renaming or removing a released field, or changing
what it means, is a new format. Reading builds only the listed classes, and runs no stored code.

Every JSON object has one key, which says what it holds:

>>> encode(Compared("<", Fraction(1, 4)))
{'Compared': {'sign': '<', 'bound': {'fraction': '1/4'}}}
"""

import dataclasses
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from rollmill.config.conditions import Compared, Joined, OutcomeIn
from rollmill.config.derived import Applied, Derived, Literal, Meets, SameOutcome, ValueOf
from rollmill.config.model import Cell, Claim, Entry, Precision, Question
from rollmill.games.bounds import Bounds
from rollmill.games.histograms import Histogram
from rollmill.games.metrics import Metric
from rollmill.games.pairs import PairSums
from rollmill.games.solutions import Distribution, Moments, Solution
from rollmill.games.tallies import Counts, Replicates
from rollmill.parsing.figures import Figure
from rollmill.parsing.odds import Reading
from rollmill.runs.batches import Shard
from rollmill.runs.ledger import Track
from rollmill.runs.origins import Origin
from rollmill.runs.store.packing import decode_number, encode_fraction
from rollmill.runs.view import View

# Dataclasses and named tuples, under the names that files know them by.
STORED: dict[str, type] = {
    "Applied": Applied,
    "Bounds": Bounds,
    "Cell": Cell,
    "Claim": Claim,
    "Compared": Compared,
    "Counts": Counts,
    "Derived": Derived,
    "Distribution": Distribution,
    "Entry": Entry,
    "Figure": Figure,
    "Histogram": Histogram,
    "Joined": Joined,
    "Literal": Literal,
    "Meets": Meets,
    "Metric": Metric,
    "Moments": Moments,
    "OneOf": OutcomeIn,
    "PairSums": PairSums,
    "Precision": Precision,
    "Origin": Origin,
    "Question": Question,
    "Reading": Reading,
    "Replicates": Replicates,
    "SameOutcome": SameOutcome,
    "Shard": Shard,
    "Solution": Solution,
    "Track": Track,
    "ValueOf": ValueOf,
    "View": View,
}
# Fields that belong to one invocation, and read back as their defaults.
UNSAVED: dict[type, tuple[str, ...]] = {Entry: ("trials", "records")}

_NAMES = {kind: name for name, kind in STORED.items()}
_PLAIN = (bool, int, float, str, type(None))


@cache
def stored_fields(kind: Any) -> tuple[str, ...]:
    names = getattr(kind, "_fields", None) or [each.name for each in dataclasses.fields(kind)]
    return tuple(name for name in names if name not in UNSAVED.get(kind, ()))


def encode(value: Any, shared: dict[int, Any] | None = None) -> Any:
    """Return JSON for the value. `shared` has ready-made JSON for some of its parts, by `id`."""
    if isinstance(value, _PLAIN):
        return value
    if shared and id(value) in shared:
        return shared[id(value)]
    if name := _NAMES.get(type(value)):
        fields = stored_fields(type(value))  # type: ignore[arg-type]
        values = encode([getattr(value, field) for field in fields], shared)
        return {name: dict(zip(fields, values, strict=True))}
    if type(value) in (list, tuple):
        items = [each if isinstance(each, _PLAIN) else encode(each, shared) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, Fraction):
        return {"fraction": encode_fraction(value)}
    if isinstance(value, Mapping):
        return {"dict": [encode(list(value), shared), encode(list(value.values()), shared)]}
    if isinstance(value, np.ndarray) and value.dtype == np.int64 and value.ndim == 1:
        return {"differences": np.diff(value, prepend=0).tolist()}
    raise TypeError(f"cannot store a {type(value).__name__}; add it to STORED in {__name__}")


def decode(stored: Any, shared: list[Any] | None = None) -> Any:
    """Return the value. `{"shared": 3}` stands for `shared[3]`."""
    if isinstance(stored, list):
        return [each if isinstance(each, _PLAIN) else decode(each, shared) for each in stored]
    if not isinstance(stored, dict):
        return stored
    [(name, content)] = stored.items()
    match name:
        case "shared":
            return (shared or [])[content]
        case "tuple":
            return tuple(decode(content, shared))
        case "fraction":
            return decode_number(content)
        case "dict":
            return dict(zip(*decode(content, shared), strict=True))
        case "differences":
            return np.cumsum(content, dtype=np.int64)
    return STORED[name](**{field: decode(each, shared) for field, each in content.items()})
