"""A recursive-descent parser for dice notation.

roll    = sum [comparison sum]
sum     = product {("+" | "-") product}
product = factor {"*" factor}
factor  = {"+" | "-"} (dice | atom)
dice    = [atom] "d" (atom | "%" | "F") modifiers
atom    = number | "(" roll ")" | "{" roll {"," roll} "}" modifiers | function "(" ... ")"
"""

from dataclasses import replace

from rollmill._errors import ConfigError
from rollmill.parsing.notation.modifiers import (
    ANY_MODIFIER,
    COMPARISON,
    inclusive,
    read_die_modifiers,
    read_tally,
)
from rollmill.parsing.notation.scanner import Scanner, ambiguous
from rollmill.parsing.notation.tree import Arithmetic, DicePool, Die, Roll, RollGroup, Tally

DEEPEST_NESTING = 20
# In "(1d4)d6" the d opens a die, and drops nothing.
_GROUP_MODIFIER = rf"(?!d[0-9%(f])(?:{ANY_MODIFIER})"


def parse(text: str) -> Roll:
    scanner = Scanner(text)
    roll = _NotationParser(scanner).roll()
    if scanner.sees("."):
        raise scanner.expected("a sign such as +, or a modifier such as kh3,")
    return roll


class _NotationParser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.depth = scanner, 0
        # Where the latest pool starts and ends, and whether just one of its dice counts.
        self.pool_start, self.pool_end, self.is_one_die = 0, -1, False

    def roll(self) -> Roll:
        scanner = self.scanner
        start, left = scanner.at, self._sum()
        middle, sign = scanner.at, scanner.take(COMPARISON)
        if not sign:
            return left
        follows_pool, is_one_die = self.pool_end == middle, self.is_one_die
        is_whole_pool = self.pool_start == start
        right, total = self._sum(), scanner.text[start:middle]
        comparison, is_strict = scanner.text[middle : scanner.at], sign in ("<", ">")
        spellings = inclusive(sign, right) if is_strict and isinstance(right, int) else None
        if follows_pool and (is_strict or not (is_one_die and is_whole_pool)):
            counting = scanner.respelt(middle, "cs" + (spellings or [comparison])[0])
            raise ambiguous(
                total + comparison,
                f"{counting} to count the dice that succeed",
                f"{scanner.respelt(start, f'({total}){comparison}')} to test the total",
            )
        if spellings and not total.endswith(")"):
            raise ambiguous(
                comparison,
                f"{scanner.respelt(middle, spellings[0])} to include {right}",
                f"{scanner.respelt(middle, spellings[1])} to leave it out",
            )
        return Arithmetic("==" if sign == "=" else sign, (left, right))

    def _sum(self) -> Roll:
        terms = [self._product()]
        while self.scanner.sees("[-+]"):
            terms.append(self._product())
        return _combined("+", terms)

    def _product(self) -> Roll:
        scanner = self.scanner
        start, factors = scanner.at, [self._factor()]
        while scanner.take(r"\*"):
            factors.append(self._factor())
        if scanner.take("/"):
            self._factor()
            quotient = scanner.text[start : scanner.at]
            raise ambiguous(
                quotient,
                f"{scanner.respelt(start, f'floor({quotient})')} to round down",
                f"{scanner.respelt(start, f'ceil({quotient})')} to round up",
            )
        return _combined("*", factors)

    def _factor(self) -> Roll:
        scanner = self.scanner
        is_negative = scanner.take("[-+]*").count("-") % 2
        start = scanner.at
        value = 1 if scanner.sees("d") else self._atom()
        if scanner.take("d"):
            value = self._dice(value)
            self.pool_start, self.pool_end = start, scanner.at
            keeps_one = 1 in (value.tally.keep_highest, value.tally.keep_lowest)
            self.is_one_die = keeps_one or (value.count == 1 and not value.die.explosion)
        if not is_negative:
            return value
        return -value if isinstance(value, int) else Arithmetic("-", (value,))

    def _dice(self, count: Roll) -> DicePool:
        scanner = self.scanner
        if scanner.take("f"):
            die = Die(3, first_face=-1)
        elif scanner.take("%"):
            die = Die(100)
        elif scanner.take(r"\("):
            die = Die(self._items(")", most=1)[0])
        elif (sides := scanner.number()) is not None:
            die = Die(sides)
        else:
            raise scanner.expected("a number of sides")
        if die.sides == 0:
            raise ConfigError("a die needs one side or more")
        die, tally = read_die_modifiers(scanner, die), read_tally(scanner)
        grows = die.explosion and not die.explosion.compounds
        if isinstance(count, int) and not grows:
            tally = _simplest(tally, count)
        return DicePool(count, die, tally)

    def _atom(self) -> Roll:
        scanner = self.scanner
        if (number := scanner.number()) is not None:
            return number
        if name := scanner.take(r"(?:floor|ceil)\(")[:-1]:
            return self._quotient(name)
        if name := scanner.take(r"(?:abs|min|max)\(")[:-1]:
            items = self._items(")", most=1 if name == "abs" else None)
            return Arithmetic(name, items) if name == "abs" or items[1:] else items[0]
        if bracket := scanner.take("[({]"):
            return self._group(bracket)
        raise scanner.expected("a number or dice such as 2d6")

    def _group(self, bracket: str) -> Roll:
        scanner, start = self.scanner, self.scanner.at - 1
        items, tally = self._items("}" if bracket == "{" else ")"), Tally()
        if scanner.sees(_GROUP_MODIFIER):
            if not items[1:]:
                # Roll20 would modify each die inside, and Foundry their sum.
                raise ConfigError(
                    'a modifier goes straight after its dice, as in "4d6kh3", or after a group of '
                    'several rolls, as in "{2d6,1d8}kh1"'
                )
            tally = _simplest(read_tally(scanner), len(items))
        if bracket == "{" or items[1:]:
            self.pool_start, self.pool_end, self.is_one_die = start, scanner.at, False
        return RollGroup(items, tally) if items[1:] else items[0]

    def _quotient(self, rounding: str) -> Roll:
        scanner = self.scanner
        self._go_deeper()
        factors = [self._factor()]
        while scanner.take(r"\*"):
            factors.append(self._factor())
        divisor = scanner.number() if scanner.take("/") else None
        if not divisor or not scanner.take(r"\)"):
            example = f'"{rounding}((2d6+1)/2)"'
            raise ConfigError(f"{rounding} takes a roll over a number above 0, as in {example}")
        self.depth -= 1
        return Arithmetic(rounding, (_combined("*", factors), divisor))

    def _items(self, closing: str, most: int | None = None) -> tuple[Roll, ...]:
        self._go_deeper()
        items = [self.roll()]
        while len(items) != most and self.scanner.take(","):
            items.append(self.roll())
        if not self.scanner.take(f"[{closing}]"):
            raise self.scanner.expected(f'"{closing}"')
        self.depth -= 1
        return tuple(items)

    def _go_deeper(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise ConfigError(f"brackets may be nested {DEEPEST_NESTING} deep at most")


def _combined(operator: str, operands: list[Roll]) -> Roll:
    return Arithmetic(operator, tuple(operands)) if operands[1:] else operands[0]


def _simplest(tally: Tally, count: int) -> Tally:
    """Spell a selection from a known number of values in one way, so `4d6dl1` is `4d6kh3`."""
    low = max(tally.drop_lowest, count - tally.keep_highest if tally.keep_highest else 0)
    high = max(tally.drop_highest, count - tally.keep_lowest if tally.keep_lowest else 0)
    if low + high >= count and low + high:
        raise ConfigError(f"it drops {low + high:,} of {count:,}, and so keeps nothing")
    if low and high:
        return tally
    kept = count - low - high
    plain = replace(tally, drop_highest=0, drop_lowest=0)
    return replace(plain, keep_highest=kept if low else 0, keep_lowest=kept if high else 0)
