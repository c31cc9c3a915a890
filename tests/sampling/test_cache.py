"""The disk cache may cost a recompile, and never a wrong number."""

import ast
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from helpers import cli_rows
from rollmill._paths import PACKAGE
from rollmill.games.yahtzee_game import cache as tables
from rollmill.sampling import cache, sources
from rollmill.sampling.cache import MARK, clear_stale, read_sealed, write_sealed
from rollmill.sampling.compiler import kernel
from rollmill.sampling.compilers import Compilers

DAY = 24 * 60 * 60


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("ROLLMILL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def triple(number):
    return 3 * number


def was_loaded(dispatcher):
    return bool(dispatcher.stats.cache_hits)


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :]


def zeroed(content, start):
    page = content[start : start + 4096]
    return content[:start] + bytes(len(page)) + content[start + 4096 :]


def test_damage_to_any_byte_of_a_kernels_file_is_a_miss(root, monkeypatch):
    keys, name_of = [], cache._path
    monkeypatch.setattr(cache, "_path", lambda *entry: keys.append(entry) or name_of(*entry))
    assert kernel(triple)(2) == 6
    (file,) = (root / "kernels").iterdir()
    intact = file.read_bytes()
    monkeypatch.setattr(cache, "_path", lambda *_: file)
    assert read_sealed(*keys[0])
    with file.open("r+b", buffering=0) as opened:
        for at in range(len(intact)):
            opened.seek(0)
            opened.write(flipped(intact, at))
            assert read_sealed(*keys[0]) is None


def test_a_damaged_kernel_is_compiled_again_and_its_file_mended(root):
    kernel(triple)(2)
    (file,) = (root / "kernels").iterdir()
    intact = file.read_bytes()
    harmed = [b"", intact[:20], intact[:32], intact[:-1], intact + b"\0", flipped(intact, 0)]
    harmed += [flipped(intact, len(intact) * part // 8 - 1) for part in range(1, 9)]
    harmed += [zeroed(intact, start) for start in range(0, len(intact), 4096)]
    for content in harmed:
        file.write_bytes(content)
        first, second = kernel(triple), kernel(triple)
        assert (first(5), second(5)) == (15, 15)
        assert (was_loaded(first), was_loaded(second)) == (False, True)


def test_a_run_gives_the_same_counts_from_a_damaged_cache(root, here):
    def counts(out):
        return [row["count"] for row in cli_rows("run", "poker", "--trials", "1e5", "--out", out)]

    before = counts("first")
    harmed = {file: zeroed(file.read_bytes(), 1024) for file in (root / "kernels").iterdir()}
    for file, content in harmed.items():
        file.write_bytes(content)
    assert counts("second") == before
    assert harmed
    assert all(file.read_bytes() != content for file, content in harmed.items())


def test_a_file_under_another_keys_name_is_a_miss(root):
    write_sealed("answers", "one", b"1")
    (one,) = (root / "answers").iterdir()
    write_sealed("answers", "two", b"2")
    (two,) = set((root / "answers").iterdir()) - {one}
    two.write_bytes(one.read_bytes())
    assert (read_sealed("answers", "one"), read_sealed("answers", "two")) == (b"1", None)


def test_each_signature_has_its_own_code(root):
    kernel(triple)(2), kernel(triple)(0.5)
    again = kernel(triple)
    assert (again(0.5), again(2), len(again.stats.cache_hits)) == (1.5, 6, 2)


def test_readers_never_see_half_of_what_writers_write(root):
    payloads = [bytes([byte]) * 200_000 for byte in range(4)]
    write_sealed("answers", "key", payloads[0])

    def work(payload):
        write_sealed("answers", "key", payload)
        return read_sealed("answers", "key")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, payloads * 25)) <= set(payloads)
    assert len(list((root / "answers").iterdir())) == 1


def test_kernels_work_where_nothing_can_be_cached(root):
    root.write_text("a file, in the folder's place")
    assert kernel(triple)(2) == 6


@pytest.mark.parametrize("moved", ["_rebuild", "_reduce"])
def test_kernels_go_uncached_where_numbas_cache_has_moved(root, monkeypatch, moved):
    monkeypatch.delattr(f"numba.core.compiler.CompileResult.{moved}")
    monkeypatch.delattr("numba.core.caching.FunctionCache")
    assert kernel(triple)(2) == 6
    assert not list(root.rglob("*.sealed"))


def test_a_closure_is_not_taken_for_another(root):
    def times(factor):
        return kernel(lambda number: factor * number)

    assert (times(2)(5), times(3)(5)) == (10, 15)


def aged(path, seconds, content=b""):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    for each in path, path.parent:
        os.utime(each, (time.time() - seconds,) * 2)
    return path


def test_only_stale_files_that_rollmill_made_are_cleared(tmp_path):
    stale = [
        aged(tmp_path / f"{'a' * 32}.sealed", 31 * DAY, MARK),
        aged(tmp_path / "official-optimal-policy.arrays", 31 * DAY, MARK),
        aged(tmp_path / f".{'a' * 32}.sealed.0123abcd.tmp", 3600, MARK),
    ]
    kept = [
        aged(tmp_path / f"{'c' * 32}.sealed", 29 * DAY, MARK),
        aged(tmp_path / f".{'c' * 32}.sealed.0123abcd.tmp", 1, MARK),
        aged(tmp_path / f"{'d' * 32}.sealed", 365 * DAY, b"mine"),
        aged(tmp_path / "mine.arrays", 365 * DAY, b"mine"),
        aged(tmp_path / ".notes.tmp", 365 * DAY),
        aged(tmp_path / ("b" * 16) / "thesis.txt", 365 * DAY),
        aged(tmp_path / "notes.txt", 365 * DAY, MARK),
    ]
    clear_stale(tmp_path, 10**6)
    assert [path for path in stale + kept if path.exists()] == kept


def test_a_full_folder_loses_what_was_used_longest_ago(root, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 3900)
    for age, key in enumerate(["new", "old", "old but read"], 1):
        write_sealed("answers", key, bytes(1000))
        os.utime(cache._path("answers", key), (time.time() - age * DAY,) * 2)
    read_sealed("answers", "old but read")
    write_sealed("answers", "newest", bytes(1000))
    found = [bool(read_sealed("answers", key)) for key in ("newest", "new", "old", "old but read")]
    assert found == [True, True, False, True]


def test_solved_tables_are_bounded_too(root, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_BYTES", 30_000)
    for number in range(10):
        name = f"table-{number}"
        tables.cached(name, "code", lambda name=name: {name: [np.zeros(1000)]})
        assert 0 < sum(file.stat().st_size for file in root.rglob("*.arrays")) <= 30_000


def test_a_kernel_is_compiled_in_another_process_and_loaded_from_the_cache(root):
    code = """if True:
        import numpy as np
        from rollmill.sampling.compilers import Compilers
        from rollmill.sampling.generator import fill
        from rollmill.sampling.streams import open_stream
        words = np.zeros(1024, np.uint64)
        with Compilers(1).in_use():
            fill(open_stream(0, "0", 0), words)
        print(len(fill.stats.cache_hits), len(fill.stats.cache_misses), len(set(words)))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 0 1024\n"


def test_a_kernel_that_another_process_cannot_find_is_compiled_here(root):
    with closing(Compilers(1)) as compilers, compilers.in_use():
        assert kernel(lambda number: number + 1)(2) == 3


def test_an_edit_changes_the_keys_of_just_the_modules_that_use_it(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "rollmill")
    code = """if True:
        import sys, time
        from rollmill.sampling.sources import PACKAGE, module_digest
        if sys.argv[2]:
            time.sleep(0.05)  # Files are stamped by a coarse clock.
            with (PACKAGE / sys.argv[1]).open("a") as file:
                file.write(sys.argv[2])
        print(*(module_digest(f"rollmill.games.{game}.kernel") for game in ("poker", "thumbs")))
        assert PACKAGE.parent.samefile(".") and "numba" not in sys.modules
    """

    def keys(file="__init__.py", text=""):
        command = [sys.executable, "-c", code, file, text]
        return np.array(subprocess.check_output(command, cwd=tmp_path).split())

    for file, changes in [
        ("games/poker/hands.py", [True, False]),
        ("sampling/internals/registers.py", [True, True]),
        ("report/page.py", [False, False]),
    ]:
        before = keys()
        (copy / file).write_bytes((copy / file).read_bytes() + b"EDITED = 1\n")
        assert (keys() != before).tolist() == changes
    # A process cannot tell which version it loaded of a file that was edited while it ran.
    assert (keys("games/poker/hands.py", "EDITED = 2\n") != keys()).tolist() == [True, False]


def imports_in(file):
    """Each imported name in full, by parsing the whole file."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_key_misses_no_import_in_the_package():
    files = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in PACKAGE.rglob("*.py")
    }
    for file in files.values():
        names = (name for name in imports_in(file) if name.startswith("rollmill"))
        expected = {files.get(name) or files[name.rpartition(".")[0]] for name in names}
        assert expected <= set(sources.files_used(file))


def test_only_one_subpackage_uses_numbas_private_interfaces():
    private = re.compile(r"llvmlite|numba\.(core|cpython|np|misc|_)")
    found = [
        (str(file.relative_to(PACKAGE)), use)
        for file in PACKAGE.rglob("*.py")
        if not file.is_relative_to(PACKAGE / "sampling/internals")
        for use in (
            *filter(private.match, imports_in(file)),
            *re.findall(r"\._cache\b|\b_nrt\b", file.read_text(encoding="utf-8")),
        )
    ]
    assert not found
