"""Seeded programs that define classes, override operators and mix True, 1 and 1.0.

Each draws little enough for all its paths to be walked, so that the solvers can be checked too.
A form is filled in letter by letter: see `ObjectWriter.FORMS` for what each capital stands for.
"""

import random
import re
from textwrap import indent

TOP = """\
import bisect, copy, functools, heapq, itertools, math, operator, statistics
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple
import numpy as np

def code(x):
    if x is None or x is True or x is False:
        return 1 if x is None else 2 + x
    if isinstance(x, Card):
        return 50 + 7 * code(x.rank) + x.suit
    if isinstance(x, float):
        return 11 + int(x * 8) % 1009 * 3 + (math.copysign(1, x) < 0)
    return 5 + int(x) % 1009 * 3

def codes(items):
    total = 0
    for item in items:
        total = (total * 31 + code(item)) % 10007
    return total

def steps(items):
    for item in items:
        sent = yield item
        if sent is not None:
            yield sent

class Stop(Exception):
    pass
"""
_FIELDS = "    rank: object\n    suit: int\n"
_INIT = "    def __init__(self, rank, suit):\n        self.rank, self.suit = rank, suit\n"
_MEMBERS = "    LOW, MIDDLE, HIGH = 0, 1, 3\n    rank = property(lambda self: self.value)\n"
_MEMBERS += "    suit = property(lambda self: self.value % 2)\n"
_PARTS = "    rank = property(lambda self: self[0])\n    suit = property(lambda self: self[1])\n"
_CALL, _MEMBER = "Card(rank, suit)", "[*Card][(int(rank) + suit) % 3]"
# How the class starts, and how to make one.
CLASSES = [
    (f"class Card:\n{_INIT}", _CALL),
    (f"class Base:\n{_INIT}class Card(Base):\n    pass\n", _CALL),
    (f"@dataclass\nclass Card:\n{_FIELDS}", _CALL),
    (f"@dataclass(frozen=True, order=True)\nclass Card:\n{_FIELDS}", _CALL),
    (f"class Card(NamedTuple):\n{_FIELDS}", _CALL),
    ("class Card(namedtuple('Card', 'rank suit')):\n    pass\n", _CALL),
    (f"class Card(IntEnum):\n{_MEMBERS}", _MEMBER),
    (f"class Card(Enum):\n{_MEMBERS}", _MEMBER),
    (f"class Card(list):\n{_PARTS}", "Card([rank, suit])"),
    (f"class Card(tuple):\n{_PARTS}", "Card((rank, suit))"),
    ("class Card(int):\n    rank = suit = property(lambda self: self % 2)\n", "Card(rank + suit)"),
]
METHODS = {
    "__lt__(self, other)": ["self.suit < other.suit", "(self.rank - other.rank) % 3 == 1"],
    "__gt__(self, other)": ["self.rank < other.rank", "NotImplemented"],
    "__eq__(self, other)": ["isinstance(other, Card) and self.suit == other.suit", "False"],
    "__hash__(self)": ["self.suit", "hash((self.suit, 'card'))"],
    "__add__(self, other)": ["self.rank * 2", "NotImplemented"],
    "__radd__(self, other)": ["self.suit + 10", "self"],
    "__iadd__(self, other)": ["make(self.suit, 1)"],
    "__bool__(self)": ["self.suit == 1"],
    "__contains__(self, item)": ["self.suit"],
    "__str__(self)": ["f'<{self.suit}>'"],
}
_NUMBERS = ["0", "1", "True", "False", "1.0", "0.0", "-0.0", "2", "0.1", "0.7", "-3", "9"]


class ObjectWriter:
    # The simplest forms of each letter come first, before the `None`.
    FORMS = {  # noqa: RUF012
        # A number of any type.
        "N": [
            *("x", "y", "i", "True", "1", "1.0", None, "N + N", "N * N", "N - N", "-N", "N or N"),
            *("N if T else N", "min(N, N)", "max(L, default=N)", "sum(L)", "sum(L, N)", "abs(N)"),
            *("C.rank", "table.get(N, N)", "tally[N]", "next(flow, N)", "rule(N)", "T", "I"),
            *("max(S, default=N)", "sum(S)", "math.fsum(L)", "statistics.median([N, *L])"),
            *("functools.reduce(operator.sub, L, N)", "(lambda v, w=N: v - w)(N)", "N & T"),
        ],
        # A small whole number.
        "I": [
            *("i", "2", "len(row)", None, "len(S)", "L.count(N)", "H.count(C)", "len(set(H))"),
            *("code(C + C)", "code(sum(H))", "code(N + C)"),
            *("(lambda a, b: len(f'{a}/{b}'))(N, I)", "len(Counter(H))"),
            *("bisect.bisect(sorted(L), N)", "len(table)", "len('%s' % N)", "C.suit"),
            *("int(np.array([N, *L]).argmax())", "int((np.array([[i, I], [1, I]]).T @ [1, i])[0])"),
        ],
        # A test.
        "T": [
            *("x == y", "i > 1", "chance.coin()", None, "C < C", "C > C", "C == C", "C != C"),
            *("C is C", "C in H", "N in L", "N in S", "N is True", "not C", "H == H", "H < H"),
            *("L == L", "L is L", "(C, N) == (C, N)", "S <= S", "isinstance(N, int)", "N in table"),
            *("type(N) is float", "C in {C: 1, C: 2}", "any(H)", "T and T", "C == (N, 1)"),
        ],
        # A card.
        "C": [
            *("card", "hand[0]", "hand[-1]", "PACK[i - 1]", None, "make(N, 1)", "max(H)", "min(H)"),
            *("C if T else C", "max(H, key=lambda c: c.suit)", "copy.copy(C)", "min(C, C)"),
        ],
        # A list of cards.
        "H": [
            *("hand", "PACK", None, "sorted(H)", "sorted(H, reverse=True)", "[C, C]", "H + [C]"),
            *("H[::-1]", "sorted(H, key=operator.attrgetter('rank'))", "list(dict.fromkeys(H))"),
        ],
        # A list of numbers.
        "L": [
            *("row", "[x, y]", "list(line)", None, "[N, N]", "L + L", "sorted(L)", "sorted(S)"),
            *("list(S)", "list(table)", "list(tally.values())", "[c.rank for c in H]", "L[1:]"),
            *("[k for k, _ in Counter(L).most_common()]", "list(itertools.accumulate(L))"),
            *("[k for k, _ in itertools.groupby(L)]", "[a - b for a, b in itertools.pairwise(L)]"),
            *("[max(p) for p in itertools.combinations(L[:3], 2)]", "heapq.nlargest(2, L)"),
            "sorted(v * N for v in S)",
        ],
        # A set of numbers.
        "S": [
            *("seen", "{True, 2}", "{x, 0}", None, "set(L)", "S & S", "S | S", "S - S", "S ^ S"),
            *("{I * 5, i, I + 8}", "frozenset(L)"),
        ],
    }
    STATEMENTS = (
        *("x = N", "y += N", "card = C", "hand = list(H)", "row = list(L)", "row.append(N)"),
        *("row += L[:2]", "line += L", "line.appendleft(N)", "seen.add(N)", "seen.discard(N)"),
        *("seen &= S", "table[N] = N", "table.pop(N, 0)", "tally[N] += 1", "tally.update(L)"),
        *("groups[N].append(N)", "heapq.heappush(row, N)", "hand.sort()", "hand[0] += C"),
        *("rule = lambda v: v + x", "rule = [abs, functools.partial(max, N)][T]", "del row[I:]"),
        *("flow = steps(L)", "flow = (v * 2 for v in L)", "x, y = y, N", "row.sort(key=row.count)"),
        "if C in hand:\n    hand.remove(C)\nhand.append(C)",
        "try:\n    row.remove(N)\n    y = table[N]\nexcept (KeyError, ValueError):\n    x = N",
        "try:\n    x = N / N\n    if T:\n        raise Stop\nexcept Stop:\n    y = N\n"
        "except ZeroDivisionError:\n    pass",
        "flow = steps(L)\nif next(flow, None) is not None:\n    y = flow.send(N)",
        "match N:\n    case True:\n        x = N\n    case 1 | 0:\n        y = N\n"
        "    case float(v):\n        x = -v",
        "match C:\n    case Card(suit=0):\n        x = N\n    case (v, _):\n        y = v",
        "for card in H:\n    if T:\n        break\n    y = N",
        "if T:\n    x = N\nelse:\n    card = C",
    )
    # How each variable starts, and what the game returns of it. Unused ones are left out.
    STATE = {  # noqa: RUF012
        "x": ("chance.choice(numbers)", "code(x)"),
        "y": ("numbers[0]", "code(y)"),
        "i": ("chance.die(3)", "i"),
        "hand": ("chance.shuffled(PACK)", "codes(hand)"),
        "card": ("make(1, 0)", "code(card)"),
        "row": ("[numbers[1], chance.choice(numbers)]", "codes(row)"),
        "line": ("deque(numbers, maxlen=3)", "codes(line)"),
        "seen": ("{numbers[2]}", "codes(sorted(seen))"),
        "table": ("{numbers[1]: 2}", "codes(table) + codes(table.values())"),
        "tally": ("Counter()", "codes(tally) + tally.total()"),
        "groups": ("defaultdict(list)", "codes(groups) + sum(map(codes, groups.values()))"),
        "flow": ("iter(numbers)", "code(next(flow, None))"),
        "rule": ("abs", "code(rule(-1))"),
    }

    def __init__(self, seed):
        self.random = random.Random(seed)

    def filled(self, form, depth):
        def fill(found):
            forms = self.FORMS[found[0]]
            simple = forms[: forms.index(None)]
            is_simple = depth <= 0 or self.random.random() < 0.25
            chosen = self.random.choice(simple if is_simple else forms[len(simple) + 1 :])
            return chosen if is_simple else f"({self.filled(chosen, depth - 1)})"

        return re.sub(r"(?<!\.)\b[NITCHLS]\b", fill, form)

    def card_class(self):
        head, making = self.random.choice(CLASSES)
        is_ordered = "order=True" in head
        allowed = [name for name in METHODS if not (is_ordered and name[2:4] in ("lt", "gt"))]
        names = self.random.sample(allowed, self.random.randint(0, 4))
        # Most programs should get as far as comparing cards.
        if allowed[0].startswith("__lt__") and self.random.random() < 0.7:
            names = list(dict.fromkeys([allowed[0], *names]))
        bodies = (
            f"def {name}:\n    return {self.random.choice(METHODS[name])}\n" for name in names
        )
        return (
            f"{head}{indent(''.join(bodies), '    ')}def make(rank, suit):\n    return {making}\n"
        )

    def program(self, most_statements=3):
        numbers = ", ".join(self.random.sample(_NUMBERS, 3))
        forms = self.random.choices(self.STATEMENTS, k=self.random.randint(1, most_statements))
        body = [self.filled(form, self.random.randint(1, 2)) for form in forms]
        used = [name for name in self.STATE if re.search(rf"\b{name}\b", "\n".join(body))]
        starts = [f"{name} = {self.STATE[name][0]}" for name in used]
        ends = ", ".join(f"{name!r}: {self.STATE[name][1]}" for name in used)
        lines = indent("\n".join([*starts, *body, f"return {{{ends}}}"]), "    ")
        pack = "PACK = [make(numbers[0], 1), make(1, 0), make(numbers[1], 0)]"
        return (
            f"{TOP}{self.card_class()}numbers = [{numbers}]\n{pack}\ndef play(chance):\n{lines}\n"
        )
