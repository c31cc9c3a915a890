"""`abandon` and `target` with five six-sided dice, one turn to a bit."""
