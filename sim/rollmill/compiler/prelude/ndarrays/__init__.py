"""NumPy's arrays of one or two dimensions, of `int64`, `float64` or `bool`.

An item is held as Python's number, and the front end refuses what differs between the two.
"""

from rollmill.compiler.prelude.ndarrays import elementwise, indexing, making, searching

__all__ = ["elementwise", "indexing", "making", "searching"]
