"""What follows the dice: rerolls, explosions, bounds, keeping and counting, in that order."""

from dataclasses import replace

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted
from rollmill.parsing.notation.scanner import Scanner, ambiguous
from rollmill.parsing.notation.tree import Die, Explosion, Reroll, Tally, Threshold

_REROLL = "rr|ro|r"
# In "4d6!pl1" the p belongs to "pl", which drops the lowest die.
_EXPLODE = "!!?(?:p(?![lh]))?|xo|x|e"
_BOUND = "min|max|mi|ma"
_SELECT = "k[hl]?|[dp][hl]|d(?=[0-9])"
_COUNT = "cs"
COMPARISON = "[<>]=?|==?"
ANY_MODIFIER = "|".join((_REROLL, _EXPLODE, _BOUND, _SELECT, _COUNT))
# Roll20 alone reads `<` as "at most", and it lacks these modifiers.
_ALWAYS_STRICT = ("rr", "x", "xo", "e")


def read_die_modifiers(scanner: Scanner, die: Die) -> Die:
    if scanner.sees(_REROLL):
        die = replace(die, reroll=_reroll(scanner, die))
    if scanner.sees(_EXPLODE):
        die = replace(die, explosion=_explosion(scanner, die))
    if die.reroll and die.explosion:
        raise ConfigError(
            "dice tools disagree on whether the extra dice of an explosion are rerolled too; "
            "write this roll as a game of your own"
        )
    if scanner.take("min|mi"):
        die = replace(die, least=_number(scanner, signed=True))
    if scanner.take("max|ma"):
        die = replace(die, most=_number(scanner, signed=True))
    if die.least is None and scanner.take("min|mi"):
        die = replace(die, least=_number(scanner, signed=True))
    if die.least is not None and die.most is not None and die.least > die.most:
        raise ConfigError(f"a die cannot count at least {die.least} and at most {die.most}")
    return die


def read_tally(scanner: Scanner) -> Tally:
    tally = _selection(scanner)
    if scanner.take(_COUNT):
        tally = replace(tally, success=_threshold(scanner, "cs"))
        if word := scanner.take("d?f"):
            tally = replace(tally, failure=_threshold(scanner, word))
    if word := scanner.take(ANY_MODIFIER):
        raise ConfigError(
            f"{quoted(word)} is out of place. Give each modifier once, in this order: reroll or "
            "explode, min and max, keep or drop, count"
        )
    return tally


def inclusive(sign: str, value: int) -> tuple[str, str]:
    """Return `>4` as Roll20 means it and as other tools do, both in signs that all agree on."""
    return f"{sign}={value}", f"{sign}={value + (1 if sign == '>' else -1)}"


def _reroll(scanner: Scanner, die: Die) -> Reroll:
    start, word = scanner.at, scanner.take(_REROLL)
    if word == "r":
        sign, value = scanner.take(COMPARISON), scanner.number(signed=True)
        faces = f"{sign}{die.first_face if value is None else value}"
        roll20, foundry = inclusive(sign, value or 0) if sign in ("<", ">") else (faces, faces)
        raise ambiguous(
            scanner.text[start : scanner.at],
            f"{scanner.respelt(start, 'rr' + roll20)} to reroll until none is left",
            f"{scanner.respelt(start, 'ro' + foundry)} to reroll once",
        )
    reroll = Reroll(_threshold(scanner, word, Threshold("==", die.first_face)), once=word == "ro")
    _check_faces(scanner.text[start : scanner.at], die, reroll.on, reroll.once)
    return reroll


def _explosion(scanner: Scanner, die: Die) -> Explosion:
    start, word = scanner.at, scanner.take(_EXPLODE)
    on = _threshold(scanner, word, Threshold("==", _last_face(die)))
    form = scanner.text[start : scanner.at]
    if form == f"x{on.value}" and on.value > _last_face(die):
        product = scanner.respelt(start, f"*{on.value}")
        raise ConfigError(f"x explodes a die, and no face is {on.value}; multiply as in {product}")
    _check_faces(form, die, on, once=word == "xo")
    return Explosion(on, once=word == "xo", compounds="!!" in word, penetrates="p" in word)


def _last_face(die: Die) -> int:
    if not isinstance(die.sides, int):
        raise ConfigError("a die with a rolled number of sides cannot explode or be rerolled")
    return die.first_face + die.sides - 1


def _check_faces(form: str, die: Die, on: Threshold, once: bool) -> None:
    faces = on.faces_among(die.first_face, _last_face(die))
    if len(faces) == die.sides and not once:
        raise ConfigError(f"{quoted(form)} applies to every face, so the roll would never end")


def _selection(scanner: Scanner) -> Tally:
    tally = Tally()
    while not (tally.keep_highest or tally.keep_lowest) and scanner.sees(_SELECT):
        start, word = scanner.at, scanner.take(_SELECT)
        typed = scanner.number()
        number = 1 if typed is None else typed
        if word == "k":
            # Avrae keeps the dice that show the number.
            raise ambiguous(
                scanner.text[start : scanner.at],
                f"{scanner.respelt(start, f'kh{number}')} to keep the highest",
                f"{scanner.respelt(start, f'kl{number}')} to keep the lowest",
            )
        keeps, end = word[0] == "k", "highest" if word[-1] == "h" else "lowest"
        if keeps and not number:
            raise ConfigError(f"{quoted(word + '0')} keeps no dice")
        field = f"{'keep' if keeps else 'drop'}_{end}"
        if getattr(tally, field) or (keeps and tally.selects):
            scanner.at = start
            break
        tally = replace(tally, **{field: number})  # type: ignore[arg-type]
    if scanner.sees(_SELECT):
        raise ConfigError('keep or drop only once, or drop at both ends as in "5d6dl1dh1"')
    return tally


def _threshold(scanner: Scanner, word: str, default: Threshold | None = None) -> Threshold:
    start, sign = scanner.at, scanner.take(COMPARISON)
    if default and not sign and not scanner.sees("[0-9]"):
        return default
    value = _number(scanner, signed=bool(sign))
    if sign in ("<", ">"):
        if word not in _ALWAYS_STRICT:
            including, excluding = inclusive(sign, value)
            raise ambiguous(
                word + scanner.text[start : scanner.at],
                f"{scanner.respelt(start, including)} to include {value}",
                f"{scanner.respelt(start, excluding)} to leave it out",
            )
        value += 1 if sign == ">" else -1
    return Threshold(">=" if ">" in sign else "<=" if "<" in sign else "==", value)


def _number(scanner: Scanner, signed: bool) -> int:
    if (number := scanner.number(signed)) is None:
        raise scanner.expected("a number")
    return number
