"""Playing a small game from a table of its rules.

Before each draw a trial is in some *state*: the place in its code, and the values that it holds.
The same state and the same draw always lead to the same next state, so the game's code need run
only once for each such pair. In

    point = die()
    while (face := die()) not in (1, point):
        pass
    return face

the loop has a state for each `point`, with a row of six entries. Every trial still makes its own
draws from its own words, and ends just as it does in Python. It only has no branches to guess.

It applies to games whose draws are all small and uniform, and whose likely states are few. It
shares no code with the solvers, so that trials stay a check on them.

| Module | Does |
| --- | --- |
| `probing` | Runs the game's code with given draws, and writes down the state that it comes to |
| `automaton` | Lists the states, and joins draws that can be made as one |
| `loop` | Writes the kernel, which takes many trials through the table side by side |
"""
