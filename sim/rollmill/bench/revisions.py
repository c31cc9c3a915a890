"""Timing an earlier commit in turn with the working tree, which is fair on any machine."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, RunError
from rollmill._paths import PACKAGE


class Revision:
    """A process that has an earlier commit's files, and times its benchmarks when asked."""

    def __init__(self, commit: str, process: "subprocess.Popen[str]") -> None:
        self.commit, self._process = commit, process
        opening = self._answer()
        # Whether each of its benchmarks is compiled, and why any target gave none.
        self.compiled: dict[str, bool] = opening["compiled"]
        self.errors: list[str] = opening["errors"]

    def rate(self, name: str) -> float:
        print(json.dumps(name), file=self._process.stdin, flush=True)
        return float(self._answer())

    def _answer(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise RunError(f"the benchmarks of commit {self.commit} failed, as shown above")


@contextmanager
def revision_of(
    name: str, targets: Sequence[str], settings: Mapping[str, Any]
) -> Iterator[Revision]:
    """Unpack a commit of the repository around the working directory, which is left untouched."""
    top = git("rev-parse", "--show-toplevel")
    if top is None:
        raise ConfigError("--against-commit needs git, and a working directory in a repository")
    commit = git("rev-parse", "--short", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if commit is None:
        raise ConfigError(f"--against-commit: git knows no commit {name}; in CI, fetch it first")
    root = Path(top).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        tree, environment = Path(scratch) / "tree", dict(os.environ)
        unpack(commit, root, tree)
        if PACKAGE.resolve() == root / "sim" / "rollmill":
            # This is rollmill's own repository, so the earlier rollmill is what is to be timed.
            environment |= {
                "PYTHONPATH": str(tree / "sim"),
                "ROLLMILL_CACHE_DIR": f"{scratch}/cache",
            }
        folder = tree / Path.cwd().resolve().relative_to(root)
        folder.mkdir(parents=True, exist_ok=True)
        # A target named by its full path must mean the earlier file too.
        moved = [each.replace(f"{root}{os.sep}", f"{tree}{os.sep}", 1) for each in targets]
        script = Path(__file__).with_name("earlier.py")
        command = [sys.executable, "-P", str(script), json.dumps([moved, settings], default=str)]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, cwd=folder, env=environment, text=True
        ) as process:
            try:
                yield Revision(commit, process)
            except BaseException:
                process.kill()
                raise


def unpack(commit: str, repository: Path, folder: Path) -> None:
    packed = subprocess.check_output(["git", "archive", commit], cwd=repository)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter=_unless_it_leads_outside)


def git(*arguments: str, folder: Path | None = None) -> str | None:
    """Return what git prints, or None if it fails or is not installed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


def _unless_it_leads_outside(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    try:
        return tarfile.data_filter(member, folder)
    except tarfile.FilterError:
        return None
