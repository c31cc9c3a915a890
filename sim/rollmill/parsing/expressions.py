"""Syntax trees of users' expressions. They are walked against an allowed list, never run."""

import ast
import re

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted

LONGEST_EXPRESSION = 2000
DEEPEST_EXPRESSION = 200


def parse_expression(text: str) -> ast.expr:
    """Return the tree of a one-line expression, within the limits on length and depth."""
    if len(text) > LONGEST_EXPRESSION:
        raise ConfigError(
            f"an expression may have {LONGEST_EXPRESSION:,} characters; this has {len(text):,}"
        )
    if re.search("[“”‘’]", re.sub(r"""'[^']*'|"[^"]*\"""", "", text)):
        raise ConfigError(f"{quoted(text)} has curly quotes; type straight ones")
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "it is not an expression"
        if re.search(r"[\w)]\s*=\s*[^=]", re.sub(r"\([^()]*\)", "()", text)):
            reason += "; to compare, write == in place of ="
        raise ConfigError(f"cannot read {quoted(text)}: {reason}") from None
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST_EXPRESSION):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise ConfigError(f"{quoted(text)} is nested more than {DEEPEST_EXPRESSION} deep")
    return tree


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
