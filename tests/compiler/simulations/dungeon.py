# a little dungeon crawl: how deep do you get?
import random

monsters = [
    {"name": "rat", "hp": 4, "attack": 2, "gold": 1},
    {"name": "goblin", "hp": 8, "attack": 4, "gold": 5},
    {"name": "troll", "hp": 16, "attack": 6, "gold": 20},
]
show = False


def fight(player, monster):
    while player["hp"] > 0 and monster["hp"] > 0:
        monster["hp"] = monster["hp"] - random.randint(1, player["attack"])
        if monster["hp"] > 0:
            player["hp"] -= random.randint(0, monster["attack"])
        if show == True:  # noqa: E712
            print(player["name"] + " has " + str(player["hp"]) + " hp")
        if player["hp"] < 8 and "potion" in player["bag"]:
            player["bag"].remove("potion")
            player["hp"] += 10


def play():
    player = {"name": "Hero", "hp": 30, "attack": 8, "gold": 0, "bag": ["potion", "rope"]}
    floor = 0
    while player["hp"] > 0:
        floor = floor + 1
        monster = random.choice(monsters).copy()
        fight(player, monster)
        if player["hp"] > 0:
            player["gold"] += monster["gold"]
            if random.random() < 0.2:
                player["bag"].append("potion")
    return {"floor": floor, "gold": player["gold"]}
