"""Five six-sided dice as bit planes: each bit of a register belongs to another turn.

A die is the three binary digits of its face, from 0 to 5, lowest first.
"""

from rollmill.sampling.compiler import inline
from rollmill.sampling.lanes import Lanes

Die = tuple[Lanes, Lanes, Lanes]
Hand = tuple[Die, Die, Die, Die, Die]
Thrown = tuple[Die, Die, Die]
# Where the largest group has at least 2, 3, 4 and 5 dice.
Sizes = tuple[Lanes, Lanes, Lanes, Lanes]
# A flag for each of the first four dice. Every group has a die among those.
Marks = tuple[Lanes, ...]


@inline
def pick(mask: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return mask & yes | ~mask & no


@inline
def pick_die(mask: Lanes, yes: Die, no: Die) -> Die:
    return pick(mask, yes[0], no[0]), pick(mask, yes[1], no[1]), pick(mask, yes[2], no[2])


@inline
def same(a: Die, b: Die) -> Lanes:
    return ~(a[0] ^ b[0] | a[1] ^ b[1] | a[2] ^ b[2])


@inline
def highest(hand: Hand, marks: Marks) -> Die:
    """Return the highest die that is marked."""
    top, marks = _highest_digit(hand, 2, marks)
    middle, marks = _highest_digit(hand, 1, marks)
    return _highest_digit(hand, 0, marks)[0], middle, top


@inline
def _highest_digit(hand: Hand, digit: int, marks: Marks) -> tuple[Lanes, Marks]:
    """Also return the marks of the dice that have it."""
    a, b, c, d = marks
    set_a, set_b = a & hand[0][digit], b & hand[1][digit]
    set_c, set_d = c & hand[2][digit], d & hand[3][digit]
    best = set_a | set_b | set_c | set_d
    return best, (set_a | a & ~best, set_b | b & ~best, set_c | c & ~best, set_d | d & ~best)


@inline
def dice_from_bits(bits: tuple[Lanes, ...]) -> tuple[Hand, Lanes]:
    """Return five dice from 13 random bits, and where those bits make none.

    Every third bit is a die's lowest digit. The other eight give five base-3 digits: 243 of their
    256 patterns stand for one combination each. Three base-3 digits take 27 patterns of five bits.
    Two take the eight patterns of three bits, and for their ninth an unused one of the five.
    """
    low_a, b0, b1, low_b, b2, b3, low_c, b4, b5, low_d, b6, b7, low_e = bits
    ninth = b2 & b3 & b4
    b2, b3, b4 = b2 & ~(ninth & ~b5), b3 & ~(ninth & ~b6), b4 & ~(ninth & ~b7)
    # A pair of bits is a digit as it stands, unless both are set.
    first_full, second_full, last_full = b0 & b1, b2 & b3, ninth | b5 & b6
    a = low_a, b0 & ~second_full & (~b1 | b4), second_full | b1 & ~b0
    b = low_b, b2 & (~b3 | b0), b3 & (~b2 | b1)
    c = low_c, b4 & ~first_full, first_full | second_full
    d = low_d, b5 & ~ninth & (~b6 | b7), ninth | b6 & ~b5
    e = low_e, b7 & ~last_full, last_full
    return (a, b, c, d, e), second_full & (first_full | b4)


@inline
def largest_groups(hand: Hand) -> tuple[Marks, Sizes]:
    """Mark a die of the largest group, or of each of two pairs. With no pair, mark none."""
    a, b, c, d, e = hand
    ab, ac, ad, ae = same(a, b), same(a, c), same(a, d), same(a, e)
    bc, bd, be, cd, ce, de = same(b, c), same(b, d), same(b, e), same(c, d), same(c, e), same(d, e)
    a_pair, b_pair, c_pair = ab | ac | ad | ae, bc | bd | be, cd | ce
    a_three = ab & (ac | ad | ae) | ac & (ad | ae) | ad & ae
    b_three = bc & (bd | be) | bd & be
    c_three = cd & ce
    three = a_three | b_three | c_three
    four = ab & ac & (ad | ae) | (ab | ac) & ad & ae | bc & bd & be
    two = a_pair | b_pair | c_pair | de
    # Dice that match a later one, leaving out the pair of a full house.
    marks = a_three | a_pair & ~three, b_three | b_pair & ~three, c_three | c_pair & ~three
    return (*marks, de & ~three), (two, three, four, ab & ac & ad & ae)


@inline
def with_held(face: Die, sizes: Sizes, thrown: Thrown) -> Hand:
    """Put a held group before three dice, in place of as many as it has over two."""
    _, three, four, five = sizes
    c, d, e = thrown
    return face, face, pick_die(three, face, c), pick_die(four, face, d), pick_die(five, face, e)


@inline
def grown_group(face: Die, sizes: Sizes, thrown: Thrown) -> tuple[Die, Sizes]:
    """Return the largest group of `with_held`, or none where none is held. A tie keeps the held."""
    two, three, four, five = sizes
    c, d, e = thrown
    triple = ~three & same(c, d) & same(c, e)
    one, other, last = three | same(c, face), four | same(d, face), five | same(e, face)
    either, both = one | other, one & other
    grown = two, two & (either | last | triple), two & (both | either & last), two & both & last
    return pick_die(triple, c, face), grown


@inline
def at_least(hits: tuple[Lanes, ...]) -> tuple[Lanes, Sizes]:
    """Return where at least one of five bits is set, and at least 2, 3, 4 and 5."""
    a, b, c, d, e = hits
    one, two = a | b, a & b
    one, two, three = one | c, two | one & c, two & c
    one, two, three, four = one | d, two | one & d, three | two & d, three & d
    return one | e, (two | one & e, three | two & e, four | three & e, four & e)
