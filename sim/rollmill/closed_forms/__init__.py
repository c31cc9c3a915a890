"""Finding a formula for an exact answer, in terms of a game's parameters.

`samples` takes exact answers at many values of a parameter. Each of `families` tries to fit them
with one kind of formula, `search` tests a fit on values that it has not seen, and `writing` picks
the shortest way to spell it. Only this package imports SymPy.
"""
