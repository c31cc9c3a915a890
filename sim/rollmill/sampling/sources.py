"""A fingerprint of the code that decides counts."""

import hashlib
from functools import cache

from rollmill._paths import PACKAGE


@cache
def source_digest() -> str:
    """Return a hash of every source file that a kernel can call into."""
    digest = hashlib.sha256()
    for folder in ("sampling", "games"):
        for file in sorted((PACKAGE / folder).rglob("*.py")):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
