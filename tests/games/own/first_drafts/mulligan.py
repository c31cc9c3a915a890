"""Magic: keep 2-5 lands, mulligan at most twice (bottoming spells first); three lands by turn 3 on the play?"""  # noqa: E501


def play(chance, lands=24):
    for mulligans in range(3):  # noqa: B007
        library = chance.shuffled(["land"] * lands + ["spell"] * (60 - lands))
        hand, library = library[:7], library[7:]
        if 2 <= hand.count("land") <= 5:
            break
    for _ in range(mulligans):
        hand.remove("spell" if "spell" in hand else "land")
    hand += library[:2]
    return {"mulligans": mulligans, "on_curve": hand.count("land") >= 3}
