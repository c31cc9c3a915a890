"""A key that sorts the members of a set alike in every process."""

import re

_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")


def lasting_repr(value: object) -> str:
    """Return a value's `repr`, or where that shows an address, its attributes in place of it.

    >>> lasting_repr("ace"), lasting_repr(object())
    ("'ace'", '<object object>None')
    """
    text = repr(value)
    if " at 0x" not in text:
        return text
    return _ADDRESS.sub("", f"{text}{object.__getstate__(value)!r}")
