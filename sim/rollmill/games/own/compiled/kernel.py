"""A game's kernel: its trial, lowered and put in a loop, in LLVM's assembly language."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.llvm.printer import assembly
from rollmill.compiler.passes import lower
from rollmill.games.own.compiled.deciding import CompiledDecisions
from rollmill.games.own.compiled.skeleton import play_loop
from rollmill.games.own.compiled.trial import OutcomeTag, Varying, translate_trial
from rollmill.games.own.decisions.strategies import Strategies
from rollmill.usercode.failures import Place


@dataclass(frozen=True)
class Kernel:
    assembly: str
    # Tag n is at place n - 1.
    tags: list[OutcomeTag]
    exits: list[ir.Exit]
    # When work on it started, by `time.monotonic`.
    began: float
    # Before any lowering.
    trial: ir.Function


def write_kernel(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    metrics: tuple[str, ...],
    at: Place,
    strategies: Strategies | None = None,
    varying: Varying | None = None,
) -> Kernel:
    began = time.monotonic()
    trial = translate_trial(
        function, arguments, metrics, at, CompiledDecisions(strategies), varying=varying
    )
    lowered, exits = lower(trial.function)
    lowered.is_inlined = True
    return Kernel(
        assembly(play_loop(lowered, len(metrics))), trial.tags, exits, began, trial.function
    )
