"""Imports that give each of a user's files the modules beside it, as they are now.

Python keeps one module for each name, for good. So two folders that both have a `settings.py`
would share one, and an edit would go unseen. Here a file and all that it imports from its folder
live in a private package, and their `import` statements look there first.
"""

import builtins
import itertools
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import machinery, util
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rollmill.parsing.text_files import as_text
from rollmill.usercode.libraries import is_library

# A neighbour with one of these names does not hide the real one.
_RESERVED = sys.stdlib_module_names | {"numba", "numpy", "rollmill"}
_numbers = itertools.count(1)
_folders: dict[str, "Folder"] = {}


class Folder:
    """The private package of one loading of one file."""

    def __init__(self, path: Path) -> None:
        self.name = f"_rollmill_user_{next(_numbers)}"
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._path = str(path)
        self._roots = [self._path]
        self._path_before: list[str] | None = None
        self._has: dict[tuple[str, ...], bool] = {}
        sys.modules[self.name] = package = ModuleType(self.name)
        package.__path__ = self._roots
        _folders[self.name] = self
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)

    def run(self, file: Path) -> ModuleType:
        name = f"{self.name}.{file.stem.replace('.', '_')}"
        loader = Loader(name, str(file))
        module = util.module_from_spec(machinery.ModuleSpec(name, loader))
        module.__file__ = str(file)
        sys.modules[name] = module
        with self._on_path():
            loader.exec_module(module)
        return module

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._holds(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]

    def _holds(self, name: str) -> bool:
        if name in _RESERVED:
            return False
        self._follow_path()
        key = (name, *self._roots)
        if key not in self._has:
            places = [Path(root, name) for root in self._roots]
            files = [file for at in places for file in (at / "__init__.py", Path(f"{at}.py"))]
            self._has[key] = any(map(Path.is_file, files)) or (
                any(map(Path.is_dir, places)) and not _is_installed(name)
            )
        return self._has[key]

    def _follow_path(self) -> None:
        """Take what the file has added to `sys.path` as more places to find neighbours."""
        if self._path_before is not None:
            old = self._path_before
            ahead = list(itertools.takewhile(lambda entry: entry not in old, sys.path))
            added = [*ahead, self._path, *(entry for entry in sys.path if entry not in old)]
            self._roots[:] = dict.fromkeys(str(Path(entry).absolute()) for entry in added)

    @contextmanager
    def _on_path(self) -> Iterator[None]:
        """Let `importlib` find the neighbours too while the file runs, and leave no trace."""
        path, modules, quiet = list(sys.path), set(sys.modules), sys.dont_write_bytecode
        self._path_before, sys.dont_write_bytecode = path, True
        sys.path.append(self._path)
        try:
            yield
        finally:
            self._follow_path()
            self._path_before, sys.path[:], sys.dont_write_bytecode = None, path, quiet
            for name in sys.modules.keys() - modules:
                file, top = getattr(sys.modules[name], "__file__", None), name.partition(".")[0]
                if file and top not in _folders and not is_library(file) and self._holds(top):
                    del sys.modules[name]


class Loader(machinery.SourceFileLoader):
    """Runs a file from its text, never from bytecode, and keeps that text."""

    text = ""

    def get_code(self, fullname: str | None) -> CodeType:
        # Bytes that are not Unicode reach Python unchanged, since a `# coding` line may name them.
        with as_text(Path(self.path).open("rb"), "surrogateescape") as file:
            source = file.read().encode(errors="surrogateescape")
        code = compile(source, self.path, "exec", dont_inherit=True)
        self.text = util.decode_source(source)
        return code

    def exec_module(self, module: ModuleType) -> None:
        folder = _folders[self.name.partition(".")[0]]
        vars(module)["__builtins__"] = folder.builtins
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        if name.partition(".")[0] not in _folders:
            return None
        loaders = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (Loader, [".py"])
        # A new FileFinder has no stale listing of its folder.
        found = (machinery.FileFinder(root, *loaders).find_spec(name) for root in path or ())
        return min(filter(None, found), key=lambda spec: not spec.loader, default=None)


def _is_installed(name: str) -> bool:
    """Tell whether a library has this name, and so comes before a bare folder."""
    try:
        spec = util.find_spec(name)
    except ValueError:
        return True
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return bool(spec and spec.has_location) or any(map(is_library, places))
