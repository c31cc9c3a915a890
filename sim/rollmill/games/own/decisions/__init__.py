"""Games that call `chance.decide`.

| Module | Does |
| --- | --- |
| `positions` | Says what a player knows at a decision, and gives that a fingerprint |
| `strategies` | The `strategy` parameter, and making a decision in Python |
| `tables` | A solved strategy, in a form that machine code reads in a few nanoseconds |
| `solving` | Finds the optimal strategy for a goal, through `rollmill.solver.graphs` |
| `stepping` | Builds the state graph of a game that does not compile |
"""
