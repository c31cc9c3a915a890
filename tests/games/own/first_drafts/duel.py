"""Fighter against ogre, to the death; the fighter strikes first."""

from dataclasses import dataclass


@dataclass
class Creature:
    name: str
    hp: int
    ac: int
    to_hit: int
    dice: tuple
    bonus: int

    @property
    def alive(self):
        return self.hp > 0

    def attack(self, chance, target):
        roll = chance.die(20)
        if roll == 20 or roll + self.to_hit >= target.ac:
            n, sides = self.dice
            target.hp -= sum(chance.dice(n * (2 if roll == 20 else 1), sides)) + self.bonus


def play(chance):
    a = Creature("fighter", 44, 18, 7, (1, 8), 4)
    b = Creature("ogre", 59, 11, 6, (2, 8), 4)
    rounds = 0
    while a.alive and b.alive:
        rounds += 1
        a.attack(chance, b)
        if b.alive:
            b.attack(chance, a)
    return {"winner": a.name if a.alive else b.name, "rounds": rounds}
