"""Counts and exact answers in; intervals, verdicts and judged claims out."""
