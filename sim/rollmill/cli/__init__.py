"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import gc
import logging
import os
import sys
import traceback
from typing import Annotated

import typer

from rollmill._errors import ConfigError, RunError
from rollmill._version import __version__
from rollmill.cli import (
    advise,
    bench,
    check,
    compare,
    console,
    exact,
    formula,
    listing,
    merge,
    replay,
    report,
    run,
    signals,
)
from rollmill.sampling.stopping import is_any_at_work

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda token: token.lower().replace("_", "-"),
    },
)
for _command in (
    run.run,
    exact.exact,
    formula.formula,
    advise.advise,
    replay.replay,
    check.check,
    compare.compare,
    report.report,
    merge.merge,
    bench.bench,
):
    app.command()(_command)
app.command("list")(listing.list_names)


def _show_version(asked: bool) -> None:
    if asked:
        console.say([f"rollmill {__version__}"])
        raise typer.Exit


@app.callback()
def _rollmill(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Play games of chance by the billion, and check the results against exact odds."""


def main() -> None:
    # Importing Numba makes so many lasting objects that frequent collections slow every start.
    gc.set_threshold(200_000, 20, 20)
    signals.install()
    logging.getLogger("rollmill").addHandler(console.LogLines())
    logging.getLogger("rollmill").setLevel(logging.INFO)
    if sys.argv[2:] and sys.argv[1] != "list":
        from rollmill.games import get_ready_for

        get_ready_for(sys.argv[2])
    code = _exit_code()
    if signals.received and code not in (2, 3):
        code = 128 + signals.received[0]
    if signals.received or is_any_at_work():
        console.flush()
        # A thread may be deep in LLVM, which would crash if Python shut down around it.
        os._exit(code)
    gc.freeze()
    sys.exit(code)


def _exit_code() -> int:
    try:
        app(prog_name="rollmill")
    except SystemExit as done:
        return int(done.code or 0)
    except (ConfigError, RunError) as error:
        console.note(f"error: {error}")
        return 2 if isinstance(error, ConfigError) else 3
    except Exception:
        # Python's own exit code, 1, would pass for a disagreement.
        traceback.print_exc()
        console.note("error: rollmill itself failed. Saved work is intact; please report this")
        return 3
    return 0
