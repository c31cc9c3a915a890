"""Compiling syntax trees to code that spends steps in every loop, so that it can be stopped."""

import ast
from types import CodeType, FunctionType
from typing import Any

from rollmill.solver.reading.syntax import call, copied
from rollmill.usercode.failures import Place

_NOWHERE = Place("<string>", 1)


class _Metering(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        match node:
            case ast.For() | ast.While() | ast.FunctionDef():
                node.body.insert(0, ast.Expr(call("$tick")))
            case ast.comprehension():
                node.ifs.insert(0, call("$tick"))
            case ast.BinOp(op=ast.Pow()):
                return call("$pow", node.left, node.right)
            case ast.BinOp(op=ast.LShift()):
                return call("$shift", node.left, node.right)
        return node


def compiled(tree: ast.stmt | ast.expr, place: Place = _NOWHERE) -> CodeType:
    """Compile a tree so that a traceback shows the user's own file and line."""
    tree = _Metering().visit(copied(tree))
    _locate(tree, place.line)
    if isinstance(tree, ast.expr):
        return compile(ast.Expression(tree), place.file, "eval", dont_inherit=True)
    return compile(ast.Module([tree], []), place.file, "exec", dont_inherit=True)


def runnable(
    tree: ast.stmt | ast.expr, scope: dict[str, Any], place: Place = _NOWHERE
) -> FunctionType:
    """Return a function that runs the tree, with `scope` holding its variables."""
    return FunctionType(compiled(tree, place), scope)


def _locate(node: ast.AST, line: int) -> None:
    # Parts come from many lines, and `compile` refuses a span that ends before it starts.
    if "lineno" in node._attributes:
        line = vars(node).get("lineno") or line
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    for child in ast.iter_child_nodes(node):
        _locate(child, line)
