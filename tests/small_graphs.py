"""State graphs that are written out or drawn at random, and their answers by brute force."""

import itertools
import random
from fractions import Fraction

import numpy as np
import sympy

from rollmill.solver.graphs.graph import CHANCE, END, StateGraph, odds_of


def graph_of(nodes):
    """Build a graph from a dict whose first key is the start. A node is one of

    ("end", value), ("draw", [(target, chance, reward), ...]) or
    (player, what it sees, [(target, reward), ...]).
    """
    order = [next(iter(nodes))]
    for name in order:
        for edge in () if nodes[name][0] == "end" else nodes[name][-1]:
            if edge[0] not in order:
                order.append(edge[0])
    number = {name: place for place, name in enumerate(order)}
    first, target, reward, mover, label, odds, ends, sets = [0], [], [], [], [], [], [], {}
    for kind, *rest in map(nodes.get, order):
        if kind == "end":
            mover.append(END), label.append(len(ends))
            ends.append(None if rest[0] is None else {"x": str(rest[0])})
        elif kind == "draw":
            mover.append(CHANCE), label.append(len(odds))
            odds.append(odds_of([Fraction(edge[1]) for edge in rest[0]]))
        else:
            mover.append(kind), label.append(sets.setdefault((kind, rest[0]), len(sets)))
        for edge in () if kind == "end" else rest[-1]:
            target.append(number[edge[0]]), reward.append(edge[-1])
        first.append(len(target))
    arrays = zip((first, target, mover, label), ("i8", "i4", "i1", "i4"), strict=True)
    rewards = {"x": np.array(reward, int)}
    return StateGraph(*(np.array(*each) for each in arrays), odds, ends, rewards)


def finals_of(graph):
    return [end and Fraction(end["x"]) for end in graph.ends]


def random_graph(seed, players=(), hidden=False, cycles=True, size=9, rewards=(0, 0, 1, -2)):
    """With `hidden`, some decisions look alike."""
    rng, nodes = random.Random(seed), {}
    for node in range(size):
        later = range(0 if cycles and rng.random() < 0.4 else node + 1, size + 3)
        near = [*later, *range(node + 1, node + 3)]
        if players and node and rng.random() < 0.6:
            seen = rng.randrange(3) if hidden else node
            edges = [(rng.choice(near), rng.choice(rewards)) for _ in range(2)]
            nodes[node] = rng.choice(players), seen, edges
        else:
            weights = [rng.randint(1, 4) for _ in range(3)]
            chances = [Fraction(weight, sum(weights)) for weight in weights]
            nodes[node] = "draw", [(rng.choice(near), p, rng.choice(rewards)) for p in chances]
    return graph_of(nodes | {size + end: ("end", rng.randint(-5, 5)) for end in range(3)})


def mean_by_inversion(graph, moves=()):
    """Return the mean total when set i takes `moves[i]`, or None if play may not end."""
    rows, order = {}, [0]
    for node in order:
        edges = range(graph.first[node], graph.first[node + 1])
        if graph.mover[node] > 0:
            rows[node] = [(edges[moves[graph.label[node]]], 1)]
        else:
            odds = graph.odds[graph.label[node]] if edges else ()
            rows[node] = [(e, Fraction(w, sum(odds))) for e, w in zip(edges, odds, strict=True)]
        order += {int(graph.target[edge]) for edge, _ in rows[node]} - set(order)
    left, right = sympy.eye(len(order)), sympy.zeros(len(order), 1)
    for place, node in enumerate(order):
        if graph.mover[node] == END:
            right[place] = int(graph.ends[graph.label[node]]["x"])
        for edge, chance in rows[node]:
            left[place, order.index(graph.target[edge])] -= chance
            right[place] += chance * int(graph.rewards["x"][edge])
    left, right = (each.to_DM().to_field() for each in (left, right))
    return Fraction(str(left.lu_solve(right).to_Matrix()[0])) if left.det() else None


def every_strategy(graph):
    """Return the mean of each pure strategy that ends."""
    moves = itertools.product(range(2), repeat=graph.information_sets)
    means = {each: mean_by_inversion(graph, each) for each in moves}
    return {each: mean for each, mean in means.items() if mean is not None}
