"""Six-deck blackjack, S17, DAS, split to four hands, one card on split aces, peek, no surrender; basic strategy."""  # noqa: E501

from dataclasses import dataclass

SHOE = {**dict.fromkeys(range(1, 10), 24), 10: 96}


@dataclass
class Hand:
    cards: list
    bet: int = 1
    split: bool = False

    @property
    def soft(self):
        return 1 in self.cards and sum(self.cards) <= 11

    @property
    def total(self):
        return sum(self.cards) + (10 if self.soft else 0)


SPLIT = {
    1: range(1, 11),
    8: range(1, 11),
    9: (2, 3, 4, 5, 6, 8, 9),
    7: range(2, 8),
    6: range(2, 7),
    4: (5, 6),
    3: range(2, 8),
    2: range(2, 8),
}


def move(h, up, may_split):
    two, t = len(h.cards) == 2, h.total
    if two and may_split and h.cards[0] == h.cards[1] and up in SPLIT.get(h.cards[0], ()):
        return "split"
    if h.soft:
        if two and {13: 5, 14: 5, 15: 4, 16: 4, 17: 3, 18: 3}.get(t, 7) <= up <= 6:
            return "double"
        return "stand" if t >= 19 or (t == 18 and 2 <= up <= 8) else "hit"
    if two and ((t == 11 and up != 1) or (t == 10 and 2 <= up <= 9) or (t == 9 and 3 <= up <= 6)):
        return "double"
    return "stand" if t >= 17 or (t >= 13 and 2 <= up <= 6) or (t == 12 and 4 <= up <= 6) else "hit"


def play(chance):
    shoe = chance.deck(SHOE)
    hands = [Hand([shoe.draw(), shoe.draw()])]
    dealer = Hand([shoe.draw(), shoe.draw()])
    if hands[0].total == 21 or dealer.total == 21:
        return {"net": 0 if hands[0].total == dealer.total else 1.5 if hands[0].total == 21 else -1}
    for h in hands:
        while True:
            if len(h.cards) == 1:
                h.cards.append(shoe.draw())
            if h.split and h.cards[0] == 1:
                break
            action = move(h, dealer.cards[0], len(hands) < 4)
            if action == "stand":
                break
            if action == "split":
                h.split = True
                hands.append(Hand([h.cards.pop()], split=True))
                continue
            h.cards.append(shoe.draw())
            if action == "double":
                h.bet = 2
                break
    while dealer.total < 17:
        dealer.cards.append(shoe.draw())
    net = 0
    for h in hands:
        if h.total > 21 or h.total < dealer.total <= 21:
            net -= h.bet
        elif h.total != dealer.total:
            net += h.bet
    return {"net": net}
