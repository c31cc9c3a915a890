"""Reading events. Only the forms matched here are allowed."""

import ast
import re
from itertools import pairwise

from rollmill._errors import ConfigError
from rollmill.games.cards.deck import CardSet, Deck
from rollmill.games.cards.events import Chain, Comparison, Condition, Event, Logic, Number
from rollmill.parsing.expressions import parse_expression
from rollmill.parsing.names import quoted

LARGEST_VALUE = 30_000
_SYMBOLS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class EventParser:
    def __init__(self, deck: Deck) -> None:
        self.deck = deck
        # Each set that the events mention, under its first spelling.
        self.mentioned: dict[CardSet, str] = {}

    def read(self, typed: str | list[str]) -> Event:
        if isinstance(typed, list):
            return Chain(tuple(map(self._link, typed)))
        tree = self._parse(typed)
        match tree:
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return self._condition(tree)
        return self._number(tree)

    def _parse(self, text: str) -> ast.expr:
        def lower_keyword(match: re.Match[str]) -> str:
            kept = match[1] is None or self.deck.spelling(match[0])
            return match[0] if kept else match[0].lower()

        pattern = r"""'[^']*'|"[^"]*"|\b(and|or|not)\b"""
        text = re.sub(pattern, lower_keyword, text, flags=re.IGNORECASE)
        return parse_expression(re.sub(r"[^\S ]", " ", text).strip())

    def _link(self, text: str) -> CardSet:
        return self._mention(
            ast.Name(text.strip()) if self.deck.spelling(text) else self._parse(text)
        )

    def _mention(self, node: ast.expr) -> CardSet:
        cards = self._set(node)
        spelling = str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
        self.mentioned.setdefault(cards, spelling)
        return cards

    def _set(self, node: ast.expr) -> CardSet:
        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return self.deck.named(name)
            case ast.BinOp(left, ast.BitOr(), right):
                return self._set(left) | self._set(right)
            case ast.BinOp(left, ast.BitAnd(), right):
                return self._set(left) & self._set(right)
            case ast.UnaryOp(ast.Invert(), operand):
                return self.deck.everything - self._set(operand)
        raise _refusal(node, "a set of cards; combine names with |, & and ~, quoted if need be")

    def _number(self, node: ast.expr) -> Number:
        match node:
            case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
                if value > LARGEST_VALUE or value != int(value):
                    raise ConfigError(f"numbers must be whole and at most {LARGEST_VALUE:,}")
                return Number(int(value))
            case ast.Call(ast.Name(name), [cards], []) if name.lower() == "count":
                return Number(0, ((self._mention(cards), 1),))
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                factor = 1 if isinstance(sign, ast.Add) else -1
                return self._number(left).plus(self._number(right), factor)
            case ast.UnaryOp(ast.USub(), operand):
                return Number().plus(self._number(operand), -1)
            case ast.BinOp(left, ast.Mult(), right):
                factor_side, other = sorted(map(self._number, (left, right)), key=_has_counts)
                if not factor_side.terms:
                    return Number().plus(other, factor_side.constant)
        raise _refusal(node, "a number; use count(set), whole numbers, + and -")

    def _condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(word, parts):
                name = "and" if isinstance(word, ast.And) else "or"
                return Logic(name, tuple(map(self._condition, parts)))
            case ast.UnaryOp(ast.Not(), operand):
                return Logic("not", (self._condition(operand),))
            case ast.Compare(first, symbols, rest) if all(type(s) in _SYMBOLS for s in symbols):
                sides = pairwise(map(self._number, (first, *rest)))
                links = tuple(
                    Comparison(left.plus(right, -1), _SYMBOLS[type(symbol)])
                    for (left, right), symbol in zip(sides, symbols, strict=True)
                )
                return links[0] if len(links) == 1 else Logic("and", links)
        raise _refusal(node, "a condition; compare numbers, as in count(ace) >= 1")


def _has_counts(number: Number) -> bool:
    return bool(number.terms)


def _refusal(node: ast.expr, expected: str) -> ConfigError:
    return ConfigError(f"{quoted(ast.unparse(node))} is not {expected}")
