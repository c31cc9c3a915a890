"""Random games that draw pools and hands, and then read them in the ways that people do."""

import random

HEAD = """
import heapq
from itertools import combinations
from collections import Counter
PACK = [(rank, suit) for rank in (1, 2, 3) for suit in "ab"]
WORTH = {1: 5, 2: 0.5, 3: 5}
TICKET = {1, 3, 9}

def explode(chance):
    face = chance.die(2)
    return face + chance.die(2) if face == 2 else face

def width(items):
    counts = Counter(items)
    return max(counts.values(), default=0)
"""
# Each leaves whole numbers in `xs` and in `ys`.
POOLS = [
    "p = chance.dice(3, 3)\nq = [chance.die(4) for _ in range(2)]\nq.sort(reverse=True)\n"
    "n = sum(a * b for a, b in zip(p[::-1], q))\nxs = [n]\nys = [1]",
    "xs = []\nfor a, b in zip(chance.dice(3, 3), sorted(chance.dice(3, 2), reverse=True)):\n"
    "    xs.append(a - b)\nys = [a]",
    "ys = [chance.die(3)]\np = chance.dice(3, 4)\n"
    "n = sum(x > ys[0] for x in p if x != 2)\nxs = [n]",
    "xs = chance.dice(4, 3)\nys = chance.dice(2, 2)",
    "xs = [chance.die(3) for _ in range(4)]\nys = [2, 1]",
    "xs = [chance.die(sides) for sides in (2, 3, 3, 4)]\nys = [chance.die(2)]",
    "xs = [chance.die(sides) for sides in (2, 13, 3, 3)]\nys = [1]",
    "xs = [explode(chance) for _ in range(4)]\nys = [3]",
    "xs = [3]\nfor _ in range(3):\n    xs.append(chance.die(4))\nys = list(xs)",
    "xs = [2]\nfor _ in range(3):\n    r = chance.die(3)\n    if r > 1:\n"
    "        xs.append(r)\nys = [1]",
    "xs = []\nfor _ in range(3):\n    xs.append(r := chance.die(3))\nys = [r]",
    "xs = [chance.choice([1, 2, 3], [1, 2, 4]) for _ in range(4)]\nys = xs",
    "p = chance.shuffled([1, 1, 2, 3, 3, 4])\nxs = p[:3]\nys = p[3:5]",
    "p = chance.shuffled([1, 1, 2, 3, 3, 4])\nxs = p[1:4]\nys = p[:2]",
    "p = chance.shuffled([1, 1, 2, 3, 3, 4])\nxs = p[:4]\nys = [p[5]]",
    "p = chance.shuffled([1, 1, 2, 3, 3])\nxs = p[:3]\nys = p[3:]",
    "p = chance.shuffled([1, 2, 2, 3, 4])\nxs = [p.pop() for _ in range(3)]\nys = [p[0]]",
    "p = chance.deck([1, 1, 2, 3, 3, 4])\nxs = [p.draw() for _ in range(3)]\n"
    "ys = [p.draw() for _ in range(2)]",
    "p = chance.deck(PACK)\nxs = [p.draw()[0] for _ in range(3)]\nys = [p.count((1, 'a'))]",
    "p = chance.deck(PACK)\nh = []\nfor _ in range(3):\n    h.append(p.draw())\n"
    "xs = [r for r, _ in h]\nys = [len({s for _, s in h})]",
    "p = chance.shuffled(PACK)\nh = p[:3]\nxs = [c[0] for c in h]\n"
    "ys = [ord(c[1]) % 3 for c in p[3:5]]",
    "p = chance.deck(PACK)\nxs = []\nwhile sum(xs) < 5:\n    r, s = p.draw()\n    xs.append(r)\n"
    "ys = [len(s * r)]",
    "p = chance.deck(PACK)\nh = []\nsame = h\nfor _ in range(3):\n    c = p.draw()\n"
    "    h.append(c)\nxs = [c[0] for c in h]\nys = [ord(same[0][1]) % 3]",
    "xs = []\nfor c in chance.shuffled(PACK):\n    xs.append(c[0])\n    if c[0] == 3:\n"
    "        break\nys = [WORTH[c[0]] > 1]",
    "p = chance.deck(PACK)\nys = []\nfor _ in range(2):\n    h = [p.draw() for _ in range(2)]\n"
    "    ys.append(sum(s == 'a' for _, s in h))\nxs = [r for r, _ in h]",
]
CHANGES = [
    *("xs = [x if x > 2 else chance.die(2) for x in xs]", "xs = [x + ys[0] for x in xs]"),
    "zs = []\nfor x in xs:\n    if x > 1 or chance.coin():\n        zs.append(x)\nxs = zs + [1]",
    "zs = []\nfor x in xs:\n    zs.append(x + len(zs))\nxs = zs",
    "zs = []\nfor x in xs:\n    zs.append(x)\nxs = zs + [x]",
    *("pass", "pass", "pass", "xs = sorted(xs)", "xs = sorted(xs, reverse=True)", "xs = xs[1:]"),
    *("xs = list(xs)\nxs.sort()\nxs.pop(0)", "xs = list(xs)\nxs.remove(min(xs))", "xs = xs[::-1]"),
    *("xs = [*xs, *ys]", "xs = list(xs) + list(ys)", "xs = list(xs)\nxs.extend(ys)"),
    *("xs = [x for x in xs if x > 1] + [1]", "xs = [x % 2 for x in xs]", "xs = sorted(set(xs))"),
    *("xs = list(Counter(xs).values())", "xs = list(Counter(xs))", "xs = sorted(xs)[1:]"),
    *("xs = list(xs)\nxs.sort(key=lambda x: x % 2)", "xs = list(xs)\nxs.reverse()"),
    *("c = Counter(xs)\nc[1] += 1\nxs = [c.most_common(1)[0][0]]", "xs = list(xs)\nxs[0] = 2"),
    *("xs = list((Counter(xs) + Counter(ys)).values())", "xs = [len(Counter(xs) + Counter(ys))]"),
    "face, n = Counter(xs).most_common(1)[0]\nxs = [face] * n + [chance.die(2)]",
    "c = Counter(xs)\nxs = list(Counter(c).values())",
    "c = Counter(xs)\nxs = list(Counter(sorted(c)).values())",
]
READINGS = [
    *("sum(sum(c) == 4 for c in combinations(XS, 2))", "sum(c[0] for c in combinations(XS, 2))"),
    "sum(a % 2 == b % 2 for a, b in combinations(XS, 2))",
    "sum(a > b for a, b in combinations(XS, 2))",
    *("sum(XS)", "max(XS)", "min(XS)", "len(XS)", "XS[0]", "XS[-1]", "sum(XS) - min(XS)"),
    *("sum(sorted(XS)[-2:])", "sum(sorted(XS)[1:-1])", "sum(sorted(XS)[1:])", "sorted(XS)[-1]"),
    *("sum(sorted(XS, reverse=True)[:2])", "sum(sorted(XS)[::-1][1:3])", "sum(XS[:2])"),
    *("sum(sorted(XS, reverse=True)[1:])", "sum(sorted(XS)[:-1])", "sum(heapq.nlargest(2, XS))"),
    *("len(set(sorted(XS)[:3]))", "sum(x * x for x in sorted(XS)[1:])", "str(sorted(XS)[:2])"),
    *("XS.count(2)", "(3 in XS)", "len(set(XS))", "width(XS)", "max(XS.count(x) for x in XS)"),
    *("sum(XS.count(x) for x in XS)", "sum(XS.count(x) == 0 for x in range(1, 4))"),
    *("max((XS.count(x), x) for x in set(XS))[1]", "max((XS.count(x), x) for x in (1, 2))[1]"),
    *("max((n, x) for x, n in Counter(XS).items())[1]", "Counter(XS)[1]", "len(Counter(XS))"),
    *("Counter(XS).most_common(1)[0][0]", "Counter(XS).most_common(1)[0][1]"),
    *("Counter(XS).most_common()[-1][0]", "str(Counter(XS).most_common(2))"),
    *("str(sorted(Counter(XS).values()))", "len(set(XS) & TICKET)", "(TICKET <= set(XS))"),
    *("TICKET.isdisjoint(XS)", "sum(TICKET.intersection(XS))", "len(set(xs) & set(ys))"),
    *("sum(WORTH.get(x, 0) for x in XS)", "max(WORTH.get(x, 0) for x in XS)", "all(XS)"),
    *("max(XS, key=lambda x: x % 2)", "max(set(XS), key=XS.count)", "any(x > 2 for x in XS)"),
    *("sum(x > max(ys) for x in xs)", "sum(a > b for a, b in zip(sorted(xs), sorted(ys)))"),
    *("sum(a >= b for a, b in zip(sorted(xs, reverse=True), sorted(ys, reverse=True)))",),
    *("sum((Counter(xs) - Counter(ys)).values())", "(sorted(xs) > sorted(ys))", "sum(set(XS))"),
    *("sum(x for x, n in Counter(XS).items() if n > 1)", "sum(Counter(x % 2 for x in XS))"),
]


def pool_game(seed):
    choose = random.Random(seed).choice

    def readings():
        chosen = [choose(READINGS).replace("XS", choose(["xs", "xs", "ys"])) for _ in range(3)]
        return "str((" + ", ".join(chosen[: choose([1, 1, 2, 3])]) + ",))"

    body = [choose(POOLS), choose(CHANGES), f"return {{'a': {readings()}, 'b': {readings()}}}"]
    lines = "".join(f"    {line}\n" for line in "\n".join(body).split("\n"))
    return f"{HEAD}\ndef play(chance):\n{lines}"
