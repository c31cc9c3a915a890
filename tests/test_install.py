"""Installed in a fresh environment outside the checkout, as a user would have it."""

import json
import os
import subprocess
import sys

import pytest

from helpers import ROOT, write

pytestmark = pytest.mark.install
UV = ROOT / ".tools/bin/uv"


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_rollmill_works_with_nowhere_to_cache(here, source):
    call(UV, "venv", "--python", sys.executable, "env")
    if source == "wheel":
        call(UV, "build", "--wheel", "--out-dir", here, ROOT)
    requirement = next(here.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(UV, "pip", "install", "--python", "env/bin/python", requirement)
    # As pip does, though most of the libraries' modules are never imported and can be left.
    call("env/bin/python", "-m", "compileall", "-q", *here.glob("env/lib/*/site-packages/rollmill"))
    # A home below a plain file cannot be written to, even by root.
    home = here / write("a-file", "") / "home"
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": "."}
    for name in "sim.py", "games.py", "strategies.py", "configs.py":
        write(name, "raise SystemExit('the user\\'s own file was imported')")
    installed = {file: file.stat().st_mtime_ns for file in here.glob("env/**/rollmill/**/*")}

    def rollmill(*arguments):
        return call("env/bin/rollmill", *arguments, env=environment)

    assert "agree" in rollmill("run", "--trials=1e6")
    assert rollmill("report", "results/tour-0") == "results/tour-0/report.html\n"
    assert len(json.loads(rollmill("exact", "card-claims", "--table=claims", "--json"))) == 66
    assert json.loads(rollmill("exact", "craps", "--json"))[0]["exact_fraction"] == "244/495"
    assert json.loads(rollmill("bench", "poker-5", "--time=0.1s", "--json"))[0]["check"] == "agrees"
    assert any(file.name == "py.typed" for file in installed)
    assert {
        file: file.stat().st_mtime_ns for file in here.glob("env/**/rollmill/**/*")
    } == installed
