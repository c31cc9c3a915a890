import datetime
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollmill import ConfigError
from rollmill.config.files import bundled_configs
from rollmill.config.plans import read_plan
from rollmill.games import find_game

TWO = {
    "trials": 100,
    "experiment": [
        {"game": "yahtzee-turn", "trials": 50, "sweep": {"rolls": [1, 2], "dice": [2, 3, 4]}},
        {"game": "poker"},
    ],
}


def test_a_sweep_makes_every_combination():
    entries = read_plan(TWO).entries
    assert [tuple(entry.swept.values()) for entry in entries] == [
        *((rolls, dice) for rolls in (1, 2) for dice in (2, 3, 4)),
        (),
    ]
    assert [entry.trials for entry in entries] == [50] * 6 + [100]
    assert len({entry.cell.id for entry in entries}) == 7


def test_flags_and_settings_override_the_file():
    plan = read_plan(TWO, {"trials": "1k"}, {"Rolls": 5, "cards": 7})
    assert {entry.trials for entry in plan.entries} == {1000}
    assert [entry.params.get("rolls") for entry in plan.entries] == [5, 5, 5, None]
    assert plan.entries[-1].params["cards"] == 7
    assert [e.cell.id for e in read_plan(plan.config).entries] == [e.cell.id for e in plan.entries]


def test_a_setting_that_no_experiment_has_is_an_error():
    with pytest.raises(ConfigError, match='Did you mean "cards"'):
        read_plan(TWO, {}, {"card": 7})
    with pytest.raises(ConfigError, match="use --trials"):
        read_plan(TWO, {}, {"trials": 7})


def test_the_default_trials_apply_only_without_a_budget():
    trials = [
        read_plan("poker", flags).entries[0].trials
        for flags in ({}, {"time": "1s"}, {"precision": 0.1})
    ]
    assert trials == [10**8, None, None]


def test_a_default_spelt_out_is_the_same_cell():
    plain = read_plan("yahtzee-turn", {}, {"strategy": "target"})
    spelt = read_plan("yahtzee-turn", {}, {"strategy": "target", "face": 6, "dice": "5"})
    assert plain.entries[0].cell.id == spelt.entries[0].cell.id


@pytest.mark.parametrize(
    ("game", "settings_", "limit"),
    [
        ("thumbs", {"sweep": {"players": range(1, 1000), "fingers": range(1, 100)}}, "50,000"),
        ("yahtzee-turn", {"dice": 100, "sides": 100}, "50,000"),
        ("yahtzee-turn", {"dice": 15}, "held and thrown in 7,726,160 ways"),
        ("yahtzee-turn", {"rolls": 10**9}, "2,000"),
        ("yahtzee-turn", {"strategy": "optimal", "sides": 20, "rolls": 99}, "1,000,000"),
        ("cards", {"deck": {"a": 20_000, "b": 20_000}}, "30,000"),
        ("cards", {"events": {"e": "count(ace) + " * 200 + "1"}}, "2,000"),
        ("thumbs", {"players": 10**6}, "1,000"),
    ],
)
def test_a_refusal_past_a_limit_states_the_limit(game, settings_, limit):
    with pytest.raises(ConfigError, match=limit):
        read_plan(game, {}, settings_)


@pytest.mark.parametrize("name", bundled_configs())
def test_every_bundled_config_is_valid(name):
    assert read_plan(name).entries


WORDS = [
    "ace",
    "count(ace)",
    "hand",
    "matches",
    "pair",
    "mean",
    "max",
    "1%",
    "outcome",
    "1/0",
    "",
    "x",
]
KEYS = ["size", "pick", "bonus", "metric", "outcome", "rolls", "players", "7", "a", ""]
VALUES = st.recursive(
    st.sampled_from(
        [*WORDS, 0, 1, 2, 3, 5, -1, 10**30, 0.5, float("nan"), True, datetime.date.min]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=5,
)
CLAIM_KEYS = [
    "where",
    "metric",
    "outcome",
    "statistic",
    "value",
    "formula",
    "let",
    "times",
    "within",
    "source",
]


@cache
def keys_and_first_metric(game):
    keys = [*find_game(game).parameters.fields(), "name", "sweep", "claim", "records", "watch"]
    return keys, read_plan(game).entries[0].cell.metrics[0]


@st.composite
def configs(draw):
    def table(keys):
        return draw(st.dictionaries(st.sampled_from(keys), VALUES, max_size=1))

    game = draw(
        st.sampled_from(["poker", "cards", "lottery", "thumbs", "yahtzee-turn", "thumbs-match"])
    )
    own, first = keys_and_first_metric(game)
    claim = {"metric": first.name, "outcome": first.outcomes[0], "formula": "1/2"} | table(
        CLAIM_KEYS
    )
    experiment = {"game": game, "claim": [claim]} | table(own)
    top = ["seed", "trials", "time", "alpha", "precision", "experiment"]
    return {"experiment": [experiment]} | (table(top) if draw(st.integers(0, 3)) == 3 else {})


@settings(max_examples=1500)
@given(configs())
def test_any_config_is_a_plan_or_a_config_error(config):
    try:
        assert read_plan(config).entries
    except ConfigError as error:
        assert str(error)
