"""Betting systems on red in European roulette: risk of ruin on the way from 100 to 150."""


def martingale():
    bet = 1
    while True:
        won = yield bet
        bet = 1 if won else bet * 2


def flat():
    while True:
        yield 5


SYSTEMS = {"martingale": martingale, "flat": flat}


def play(chance, system="martingale", bankroll=100, goal=150):
    bets = SYSTEMS[system]()
    bet = next(bets)
    while 0 < bankroll < goal:
        stake = min(bet, bankroll)
        won = chance.coin(18 / 37)
        bankroll += stake if won else -stake
        bet = bets.send(won)
    return {"ruined": bankroll == 0}
