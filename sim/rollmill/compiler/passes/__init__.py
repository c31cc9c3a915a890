"""Passes over the IR. Each takes a function and returns a new one, with all that it calls."""
