"""Pulls to the featured five-star: 0.6% base, soft pity from 74, hard pity at 90, 50/50 then guarantee."""  # noqa: E501


def play(chance, copies=1, pity=0):
    pulls = got = lost = 0
    guaranteed = False
    while got < copies:
        pulls += 1
        pity += 1
        rate = min(1, 0.006 + max(0, pity - 73) * 0.06)
        if chance.coin(rate):
            pity = 0
            if guaranteed or chance.coin(0.5):
                got += 1
                guaranteed = False
            else:
                guaranteed = True
                lost += 1
    return {"pulls": pulls, "lost": lost}
