"""Testing a log of real outcomes against a game."""
