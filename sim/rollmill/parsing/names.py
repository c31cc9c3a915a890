"""Built-in names in any spelling, and errors that suggest the nearest one."""

import difflib
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from rollmill._errors import ConfigError, bad_key

_LONGEST_QUOTE = 80
_MOST_LISTED = 16
NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
)


def canonical(name: str) -> str:
    """Return a built-in name as rollmill spells it: `Full_House ` becomes `full-house`."""
    return re.sub(r"[\s_]+", "-", unicodedata.normalize("NFKC", name).strip().lower())


def coined(name: str) -> str:
    """Return a name of the user's own, which keeps its case."""
    return unicodedata.normalize("NFC", name).strip()


def quoted(value: object) -> str:
    """Show a value in a message, as TOML would write it and with control characters escaped."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        text = f"this {type(value).__name__}"
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def shown(value: object) -> str:
    """Return text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False)


def as_json(value: Any) -> Any:
    """Return a value from Python as JSON, with each function under its name."""
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(as_json, value))
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    return getattr(value, "__name__", None) or str(value)


def unknown(kind: str, name: object, known: Collection[str]) -> ConfigError:
    """Return the error for a name that is not among `known`."""
    message = f"unknown {kind} {quoted(name)}. {suggestion(name, known)}"
    return bad_key(name if kind == "key" and isinstance(name, str) else None, message)


def suggestion(name: object, known: Collection[str]) -> str:
    spellings = {canonical(option): option for option in known}
    typed = canonical(name[:_LONGEST_QUOTE]) if isinstance(name, str) else ""
    # "3 of a kind" is nearly "four-of-a-kind" as text, but it is not what the user meant.
    alike = [
        option for option in spellings if not _amounts(typed) or _amounts(option) == _amounts(typed)
    ]
    if nearest := difflib.get_close_matches(typed, alike, n=1):
        return f"Did you mean {quoted(spellings[nearest[0]])}?"
    return f"Choose from: {first_few(known, _MOST_LISTED)}."


def first_few(names: Iterable[str], most: int) -> str:
    """List names with commas, ending in dots if there are more than `most`."""
    listed = list(names)
    return ", ".join(listed[:most]) + ", ..." * (len(listed) > most)


def first_few_counted(phrases: Iterable[str], most: int) -> str:
    """List phrases that may hold commas themselves, and count those past `most`."""
    listed = list(phrases)
    return "; ".join(listed[:most]) + f"; and {len(listed) - most:,} more" * (len(listed) > most)


def assignments(values: Mapping[str, Any]) -> str:
    """Write keys and values as a config does: `rolls = 3, strategy = "greedy"`."""
    return ", ".join(f"{key} = {quoted(value)}" for key, value in values.items())


def _amounts(name: str) -> list[str]:
    """Return the numbers and negations in a name, which a suggestion must not change."""
    words = re.findall(r"\d+|[a-z]+", name)
    numbers = (str(NUMBER_WORDS.index(word)) if word in NUMBER_WORDS else word for word in words)
    return [word for word in numbers if word.isdigit() or word in ("no", "not", "non")]


def choose(kind: str, name: object, known: Collection[str]) -> str:
    """Return the member of `known` that `name` spells."""
    if isinstance(name, str) and canonical(name) in known:
        return canonical(name)
    raise unknown(kind, name, known)


def read_table(
    table: object, known: Collection[str] | None = None, dotted: bool = False
) -> dict[str, Any]:
    """Return a table with its keys in canonical spelling, all among `known` if that is given.

    With `dotted`, a key may go on with a name of the user's own, as `deck.Land` does.
    """

    def spell(typed: object) -> str:
        outer, dot, inner = str(typed).partition(".") if dotted else (str(typed), "", "")
        key = canonical(outer) if known is None else choose("key", outer, known)
        return key + dot + read_name(inner) if dot else key

    return _respelt(table, "key", spell)


def read_coined_table(table: object) -> dict[str, Any]:
    """Return a table whose keys are the user's own names."""
    return _respelt(table, "name", read_name)


def _respelt(table: object, kind: str, spell: Callable[[object], str]) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise ConfigError(f"expected a table such as {{ {kind} = value }}, not {quoted(table)}")
    result: dict[str, Any] = {}
    for typed, value in table.items():
        if (key := spell(typed)) in result:
            message = f"the {kind} {quoted(key)} is given twice; keep one"
            raise bad_key(key if kind == "key" else None, message)
        result[key] = value
    return result


def read_name(value: object) -> str:
    """Return a non-empty name of the user's own."""
    if not isinstance(value, str) or not coined(value):
        raise ConfigError(f"expected a name in quotes, not {quoted(value)}")
    if any(unicodedata.category(letter) == "Cs" for letter in value):
        raise ConfigError(f"the name {value!a} is not valid Unicode")
    return coined(value)
