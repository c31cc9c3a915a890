"""One ticket of a lottery or keno."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction
from math import comb, prod
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from rollmill._errors import ConfigError, at_key, key_error, located
from rollmill.games.joint_tables import joint_chances
from rollmill.games.lottery import rules
from rollmill.games.lottery.exact import chances_after, result_chance
from rollmill.games.lottery.rounds import Accumulator, best_tier, side_by_side, total_payout
from rollmill.games.metrics import Metric
from rollmill.games.model import Exact, Game, Headline, ListedSetup, Records, Setup
from rollmill.games.parameters import OPTIONAL, Parameters, one_of, reader, whole
from rollmill.games.solutions import JointDistribution
from rollmill.games.together import CountsTogether, Group, Together, from_records, from_whole_table
from rollmill.parsing.names import canonical, quoted, unknown
from rollmill.parsing.numbers import plain_number, read_number
from rollmill.sampling.blocks import BLOCK, blocks_to_record
from rollmill.sampling.streams import Stream

_LARGEST_AMOUNT = 10**18
# Past this, a number of tickets says less than a chance does.
_MOST_TICKETS = 10**24
# The pairs of a tier and a payout that 16 bits can number.
_MOST_STATES = 2**15 - 1


def _read_amount(value: object) -> Fraction:
    amount = read_number(value)
    if amount < 0 or amount > _LARGEST_AMOUNT or amount.denominator > _LARGEST_AMOUNT:
        raise ConfigError(f"expected 0 to 1e18, with at most 18 decimals, not {quoted(value)}")
    return amount


def _read_prizes(value: object) -> dict[str, Fraction]:
    if not isinstance(value, Mapping) or not value:
        raise ConfigError(f'expected a table such as {{ "6" = 1e6 }}, not {quoted(value)}')
    prizes = {}
    for typed, amount in value.items():
        tier = rules.NO_TIER if canonical(str(typed)) == rules.NO_TIER else rules.read_tier(typed)
        if tier in prizes:
            raise ConfigError(f"the tier {quoted(tier)} is given twice; keep one")
        with located(quoted(tier)):
            prizes[tier] = _read_amount(amount)
    return prizes


class LotteryParameters(Parameters):
    preset: Annotated[str, one_of("preset", rules.PRESETS)] = Field(
        "finnish-lotto", description=", ".join(rules.PRESETS)
    )
    pools: Annotated[tuple[rules.Pool, ...] | None, reader(rules.read_pools)] = Field(
        None, description="In place of a preset: [{ size = 49, pick = 6, bonus = 1, drawn = 6 }]"
    )
    tiers: Annotated[tuple[str, ...] | None, reader(rules.read_tiers)] = Field(
        None, description='Winning results, best first: ["6", "5+1", "5+0"]'
    )
    prizes: Annotated[dict[str, Fraction] | None, reader(_read_prizes)] = Field(
        None, description='The amount that each tier pays: { "6" = 1e6 }'
    )
    price: Annotated[Fraction | None, reader(_read_amount)] = Field(
        None, description="A ticket's price, for return to player and house edge"
    )
    rounds: Annotated[int | None, whole(1, rules.MOST_ROUNDS), OPTIONAL] = Field(
        None, description="Independent draws that the ticket plays: 2 for uk-lotto, or else 1"
    )


class Lottery(ListedSetup, CountsTogether):
    def __init__(self, parameters: LotteryParameters) -> None:
        self.parameters = parameters
        self.pools, tiers = _pools_and_tiers(parameters)
        preset = {} if parameters.pools else {"preset": parameters.preset}
        self.rounds = parameters.rounds or _usual_rounds(parameters)
        self.balls = sum(sum(pool.parts) for pool in self.pools)
        if self.rounds * self.balls > rules.MOST_BALLS:
            raise key_error("rounds", f"all rounds together may draw {rules.MOST_BALLS:,} balls")
        with at_key("tiers"):
            self.tier_of = rules.assign_tiers(self.pools, tiers)
        self.metrics = (Metric("tier", (*tiers, rules.NO_TIER)),)
        # For each metric, how the tiers of the rounds make its outcome.
        self.accumulators = [best_tier(len(tiers) + 1)]
        self.identity = {"pools": list(map(asdict, self.pools)), "tiers": list(tiers)}
        if parameters.prizes is not None:
            self._add_payout(parameters.prizes, parameters.price)
        elif parameters.price is not None:
            raise key_error("price", 'needs prizes too, such as prizes = { "7" = 1e6 }')
        self.params = preset | self.identity
        if parameters.rounds or self.rounds > 1:
            self.params["rounds"] = self.rounds
        if self.rounds > 1:
            self.identity["rounds"] = self.rounds
            payout = ", and its payout is the sum of its prizes" if parameters.prizes else ""
            self.notes = (f"A ticket plays {self.rounds} rounds. Its tier is its best{payout}.",)
        if rules.wins_with_matches_to_spare(self.pools, tiers, self.tier_of):
            # The tiers' names do not say this, and it changes the counts.
            self.identity["spare_matches_win"] = True
        self.headlines = _headlines(tiers[0], pays=parameters.prizes is not None)
        # Whatever is drawn in one round, each chance counts some of the possible tickets.
        tickets = prod(comb(pool.size, pool.pick) for pool in self.pools)
        self.cases = tickets if tickets <= _MOST_TICKETS and self.rounds == 1 else None
        self.pace(self.rounds * (1 + self.balls / 4))

    def _add_payout(self, prizes: dict[str, Fraction], price: Fraction | None) -> None:
        tiers = self.metrics[0].outcomes
        for tier in prizes:
            if tier not in tiers:
                raise key_error("prizes", f"{unknown('tier', tier, tiers)}")
        if price == 0:
            raise key_error("price", "must be above 0")
        paid = [prizes.get(tier, Fraction(0)) for tier in tiers]
        with at_key("rounds"):
            totals, accumulator = total_payout(paid, self.rounds)
        names = tuple(str(plain_number(total)) for total in totals)
        self.metrics += (Metric("payout", names, tuple(totals), price),)
        self.accumulators.append(accumulator)
        self.identity["prizes"] = {
            tier: plain_number(amount) for tier, amount in zip(tiers, paid, strict=True) if amount
        }
        if price is not None:
            self.identity["price"] = plain_number(price)

    def variants(self) -> Mapping[str, Setup]:
        if self.rounds == 1:
            return {}
        return {"rounds = 1": Lottery(self.parameters.model_copy(update={"rounds": 1}))}

    def count(self, stream: Stream, trials: int) -> list[int]:
        counts = self._count_states(stream, trials, self.accumulators)
        return [int(count) for row in counts for count in row]

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        if prod(self._shape) > _MOST_STATES:
            return from_records(self.metrics, trials, self.record(stream), groups)
        (table,) = self._count_states(stream, trials, [side_by_side(*self.accumulators)])
        return from_whole_table(self.metrics, trials, table.reshape(self._shape), groups)

    @property
    def _shape(self) -> list[int]:
        return [len(metric.outcomes) for metric in self.metrics]

    def _count_states(
        self, stream: Stream, trials: int, accumulators: list[Accumulator]
    ) -> list[NDArray[np.int64]]:
        from rollmill.games.lottery.kernel import Drum

        drum, tier_of = Drum(self.pools), np.array(self.tier_of, np.int16)
        if self.rounds > 1:
            counts = drum.play_rounds(stream, trials, self.rounds, tier_of, accumulators)
        else:
            by_result = drum.play(stream, trials)
            counts = [np.zeros(len(each.following), np.int64) for each in accumulators]
            for row, (start, following) in zip(counts, accumulators, strict=True):
                np.add.at(row, following[start, tier_of], by_result)
        return counts

    def record(self, stream: Stream) -> Iterator[Records]:
        from rollmill.games.lottery.kernel import Drum

        drum, rounds = Drum(self.pools), self.rounds
        blocks = blocks_to_record(rounds * len(drum.rows))
        while True:
            matched, results = drum.record(stream, blocks * rounds)
            # The kernel draws a block for each round in turn.
            matched = matched.reshape(blocks, rounds, BLOCK, self.balls).swapaxes(1, 2)
            tiers = np.take(self.tier_of, results).reshape(blocks, rounds, BLOCK).swapaxes(0, 1)
            shape = (rounds, self.balls) if rounds > 1 else (self.balls,)
            columns = {"matched": matched.reshape(-1, *shape)}
            for metric, (start, following) in zip(self.metrics, self.accumulators, strict=True):
                states = np.full(blocks * BLOCK, start)
                for won in tiers:
                    states = following[states, won.ravel()]
                columns[metric.name] = states
            yield columns

    def _tier_chances(self) -> list[Fraction]:
        tier_chances = [Fraction(0)] * len(self.metrics[0].outcomes)
        for result, tier in zip(rules.all_results(self.pools), self.tier_of, strict=True):
            tier_chances[tier] += result_chance(self.pools, result)
        return tier_chances

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        if prod(self._shape) > _MOST_STATES:
            return None
        chances = chances_after(self.rounds, side_by_side(*self.accumulators), self._tier_chances())
        return joint_chances(self.metrics, names, np.array(chances, object).reshape(self._shape))

    def exact(self) -> Exact:
        tier_chances = self._tier_chances()
        return {
            metric.name: chances_after(self.rounds, accumulator, tier_chances)
            for metric, accumulator in zip(self.metrics, self.accumulators, strict=True)
        }


def _usual_rounds(given: LotteryParameters) -> int:
    is_preset = given.pools is None or "preset" in given.model_fields_set
    return rules.PRESET_ROUNDS.get(given.preset, 1) if is_preset else 1


def _headlines(top_tier: str, pays: bool) -> tuple[Headline, ...]:
    return (
        Headline("any prize", "payout > 0" if pays else f"tier != {rules.NO_TIER}"),
        Headline("top tier", f'tier == "{top_tier}"'),
        *([Headline("mean payout", "mean(payout)")] if pays else []),
    )


def _pools_and_tiers(given: LotteryParameters) -> tuple[tuple[rules.Pool, ...], tuple[str, ...]]:
    if given.pools is None:
        pools, tiers = rules.PRESETS[given.preset]
        return pools, given.tiers or tuple(tiers.split())
    if "preset" in given.model_fields_set and given.pools != rules.PRESETS[given.preset][0]:
        raise ConfigError("give either preset or pools, not both")
    if given.tiers is None:
        raise key_error("pools", 'needs tiers too, such as tiers = ["6", "5", "4"]')
    return given.pools, given.tiers


GAME = Game(
    version=1,
    summary="The prize tier and payout of one lottery or keno ticket",
    parameters=LotteryParameters,
    prepare=lambda parameters, _: Lottery(parameters),
    benchmarks={"lotto-7-of-40": {}},
)
