from __future__ import annotations

import logging
import random
from dataclasses import dataclass, field
from enum import Enum, auto

logger = logging.getLogger(__name__)


class Suit(Enum):
    CLUBS = auto()
    DIAMONDS = auto()
    HEARTS = auto()
    SPADES = auto()

    def __str__(self):
        return self.name.title()


@dataclass(frozen=True)
class Card:
    rank: int
    suit: Suit

    def matches(self, other: Card) -> bool:
        return self.rank in (8, other.rank) or self.suit == other.suit

    def __str__(self):
        return f"{self.rank} of {self.suit}"


class EmptyDeckError(Exception):
    """There is no card left to draw."""


class Deck:
    def __init__(self):
        self._cards = [Card(rank, suit) for suit in Suit for rank in range(1, 14)]
        random.shuffle(self._cards)

    def __len__(self):
        return len(self._cards)

    def draw(self) -> Card:
        if not self._cards:
            raise EmptyDeckError("the deck is empty")
        return self._cards.pop()


@dataclass
class Player:
    name: str
    hand: list[Card] = field(default_factory=list)

    def choose(self, top: Card) -> Card | None:
        playable = [card for card in self.hand if card.matches(top)]
        return min(playable, key=lambda card: (card.rank == 8, -card.rank), default=None)


class Game:
    def __init__(self, seats: int):
        self.deck = Deck()
        self.players = [Player(f"Player {n + 1}") for n in range(seats)]
        for player in self.players:
            player.hand.extend(self.deck.draw() for _ in range(5))
        self.top = self.deck.draw()

    def take_turn(self, player: Player) -> None:
        while (card := player.choose(self.top)) is None:
            player.hand.append(self.deck.draw())
        player.hand.remove(card)
        self.top = card
        logger.debug(f"{player.name} plays {card}, holding {player.hand}")

    def run(self) -> Player | None:
        try:
            while True:
                for player in self.players:
                    self.take_turn(player)
                    if not player.hand:
                        return player
        except EmptyDeckError as error:
            logger.info("no winner: %s", error)
            return None


def play(seats=3):
    winner = Game(seats).run()
    return {"winner": winner.name if winner else "nobody"}
