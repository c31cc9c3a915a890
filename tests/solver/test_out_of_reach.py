"""Where the solver must say that it does not know."""

import gc
import itertools
import random

import numpy as np
import pytest

import rollmill
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Allowance, Budget

HISTORY = []
BOARD = {"visits": [0]}


def solved(play, **arguments):
    return solve_function(play, arguments, Budget(Allowance(seconds=0.1)))


def remember(face):
    HISTORY.append(face)


class Table:
    rounds = 0


def keeps_a_list(chance):
    HISTORY.append(chance.die())
    return len(HISTORY)


def keeps_a_list_through_a_helper(chance):
    remember(chance.die())
    return len(HISTORY)


def keeps_a_count_through_another_name(chance):
    visits = BOARD["visits"]
    visits[0] += 1
    return BOARD["visits"][0] + chance.die()


def keeps_a_count_in_a_class(chance):
    Table.rounds += chance.die()
    return Table.rounds


def keeps_a_default(chance, seen=[]):  # noqa: B006
    seen.append(chance.die())
    return len(seen)


@pytest.mark.parametrize(
    "play",
    [
        keeps_a_list,
        keeps_a_list_through_a_helper,
        keeps_a_count_through_another_name,
        keeps_a_count_in_a_class,
        keeps_a_default,
    ],
)
def test_state_between_trials_gets_no_answer_and_is_left_untouched(play):
    solution = solved(play)
    assert not solution.distributions
    assert "outlasts the trial" in solution.obstacle
    assert (HISTORY, BOARD, Table.rounds) == ([], {"visits": [0]}, 0)
    assert keeps_a_default.__defaults__ == ([],)


def never_ends(chance):
    while chance.die() < 7:
        pass
    return 1


def counts_for_ever(chance):
    return sum(itertools.count(chance.die()))


def wanders_off(chance):
    place = 1
    while place:
        place += chance.choice([-1, 1])
    return True


def forgets_to_return(chance):
    if chance.die() < 6:
        return 1
    return None


def varies_its_metrics(chance):
    return {"a": 1} if chance.coin() else {"b": 1}


def takes_any_of_a_set(chance):
    faces = {chance.die(2) * 8 for _ in range(3)}
    return next(iter(faces))


def opens_a_file(chance):
    if chance.die() == 6:
        with open(__file__) as file:  # noqa: PTH123
            return len(file.read())
    return 0


def asks_whether_equal_tuples_are_one(chance):
    mine, yours = (chance.die(1), 0), (chance.die(1), 0)
    return (mine if chance.coin() else yours) is mine


def takes_from_a_set_that_has_lost_a_large_item(chance):
    seen = {9}
    seen.add(chance.die(1))
    seen.add(chance.die(1) + 1)
    seen.remove(9)
    return next(iter(seen))


@pytest.mark.parametrize(
    ("play", "obstacle"),
    [
        (never_ends, "may never end"),
        (counts_for_ever, "too many states"),
        (wanders_off, "too many states"),
        (forgets_to_return, "without returning anything"),
        (varies_its_metrics, "only some trials"),
        (takes_any_of_a_set, "order of a set"),
        (opens_a_file, "uses with"),
        (asks_whether_equal_tuples_are_one, "are one object"),
        (takes_from_a_set_that_has_lost_a_large_item, "order of a set"),
        (lambda chance: chance.uniform() < 0.5, "real number"),
        (lambda chance: random.random() < chance.die(), "uses random"),
        (lambda chance: np.random.randint(6) < chance.die(), "uses randint"),
        (lambda chance: [1, 2][chance.die(2)], "can raise IndexError"),
        (lambda chance: chance.deck([]).draw(), "can raise IndexError"),
        (lambda chance: chance.die(2.5), "can raise TypeError"),
        (lambda chance: chance.dice(-1)[0], "can raise ValueError"),
        (lambda chance: chance.coin(1.5), "can raise ValueError"),
        (lambda chance: chance.die() * float("nan"), "returned NaN"),
        (lambda chance: chance.given(chance.die() > 6) or 1, "no trial is counted"),
        (lambda chance: chance.die(10**9) < 5, "too many states"),
        (lambda chance: chance.die() ** 10**10 % 7, "too large"),
    ],
)
def test_what_cannot_be_followed_is_named(play, obstacle):
    solution = solved(play)
    assert not solution.distributions
    assert obstacle in solution.obstacle


TEXTS = {"a", "b", "c"}


@pytest.mark.parametrize(
    "play",
    [
        lambda chance: chance.choice(list({"a", "b", "c", "d", "e"})[:2]),
        lambda chance: next(iter(TEXTS)) * chance.die(),
        lambda chance: "".join(frozenset("abc"[: chance.die(3)])),
        lambda chance: "".join({"a": 1, "b": 2}.keys() & {"a", "b"}),
        lambda chance: max(set("abc"[: chance.die(3)]), key=len),
        lambda chance: sum(ord(text) / 10 for text in TEXTS),
        lambda chance: chance.choice(list(TEXTS), [1, 2, 3]),
    ],
)
def test_the_order_of_a_set_of_text_is_not_relied_on_where_it_may_differ(play, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert "order of a set" in solved(play).obstacle


TABLE = [0] * 999


def looks_up_what_it_never_uses(chance):
    x = chance.die(1000)
    _bonus = TABLE[x - 1]
    return {"high": x > 500, "other": chance.coin()}


def test_an_error_is_reported_with_its_line_though_no_metric_depends_on_it():
    line = looks_up_what_it_never_uses.__code__.co_firstlineno + 2
    assert not solved(looks_up_what_it_never_uses).distributions
    with pytest.raises(rollmill.ConfigError, match=f"IndexError: list index .*line {line}"):
        rollmill.exact(looks_up_what_it_never_uses)


def test_a_metric_beyond_reach_leaves_the_others():
    def play(chance):
        return {"huge": chance.die(10**9) % 7, "small": chance.die(2)}

    budget = Budget()
    solution = solve_function(play, {}, budget)
    assert list(solution.distributions) == ["small"]
    assert solution.obstacle.startswith("too many states")
    assert budget.spent < 5000


def test_a_metric_that_fills_the_memory_leaves_the_others(monkeypatch):
    def play(chance):
        return {"huge": chance.die(10**5) * 3, "small": chance.die(30)}

    # Each step takes a kilobyte, of which the process gives none back.
    monkeypatch.setattr(Budget, "_resident", lambda budget: 1000 * budget.spent)
    monkeypatch.setattr(gc, "collect", lambda: None)
    solution = solve_function(play, {}, Budget(Allowance(memory=2 * 10**8)))
    assert list(solution.distributions) == ["small"]
    assert "memory ran out" in solution.obstacle


def keeps_its_history(chance):
    history = []
    for _ in range(40):
        history.append(chance.die())
    return len(str(history).split("1, 2"))


def wanders_for_long(chance):
    place = 20
    while 0 < place < 40:
        place += chance.choice([-1, 1])
        place += chance.die(10**6) == 0
    return place


@pytest.mark.parametrize(
    ("play", "words"),
    [
        (keeps_its_history, ("`history` takes", "a larger --solve is unlikely to help")),
        (lambda chance: chance.die(2 * 10**6) % 7, ("2,000,000 or more ways", "is likely to do")),
        (wanders_for_long, ("the draw at test_out_of_reach.py", "at the least")),
    ],
)
def test_giving_up_names_the_cause_and_what_more_time_would_do(play, words):
    assert all(part in solved(play).obstacle for part in words)


def test_solving_ends_when_asked():
    polls = itertools.count()
    budget = Budget(stopped=lambda: next(polls) > 20)
    assert solve_function(wanders_off, {}, budget).obstacle == "it was stopped"
    assert next(polls) == 22


def heads_in_a_row(chance):
    heads = 0
    while chance.coin():
        heads += 1
    return heads


def doubles_its_pot(chance):
    pot = 2
    while chance.coin():
        pot *= 2
    return pot


def adds_its_pot_to_itself(chance):
    pot = 1
    for _ in range(heads_in_a_row(chance) - 100):
        pot = pot + pot
    return pot


@pytest.mark.parametrize(
    "play",
    [
        doubles_its_pot,
        adds_its_pot_to_itself,
        lambda chance: 2 ** heads_in_a_row(chance),
        lambda chance: 1 << max(0, heads_in_a_row(chance) - 200),
        lambda chance: 1e100 if heads_in_a_row(chance) > 100 else 1,
    ],
)
def test_a_tail_that_may_carry_the_mean_leaves_chances_but_no_mean(play):
    distribution = solved(play).distributions["result"]
    assert distribution.moments == 0
    assert 0 < distribution.dropped < 1e-18
    assert sum(distribution.chances.values()) == pytest.approx(1)


def test_a_tail_that_grows_slowly_leaves_the_mean():
    distribution = solved(lambda chance: 3 * heads_in_a_row(chance) ** 2).distributions["result"]
    assert distribution.moments == 2
    assert sum(int(name) * p for name, p in distribution.chances.items()) == pytest.approx(9)
