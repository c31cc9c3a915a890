"""Games that decide, each written the obvious way."""

from itertools import combinations

TENS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]


def three_throws(chance):
    for left in (2, 1):
        die = chance.die()
        if chance.decide(["keep", "throw"], die=die, left=left) == "keep":
            return die
    return chance.die()


def yahtzee_turn(chance):
    dice = chance.dice(5)
    for left in (2, 1):
        keeps = sorted({kept for size in range(6) for kept in combinations(dice, size)})
        kept = chance.decide(keeps, dice=dice, left=left)
        dice = tuple(sorted(kept + chance.dice(5 - len(kept))))
    return len(set(dice)) == 1


def secretary_by_ranks(chance, n=10):
    best = n
    for position, rank in enumerate(chance.shuffled(range(n))):
        leads, best = rank < best, min(best, rank)
        if position == n - 1 or chance.decide([False, True], position=position, leads=leads):
            return rank == 0
    raise AssertionError


def red_and_black(chance, each=26):
    gain = turned = 0
    for card in chance.shuffled([1] * each + [-1] * each):
        if chance.decide(["turn", "stop"], gain=gain, turned=turned) == "stop":
            break
        gain, turned = gain + card, turned + 1
    return gain


def red_and_black_from_a_deck(chance, each=26):
    deck, gain = chance.deck({"red": each, "black": each}), 0
    while deck and chance.decide([True, False], red=deck.count("red"), left=len(deck)):
        gain += 1 if deck.draw() == "red" else -1
    return gain


def monty_hall(chance, peek=False):
    car = chance.die(3)
    pick = chance.decide([1, 2, 3])
    opened = chance.choice([door for door in (1, 2, 3) if door not in (car, pick)])
    doors = [door for door in (1, 2, 3) if door != opened]
    return chance.decide(doors, pick=pick, car=car if peek else None) == car


def twenty_one(chance, peek=False):
    mine = chance.choice(TENS) + chance.choice(TENS)
    up, hole = chance.choice(TENS), chance.choice(TENS)
    while chance.decide(["hit", "stand"], mine=mine, up=up, hole=hole * peek) == "hit":
        mine += chance.choice(TENS)
        if mine > 21:
            return -1
    theirs = up + hole
    while theirs < 17:
        theirs += chance.choice(TENS)
    return 1 if theirs > 21 or mine > theirs else -1 if mine < theirs else 0


def morra(chance):
    total = chance.decide([1, 2]) + chance.decide([1, 2], player=2)
    return total if total % 2 == 0 else -total


def yubisuma(chance, hands=2, calls_again=False):
    left, caller = [hands, hands], 0
    while True:
        mine, theirs = left[caller], left[1 - caller]
        moves = [(up, up + guess) for up in range(mine + 1) for guess in range(theirs + 1)]
        up, call = chance.decide(moves, player=caller + 1, mine=mine, theirs=theirs)
        other = chance.decide(range(theirs + 1), player=2 - caller, mine=mine, theirs=theirs)
        is_right = up + other == call
        left[caller] -= is_right
        if not left[caller]:
            return caller == 0
        if not (is_right and calls_again):
            caller = 1 - caller


def kuhn_poker(chance):
    first, second = chance.sample("JKQ", 2)
    won = 1 if "JQK".index(first) > "JQK".index(second) else -1
    if chance.decide(["check", "bet"], card=first) == "bet":
        return 2 * won if chance.decide(["fold", "call"], 2, card=second) == "call" else 1
    if chance.decide(["check", "bet"], 2, card=second) == "check":
        return won
    return 2 * won if chance.decide(["fold", "call"], card=first) == "call" else -1


def absent_minded_driver(chance):
    for payoff in (0, 4):
        if chance.decide(["exit", "go on"]) == "exit":
            return payoff
    return 1


def may_wait(chance):
    """Waiting is free and the bet is a bad one, but the game only ends with a bet."""
    while chance.decide(["wait", "bet"]) == "wait":
        chance.die()
    return 1 if chance.coin(0.25) else -1


def throws_by_recursion(chance, left=2):
    die = chance.die()
    if not left or chance.decide(["keep", "throw"], die=die, left=left) == "keep":
        return die
    return throws_by_recursion(chance, left - 1)


def hold_at_20(options, score, total):
    return "hold" if total >= 20 else "roll"


def toss_up(options, **seen):
    return {options[0]: 0.25, options[1]: 0.75}
