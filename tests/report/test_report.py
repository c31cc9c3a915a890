import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

import rollmill
from helpers import cli
from rollmill.games.poker import Poker
from rollmill.report import wording


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_stands_alone_and_leads_with_what_is_refuted(here):
    rollmill.run("yubisuma-claims", trials=1e5, out="out")
    cli("report", "out", "--figures", "figures")
    page = Page("out/report.html")
    assert all(link.startswith(("data:", "#")) for link in page.links)
    parts = ["3 of 56 claims refuted", "53 claims hold", "total, deviations", "To reproduce"]
    assert sorted(parts, key=page.text.index) == parts
    four = ["two-by-two-total-distribution", "by-fingers-total-overlay", "by-players-total-overlay"]
    for name in (*four, "by-players-hit-by-players"):
        assert Path(f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert ElementTree.parse(f"figures/{name}.svg").getroot().tag.endswith("svg")


def test_users_text_stays_text_everywhere(here):
    name, event = "../<script>x</script> [red]$\\bad{$ 骰\x1b[2J", "_$x^$<b>"
    claim = {"outcome": 0, "value": "1%", "source": "<img src=//x>[/]"}
    experiment = {"name": name, "game": "cards", "events": {event: "count(ace)"}, "claim": [claim]}
    run = rollmill.run({"experiment": [experiment]}, trials=1e4, out="a/out")
    assert (run.results.experiment[0], run.results.metric[0]) == (name, event)
    cli("report", "a/out", "--figures", "a/figures")
    page = Page("a/out/report.html")
    assert "script" not in page.tags
    assert all(text in page.text for text in (wording.printable(name), event, claim["source"]))
    image = next(link for link in page.links if link.startswith("data:image"))
    assert event in "".join(
        ElementTree.fromstring(base64.b64decode(image.split(",")[1])).itertext()
    )
    assert {file.parent.name for file in here.rglob("*.png")} == {"figures"}
    printed = cli("compare", "a/out").stdout
    assert "[red]$" in printed
    assert "\x1b" not in printed
    assert "<script>" not in run._repr_html_()


def test_a_disagreement_comes_first(here, monkeypatch):
    monkeypatch.setattr(Poker, "count", lambda setup, stream, trials: [trials] + [0] * 9)
    assert not rollmill.run("poker", trials=1e4, out="out").ok
    cli("report", "out", code=1)
    assert re.search(
        r"disagrees with an exact.*high-card.*To reproduce", Page("out/report.html").text, re.S
    )


def test_a_thousand_cells_stay_small_and_readable(here):
    sweep = {"players": range(1, 101), "fingers": range(1, 11)}
    rollmill.run("thumbs", sweep=sweep, trials=5000, out="out")
    cli("report", "out")
    assert Path("out/report.html").stat().st_size < 10_000_000
    assert "6 of 1,000 cells" in Page("out/report.html").text


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("yahtzee-turn", {"strategy": "target", "rolls": 1000}),
        ("cards", {"sweep": {"events": [{"a": "count(ace)"}, {"a": "count(ace) > 0"}]}}),
        ("thumbs", {"players": 1, "raises": [1, 0, 0]}),
        ("lottery", {"preset": "powerball", "prizes": {"5+1": 1e18, "0+1": 0.001}, "price": 2}),
        (
            "cards",
            {"events": {"长" * 50: "count(ace) > 4"}, "sweep": {"deck": ["short", "standard"]}},
        ),
    ],
)
def test_extreme_results_fit_the_terminal_and_can_be_plotted(target, settings):
    for trials in 1, 1e5:
        run = rollmill.run(target, trials=trials, **settings)
        assert max(map(cell_len, repr(run).splitlines())) <= 80
        assert run.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("chance", "text"),
    [
        (0.0460286, "4.60286%"),
        (1 / 649_740, "1 in 649,740"),
        (4.669e-19, "1 in 2.142e18"),
        (1 - 1e-9, "99.9999999%"),
    ],
)
def test_rare_chances_read_as_one_in_n_and_near_certain_ones_stay_below_100(chance, text):
    assert wording.chance_text(chance) == text


def test_an_experiment_opens_with_its_best_cell_its_formula_and_its_plot(here):
    claim = {"ask": "mean(total)", "formula": "players * fingers / 2"}
    sweep = {"players": "2..4", "fingers": "1..2"}
    run = rollmill.run("thumbs", maximize="mean(total)", claim=[claim], trials=1e4, **sweep)
    text = " ".join(Page(run.report("page.html")).text.split())
    parts = ["Best: players = 4, fingers = 2", "exactformula", "The formula is players *"]
    parts += ["by players and fingers"]
    assert sorted([*parts, "Each metric"], key=text.index) == [*parts, "Each metric"]


def test_a_page_has_no_hints_about_flags(here):
    events = {name: f"count({name})" for name in ("ace", "hearts")}
    experiments = [{"game": "thumbs", "players": 100}, {"game": "holdem", "hands": ["random"] * 3}]
    experiments += [{"game": "cards", "events": events, "sweep": {"draw": "1..30"}}]
    run = rollmill.run({"experiment": experiments}, trials=100)
    assert "--solve" in repr(run) and "--json" in repr(run)
    text = Page(run.report("page.html")).text
    assert "too many deals to count" in text and not re.search(r"--[a-z]", text)
