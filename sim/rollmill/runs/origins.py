"""Which config a results folder belongs to, so that another of the same name does not take it.

`a/night.toml` and `b/night.toml` both ask for `results/night-0`. The first to run gets it, and the
other gets `results/night-0-2`. A config keeps its folder when it is edited, and when it is moved.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from rollmill.config.model import Plan


@dataclass(frozen=True)
class Origin:
    """What a run was started with. Folders get shared, so this holds no absolute path."""

    # Of the file's full path, or of the name of a game or bundled config.
    digest: str
    # The file as seen from the folder that holds `results`, if it lies in there.
    file: str | None = None
    # Of a game's file, as in `duel.py:fight`.
    function: str = ""

    @classmethod
    def of(cls, plan: Plan, folder: Path) -> "Origin":
        path, home = plan.file and plan.file.resolve(), home_of(folder)
        digest = hashlib.sha256(os.fsencode(path or plan.name)).hexdigest()[:16]
        file = path.relative_to(home).as_posix() if path and path.is_relative_to(home) else None
        return cls(digest, file, plan.function)

    def is_same_file(self, other: "Origin") -> bool:
        return self.digest == other.digest or (self.file is not None and self.file == other.file)


def home_of(folder: Path) -> Path:
    return folder.parent.parent.resolve()
