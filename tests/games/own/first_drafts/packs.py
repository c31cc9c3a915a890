"""Packs of five distinct cards until a 40-card set is complete."""

CARDS = [f"card{i}" for i in range(40)]


def play(chance):
    owned, packs = set(), 0
    while len(owned) < len(CARDS):
        owned.update(chance.shuffled(CARDS)[:5])
        packs += 1
    return {"packs": packs}
