"""The manual's examples work as written."""

import re
import shlex
import subprocess
import sys

import pytest

import rollmill
from helpers import ROOT, cli, write
from rollmill.config.plans import read_plan
from rollmill.games import find_game, game_names

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:Save\s+this\s+as\s+`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.S | re.M)


def blocks(page, language):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for _, kind, code in found if kind == language]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/decisions.md"])
def test_following_a_page_gives_the_output_that_it_shows(here, page):
    printed, shown = "", 0
    for file, language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if file:
            write(file, code)
        elif language == "sh":
            printed = "".join(cli(*shlex.split(line)[1:]).stdout for line in code.splitlines())
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], check=True)
        elif language == "text":
            assert all(part in printed for part in code.split("...\n"))
            shown += 1
    assert shown


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES[1:]
        if page.stem not in ("tutorial", "decisions") and blocks(page, "toml")
    ],
    ids=lambda page: page.stem,
)
def test_reference_configs_are_valid(here, page):
    assert all(read_plan(write("example.toml", code)).entries for code in blocks(page, "toml"))


@pytest.mark.parametrize(
    ("game", "function"),
    [
        ("yahtzee-turn", ":keep"),
        ("thumbs", ":call"),
        ("thumbs-match", ":play"),
        ("yahtzee-game", ""),
    ],
)
def test_each_games_example_strategy_plays(here, game, function):
    write("mine.py", blocks(ROOT / f"docs/games/{game}.md", "python")[0])
    assert rollmill.run(game, strategy=f"mine.py{function}", trials=1e5).ok


@pytest.mark.parametrize("name", game_names())
def test_each_game_has_a_page_with_its_parameters_and_strategies(name):
    game = find_game(name)
    if game.id_name:
        bundled = (ROOT / "docs/games/bundled.md").read_text(encoding="utf-8")
        page = bundled.split(f"## {name}\n")[1].partition("\n## ")[0]
    else:
        page = (ROOT / f"docs/games/{name}.md").read_text(encoding="utf-8")
    assert [
        key for key in (*game.parameters.fields(), *game.strategies) if f"`{key}`" not in page
    ] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]
