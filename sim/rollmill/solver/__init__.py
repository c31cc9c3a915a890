"""Exact chances of a Python function's results, by following all its states and merging equal ones.

`solving` is the engine that runs each step in CPython. `reading` turns the function into steps,
`planning` works out what one metric needs of each, and `running` lets Python run each step for
every result of its draws. `budget` limits the time and memory of every engine.
"""
