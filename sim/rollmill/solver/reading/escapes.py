"""Running a `try` statement as one step, although it may return from its function or leave a loop.

Each such way out is given a number, and is taken after the step:

    try:                        try:
        return 1 / x                try:
    except ZeroDivisionError:           returned = 1 / x; way = 0; raise Leaving
        pass                        except ZeroDivisionError: pass
                                except Leaving: pass
                                if way == 0: return returned
"""

import ast
from typing import Any

from rollmill.solver.reading.syntax import assign, load
from rollmill.usercode.scopes import Definition


def as_one_step(node: ast.Try, way: str, returned: str) -> tuple[ast.stmt, list[ast.stmt]]:
    """Return the step, and the statement that each number in the variable `way` calls for."""
    finder = _WaysOut(way, returned)
    inner = finder.visit(node)
    return ast.Try(
        [inner], [ast.ExceptHandler(load("$Leaving"), None, [ast.Pass()])], [], []
    ), finder.found


class _WaysOut(ast.NodeTransformer):
    def __init__(self, way: str, returned: str) -> None:
        self._way, self._returned = way, returned
        self._loops = 0
        self.found: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Return(None):
                return self._leaving(node)
            case ast.Return(ast.expr() as value):
                keeping = ast.copy_location(assign(self._returned, value), node)
                later = ast.copy_location(ast.Return(load(self._returned)), node)
                return [keeping, *self._leaving(later)]
            case ast.Break() | ast.Continue() if not self._loops:
                return self._leaving(node)
            case ast.For() | ast.While():
                self._loops += 1
                node.body = self._block(node.body)
                self._loops -= 1
                node.orelse = self._block(node.orelse)
                return node
        return node if isinstance(node, Definition) else self.generic_visit(node)

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        self.generic_visit(holder := ast.Module(body, []))
        return holder.body

    def _leaving(self, way_out: ast.stmt) -> list[ast.stmt]:
        self.found.append(way_out)
        return [assign(self._way, ast.Constant(len(self.found) - 1)), ast.Raise(load("$Leaving"))]
