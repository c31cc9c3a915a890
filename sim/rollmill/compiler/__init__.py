"""Compiling plain Python to LLVM, so that it means just what Python does.

Numba's own front end wraps at 64 bits, turns `True` into 1 and allocates every list. Here a
function and all that it calls become one piece of code, with its constants worked in. Wherever
that code cannot be sure to do as Python would, it *bails out*: at an overflow, at anything that
raises, and at anything that is not understood. The caller then runs that call in Python.

Types are found by translating again and again. Each pass relies on the `Facts` of those before
it, and adds to them; the first pass that learns nothing is right.
"""
