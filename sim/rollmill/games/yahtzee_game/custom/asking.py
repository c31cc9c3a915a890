"""Asking a strategy: in compiled code, and in Python wherever that bails out or finds a fault."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.context import UntranslatableError
from rollmill.compiler.ir import Exit
from rollmill.games.yahtzee_game.custom.compiling import CompiledStrategy
from rollmill.games.yahtzee_game.custom.prelude.questions import ILLEGAL, KEEP_ROW, Form, ask
from rollmill.games.yahtzee_game.positions import (
    ARRIVAL_HAND,
    ARRIVAL_KEEP,
    HAND_COUNT,
    KEEP_COUNT,
    KEEPS,
)
from rollmill.games.yahtzee_game.rows import ARRIVAL_ROW, HAND_ROW
from rollmill.games.yahtzee_game.rules import HANDS, ROLLS, Rules
from rollmill.games.yahtzee_game.scoring import (
    BOX_ROOM,
    Scoring,
    is_joker,
    legal_boxes,
    open_boxes,
    scoring_of,
)
from rollmill.sampling.compiler import kernel
from rollmill.usercode.failures import Place, staying_put
from rollmill.usercode.fingerprint import Fingerprint

# The first rolls that are asked both ways, as a check on the compiler.
_COMPARED = 6
# After so many rolls in Python, its author is told which line is slow.
_NOTED_AFTER = 500
_MOST_COMPILED = 16
# By a hash of the functions and all that they read: machine code, or why there is none.
_compiled: dict[object, CompiledStrategy | Exit] = {}
_log = logging.getLogger("rollmill")


class StrategyFunctions:
    """A strategy's two functions. They are compiled once for all of a sweep's cells and rules."""

    def __init__(self, keep: Callable[..., Any], box: Callable[..., Any]) -> None:
        self.keep, self.box = _checked("keep", keep), _checked("box", box)
        # The fingerprint knows the functions of an installed package by name alone.
        key = self.fingerprint().digest, self.keep.__code__, self.box.__code__
        if key not in _compiled:
            if len(_compiled) >= _MOST_COMPILED:
                del _compiled[next(iter(_compiled))]
            _compiled[key] = self._compile()
        self.compiled = _compiled[key]

    @property
    def place(self) -> Place:
        return Place(self.keep.__code__.co_filename, self.keep.__code__.co_firstlineno)

    def fingerprint(self) -> Fingerprint:
        return Fingerprint({"keep": self.keep, "box": self.box})

    def _compile(self) -> CompiledStrategy | Exit:
        try:
            with staying_put():
                return CompiledStrategy(self.keep, self.box, vars(_blank_form()), self.place)
        except UntranslatableError as error:
            return error.exit
        except Exception:
            # A fault of the compiler's must not keep a strategy from being played.
            _log.debug("compiling failed", exc_info=True)
            return Exit(self.place, "starts a function that the compiler failed on")


class Asker:
    """Fills in one form, again and again."""

    def __init__(self, functions: StrategyFunctions, rules: Rules) -> None:
        self._functions, self._scoring, self.form = functions, scoring_of(rules), _blank_form()
        arrays, compiled = list(vars(self.form).values()), functions.compiled
        self._in_python = Form(*(array.data for array in arrays))
        self._ask_compiled = (
            (lambda *_: compiled) if isinstance(compiled, Exit) else compiled.filling(arrays)
        )
        self._card, self._left_to_compare, self._bails = -1, _COMPARED, 0
        self._agreed = set() if isinstance(compiled, Exit) else compiled.agreed
        self._untouched = functions.fingerprint()

    def ask(self, card: int, upper: int, roll: int, times: int) -> int:
        """Fill in the moves of one roll, and return what was found. The strategy may raise."""
        scoring, functions = self._scoring, self._functions
        if card != self._card:
            self._card = card
            _describe_card(scoring, card, self.form.legal, self.form.points)
        bonus = scoring.yahtzee_bonus if card & scoring.earns_bonus else 0
        numbers = ~card & (1 << scoring.boxes) - 1, upper, bonus, ROLLS - 1 - roll
        self._clear_moves()
        compiled, unchecked = self._ask_compiled(*numbers), None
        if isinstance(compiled, Exit):
            self._note(compiled)
        else:
            unchecked = self._question_to_compare(numbers)
            if compiled < ILLEGAL and not unchecked:
                return compiled
        moves = self._moves()
        self._clear_moves()
        with staying_put():
            found = ask(functions.keep, functions.box, max(2, times), self._in_python, *numbers)
        if unchecked and (compiled, moves) == (found, self._moves()):
            self._agreed.add(unchecked)
        elif unchecked:
            exit = Exit(functions.place, "starts a function that played otherwise when compiled")
            self._ask_compiled = lambda *_: exit
        return found

    def _question_to_compare(self, numbers: tuple[int, ...]) -> bytes | None:
        """Return a hash of an early question, unless another cell has compared it already."""
        if not self._left_to_compare:
            return None
        self._left_to_compare -= 1
        form = self.form
        given = np.array(numbers), form.kept, form.shown, form.legal, form.points
        question = hashlib.sha256(b"".join(each.tobytes() for each in given)).digest()
        return None if question in self._agreed else question

    def _clear_moves(self) -> None:
        self.form.by_hand[:HAND_COUNT] = -1
        self.form.by_arrival.fill(-1)

    def check_untouched(self) -> None:
        """Positions are not asked in the order of any game, so a memory of them would mislead."""
        before, now = self._untouched.variables, self._functions.fingerprint().variables
        for (name, place), value in now.items():
            if before.get((name, place)) != value:
                raise RefusedStrategyError(
                    f"it changes {name}{f' ({place})' if place else ''}, but a move may depend "
                    "only on turn and card; to remember results, use functools.cache"
                )

    def _moves(self) -> bytes:
        return bytes(self.form.by_hand) + bytes(self.form.by_arrival)

    def _note(self, exit: Exit) -> None:
        if exit.reason == SET_ORDER:
            raise RefusedStrategyError(f"{exit.place.quoted()} {SET_ORDER}; loop over sorted(...)")
        self._bails += 1
        if self._bails == _NOTED_AFTER:
            self.check_untouched()
            slow = "The strategy is asked in plain Python, which is about 100 times slower"
            _log.warning("%s: %s %s.", slow, exit.place.quoted(), exit.reason)


class RefusedStrategyError(ConfigError):
    """A fault of the whole strategy's, and not of its answer in one position."""


def _checked(name: str, function: Callable[..., Any]) -> Any:
    plain = getattr(function, "py_func", function)
    if not isinstance(plain, FunctionType | MethodType):
        raise ConfigError(f"{name} must be a function made with def or lambda")
    try:
        inspect.signature(plain).bind("turn", "card")
    except TypeError:
        raise ConfigError(f"{name} must take two arguments: def {name}(turn, card)") from None
    if inspect.isgeneratorfunction(plain):
        raise ConfigError(f"{name} must return its answer, not yield it")
    return plain


def _blank_form() -> Form:
    by_hand = np.argsort(ARRIVAL_HAND, kind="stable").astype(np.int64)
    keeps = [(len(keep), *keep, *[0] * KEEP_ROW)[:KEEP_ROW] for keep in KEEPS]
    return Form(
        kept=np.zeros(KEEP_COUNT, np.bool_),
        shown=np.ones(HAND_COUNT, np.bool_),
        legal=np.zeros(HAND_COUNT, np.int64),
        points=np.zeros(HAND_COUNT * BOX_ROOM, np.int8),
        by_hand=np.zeros(HAND_ROW, np.int8),
        by_arrival=np.full(ARRIVAL_ROW, -1, np.int8),
        asked=np.zeros(2, np.int64),
        hands=np.array(HANDS, np.int8).ravel(),
        keeps=np.array(keeps, np.int8).ravel(),
        arrivals=by_hand,
        arrival_keeps=ARRIVAL_KEEP[by_hand].astype(np.int64),
        starts=np.searchsorted(ARRIVAL_HAND[by_hand], np.arange(HAND_COUNT + 1)).astype(np.int64),
    )


@kernel
def _describe_card(
    scoring: Scoring, card: int, legal: NDArray[np.int64], points: NDArray[np.int8]
) -> None:
    unfilled = open_boxes(scoring, card)
    for hand in range(HAND_COUNT):
        legal[hand] = legal_boxes(scoring, card, hand)
        joker = is_joker(card, hand)
        for box in range(BOX_ROOM):
            points[hand * BOX_ROOM + box] = scoring.points[joker, hand, box] * (unfilled >> box & 1)
