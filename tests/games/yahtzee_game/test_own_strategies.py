import pickle
import random
import shutil
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest

from games.yahtzee_game.scorecard import (
    LOWER,
    UPPER,
    Scorecard,
    assert_simulation_agrees,
    by_metric,
    exact_chances,
    exact_mean,
    prepare,
    recorded_games,
    stream,
    turns_of,
)
from rollmill._errors import ConfigError
from rollmill._paths import bundled
from rollmill.games.yahtzee_game.custom import asking, tabulating
from rollmill.games.yahtzee_game.custom.prelude import chase
from rollmill.games.yahtzee_game.rules import RULES
from rollmill.usercode.loading import load_file


def keep_nothing(turn, card):
    return []


def first_box(turn, card):
    return card.legal[0]


def own(keep=keep_nothing, box=first_box, **parameters):
    return prepare(strategy=SimpleNamespace(keep=keep, box=box), **parameters)


def assert_plays_as_in_python(setup, keep, box, games):
    for game in recorded_games(setup)[:games]:
        sheet = Scorecard(setup.params["rules"], dict(setup.params.get("filled", {})))
        for dice, held, written in turns_of(game):
            for roll, shown in enumerate(dice):
                if not shown:
                    continue
                before = held[roll - 1] if roll else []
                turn = SimpleNamespace(dice=tuple(shown), held=before, rolls_left=2 - roll, sides=6)
                pays = {name: sheet.pays(shown, name) for name in sheet.open}
                card = SimpleNamespace(
                    open=sheet.open,
                    legal=sheet.legal(shown),
                    pays=dict.fromkeys(sheet.written, 0) | pays,
                    upper_total=min(sheet.upper_total, 63),
                    yahtzee_bonus=sheet.bonus([1] * 5),
                )
                if roll < 2:
                    assert sorted(keep(turn, card)) == held[roll]
            assert box(turn, card) == written
            sheet.write(dice[2], written)


def test_the_example_plays_as_in_python_and_travels_without_its_file(tmp_path):
    file = tmp_path / "mine.py"
    shutil.copy(bundled("strategies") / "yahtzee_game.py", file)
    pickled, example = pickle.dumps(prepare(tmp_path, strategy="mine.py")), load_file(file)
    file.unlink()
    assert len(pickled) < 500_000
    assert example.__name__.encode() not in pickled
    assert_plays_as_in_python(pickle.loads(pickled), example.keep, example.box, games=300)


def test_a_strategy_may_use_all_that_it_sees(rolls_in_python):
    def keep(turn, card):
        if turn.rolls_left == 2:
            return turn.dice[:2] if card.upper_total % 2 else [turn.dice[4]]
        if card.yahtzee_bonus:
            return range(turn.dice[0], turn.dice[0] + 1)
        if turn.held[0] == turn.sides:
            return np.array(turn.held)
        return [] if turn.dice[2] == 1 else [die for die in turn.dice if die == turn.dice[2]]

    def box(turn, card):
        if "yahtzee" in card.open and card.pays["yahtzee"]:
            return "yahtzee"
        return card.legal[-1] if len(turn.held) > 2 and len(card.open) < 9 else card.legal[0]

    setup = own(keep, box)
    assert rolls_in_python == []
    assert_plays_as_in_python(setup, keep, box, games=500)
    scores = setup.metrics[0].values
    simulated = np.dot(setup.count(stream(), 10**6)[: len(scores)], scores) / 10**6
    assert simulated == pytest.approx(exact_mean(setup), abs=0.15)


def test_one_roll_in_card_order_has_the_odds_of_five_dice():
    def box(turn, card):
        # Illegal on cards that this strategy never reaches.
        return 13 - len(card.open)

    setup = own(box=box, rules="plain")
    assert exact_mean(setup, "box:fours") == pytest.approx(4 * 5 / 6)
    assert exact_chances(setup, "box:small-straight")[30] == pytest.approx(1200 / 7776)
    # Of 7776 rolls, 300, 1200, 240 and 6 fill the fixed-score boxes, and one tops each other box.
    best = 300 * 1200 * 240 * 6 / 7776**13
    assert exact_chances(setup, "score")[375] == pytest.approx(best, rel=1e-12, abs=0)


def test_a_strategy_goes_on_from_positions_that_it_would_never_reach():
    def keep(turn, card):
        # It never holds three dice itself.
        return turn.held if len(turn.held) == 3 else turn.dice[3:]

    def box(turn, card):
        return card.legal[-1] if len(turn.held) == 3 or card.upper_total % 2 else card.legal[0]

    filled = dict.fromkeys([*UPPER[2:], *LOWER[:5]], 0) | {"threes": 9}
    start = {"filled": filled, "showing": 23446}
    for rolls_left in 0, 1, 2:
        setup = own(keep, box, **start, rolls_left=rolls_left)
        assert_plays_as_in_python(setup, keep, box, games=200)
        assert_simulation_agrees(setup, 20_000)
    forced = own(keep, box, **start, move="keep 2 3 4")
    assert {(*game["held"][0][1], game["boxes"][0]) for game in recorded_games(forced)} == {
        (2, 3, 4, "chance")
    }
    worths = own(keep, box, **start).advise().worths
    # The chance box gets 2 + 3 + 4 and two more dice.
    assert exact_mean(forced, "box:chance") == pytest.approx(16)
    for move in "keep 2 3 4", "keep 4 6", "keep none", "score yahtzee":
        assert worths[move] == pytest.approx(exact_mean(own(keep, box, **start, move=move)))


LAST_BOX = {"filled": dict.fromkeys([*UPPER, *LOWER[:-1]], 0), "showing": 23446}


def test_a_game_that_ends_with_its_first_move_has_an_empty_table():
    setup = pickle.loads(pickle.dumps(own(**LAST_BOX, move="score chance")))
    assert exact_mean(setup) == 19
    assert by_metric(setup, setup.count(stream(), 5))["score"][19 - 5] == 5


def test_machine_code_that_errs_is_caught_in_every_cell(monkeypatch):
    def keep(turn, card):
        return [die for die in turn.dice if die == 2]

    def keep_all(turn, card):
        return turn.dice

    cells = [LAST_BOX | {"move": move} for move in ("keep 6", "keep 6", "keep 4 4")]
    expected = [own(keep, **cell).identity for cell in cells]
    wrong = asking.StrategyFunctions(keep_all, first_box).compiled
    monkeypatch.setattr(asking, "_compiled", {})
    monkeypatch.setattr(asking.StrategyFunctions, "_compile", lambda _: wrong)
    assert [own(keep, **cell).identity for cell in cells] == expected


def test_cells_do_not_ask_python_what_another_has_asked(monkeypatch):
    own(**LAST_BOX, move="keep 6")
    asked, ask = [], asking.ask
    monkeypatch.setattr(asking, "ask", lambda *question: asked.append(question) or ask(*question))
    own(**LAST_BOX, move="keep 6")
    assert not asked
    own(**LAST_BOX, move="keep 3 4 6")
    assert len(asked) == 1


class Collector:
    def __init__(self, least):
        self.least = least

    def wanted(self, die):
        return die >= self.least

    def keep(self, turn, card):
        return [die for die in turn.dice if self.wanted(die)]

    def box(self, turn, card):
        return card.legal[0]


def test_identity_is_what_a_strategy_does(rolls_in_python):
    faces = [5, 6]

    def wanted(die):
        return die in faces

    def keep(turn, card):
        if len(turn.held) > 5 or card.upper_total > 63:
            return []
        return [die for die in turn.dice[::-1] if wanted(die)]

    identity = prepare(strategy=Collector(5)).identity
    assert own(keep, lambda turn, card: card.legal[0]).identity == identity
    faces.append(4)
    assert own(keep).identity != identity
    assert rolls_in_python == []


def test_a_copy_of_chase_is_chase_under_all_rules():
    for rules in RULES:
        copy = own(chase.keep, chase.box, rules=rules)
        assert copy.identity == prepare(rules=rules, strategy="chase").identity


def forgets_to_return(turn, card):
    if turn.dice[0] == 1:
        return turn.dice
    return None


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        (
            {"keep": lambda turn, card: [6]},
            r"at dice=\(1, 1, 1, 1, 1\), held=\(\), rolls_left=2, upper_total=0, open=\(ones, .*"
            r"keep returned \[6\], which are not all among the dice",
        ),
        ({"keep": lambda turn, card: [0, 1]}, "a number outside 1 to 6"),
        ({"keep": lambda turn, card: [die > 3 for die in turn.dice]}, "of whole numbers"),
        ({"keep": forgets_to_return}, r"dice=\(2, 2, 2, 2, 2\).*keep returned None"),
        ({"keep": lambda turn, card: [np.array(turn.dice)[5]]}, "keep raised IndexError"),
        ({"keep": lambda turn, card: [1][: random.random() < 0.5]}, "must not be random"),
        ({"box": lambda turn, card: "chance"}, 'box returned "chance", which is already filled'),
        ({"box": lambda turn, card: "pair"}, "a box that the official rules do not have"),
        ({"box": lambda turn, card: card.pays["full_house"]}, "there is no such box"),
        ({"box": lambda turn, card: card.open[-1]}, "which the joker rule forbids"),
        ({"box": lambda turn: UPPER[0]}, r"two arguments: def box\(turn, card\)"),
        ({"box": None}, r"add def box\(turn, card\)"),
    ],
)
def test_a_bad_strategy_is_refused_with_the_reason(functions, message):
    with pytest.raises(ConfigError, match=message):
        own(**functions)


# Four boxes are left, so that asking in Python takes no time.
LATE = {"filled": dict.fromkeys([*UPPER, *LOWER[:3]], 0)}


@pytest.fixture
def rolls_in_python(monkeypatch):
    """Count the rolls that Python is asked about, apart from the first few that it checks."""
    reasons = []
    note = asking.Asker._note
    monkeypatch.setattr(
        asking.Asker, "_note", lambda self, exit: reasons.append(exit.reason) or note(self, exit)
    )
    return reasons


def test_arithmetic_means_what_it_does_in_python(rolls_in_python):
    def box(turn, card):
        best, best_worth = card.legal[0], -1.0
        for name in card.legal:
            worth = card.pays[name] * 2 ** (turn.rolls_left - 1)
            if worth > best_worth:
                best, best_worth = name, worth
        return best

    # Halving every worth changes no choice. Were 2 ** -1 taken for 0, the mean would be 45.9.
    halved = own(lambda turn, card: turn.dice, box)
    assert halved.identity == own(lambda turn, card: turn.dice, chase.box).identity
    assert exact_mean(halved) == pytest.approx(111.166, abs=0.001)
    assert rolls_in_python == []


def test_a_helper_that_was_given_to_numba_is_compiled_as_the_python_that_it_is(rolls_in_python):
    from numba import njit

    halve = njit(lambda pays: pays * 2**-1)

    def box(turn, card):
        return max(card.legal, key=lambda name: halve(card.pays[name]))

    halved = own(lambda turn, card: turn.dice, box)
    assert halved.identity == own(lambda turn, card: turn.dice, chase.box).identity
    assert rolls_in_python == []


WORTH = {"chance": -10, "yahtzee": 5}


def test_ordinary_python_is_compiled(rolls_in_python):
    def keep(turn, card):
        face, _ = Counter(turn.dice).most_common(1)[0]
        if any("straight" in name for name in card.open) and len(set(turn.dice)) > 3:
            return sorted(set(turn.dice))
        return tuple(die for die in turn.dice if die == face)

    def box(turn, card):
        return max(card.legal[::-1], key=lambda name: card.pays[name] + WORTH.get(name, 0))

    assert_plays_as_in_python(own(keep, box, **LATE), keep, box, games=200)
    assert rolls_in_python == []


def test_what_is_not_compiled_is_asked_in_python_with_a_note(monkeypatch, caplog):
    def keep(turn, card):
        return [die for die in turn.dice if Decimal(die) > 4 and 12 in card.open]

    monkeypatch.setattr(asking, "_NOTED_AFTER", 3)
    twin = own(lambda turn, card: [d for d in turn.dice if d > 4 and 12 in card.open], **LATE)
    assert "plain Python" not in caplog.text
    assert own(keep, **LATE).identity == twin.identity
    assert (
        "plain Python, which is about 100 times slower: test_own_strategies.py, line" in caplog.text
    )


def test_a_strategy_that_remembers_earlier_questions_is_refused():
    seen = []

    def box(turn, card):
        seen.append(1)
        return card.legal[0]

    with pytest.raises(ConfigError, match=r"it changes seen .* may depend only on turn and card"):
        own(box=box, **LATE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return turn.die", r"raised AttributeError: .* 'die' \(mine.py, line 2\)"),
        ("return nothing", r"'nothing' is not defined \(mine.py, line 2\)"),
        ("return [len(x) for x in {'a', 'bb'}][:turn.rolls_left]", "line 2 .* order of a set"),
    ],
)
def test_a_mistake_in_a_helper_is_refused_with_its_line(tmp_path, line, message):
    (tmp_path / "mine.py").write_text(
        f"def helper(turn):\n    {line}\n"
        "def keep(turn, card):\n    return helper(turn)\n"
        "def box(turn, card):\n    return card.legal[0]\n"
    )
    with pytest.raises(ConfigError, match=message):
        prepare(tmp_path, strategy="mine.py")


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ("optimum", 'Did you mean "optimal"'),
        ("mine.py:keep", 'name the file alone, as in "mine.py"'),
        ("missing.py", "cannot read"),
        (keep_nothing, "a module or object with both"),
    ],
)
def test_a_strategy_that_cannot_be_found_is_refused(strategy, message):
    with pytest.raises(ConfigError, match=message):
        prepare(strategy=strategy)


def test_a_table_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(tabulating, "MOST_BYTES", 5000)
    with pytest.raises(ConfigError, match="passes the limit"):
        own()
