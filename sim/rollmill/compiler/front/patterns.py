"""`match`. Each pattern becomes the tests that Python would make, in the same order."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from rollmill.compiler.front import scopes
from rollmill.compiler.front.attributes import attribute
from rollmill.compiler.front.branches import either, follow, merge, split, spread
from rollmill.compiler.front.containers import contains, get_item, length, make_slice
from rollmill.compiler.front.context import RAISES, Context, Edge
from rollmill.compiler.front.expressions import condition
from rollmill.compiler.front.identity import identical
from rollmill.compiler.front.operators import binary, truth
from rollmill.compiler.front.types import NONE, Value, known

Test: TypeAlias = Callable[[], Value]

# These match the subject as a whole, as in `case int(n)`.
_SELF_MATCHING = (bool, bytes, dict, float, frozenset, int, list, set, str, tuple)


def match_statement(t: Context, node: ast.Match) -> None:
    subject, ends = t.evaluate(node.subject), list[Edge]()
    unmatched = [t.leave()]
    for case in node.cases:
        matcher = _Matcher(t)
        matched = follow(t, unmatched, partial(matcher.take, subject, case))
        ends += follow(t, matched, partial(t.execute, case.body))
        unmatched = matcher.failures
    merge(t, ends + unmatched)


class _Matcher:
    """Writes the path on which one case matches, and collects those on which it does not."""

    def __init__(self, t: Context) -> None:
        self._t = t
        self.failures: list[Edge] = []
        self._captured: set[str] = set()

    def take(self, subject: Value, case: ast.match_case) -> None:
        t = self._t
        self._match(subject, case.pattern)
        # Python sets no name until the whole pattern has matched.
        for name in sorted(self._captured):
            scopes.write(t, name, t.variables.pop(self._holder(name)))
        if case.guard:
            self._require(condition(t, case.guard))

    def _holder(self, name: str) -> tuple[int, str]:
        return self._t.frame.key, f".{name}"

    def _capture(self, name: str | None, value: Value) -> None:
        if name:
            self._captured.add(name)
            self._t.variables[self._holder(name)] = value

    def _require(self, holds: Value) -> None:
        yes, no = split(self._t, truth(self._t, holds))
        for edge in no:
            held = {self._holder(name) for name in self._captured}
            variables = {name: each for name, each in edge.variables.items() if name not in held}
            self.failures.append(edge._replace(variables=variables))
        merge(self._t, yes)

    def _match(self, subject: Value, pattern: ast.pattern) -> None:
        t = self._t
        match pattern:
            case ast.MatchValue(value):
                self._require(binary(t, operator.eq, subject, t.evaluate(value)))
            case ast.MatchSingleton(constant):
                self._require(identical(t, subject, known(constant)))
            case ast.MatchAs(inner, name):
                if inner:
                    self._match(subject, inner)
                self._capture(name, subject)
            case ast.MatchOr(alternatives):
                self._match_any(subject, alternatives)
            case ast.MatchSequence(items):
                spread(t, lambda each: self._match_sequence(each, items), subject)
            case ast.MatchClass():
                spread(t, lambda each: self._match_class(each, pattern), subject)
            case ast.MatchMapping(keys, values, None):
                spread(t, lambda each: self._match_mapping(each, keys, values), subject)
            case _:
                t.bail("matches a pattern that is not compiled")

    def _match_any(self, subject: Value, alternatives: Sequence[ast.pattern]) -> None:
        t, matched = self._t, list[Edge]()
        unmatched = [t.leave()]
        for alternative in alternatives:
            inner = _Matcher(t)
            matched += follow(t, unmatched, partial(inner._match, subject, alternative))
            unmatched = inner.failures
            self._captured |= inner._captured
        self.failures += unmatched
        merge(t, matched)

    def _is_instance(self, subject: Value, cls: object) -> Value:
        return self._t.call(known(isinstance), subject, known(cls))

    def _match_sequence(self, subject: Value, items: Sequence[ast.pattern]) -> None:
        t = self._t
        is_text = partial(self._is_instance, subject, (str, bytes, bytearray))
        self._require(
            either(t, is_text(), lambda: known(False), lambda: self._is_instance(subject, Sequence))
        )
        star = next((at for at, each in enumerate(items) if isinstance(each, ast.MatchStar)), None)
        comparison = operator.eq if star is None else operator.ge
        self._require(
            binary(t, comparison, length(t, subject), known(len(items) - (star is not None)))
        )
        for at, item in enumerate(items):
            if not isinstance(item, ast.MatchStar):
                place = at if star is None or at < star else at - len(items)
                self._match(get_item(t, subject, known(place)), item)
            elif item.name:
                middle = make_slice(t, known(at), known(at + 1 - len(items) or None), NONE)
                self._capture(item.name, get_item(t, t.library(list, subject), middle))

    def _match_class(self, subject: Value, pattern: ast.MatchClass) -> None:
        t = self._t
        cls = t.evaluate(pattern.cls)
        if not (cls.is_known and isinstance(cls.constant, type)):
            t.bail(RAISES)
        self._require(self._is_instance(subject, cls.constant))
        names = getattr(cls.constant, "__match_args__", ())
        if not names and len(pattern.patterns) == 1 and issubclass(cls.constant, _SELF_MATCHING):
            parts = [subject]
        elif len(pattern.patterns) > len(names):
            t.bail(RAISES)
        else:
            parts = [attribute(t, subject, name) for name in names[: len(pattern.patterns)]]
        parts += [attribute(t, subject, name) for name in pattern.kwd_attrs]
        for part, inner in zip(parts, (*pattern.patterns, *pattern.kwd_patterns), strict=True):
            self._match(part, inner)

    def _match_mapping(
        self, subject: Value, keys: Sequence[ast.expr], patterns: Sequence[ast.pattern]
    ) -> None:
        t = self._t
        self._require(self._is_instance(subject, Mapping))
        wanted = [t.evaluate(key) for key in keys]
        for key in wanted:
            self._require(contains(t, subject, key))
        for key, pattern in zip(wanted, patterns, strict=True):
            self._match(get_item(t, subject, key), pattern)
