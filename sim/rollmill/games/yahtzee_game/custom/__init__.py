"""Strategies written in Python: compiling them, and turning them into policies."""
