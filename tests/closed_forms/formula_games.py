def higher_of_two(chance, sides=6):
    return max(chance.dice(2, sides))


def first_to_four(chance, p=0.7):
    wins = losses = 0
    while wins < 4 and losses < 4:
        if chance.coin(p):
            wins += 1
        else:
            losses += 1
    return wins == 4


def tennis(chance, p=0.6):
    mine = theirs = 0
    while max(mine, theirs) < 4 or abs(mine - theirs) < 2:
        if chance.coin(p):
            mine += 1
        else:
            theirs += 1
    return mine > theirs


def tennis_with_deuce(chance, p=0.6):
    mine = theirs = 0
    while max(mine, theirs) < 4:
        if chance.coin(1 - p):
            theirs += 1
        else:
            mine += 1
        if mine == theirs == 3:
            mine = theirs = 2
    return mine > theirs


def capped_die(chance, n=10):
    return chance.die(min(n, 200))


def run_of_heads(chance, n=10, length=2):
    run = 0
    for _ in range(n):
        run = run + 1 if chance.coin() else 0
        if run == length:
            return True
    return False


def heads(chance, N=5, p=0.3):
    return sum(chance.coin(p) for _ in range(N))


def walk(chance, n=5):
    return sum(chance.choice([-1, 1]) for _ in range(2 * n))


def digit_sum(chance, n=5):
    return chance.die(1 + sum(map(int, str(n**3))))
