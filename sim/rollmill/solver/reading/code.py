"""Compiling syntax trees to code that spends steps in every loop, so that it can be stopped."""

import ast
from types import CodeType, FunctionType
from typing import Any

from rollmill.solver.reading.syntax import call, copied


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


def compiled(tree: ast.stmt | ast.expr) -> CodeType:
    tree = _Metering().visit(copied(tree))
    for node in ast.walk(tree):
        # Parts come from many lines, and `compile` refuses positions that are out of order.
        if "lineno" in node._attributes:
            vars(node).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
    if isinstance(tree, ast.expr):
        return compile(ast.Expression(tree), "<step>", "eval", dont_inherit=True)
    return compile(ast.Module([tree], []), "<step>", "exec", dont_inherit=True)


def runnable(tree: ast.stmt | ast.expr, scope: dict[str, Any]) -> FunctionType:
    """Return a function that runs the tree, with `scope` holding its variables."""
    return FunctionType(compiled(tree), scope)
