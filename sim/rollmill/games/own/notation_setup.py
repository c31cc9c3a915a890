"""One roll in dice notation, as the setup of an own game."""

from rollmill.games.metrics import Metric
from rollmill.games.own.probe import Probe
from rollmill.games.own.program import Code
from rollmill.games.own.returns import RESULT
from rollmill.games.own.setup import OwnSetup
from rollmill.games.own.sweeps import Sweep
from rollmill.parsing.notation import read_notation
from rollmill.parsing.notation.limits import check_size
from rollmill.usercode.notation import notation_function

# What a trial and each of its dice cost in plain Python, in nanoseconds.
_TRIAL_COST, _DIE_COST = 3000, 1000


class NotationSetup(OwnSetup):
    """Its function is ours, so no trials need be played in a child process to learn about it."""

    def __init__(self, notation: str) -> None:
        throws = round(check_size(read_notation(notation)))
        self._python_cost = _TRIAL_COST + _DIE_COST * throws
        self._found = Probe((Metric.undeclared(RESULT),), throws, self._python_cost / 1e9)
        # The code alone identifies the cell, so that "4d6dl1" and "4D6 kh3" share their trials.
        super().__init__(Sweep(Code.of(notation_function(notation))), {}, {})
        self.params = {"game": notation}
