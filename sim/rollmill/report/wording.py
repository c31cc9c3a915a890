"""Numbers and claims in words, the same in the terminal and in the report."""

import math
import unicodedata
from decimal import Decimal

from rollmill.analysis.claims import HOLDS
from rollmill.analysis.table import Row
from rollmill.config.model import STATISTICS
from rollmill.runs.findings import Finding

_RARE = 1e-3


def printable(text: str) -> str:
    """Escape whatever in a user's text could steer a terminal or break a figure."""
    unsafe = ("Cc", "Cs", "Cn", "Zl", "Zp")
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in unsafe else letter for letter in text
    )


def number(value: float | None, digits: int = 6) -> str:
    if value is None:
        return "-"
    if 10**digits <= abs(value) < 1e13:
        return f"{value:,.0f}"
    if 1e-7 <= abs(value) < 1e13:
        return f"{Decimal(f'{value:.{digits}g}'):,f}"
    return f"{value:.{min(digits, 4)}g}".replace("e+", "e")


def percent(chance: float | None, digits: int = 6) -> str:
    if chance is None:
        return "-"
    # A near certainty must not be rounded up to one.
    if 0 < 1 - chance < 1e-4:
        digits = min(15, max(digits, 2 - math.floor(math.log10(1 - chance))))
    return f"{number(100 * chance, digits)}%"


def one_in(chance: float | None) -> str:
    if not chance:
        return "-"
    odds = 1 / chance
    if math.isinf(odds):
        return "1 in over 1e308"
    return f"1 in {odds:.4g}".replace("e+", "e") if odds >= 1e10 else f"1 in {number(odds)}"


def chance_text(chance: float | None) -> str:
    return one_in(chance) if chance and 0 < chance < _RARE else percent(chance)


def exact_text(row: Row) -> str:
    underflowed = row["exact"] == 0 and not row.get("count") and row["exact_fraction"] != "0/1"
    return "1 in over 1e308" if underflowed else chance_text(row["exact"])


def estimate_text(row: Row) -> tuple[str, str]:
    """Return a simulated chance, and its 95% margin in the same unit."""
    estimate, count, low, high = row["estimate"], row["count"], row["ci_low"], row["ci_high"]
    if estimate is None:
        return "-", ""
    if not estimate:
        return "not seen", ""
    rare = (row["exact"] or estimate) < _RARE
    text = one_in(estimate) if rare else percent(estimate)
    if count is not None and count < 10:
        return text, f"({count} seen)"
    if rare:
        return text, f"±{brief((1 / low - 1 / high) / 2)}" if low else ""
    return text, f"±{brief(50 * (high - low))}%"


def brief(value: float) -> str:
    """Round to two digits, in at most seven characters."""
    if 1e-4 <= abs(value) < 99_500:
        return number(float(f"{value:.2g}"))
    return (
        f"{value:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-") if value else "0"
    )


def duration(seconds: float) -> str:
    for unit, size in ("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{number(seconds / size, 2 if seconds < 100 * size else 3)} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def claim_subject(row: Row) -> str:
    metric, outcome = row["metric"], row["outcome"]
    if outcome in STATISTICS:
        subject = f"{outcome} of {metric}"
    else:
        subject = f"P({metric} = {outcome.replace(',', ' or ')})"
    return subject if row["times"] == 1 else f"{number(row['times'])} x {subject}"


def claim_figure(row: Row, column: str) -> str:
    is_chance = row["outcome"] not in STATISTICS and row["times"] == 1
    return chance_text(row.get(column)) if is_chance else number(row.get(column), 8)


def claim_remarks(row: Row, finding: Finding) -> str:
    """Say how far off a claim is, and what the simulation makes of it."""
    remarks = []
    if row["verdict"] != HOLDS and (off_by := row["off_by"]) is not None:
        if off_by > 1:
            remarks.append(f"the claim is {number(1 + off_by, 3)} times the exact value")
        elif -1 < off_by < -0.5:
            remarks.append(f"the exact value is {number(1 / (1 + off_by), 3)} times the claim")
        else:
            side = "high" if off_by > 0 else "low"
            remarks.append(f"the claim is {percent(abs(off_by), 3)} too {side}")
    if row.get("simulation") == "rejects":
        remarks.append("the simulation rejects it")
    elif row.get("simulation"):
        remarks.append("the simulation is consistent with it")
    if row["trials_to_tell"]:
        remarks.append(f"about {brief(row['trials_to_tell'])} trials tell the difference")
    if is_beyond_sight(row, finding) and finding.rate:
        wait = duration(row["times"] / row["exact"] / finding.rate)
        remarks.append(f"at the measured {finding.rate:,.0f} trials/s, a core waits {wait} for one")
    return "; ".join(remarks)


def is_beyond_sight(row: Row, finding: Finding) -> bool:
    """Tell whether a claim is about something that plain play would not see for over a day."""
    if row["outcome"] in STATISTICS or finding.description.method != "plain":
        return False
    return bool(0 < (row["exact"] or 0) / row["times"] * (finding.rate or 0) * 86_400 < 1)


def returns_text(summary: Row) -> str:
    """Give return to player and house edge: exact, then simulated."""
    parts = []
    for column in "return_to_player", "house_edge":
        simulated = summary.get(column)
        aside = "" if simulated is None else f" (simulated {percent(simulated, 4)})"
        parts.append(f"{column.replace('_', ' ')} {percent(summary[f'exact_{column}'], 5)}{aside}")
    return ", ".join(parts)
