"""Five six-sided dice as bit planes: each bit of a register belongs to another turn.

A die is the three binary digits of its face, from 0 to 5, lowest first.
"""

from rollmill.sampling.compiler import inline
from rollmill.sampling.lanes import Lanes

Die = tuple[Lanes, Lanes, Lanes]
Hand = tuple[Die, Die, Die, Die, Die]
# Where the largest group has at least 2, 3, 4 and 5 dice.
Sizes = tuple[Lanes, Lanes, Lanes, Lanes]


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
def higher(a: Die, b: Die) -> Lanes:
    return pick(a[2] ^ b[2], a[2], pick(a[1] ^ b[1], a[1], a[0] & ~b[0]))


@inline
def dice_from_bits(bits: tuple[Lanes, ...]) -> tuple[Hand, Lanes]:
    """Return five dice from 13 random bits, and where those bits make none.

    Five bits are the dice's lowest digits. The other eight give five base-3 digits: 243 of their
    256 patterns stand for one combination each. Three base-3 digits take 27 patterns of five bits.
    Two take the eight patterns of three bits, and for their ninth an unused one of the five.
    """
    b0, b1, b2, b3, b4, b5, b6, b7 = bits[:8]
    ninth = b2 & b3 & b4
    b2, b3, b4 = b2 & ~(ninth & ~b5), b3 & ~(ninth & ~b6), b4 & ~(ninth & ~b7)
    # A pair of bits is a digit as it stands, unless both are set.
    first_full, second_full, last_full = b0 & b1, b2 & b3, ninth | b5 & b6
    a = bits[8], b0 & ~second_full & (~b1 | b4), second_full | b1 & ~b0
    b = bits[9], b2 & (~b3 | b0), b3 & (~b2 | b1)
    c = bits[10], b4 & ~first_full, first_full | second_full
    d = bits[11], b5 & ~ninth & (~b6 | b7), ninth | b6 & ~b5
    e = bits[12], b7 & ~last_full, last_full
    return (a, b, c, d, e), second_full & (first_full | b4)


@inline
def with_held(hand: Hand, face: Die, sizes: Sizes) -> Hand:
    """Put a held group in place of the first dice thrown."""
    a, b, c, d, e = hand
    two, three, four, five = sizes
    a, b = pick_die(two, face, a), pick_die(two, face, b)
    return a, b, pick_die(three, face, c), pick_die(four, face, d), pick_die(five, face, e)


@inline
def largest_group(hand: Hand, holding: Lanes) -> tuple[Die, Sizes]:
    """Of two pairs, this takes the first dice's where those are held, and else the higher."""
    a, b, c, d, e = hand
    ab, ac, ad, ae = same(a, b), same(a, c), same(a, d), same(a, e)
    bc, bd, be, cd, ce, de = same(b, c), same(b, d), same(b, e), same(c, d), same(c, e), same(d, e)
    a_pair, b_pair, c_pair = ab | ac | ad | ae, bc | bd | be, cd | ce
    a_three = ab & (ac | ad | ae) | ac & (ad | ae) | ad & ae
    b_three = bc & (bd | be) | bd & be
    three = a_three | b_three | cd & ce
    four = ab & ac & (ad | ae) | (ab | ac) & ad & ae | bc & bd & be
    two = a_pair | b_pair | c_pair | de
    # There are at most two groups, and then the one that starts first does so at a or b.
    first = pick_die(a_pair, a, b)
    last = pick_die(c_pair & ~(ac | bc), c, pick_die(b_pair & ~ab, b, a))
    last = pick_die(de & ~(ad | bd | cd), d, last)
    first_wins = a_three | (a_pair | b_pair) & ~three & (holding | higher(first, last))
    return pick_die(first_wins, first, last), (two, three, four, ab & ac & ad & ae)


@inline
def at_least(hits: tuple[Lanes, ...]) -> tuple[Lanes, Sizes]:
    """Return where at least one of five bits is set, and at least 2, 3, 4 and 5."""
    a, b, c, d, e = hits
    one, two = a | b, a & b
    one, two, three = one | c, two | one & c, two & c
    one, two, three, four = one | d, two | one & d, three | two & d, three & d
    return one | e, (two | one & e, three | two & e, four | three & e, four & e)
