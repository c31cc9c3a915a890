"""Random streams, unbiased draws and the vector helpers that kernels are written in."""
