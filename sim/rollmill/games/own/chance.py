"""The solver's way to `usercode.chance`, until it imports that itself."""

from rollmill.usercode.chance import Chance, CountedDeck, Uncounted

__all__ = ["Chance", "CountedDeck", "Uncounted"]
