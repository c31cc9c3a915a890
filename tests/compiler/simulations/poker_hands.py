import random

suits = ["Hearts", "Diamonds", "Clubs", "Spades"]
ranks = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]


def make_deck():
    deck = []
    for suit in suits:
        for rank in ranks:
            deck.append(rank + " of " + suit)
    return deck


def play():
    deck = make_deck()
    random.shuffle(deck)
    hand = []
    for i in range(5):  # noqa: B007
        hand.append(deck.pop())
    counts = {}
    my_suits = set()
    for card in hand:
        rank, suit = card.split(" of ")
        my_suits.add(suit)
        if rank in counts:
            counts[rank] += 1
        else:
            counts[rank] = 1
    values = sorted(counts.values(), reverse=True)
    if len(my_suits) == 1:
        return "flush"
    elif values == [3, 2]:  # noqa: RET505
        return "full house"
    elif values[0] == 3:
        return "three of a kind"
    elif values[:2] == [2, 2]:
        return "two pair"
    elif 2 in counts.values():
        return "pair"
    return "other"
