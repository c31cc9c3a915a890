"""Finding the source of a live function, and making sure that it is what the function runs."""

import __future__

import ast
import linecache
import sys
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

from rollmill.usercode.libraries import is_library
from rollmill.usercode.neighbours import Loader
from rollmill.usercode.scopes import Definition

__all__ = ["Definition", "SourceText", "definition_of", "is_own", "source_of", "with_inner_code"]

_HEAP_TYPE = 1 << 9


class SourceText(NamedTuple):
    # Of the whole file or notebook cell.
    text: str
    definition: Definition


def is_own(thing: FunctionType | ModuleType | type) -> bool:
    """Tell whether a function, module or class is a user's, and not a library's."""
    if isinstance(thing, FunctionType):
        home = thing.__globals__.get("__file__") or thing.__code__.co_filename
        return not is_library(thing.__code__.co_filename) and (
            not is_library(home) or thing.__module__ == "__main__"
        )
    if isinstance(thing, type):
        module = sys.modules.get(thing.__module__)
        return is_own(module) if module else bool(thing.__flags__ & _HEAP_TYPE)
    if thing.__name__ == "__main__" or sys.modules.get(thing.__name__) is not thing:
        return getattr(thing, "__spec__", None) is None or thing.__name__ == "__main__"
    if file := vars(thing).get("__file__"):
        return file.endswith(".py") and not is_library(file)
    return not all(map(is_library, vars(thing).get("__path__", ())))


def definition_of(function: FunctionType) -> Definition | None:
    source = source_of(function)
    return source.definition if source else None


def source_of(function: FunctionType) -> SourceText | None:
    """Return None if there is no source, or if it has been edited since the function was made."""
    code = function.__code__
    flags = code.co_flags & __future__.annotations.compiler_flag
    for text in _texts(function):
        if definition := _find(text, flags, code):
            return SourceText(text, definition)
    return None


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def _texts(function: FunctionType) -> Iterator[str]:
    file, loader = function.__code__.co_filename, function.__globals__.get("__loader__")
    if isinstance(loader, Loader):
        yield loader.text
    yield "".join(linecache.getlines(file, function.__globals__))
    with suppress(OSError, ValueError, SyntaxError), tokenize.open(file) as opened:
        yield opened.read()
    if file == "<string>" and "-c" in sys.orig_argv[:-1]:
        yield sys.orig_argv[sys.orig_argv.index("-c") + 1]


@lru_cache(maxsize=1024)
def _find(text: str, flags: int, code: CodeType) -> Definition | None:
    definitions, compiled = _compiled(text, flags, False)
    # A notebook compiles one statement at a time, which can give other bytecode.
    if code not in compiled and code not in _compiled(text, flags, True)[1]:
        return None
    found = [
        node
        for node in definitions
        if getattr(node, "name", "<lambda>") == code.co_name
        and code.co_firstlineno == [*getattr(node, "decorator_list", ()), node][0].lineno
        and (isinstance(node, ast.FunctionDef) or _covers(node.body, code))
    ]
    # Inner nodes come later, and a lambda inside a lambda fits both.
    return found[-1] if found else None


@lru_cache(maxsize=64)
def _compiled(text: str, flags: int, by_statement: bool) -> tuple[list[Definition], set[CodeType]]:
    compiled: set[CodeType] = set()
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError):
            return [], compiled
        for body in [[statement] for statement in tree.body] if by_statement else [tree.body]:
            with suppress(SyntaxError):
                whole = compile(ast.Module(body, []), "", "exec", flags, dont_inherit=True)
                compiled.update(with_inner_code(whole))
    return [node for node in ast.walk(tree) if isinstance(node, Definition)], compiled


def _covers(node: ast.expr, code: CodeType) -> bool:
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    spans = [span for span in code.co_positions() if None not in span and span[2:] != (0, 0)]
    return bool(spans) and all(
        start <= (first, left) and (last, right) <= end for first, last, left, right in spans
    )
