"""Finding the calls of methods that loop or draw, which must be inlined to be followed far."""

import ast

from rollmill.solver.reading.syntax import load
from rollmill.solver.reading.world import World
from rollmill.usercode.chance import DRAWS

# A call by one of these names may well be to something else than the user's class.
_COMMON = {*dir(list), *dir(dict), *dir(set), *dir(str), "draw", "put_back", "most_common"}
_COMMON |= {*DRAWS, "given", "send"}


def as_function_call(node: ast.Call, world: World) -> ast.Call | None:
    """Write `owner.name(...)` as a plain call, if it loops or draws and no other has its name."""
    if isinstance(node.func, ast.Attribute) and _loops_or_draws(node.func.attr, world, set()):
        (function,) = world.methods[node.func.attr]
        return ast.Call(load(function), [node.func.value, *node.args], node.keywords)
    return None


def _loops_or_draws(name: str, world: World, seen: set[str]) -> bool:
    functions = world.methods.get(name, ())
    if (
        len(functions) != 1
        or name in _COMMON
        or name in seen
        or functions[0] not in world.definitions
    ):
        return False
    seen.add(name)
    return any(
        isinstance(node, ast.While | ast.For)
        or (isinstance(node, ast.Attribute) and node.attr in DRAWS)
        or (isinstance(node, ast.Attribute) and _loops_or_draws(node.attr, world, seen))
        for node in ast.walk(world.definitions[functions[0]])
    )
