"""The rule that stops a cell on `precision`. It looks at widths, never at verdicts."""

from rollmill.analysis.intervals import chance_interval
from rollmill.analysis.observed import observe
from rollmill.analysis.splitting import FEWEST_REPLICATES, pooled_interval
from rollmill.config.model import Precision
from rollmill.runs.findings import Description, Tally


def is_precise(precision: Precision, description: Description, tally: Tally) -> bool:
    for seen in observe(description, tally):
        if precision.watch is None:
            # The count nearest to half the trials has the widest interval.
            at = min(seen.possible, key=lambda at: abs(2 * seen.counts[at] - seen.trials))
        elif precision.watch[0] == seen.metric.name:
            at = seen.metric.outcomes.index(precision.watch[1])
        else:
            continue
        if seen.pooled:
            if seen.pooled[at].replicates < FEWEST_REPLICATES:
                return False
            estimate, (low, high) = seen.pooled[at].estimate, pooled_interval(seen.pooled[at])
        else:
            lows, highs = chance_interval(seen.counts[at], seen.trials)
            estimate, low, high = seen.counts[at] / seen.trials, lows[0], highs[0]
        if (high - low) / 2 > precision.width * (estimate if precision.relative else 1):
            return False
    return True
