"""Running many trials side by side, one in each lane of a vector.

A wrong guess at a branch costs the processor more than most trials do, and lanes have no branches.
The whole function becomes straight-line code, in which each block has a mask of the lanes that are
in it. Running that code once is a *round*. In

    while total < 20:
        total += die()
    return total

a round gives every lane one more die. A lane that returns is free to start a new trial in the next
round, while the others wait at the head of the loop with their own `total`.

It applies to a lowered function with no calls, whose arrays are short and lie in its frame. Whether
it is faster depends on the game and the processor, so the caller times it.
"""
