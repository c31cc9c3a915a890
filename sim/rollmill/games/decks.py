"""The ranks and suits of playing cards."""

RANKS = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)
SUITS = ("clubs", "diamonds", "hearts", "spades")
DECK_RANKS = {"standard": RANKS, "short": RANKS[RANKS.index("six") :]}
