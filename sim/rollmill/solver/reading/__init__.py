"""From a live function to a program of simple steps, over a private copy of what it reads."""
