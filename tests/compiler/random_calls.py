"""Seeded programs that call the libraries which are compiled, on numbers that they draw."""

import random

TOP = """\
import bisect, collections, copy, functools, heapq, itertools as it, math, operator, statistics
import numpy as np

def digest(items):
    total = 0.0
    for place, item in enumerate(items):
        total += item * (1 + place / 7)
    return total

def play(chance):
"""
STATE = {
    "n": "chance.die(5)",
    "row": "[chance.die(9) - 3 for _ in range(6)]",
    "wholes": "np.array([chance.die(9) - 3 for _ in range(6)])",
    "floats": "np.array([chance.die(999) / 77 for _ in range(chance.choice([6, 21, 300]))])",
    "grid": "np.array([[chance.die(9) - 3 for _ in range(3)] for _ in range(4)])",
    "sheet": "np.array([[chance.die(999) / 77 for _ in range(9)] for _ in range(10)])",
    "word": "f' a{chance.die(10**6)},B{-chance.die(10**6)} '",
}
# Each line gives numbers to loop over.
CALLS = """\
map(sum, it.zip_longest(row, row[n:], fillvalue=2))
it.chain(it.takewhile(bool, row), it.dropwhile(bool, row), it.filterfalse(None, row))
it.chain(it.compress(row, row[1:]), it.repeat(n, 2), map(max, row, row[::-1]))
map(digest, it.chain(it.combinations(row, n), it.product(row[:2], repeat=n)))
map(digest, it.combinations_with_replacement(row[:3], 2))
[*heapq.nsmallest(n, row), *heapq.nlargest(2, row, key=abs)]
[heapq.heapify(row) or heapq.heappushpop(row, n), heapq.heapreplace(row, 1), *row]
sorted(row, key=functools.cmp_to_key(lambda a, b: a % 3 - b % 3))
[statistics.variance(row), statistics.pstdev(row), statistics.fmean(row), statistics.mode(row)]
[*statistics.multimode(row), statistics.median_low(row), statistics.median_high(row)]
(collections.Counter(row) & collections.Counter(row[n:]) | collections.Counter([n])).values()
({n: 1} | dict(zip(row, range(6))) | {**dict.fromkeys(row[:2], 7)}).popitem()
[(q := collections.deque(row, 4)).extendleft(row[:n]) or q.reverse() or q.count(n), *reversed(q)]
[math.radians(n * row[0]), math.isclose(n / 10, 0.3), pow(n, 3), (n / 2).is_integer()]
map(ord, word.strip().lower() + word.rstrip().rjust(20, '.') * 2)
[*map(len, word.split()), word.index(','), word < ' a5', word[2:4].isdigit(), word[1].isalpha()]
map(ord, f'{row[0] * 7**n * 999:+09d}|{row[1] * n * 99999 / 7:<12.3f}|{n * row[2] / 9:.1%}')
[floats.sum(), floats.mean(), floats.var(), floats[::2].sum(), floats[:6].prod()]
[floats @ floats, np.linalg.norm(floats), np.average(floats, weights=floats)]
[np.median(floats), np.quantile(floats, 0.3), *np.percentile(wholes, [5, 62.5])]
np.log(floats) + np.tanh(floats) + floats**1.7 + 0.5**floats
np.round(floats, 2) + np.floor(floats) % 3 + floats // 0.7
np.sign(wholes) * abs(wholes) + wholes**2 // 3 - np.minimum(wholes, n)
np.concatenate([sheet.sum(axis=0), sheet.mean(axis=1), [sheet.sum()]])
sheet.std(axis=0) + sheet.cumsum(axis=1)[n] + sheet.min(0)
(grid.T @ grid + np.eye(3) * wholes[:3, None]).flatten()
[*(sheet @ sheet[n]), *np.dot(sheet[:, 0].copy(), sheet), *(sheet[:2] @ sheet[:9]).flat]
[math.hypot(row[0] / 7, n * 0.3), math.dist((n, 0.1), row[:2]), math.erf(n / 3)]
iter(chance.die, 6)
np.sort(grid, axis=0)[1:3, ::-1].argmin(axis=1)
np.hstack([grid[grid[:, 0] > 0].sum(0), grid[[0, 2], [1, n % 3]], wholes[np.where(wholes > 0)]])
np.vstack([np.roll(grid, n, axis=1), wholes[:3]]).flat
np.column_stack([wholes, np.flip(wholes)]).reshape(-1, 4).max(axis=0)
np.append(np.delete(np.insert(wholes, n, 9), 0), np.repeat(wholes[:2], n))
np.concatenate(np.unique(grid, return_counts=True))
[*np.argsort(wholes, kind='stable'), *np.digitize(wholes, [0, 2]), *np.isin(wholes, row)]
[*np.argwhere(grid > 2).flat, *np.unravel_index(grid.argmax(), grid.shape), np.ptp(grid).item()]
[np.array_equal(wholes[:1], row[:1]), *np.logical_or(wholes > 3, grid[0, 0]), *np.tile(row, 2)]
np.diff(np.pad(grid, 1, constant_values=n), axis=0).astype(float).tolist()[1]
""".splitlines()


class CallWriter:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def program(self, calls=None):
        calls = calls or self.random.sample(CALLS, 2)
        names = compile(f"[{', '.join(calls)}]", "", "eval").co_names
        lines = [f"{name} = {start}" for name, start in STATE.items() if name in names]
        results = ", ".join(f"'call {at}': digest({call})" for at, call in enumerate(calls))
        return TOP + "".join(f"    {line}\n" for line in [*lines, f"return {{{results}}}"])
