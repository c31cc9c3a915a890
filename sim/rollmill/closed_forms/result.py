"""The outcome of a search for a formula. Importing it does not import SymPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rollmill.closed_forms.samples import Point
from rollmill.games.solutions import Probability

PROVED, CHECKED, NOT_FOUND = "proved", "checked", "not-found"


@dataclass(frozen=True)
class ClosedForm:
    status: str
    # The values for which it was established, in words.
    valid: str | None
    # Sentences on how far to trust it, or on what was tried.
    remarks: tuple[str, ...]
    text: str | None = None
    latex: str | None = None
    # The user's definitions, if the formula is in their letters.
    letters: Mapping[str, str] = field(default_factory=dict)
    # A few exact values to show beside it. For a deviation, they are variances.
    values: Mapping[Point, Probability] = field(default_factory=dict)

    @property
    def standing(self) -> str:
        """Say in a sentence how well it is established."""
        return (
            f"{self.status.capitalize()} for {self.valid}."
            if self.valid
            else "No formula was found."
        )
