"""Plain Python that is compiled with a strategy. It also runs as it is, where that bails out."""
