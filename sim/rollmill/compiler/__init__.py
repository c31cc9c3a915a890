"""Compiling plain Python to machine code, so that it means just what Python does.

`front` translates a function and all that it calls to the `ir`, with Python's builtins taken from
the `prelude`. `passes` lower the IR, and `llvm` prints it. Wherever the code cannot be sure to do
as Python would, it *bails out*: at an overflow, at anything that raises, and at anything that is
not understood. The caller then runs that call in Python.
"""
