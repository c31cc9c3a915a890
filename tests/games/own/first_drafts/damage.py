"""5e damage per round: two greatsword attacks with Great Weapon Fighting, dice written as text."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Attack:
    to_hit: int
    damage: str


GREATSWORD = Attack(7, "2d6+4")


def roll_damage(chance, expr, crit):
    n, sides, bonus = map(int, re.match(r"(\d+)d(\d+)\+(\d+)", expr).groups())
    total = bonus
    for _ in range(n * 2 if crit else n):
        r = chance.die(sides)
        total += chance.die(sides) if r <= 2 else r
    return total


def play(chance, ac=15, advantage=False, attacks=2):
    damage = 0
    for _ in range(attacks):
        d20 = max(chance.dice(2, 20)) if advantage else chance.die(20)
        if d20 == 20 or (d20 != 1 and d20 + GREATSWORD.to_hit >= ac):
            damage += roll_damage(chance, GREATSWORD.damage, d20 == 20)
    return {"damage": damage}
