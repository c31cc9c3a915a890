"""Compiling syntax trees to code that can be stopped, and that checks what short cuts rely on.

Every loop spends steps, and a few constructs go through `checks`. For example,
`{rank for rank in hand} is seen` becomes
`$is($guarded_set([rank for rank in hand if $tick()]), seen)`.
"""

import ast
from types import CodeType, FunctionType
from typing import Any

from rollmill.solver.reading.syntax import call, called, load, names_in
from rollmill.usercode.failures import Place
from rollmill.usercode.purity import CHANGING_METHODS, Trait, functions_with

_NOWHERE = Place("<string>", 1)
_GUARDED = {"$set": "$guarded_set", "$frozenset": "$guarded_frozenset"}
# Their results do not depend on the order of their argument, or else they check that themselves.
_ORDER_FREE = {"$sum", *(f"${each.__name__}" for each in functions_with(Trait.IGNORES_ORDER))}
_ORDER_FREE -= {*_GUARDED, "$bool"}
# Where `set` is the class itself, and not a way to make one.
_NAMES_A_CLASS = {(ast.MatchClass, "cls"), (ast.Attribute, "value"), (ast.Compare, "comparators")}


def compiled(tree: ast.stmt | ast.expr | ast.Module, place: Place = _NOWHERE) -> CodeType:
    """Compile a tree so that a traceback shows the user's own file and line."""
    tree = _prepared(tree, place.line)
    if isinstance(tree, ast.expr):
        return compile(ast.Expression(tree), place.file, "eval", dont_inherit=True)
    module = tree if isinstance(tree, ast.Module) else ast.Module([tree], [])
    return compile(module, place.file, "exec", dont_inherit=True)


def runnable(
    tree: ast.stmt | ast.expr | ast.Module, scope: dict[str, Any], place: Place = _NOWHERE
) -> FunctionType:
    """Return a function that runs the tree, with `scope` holding its variables."""
    return FunctionType(compiled(tree, place), scope)


def _prepared(node: Any, line: int, as_it_is: bool = False) -> Any:
    """Return a rewritten copy, in which every node has a line."""
    kind = type(node)
    if kind is list:
        return [_prepared(part, line, as_it_is) for part in node]
    if not isinstance(node, ast.AST) or not (kind._fields or kind._attributes):
        return node
    line = vars(node).get("lineno") or line
    if not as_it_is and kind in _REWRITTEN and (rewritten := _rewritten(node)):
        node, kind = rewritten, type(rewritten)
    twin = ast.AST.__new__(kind)
    parts, twins_parts = vars(node), vars(twin)
    for name in kind._fields:
        if name in parts:
            is_class = (kind, name) in _NAMES_A_CLASS and _only_names(parts[name])
            twins_parts[name] = _prepared(parts[name], line, is_class)
    if kind._attributes:
        # Parts come from many lines, and `compile` refuses a span that ends before it starts.
        twins_parts.update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    if kind in (ast.For, ast.While, ast.FunctionDef):
        twins_parts["body"].insert(0, _prepared(ast.Expr(call("$tick")), line))
    elif kind is ast.comprehension:
        twins_parts["ifs"].insert(0, _prepared(call("$tick"), line))
    return twin


def _only_names(part: Any) -> bool:
    return all(type(each) is ast.Name for each in (part if type(part) is list else [part]))


_REWRITTEN = {ast.Name, ast.BinOp, ast.Compare, ast.Call, ast.Set, ast.SetComp, ast.ExceptHandler}


def _rewritten(node: ast.AST) -> ast.AST | None:
    if "is_rewritten" in vars(node):
        return None
    match node:
        case ast.Name(name, ast.Load()):
            return load(_GUARDED[name]) if name in _GUARDED else None
        case ast.BinOp(left, ast.Pow() | ast.LShift() as operator, right):
            return call("$pow" if isinstance(operator, ast.Pow) else "$shift", left, right)
        case ast.BinOp(left, _, right) if _is_dict_view(left) or _is_dict_view(right):
            return call("$guarded", _left_alone(node))
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [right]):
            if _is_singleton(left) or _is_singleton(right):
                return None
            test = call("$is", left, right)
            return test if isinstance(operator, ast.Is) else ast.UnaryOp(ast.Not(), test)
        case ast.Compare(left, [ast.In() | ast.NotIn()] as operators, [ast.Set() as items]):
            return ast.Compare(left, operators, [_left_alone(items)])
        case ast.Set(items) if all(isinstance(item, ast.Constant) for item in items):
            return call("$guarded", _left_alone(node))
        case ast.Set(items):
            return call("$guarded_set", ast.Tuple(items, ast.Load()))
        case ast.SetComp(item, loops):
            return call("$guarded_set", ast.ListComp(item, loops))
        case ast.ExceptHandler(type=None):
            return ast.ExceptHandler(load("$Exception"), None, node.body)
        case ast.Call():
            return _rewritten_call(node)
    return None


def _rewritten_call(node: ast.Call) -> ast.AST | None:
    match node:
        case ast.Call(ast.Name("$isinstance"), [value, classes], []):
            return call("$isinstance", value, _with_classes_left_alone(classes))
        case ast.Call(ast.Name("$min" | "$max" as name), [first, _, *_]) if not isinstance(
            first, ast.Starred
        ):
            # The arguments stand in the order written, so there is nothing to check.
            return ast.Call(load(f"{name}_of"), node.args, node.keywords)
        case ast.Call(ast.Name("$Counter")):
            return ast.Call(load("$guarded_Counter"), node.args, node.keywords)
        case ast.Call(ast.Attribute(ast.Name("$set" | "$frozenset"))):
            return call("$guarded", _left_alone(node))
        case ast.Call(ast.Name(name), [items]) if name in _ORDER_FREE:
            if name != "$len" or isinstance(items, ast.ListComp) or called(items) == "$list":
                return ast.Call(node.func, [_in_any_order(items)], node.keywords)
    return None


def _in_any_order(items: ast.expr) -> ast.expr:
    match items:
        case ast.Starred():
            return items
        case ast.Call(ast.Name("$list" | "$tuple"), [inner], []):
            return ast.Call(items.func, [_in_any_order(inner)], [])
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
            if _may_change_things(items):
                return items
            free = [ast.comprehension(x.target, _in_any_order(x.iter), x.ifs, 0) for x in loops]
            return type(items)(item, free)
    return call("$any_order", items)


def _may_change_things(node: ast.ListComp | ast.GeneratorExp) -> bool:
    """Tell whether one item of a comprehension could leave something behind for the next."""
    own = names_in(*(loop.target for loop in node.generators))
    for part in ast.walk(node):
        match part:
            case ast.NamedExpr():
                return True
            case ast.Call(ast.Attribute(attr=name)):
                if name in CHANGING_METHODS or not any(hasattr(kind, name) for kind in _BUILT_IN):
                    return True
            case ast.Call(args=given) if not str(called(part)).startswith("$"):
                if not names_in(*given, *part.keywords) <= own:
                    return True
    return False


_BUILT_IN = (list, dict, set, str)


def _left_alone(node: ast.expr) -> ast.expr:
    twin: ast.expr = ast.AST.__new__(type(node))
    vars(twin).update(vars(node), is_rewritten=True)
    return twin


def _with_classes_left_alone(classes: ast.expr) -> ast.expr:
    match classes:
        case ast.Tuple(parts):
            return ast.Tuple(list(map(_with_classes_left_alone, parts)), ast.Load())
        case ast.BinOp(left, operator, right):
            return ast.BinOp(
                _with_classes_left_alone(left), operator, _with_classes_left_alone(right)
            )
    return _left_alone(classes) if isinstance(classes, ast.Name) else classes


def _is_dict_view(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(attr="keys" | "items")):
            return True
    return False


def _is_singleton(node: ast.expr) -> bool:
    match node:
        case ast.Constant(None | True | False):
            return True
    return isinstance(node, ast.Name) and node.id.startswith("$")
