"""One round of Yubisuma: everyone raises fingers, and the first player calls the total."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from math import comb, lcm
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rollmill._errors import ConfigError, key_error
from rollmill.games.joint_tables import joint_chances
from rollmill.games.metrics import Metric
from rollmill.games.model import Exact, Game, Headline, ListedSetup, Records
from rollmill.games.parameters import Parameters, read_list, reader, whole
from rollmill.games.solutions import JointDistribution
from rollmill.games.strategies import digest_of, load_strategy, read_chances, read_count
from rollmill.games.thumbs.exact import hits_by_total, round_chances
from rollmill.games.together import CountsTogether, Group, Together, from_whole_table
from rollmill.parsing.names import choose
from rollmill.parsing.numbers import plain_number, read_number
from rollmill.sampling.blocks import BLOCK, Counts, Rows, plan_digits
from rollmill.sampling.streams import Stream, aligned
from rollmill.sampling.weights import pack_weights

MOST_FINGERS = 100
LARGEST_TOTAL = 2000
# Of the denominator of a total's chance.
_MOST_BITS = 20_000
_COINS_IN_A_ROW = 15
_BYTE_VALUES = 256
_ROWS_RECORDED = 1024
STRATEGIES = {
    "mean": "Calls the overall mean, rounded down",
    "informed": "Adds the own raise to the others' likeliest total",
    "mixed": "Adds the own raise to a uniformly chosen possible total of the others",
}


@dataclass(frozen=True)
class RoundView:
    own: int
    others: tuple[int, ...]
    raises: tuple[Fraction, ...] = field(repr=False)


def _read_raises(value: object) -> str | tuple[Fraction, ...]:
    if isinstance(value, str):
        return choose("way of raising", value, ("uniform", "coin"))
    weights = tuple(map(read_number, read_list(value, "[1, 2, 1]", MOST_FINGERS + 1)))
    if min(weights) < 0 or not any(weights):
        raise ConfigError("weights must not be negative, nor all zero")
    return weights


class ThumbsParameters(Parameters):
    players: Annotated[int, whole(1, 1000)] = Field(2, description="Players, the caller included")
    fingers: Annotated[int, whole(1, MOST_FINGERS)] = Field(2, description="Fingers of each player")
    raises: Annotated[str | tuple[Fraction, ...], reader(_read_raises)] = Field(
        "uniform", description="uniform, coin, or a weight for each count from 0: [1, 2, 1]"
    )
    strategy: Any = Field("mean", description='The call: a built-in one, or "file.py:function"')


class Thumbs(ListedSetup, CountsTogether):
    def __init__(self, given: ThumbsParameters, folder: Path) -> None:
        self.players, self.raises = given.players, _raise_chances(given)
        most = given.players * given.fingers
        if most > LARGEST_TOTAL:
            raise ConfigError(f"players times fingers may be {LARGEST_TOTAL:,}, not {most:,}")
        if (
            lcm(*(each.denominator for each in self.raises)).bit_length() * self.players
            > _MOST_BITS
        ):
            raise key_error("raises", "too many digits for this many players; round the weights")
        strategy = load_strategy(given.strategy, folder, "thumbs", STRATEGIES)
        read = partial(read_chances, read=partial(read_count, what="the call", most=most))
        others = (given.fingers,) * (given.players - 1)
        self.calls = [
            strategy.ask(RoundView(own, others, self.raises), read) if chance else {0: Fraction(1)}
            for own, chance in enumerate(self.raises)
        ]
        bounds = _row_bounds(given)
        self.rows_each = max(1, len(bounds))
        self.tables = (
            plan_digits(bounds * given.players),
            len(bounds) if given.raises == "coin" else 0,
            pack_weights([dict(enumerate(self.raises))]),
            pack_weights(self.calls),
        )
        lines = len(self.tables[3].table)
        self.fits_bytes = len(bounds) == 1 and most < _BYTE_VALUES and 0 < lines <= _BYTE_VALUES
        self.headlines = (Headline("right call", "hit == yes"),)
        self.metrics = (Metric.numeric("total", range(most + 1)), Metric.yes_no("hit"))
        raises = given.raises if bounds else list(map(plain_number, map(Fraction, given.raises)))
        self.params = given.in_effect() | {"raises": raises, "strategy": strategy.name}
        self.identity = self.params | {
            "raises": given.raises if bounds else list(map(str, self.raises)),
            "strategy": digest_of([sorted(chances.items()) for chances in self.calls]),
        }
        each = self.rows_each / 6 if bounds else 1 if self.tables[2].span else 10 + given.fingers
        self.pace(each * given.players + (0.5 if self.tables[3].span else 10 + most))

    def _play(
        self, stream: Stream, trials: int, blocks_kept: int, shift: int = 0
    ) -> tuple[Counts, Rows]:
        from rollmill.games.thumbs.kernel import play

        counts = np.zeros(len(self.metrics[0].outcomes) + shift + 2, np.int64)
        blocks = aligned((blocks_kept, self.players * self.rows_each + 3, BLOCK), np.int16)
        play(stream, trials, self.tables, blocks, counts, shift)
        return counts, blocks

    def count(self, stream: Stream, trials: int) -> list[int]:
        return list(self._count(stream, trials, 0).tolist())

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        totals = len(self.metrics[0].outcomes)
        misses, hits = self._count(stream, trials, totals)[:-2].reshape(2, totals)
        return from_whole_table(self.metrics, trials, np.column_stack([hits, misses]), groups)

    def _count(self, stream: Stream, trials: int, shift: int) -> Counts:
        counts = np.zeros(len(self.metrics[0].outcomes) + shift + 2, np.int64)
        if self.fits_bytes and 2 * shift <= _BYTE_VALUES:
            from rollmill.games.thumbs.byte_kernel import count_rounds, lay_out

            plan, coin_rows, _, calls = self.tables
            count_rounds(stream, trials, lay_out(plan, bool(coin_rows), calls), counts, shift)
        else:
            counts += self._play(stream, trials, 1, shift)[0]
        return counts

    def record(self, stream: Stream) -> Iterator[Records]:
        at_once = max(1, _ROWS_RECORDED // (self.players * self.rows_each + 3))
        while True:
            blocks = self._play(stream, at_once * BLOCK, at_once)[1]
            raised = blocks[:, :-3].reshape(at_once, self.players, -1, BLOCK)
            fingers = raised.sum(axis=2, dtype=raised.dtype).transpose(0, 2, 1)
            call, total, hit = (blocks[:, row].ravel() for row in (-3, -2, -1))
            yield {
                "fingers": fingers.reshape(-1, self.players),
                "call": call,
                "total": total,
                "hit": hit,
            }

    def exact(self) -> Exact:
        return round_chances(self.players, self.raises, self.calls)

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        hits = np.array(hits_by_total(self.players, self.raises, self.calls), object)
        table = np.column_stack([hits, np.array(self.exact()["total"], object) - hits])
        return joint_chances(self.metrics, names, table)


def _raise_chances(given: ThumbsParameters) -> tuple[Fraction, ...]:
    counts = range(given.fingers + 1)
    if isinstance(given.raises, str):
        coins = given.raises == "coin"
        weights = tuple(Fraction(comb(given.fingers, count) if coins else 1) for count in counts)
    elif len(weights := given.raises) != len(counts):
        raise key_error(
            "raises",
            f"{len(weights)} weights, but fingers = {given.fingers} needs {len(counts)}: "
            f"one for each count from 0 to {given.fingers}",
        )
    return tuple(weight / sum(weights) for weight in weights)


def _row_bounds(given: ThumbsParameters) -> list[int]:
    """Return the bounds of one player's uniform draws; weights need none."""
    if given.raises == "coin":
        lefts = range(given.fingers, 0, -_COINS_IN_A_ROW)
        return [2 ** min(left, _COINS_IN_A_ROW) for left in lefts]
    return [given.fingers + 1] if given.raises == "uniform" else []


GAME = Game(
    version=1,
    summary="One round of Yubisuma: the total of raised fingers, and whether the call hits it",
    parameters=ThumbsParameters,
    prepare=Thumbs,
    strategies=STRATEGIES,
    benchmarks={"thumbs-5": {"players": 5}},
)
