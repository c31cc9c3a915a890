"""Solving a function with the explorer alone."""

import pickle

from rollmill.games.own.explored import GameGraphs, explored
from rollmill.games.own.program import Code, Program
from rollmill.solver.budget import Budget


def program_of(function, *metrics):
    return Program(Code.of(function), pickle.dumps({}), metrics or ("result",))


def solved(function, *metrics, budget=None):
    program = program_of(function, *metrics)
    return explored(program, program.metrics, budget or Budget())


def states_of(function):
    return len(GameGraphs(program_of(function), Budget()).graph(["result"]).graph)
