"""Drawing cards and asking questions about them."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from rollmill._errors import ConfigError, at_key, key_error, located
from rollmill.games.cards.building import DeckBuilder
from rollmill.games.cards.deck import Deck, PlayingDeck
from rollmill.games.cards.events import Event, Number, Test, meaning, numbers_in, sets_in
from rollmill.games.cards.exact import CardCounter
from rollmill.games.cards.parameters import MOST_EVENTS, CardParameters, Typed
from rollmill.games.cards.parser import LARGEST_VALUE, EventParser
from rollmill.games.cards.program import build_program
from rollmill.games.joint_tables import JointTables
from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.model import COUNTED, Exact, Game, Headline, ListedSetup, Records
from rollmill.games.solutions import Distribution, JointDistribution, Solution
from rollmill.games.tallies import Counts
from rollmill.games.together import CountsTogether, Group, Together, from_records
from rollmill.parsing.names import quoted
from rollmill.sampling.blocks import BLOCK, blocks_to_record, plan_digits
from rollmill.sampling.streams import Stream

_TOO_MANY_WAYS = "too many ways to draw; ask about fewer sets, depths or cards, or raise --solve"
# The combinations of events that a row of bytes can number, and a row of 16 bits.
_MOST_IN_BYTES, _MOST_IN_A_ROW = 2**7 - 1, 2**15 - 2


class Cards(ListedSetup, CountsTogether):
    def __init__(self, parameters: CardParameters, folder: Path) -> None:
        builder = DeckBuilder(parameters, folder)
        self.deck, self.draw, self.replace = builder.deck, parameters.draw, parameters.replace
        typed = parameters.events
        if "events" not in parameters.model_fields_set:
            typed = _default_events(self.deck, typed)
        parser = EventParser(self.deck, self.draw)
        self.events: dict[str, Event] = {}
        for name, text in typed.items():
            with at_key("events"), located(quoted(name)):
                self.events[name] = parser.read(text)
        with at_key("given"):
            self.given = _read_condition(parser, parameters.given)
        asked = [*self.events.values(), *filter(None, [self.given])]
        builder.finish([cards for event in asked for cards in sets_in(event)])
        size = sum(self.deck.copies)
        if self.draw > size and not self.replace:
            raise key_error(
                "draw",
                f"cannot draw {self.draw} cards from {size}; draw fewer or set replace = true",
            )
        self.metrics = tuple(map(self._metric, self.events))
        self.headlines = _headlines(self.events)
        self.mentioned = parser.mentioned
        self.notes = tuple(dict.fromkeys([*builder.notes(), *parser.notes]))
        self.params = parameters.in_effect()
        if typed is not parameters.events:
            # They follow from the deck, and would fill the output's line of parameters.
            del self.params["events"]
        self.identity = {key: self.params[key] for key in ("deck", "decks", "draw", "replace")}
        self.identity |= builder.identity()
        self.identity["events"] = {name: meaning(e, self.draw) for name, e in self.events.items()}
        self.solver = CardCounter(self.deck, self.draw, self.replace, self.given)
        if self.given and parameters.given:
            self._set_condition(self.given, parameters.given)
        events = list(self.events.values())
        self.program = build_program(events, self.given, self.deck, self.draw, self.replace)
        self.plan = plan_digits([size if self.replace else size - k for k in range(self.draw)])
        work = self.draw * (3 + len(self.program.kinds)) + len(self.program.tables.steps)
        self.pace(work / 20 + len(self.events) / 4)

    def _metric(self, name: str) -> Metric:
        event = self.events[name]
        with at_key("events"), located(quoted(name)):
            self._check_size(event)
        metric = Metric.yes_no(name)
        if isinstance(event, Number):
            least, most = event.limits(self.deck, self.replace)
            metric = Metric.numeric(name, range(least, most + 1))
        return dataclasses.replace(metric, coined=True)

    def _check_size(self, event: Event) -> None:
        for number in numbers_in(event):
            least, most = number.limits(self.deck, self.replace)
            if max(-least, most, most - least) > LARGEST_VALUE:
                raise ConfigError(f"its values must stay within {LARGEST_VALUE:,}")

    def _set_condition(self, given: Test, typed: Typed) -> None:
        self.condition = typed if isinstance(typed, str) else f"first {', then '.join(typed)}"
        self.identity["given"] = meaning(given, self.draw)
        with at_key("given"):
            self._check_size(given)
        self._refuse_if_impossible(self.solver.condition(None))

    def _refuse_if_impossible(self, chance: Fraction | None) -> None:
        if chance == 0:
            problem = f"{quoted(self.condition)} can never hold with this deck and draw"
            raise key_error("given", f"{problem}, so no trial would count")

    def count(self, stream: Stream, trials: int) -> list[int]:
        from rollmill.games.cards.kernel import play

        return play(stream, trials, self.plan, self.program.tables, self.program.new_rows())

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        from rollmill.games.cards.kernel import play

        tables = JointTables(self.metrics, groups, _MOST_IN_BYTES)
        sizes = list(map(tables.size, tables.shared))
        if max(sizes) > _MOST_IN_A_ROW:
            return from_records(self.metrics, trials, self.record(stream), groups)
        strides = [tables.strides(names).tolist() for names in tables.shared]
        events = list(self.events.values())
        program = build_program(events, self.given, self.deck, self.draw, self.replace, strides)
        counts = play(stream, trials, self.plan, program.tables, program.new_rows())
        own, *filled = np.split(np.array(counts), len(counts) - np.cumsum(sizes[::-1])[::-1])
        return tables.together(Counts.in_order(self.metrics, trials, own.tolist()), filled)

    def record(self, stream: Stream) -> Iterator[Records]:
        from rollmill.games.cards.kernel import deal

        kinds, tables = self.program.kinds, self.program.tables._replace(named=self.draw)
        members = {
            f"in:{text}": np.array([kind <= cards for kind in kinds])
            for cards, text in self.mentioned.items()
            # A set can cancel out of every event, and then the kernel does not follow it.
            if all(kind <= cards or kind.isdisjoint(cards) for kind in kinds)
        }
        outputs = [*tables.outputs[:, 0], *([tables.given] if self.given else [])]
        kept, rows = np.array([*range(self.draw), *outputs]), self.program.new_rows()
        trials = BLOCK * blocks_to_record(self.draw * (1 + len(members)) + len(outputs))
        while True:
            dealt = deal(stream, trials, self.plan, tables, rows, kept)
            drawn = np.ascontiguousarray(dealt[: self.draw].T)
            columns = {name: member.take(drawn) for name, member in members.items()}
            columns.update(zip(self.events, dealt[self.draw :], strict=False))
            yield columns | ({COUNTED: dealt[-1] == 1} if self.given else {})

    def exact(self) -> Exact:
        solved = self.solve().distributions
        return {
            metric.name: [solved[metric.name].chances.get(o, Fraction(0)) for o in metric.outcomes]
            for metric in self.metrics
            if metric.name in solved
        }

    def solve(self) -> Solution:
        condition = self.solver.condition(self.allowance)
        self._refuse_if_impossible(condition)
        answers = self.solver.answers(self.events, condition, self.allowance) if condition else {}
        return Solution(
            {
                name: Distribution(
                    {outcome_name(value): p for value, p in answer.chances.items() if p},
                    cases=answer.hands,
                )
                for name, answer in answers.items()
            },
            condition=condition if self.given else None,
            obstacle=_TOO_MANY_WAYS if len(answers) < len(self.events) else None,
            gave_up=len(answers) < len(self.events),
        )

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        condition = self.solver.condition(self.allowance)
        events = [self.events[name] for name in names]
        chances = self.solver.together(events, condition, self.allowance) if condition else None
        if chances is None:
            return None
        return JointDistribution({tuple(map(outcome_name, row)): p for row, p in chances.items()})


def _default_events(deck: Deck, aces: dict[str, Typed]) -> dict[str, Typed]:
    """Count the groups if there are any, or else the aces, or else each name."""
    names = [*deck.groups]
    if not isinstance(deck, PlayingDeck):
        names += [f"group:{name}" for name in deck.sets if deck.find_own(name) is None]
    if not names and deck.find("ace") is not None:
        return aces
    names = names or deck.names
    events: dict[str, Typed] = {name.removeprefix("group:"): f"count({name!r})" for name in names}
    if len(events) > MOST_EVENTS or any(name.startswith("in:") for name in events):
        example = quoted(f"count({deck.names[0]!r}) >= 1")
        raise key_error("deck", f"say what to count, as in events = {{ found = {example} }}")
    return dict(sorted(events.items()))


def _headlines(events: dict[str, Event]) -> tuple[Headline, ...]:
    """Every event gets a figure, and a plain count also the chance of at least one."""
    # A question could misread any other name.
    if not all(re.fullmatch(r"[^\W\d](?:\w'|[\w ,/-]){0,200}", name) for name in events):
        return ()
    questions = []
    for name, event in events.items():
        questions.append(f"mean({name})" if isinstance(event, Number) else name)
        if isinstance(event, Number) and event.is_plain_count:
            questions.append(f"{name} >= 1")
    return tuple(Headline(question, question) for question in questions)


def _read_condition(parser: EventParser, typed: Typed | None) -> Test | None:
    if typed is None:
        return None
    event = parser.read(typed)
    if isinstance(event, Number):
        raise ConfigError(f"expected a condition, such as {quoted(f'{typed} >= 1')}, not a number")
    return event


GAME = Game(
    version=1,
    summary="Counts, conditions and ordered chains in a draw of cards",
    parameters=CardParameters,
    prepare=Cards,
    benchmarks={
        "aces-in-5": {},
        "cards-three-way": {
            "events": {"mix": "count(ace) >= 1 and count(hearts) >= 2 and count(face) == 1"}
        },
        "cards-given": {
            "deck": {"land": 24, "other": 36},
            "draw": 9,
            "given": "count(land, first=7) >= 2",
            "events": {"third-land": "count(land) >= 3"},
        },
    },
)
