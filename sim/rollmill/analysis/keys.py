"""The columns that say which cell a row is about."""

import json
from collections.abc import Sequence
from typing import Any

from rollmill.runs.findings import Finding


def shown(value: object) -> str:
    """Return text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Keys:
    def __init__(self, cells: Sequence[Finding]) -> None:
        self.swept: dict[str, type] = {}
        # Every table has a `method` column as it is.
        for name in {name: None for cell in cells for name in cell.swept if name != "method"}:
            kinds = {type(cell.params.get(name)) for cell in cells} - {type(None)}
            if kinds in ({int}, {bool}):
                self.swept[name] = kinds.pop()
            else:
                self.swept[name] = float if kinds <= {int, float} else str
        self.types = dict.fromkeys(("experiment", "cell", "game", "params"), str) | self.swept

    def of(self, cell: Finding) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "experiment": cell.experiment,
            "cell": cell.description.cell,
            "game": cell.description.game,
            "params": shown(cell.params),
            "method": cell.description.method,
        }
        for name, kind in self.swept.items():
            value = cell.params.get(name)
            keys[name] = shown(value) if kind is str and value is not None else value
        return keys
