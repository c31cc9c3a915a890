"""A module that takes LLVM too long is optimised less, and still plays the same trials."""

import pytest

from games.own.playing import both_ways
from rollmill.compiler.llvm import budget
from rollmill.sampling.internals import machine_code


def shuffle_and_count(chance):
    pack = chance.shuffled(range(20))
    return sum(card > place for place, card in enumerate(pack)) + sum(chance.dice(3))


@pytest.mark.parametrize(("seconds", "efforts_here"), [(0, [machine_code.LEAST_EFFORT]), (60, [])])
def test_a_large_module_is_optimised_elsewhere_until_time_is_up(monkeypatch, seconds, efforts_here):
    efforts, make_machine = [], machine_code._machine
    monkeypatch.setattr(budget, "_SMALL_LINES", 0)
    monkeypatch.setattr(budget, "_SECONDS", seconds)
    monkeypatch.setattr(budget, "cached_code", lambda *_: None)
    monkeypatch.setattr(machine_code, "_machine", lambda n: efforts.append(n) or make_machine(n))
    assert both_ways(shuffle_and_count, 200) == {}
    # The last is for loading the code.
    assert efforts[:-1] == efforts_here
