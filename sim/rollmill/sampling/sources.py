"""A fingerprint of the code that decides counts."""

import hashlib
from functools import cache

from rollmill._paths import PACKAGE


@cache
def source_digest(folders: tuple[str, ...] = ("sampling", "games")) -> str:
    """Return a hash of the source in these folders: by default, all that a kernel can call into."""
    digest = hashlib.sha256()
    for folder in folders:
        for file in sorted((PACKAGE / folder).rglob("*.py")):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
