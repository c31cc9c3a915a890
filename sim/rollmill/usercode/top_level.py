"""Noticing that a script plays its own simulation when it is imported, and naming the lines.

A script often ends with `for _ in range(10**7): wins += play()`. Importing it would take as long
as running it. So a statement at the top level that plays for more than a moment is interrupted.
"""

import ast
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rollmill._errors import ConfigError
from rollmill.usercode.neighbours import Loader
from rollmill.usercode.patience import Interrupted, interrupt

_MOST_SECONDS = 1.0
_GLANCE_SECONDS = 0.1
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class Script:
    def __init__(self, path: Path, function: str) -> None:
        self._path, self._function = path, function
        loader = Loader("", str(path))
        try:
            loader.get_code(None)
            self._statements = ast.parse(loader.text).body
        except (SyntaxError, ValueError):
            # Loading the file will report it.
            self._statements = []
        # What each name at the top level is made from.
        self._uses: dict[str, set[str]] = {}
        for statement in self._statements:
            for name in _bound_by(statement):
                self._uses.setdefault(name, set()).update(_mentioned_in(statement))

    def check_has_function(self) -> None:
        """Refuse, without running it, a script whose trials are only in a loop at the top level."""
        nodes = (node for statement in self._statements for node in ast.walk(statement))
        if not any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes):
            for statement in self._statements:
                if isinstance(statement, ast.For | ast.While) and self._plays(statement):
                    raise ConfigError(
                        f"the file defines no function, and plays its own loop at line "
                        f"{statement.lineno}; move one trial into def play(), return what "
                        'happened, and put the loop under if __name__ == "__main__":'
                    )

    @contextmanager
    def kept_from_playing(self) -> Iterator[None]:
        done, found = threading.Event(), list[ast.stmt]()
        watcher = threading.Thread(target=self._watch, args=(threading.get_ident(), done, found))
        watcher.start()
        try:
            try:
                yield
            finally:
                done.set()
                watcher.join()
        except (Interrupted, ConfigError):
            if not found:
                raise
        if found:
            raise ConfigError(
                "the script plays its own long loop when it is imported; put "
                f'{self._lines(found[0])} under if __name__ == "__main__": and run it again'
            )

    def _watch(self, thread: int, done: threading.Event, found: list[ast.stmt]) -> None:
        running, since = None, 0.0
        while not done.wait(_GLANCE_SECONDS):
            if (statement := self._running_on(thread)) is not running:
                running, since = statement, time.process_time()
            elif running and time.process_time() - since > _MOST_SECONDS and self._plays(running):
                found.append(running)
                interrupt(thread)

    def _running_on(self, thread: int) -> ast.stmt | None:
        for frame, line in traceback.walk_stack(sys._current_frames()[thread]):
            if (frame.f_code.co_name, frame.f_code.co_filename) == ("<module>", str(self._path)):
                return next(
                    (each for each in self._statements if line <= (each.end_lineno or 0)), None
                )
        return None

    def _plays(self, statement: ast.stmt) -> bool:
        """Tell a simulation from slow work that the game needs, such as building a table."""
        if isinstance(statement, _DEFINITIONS):
            return False
        reached = self._reached(_mentioned_in(statement), only_functions=True)
        needed = self._reached({self._function}, only_functions=False)
        touched = _bound_by(statement) | _mentioned_in(statement) - self._functions()
        feeds_game = bool(touched & needed & self._variables())
        return self._function in reached or (
            "random" in self._reached(reached, only_functions=False) and not feeds_game
        )

    def _reached(self, names: set[str], only_functions: bool) -> set[str]:
        found, waiting = set(names), list(names)
        followed = self._functions() if only_functions else self._uses.keys()
        while waiting:
            if (name := waiting.pop()) in followed:
                waiting += self._uses[name] - found
                found |= self._uses[name]
        return found

    def _functions(self) -> set[str]:
        definitions = (each for each in self._statements if isinstance(each, _DEFINITIONS))
        return {name for each in definitions for name in _bound_by(each)}

    def _variables(self) -> set[str]:
        return self._uses.keys() - self._functions()

    def _lines(self, first: ast.stmt) -> str:
        """Name the statement with those after it, up to the next definition."""
        last = first
        for statement in self._statements[self._statements.index(first) :]:
            if isinstance(statement, _DEFINITIONS):
                break
            last = statement
        end = last.end_lineno
        return f"lines {first.lineno} to {end}" if end != first.lineno else f"line {end}"


def _bound_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import(names) | ast.ImportFrom(_, names):
            return {each.asname or each.name.partition(".")[0] for each in names}
    nodes = list(ast.walk(statement))
    counters = (node.target for node in nodes if isinstance(node, ast.For | ast.comprehension))
    skipped = {node for target in counters for node in ast.walk(target)}
    named = (node for node in nodes if isinstance(node, ast.Name) and node not in skipped)
    return {node.id for node in named if isinstance(node.ctx, ast.Store)}


def _mentioned_in(statement: ast.stmt) -> set[str]:
    """Return the names that it reads from outside itself, and the parts of modules' names."""
    found: set[str] = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Load()) | ast.Attribute(_, "random" as name):
                found.add(name)
            case ast.alias(name) | ast.ImportFrom(str(name)):
                found.update(name.split("."))
    if isinstance(statement, ast.FunctionDef):
        arguments = {node.arg for node in ast.walk(statement.args) if isinstance(node, ast.arg)}
        found -= arguments.union(*map(_bound_by, statement.body))
    return found
