"""`rollmill replay`."""

import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict
from typing import Annotated

from rollmill._errors import RunError
from rollmill.cli import console, options, output


def replay(
    target: options.Target,
    trial: Annotated[
        str | None, options.flag("N", "The trial's number, from 0, as in records and errors.")
    ] = None,
    where: Annotated[
        str | None, options.flag("CONDITION", 'Find the first trial with, say, "score >= 300".')
    ] = None,
    seed: Annotated[str | None, options.flag("N", "The seed of the run [0].")] = None,
    trials: Annotated[
        str | None, options.flag("N", "How many trials --where searches [ten default runs].")
    ] = None,
    experiment: Annotated[
        str | None, options.flag("NAME", "The experiment, if a config has several.")
    ] = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Play one trial again, and show each draw."""
    from rollmill._api.replay import chosen_cell, chosen_trial, draw_line, ending_line, played
    from rollmill.games.replays import Event

    def show(event: Event) -> None:
        if isinstance(event, str):
            sys.stdout.write(event)
        elif not as_json:
            console.say([draw_line(event)])

    cell = chosen_cell(options.plan_from(target, {"seed": seed}, settings, False), experiment)
    number = chosen_trial(cell, trial, where, trials)
    if not as_json:
        console.say([f"Trial {number} with seed {cell.seed}"])
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        replayed, ending = played(cell, number, show)
    if ending.left_out:
        console.note(f"note: {ending.left_out:,} later draws are not listed")
    if as_json:
        output.print_json([{k: v for k, v in asdict(replayed).items() if k != "error" or v}])
    if ending.error:
        raise RunError(ending.error)
    if not as_json:
        console.say([ending_line(ending.result, None)])
