"""The command that looks for the right formula, in case a claimed one is refuted."""

import os
import shlex
from collections.abc import Collection
from pathlib import Path

from rollmill.config.command_lines import as_toml
from rollmill.config.experiments import Experiment, Prepared
from rollmill.config.formula_values import formula_name, numeric_parameters
from rollmill.config.model import CHANCE, Question
from rollmill.games.form_bounds import Parametric

_LONGEST_COMMAND = 400


def formula_command(
    experiment: Experiment, cell: Prepared, question: Question, names: Collection[str]
) -> str | None:
    """`names` are those that the claimed formula uses."""
    variables = _variables(cell, question, names, is_own=bool(experiment.game.id_name))
    typed = {experiment.shown_key(k): v for k, v in (experiment.fixed | cell.typed).items()}
    game = typed.pop("game", None) or experiment.table["game"]
    if not variables or question.kind not in (CHANCE, "mean", "sd") or not isinstance(game, str):
        return None
    words = ["rollmill", "formula", _from_here(game, experiment.folder)]
    try:
        for key, value in typed.items():
            text = (
                _from_here(value, experiment.folder) if isinstance(value, str) else as_toml(value)
            )
            words += ["--set", f"{key}={text}"] * (key not in variables)
    except TypeError:
        # A function has no spelling on a command line.
        return None
    words += ["--ask", question.expression, *(word for key in variables for word in ("--in", key))]
    command = shlex.join(words)
    return command if len(command) <= _LONGEST_COMMAND else None


def _variables(
    cell: Prepared, question: Question, names: Collection[str], is_own: bool
) -> list[str]:
    """Prefer what the claim both names and sweeps, and else what a formula can be proved in."""
    keys, setup = list(numeric_parameters(cell.entry)), cell.setup
    named = [key for key in keys if formula_name(key) in names]
    swept = [key for key in keys if key in cell.entry.swept]
    if chosen := [key for key in named if key in swept] or named or swept:
        return chosen[-2:]
    if isinstance(setup, Parametric) and not is_own:
        keys = [key for key in keys if setup.form_bound(key, question.metric)] or keys
    return keys[-1:]


def _from_here(text: str, folder: Path) -> str:
    """A config names files from its own folder, and a command from the working directory."""
    file, colon, function = text.rpartition(":") if ".py:" in text else (text, "", "")
    if not os.path.isfile(folder / file):  # noqa: PTH113 - Path's method raises for a long name
        return text
    return os.path.relpath(folder / file) + colon + function
