"""The examples in docstrings work as written."""

import doctest
import re
from importlib import import_module

import pytest

from helpers import ROOT

MODULES = [
    ".".join(file.relative_to(ROOT / "sim").with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(ROOT.glob("sim/**/*.py"))
    if re.search(r"^ *>>> ", file.read_text(encoding="utf-8"), re.M)
]


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_examples(here, name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    results = doctest.testmod(import_module(name), optionflags=flags)
    assert results.attempted and not results.failed
