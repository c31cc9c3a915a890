"""Listing every state of a compiled game, in machine code.

The game's IR is cut at each draw and decision. A state is a cut and the values that still matter
there. A *step* takes a state and one result, and runs to the next cut. In

    while score < 100:
        turns += 1
        score += chance.die()
    return turns

there is one cut, and a state is a value of `score`. `turns` is only added to and returned, so it is
no part of the state: each step reports what it added, as a reward.

| Module | Does |
| --- | --- |
| `draws`, `shuffles` | Write every kind of draw as a cut, and a shuffle as cards drawn when read |
| `scalars`, `needs` | Find which values matter at each cut, and which are running totals |
| `flows`, `cells`, `transfers` | Do the same, as the search goes, for lists, objects and floats |
| `packing`, `steps` | Write the step function, which turns words into values and back |
| `search`, `listing`, `exploring` | Call it for every state, breadth first, and make a graph |
| `walks` | Prove that a fair walk, which has no last state, has an infinite mean length |
"""
