"""Solving state graphs, whatever built them.

| Module | Finds |
| --- | --- |
| `chains`, `totals` | Where an absorbing Markov chain ends, and what its rewards add up to |
| `perfect_information` | Best play when the players see the whole state |
| `hidden_information` | Best play for one player who does not |
| `equilibria`, `subgames` | Best play for two players who do not, or who move at once |
| `best_play` | Which of those applies |

All of them come down to linear equations, which `fractions` solves exactly and `floats` solves
with a proved bound on the error.
"""
