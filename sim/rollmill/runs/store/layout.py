"""The names in a results folder."""

import re
from pathlib import Path

FORMAT_VERSION = 3
MANIFEST, BATCHES, LOCK, RECORDS = "manifest.json", "batches", "lock", "records"
VIEW, COUNTS = ("view.1", "view.2"), ("counts.1", "counts.2")
# A results folder inside the folder, for cells of games that have a newer version since.
SUPERSEDED = "superseded"
REPORT, OUTDATED_REPORT = "report.html", "report-outdated.html"

# What file managers, notebooks and file systems leave in any folder.
_LITTER = re.compile(
    r"\._.*|\.nfs[0-9a-f]+|\.(DS_Store|directory|gitkeep|ipynb_checkpoints|localized)"
    r"|Thumbs\.db|desktop\.ini|lost\+found",
    re.IGNORECASE | re.DOTALL,
)
# What a writer that was killed leaves of a file that only the folder's holder writes.
_DRAFT = re.compile(r"\.(manifest\.json|(view|counts)\.[12]|[\w-]+\.parquet)(\.[0-9a-f]{8})?\.tmp")
_RECORDS = re.compile(r"[0-9a-f]{16}(-seed-\d+)?")


def names_in(folder: Path) -> set[str]:
    return {file.name for file in folder.iterdir() if not _LITTER.fullmatch(file.name)}


def is_draft(name: str) -> bool:
    return bool(_DRAFT.fullmatch(name))


def records_name(cell: str, seed: int | None = None) -> str:
    """Only the files of a cell's further seeds, which a merge brings, have the seed in the name."""
    return f"{cell}.parquet" if seed is None else f"{cell}-seed-{seed}.parquet"


def cell_of_records(path: Path) -> str:
    return path.stem.partition("-")[0]


def records_in(folder: Path) -> list[Path]:
    """List the files that are named after a cell. Any others are the user's."""
    paths = (folder / RECORDS).glob("*.parquet")
    return sorted(path for path in paths if _RECORDS.fullmatch(path.stem))
