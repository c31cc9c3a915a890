"""Kernel timings that can be compared between runs."""
