import random

people = ["Ann", "Bob", "Cat", "Dan", "Eve", "Fay"]
couples = {"Ann": "Bob", "Bob": "Ann", "Cat": "Dan", "Dan": "Cat"}


def play():
    tries = 0
    ok = False
    while not ok:
        tries += 1
        hat = people[:]
        gives_to = {}
        for person in people:
            name = random.choice(hat)
            hat.remove(name)
            gives_to[person] = name
        ok = True
        for giver, getter in gives_to.items():
            if giver == getter or couples.get(giver) == getter:
                ok = False
    swaps = [p for p in gives_to.keys() if gives_to[gives_to[p]] == p]  # noqa: SIM118
    return {"tries": tries, "swaps": int(len(swaps) / 2)}
