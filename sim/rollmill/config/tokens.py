"""Cutting a question into tokens, so that names keep their hyphens, colons and spaces.

It is cut first at signs, brackets and keywords, which leaves words such as `reached-on`, `5+1` or
`score - 2 * turns`. Only a word that is neither a metric nor an outcome is then cut at operators.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rollmill.config.outcomes import SIGN, SIGNS, metric_named
from rollmill.games.metrics import Metric

_QUOTED = r""""[^"]*"|“[^”]*”|(?<!\w)'[^']*'"""
_OR = r"or(?! (?:more|better|higher|less|fewer|worse|lower)\b)"
_KEYWORD = rf"(?<![^\s()\[\]])(?:and|{_OR}|not|in|given)(?![^\s(\[])"
_MARKS = rf"{SIGN.pattern}|[()\[\]{{}},]|&&?|\|\|?|(?i:{_KEYWORD})"
_SAME_MARKS = {"&": "and", "&&": "and", "||": "or", "[": "(", "{": "(", "]": ")", "}": ")"}
# Right after a sign there is no list, so a comma can only group thousands.
_GROUPED = r"(?<=[<>=≥≤≠])\s*-?\d{1,3}(?:,\d{3})+(?!\d)|^\d{1,3}(?:,\d{3})+(?!\d)"
_OPERATOR = re.compile(r"\*\*|//|[-+*/%^×÷−]")
_SAME_OPERATORS = {"^": "**", "×": "*", "÷": "/", "−": "-"}
_SCIENTIFIC = re.compile(r"\d*\.?\d+[eE][-+]\d+")


class QuestionToken(NamedTuple):
    text: str
    # A name or a number, as against a sign, a bracket or a keyword.
    is_word: bool = False
    # A word that is never cut further: one in quotes, or a name that holds a mark.
    is_whole: bool = False


Tokens = list[QuestionToken]
OPEN, CLOSE = QuestionToken("("), QuestionToken(")")


def tokens_of(text: str, metrics: Sequence[Metric]) -> Tokens:
    names = [each for metric in metrics for each in (metric.name, *metric.outcomes[:100])]
    awkward = sorted((name for name in names if re.search(_MARKS, name)), key=len, reverse=True)
    whole = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in awkward if not SIGN.match(name))
    tokens = []
    for at, part in enumerate(
        re.split(f"({'|'.join((_QUOTED, *whole, _GROUPED))})|({_MARKS})", text)
    ):
        if not (word := (part or "").strip()):
            continue
        if at % 3 == 2:
            tokens.append(QuestionToken((SIGNS | _SAME_MARKS).get(word, word).lower()))
        else:
            unquoted = word[1:-1] if re.fullmatch(_QUOTED, word) else word
            tokens.append(QuestionToken(unquoted, is_word=True, is_whole=at % 3 == 1))
    return tokens


def outermost(tokens: Tokens) -> Iterator[int]:
    """Yield the places of the tokens that are inside no brackets, and of those brackets."""
    depth = 0
    for at, token in enumerate(tokens):
        depth -= token == CLOSE
        if depth <= 0:
            yield at
        depth += token == OPEN


def split_at(tokens: Tokens, *marks: str) -> tuple[list[Tokens], list[str]]:
    """Cut at these marks, outside brackets. Return the parts and the marks between them."""
    cuts = [at for at in outermost(tokens) if not tokens[at].is_word and tokens[at].text in marks]
    parts = [tokens[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]
    return parts, [tokens[at].text for at in cuts]


def is_bracketed(tokens: Tokens) -> bool:
    return tokens[:1] == [OPEN] and tokens[-1] == CLOSE and len(list(outermost(tokens))) == 2


def with_operators(tokens: Tokens, metrics: Sequence[Metric]) -> Tokens:
    """Cut the words outside brackets at arithmetic operators. A metric's name stays whole."""
    outer = set(outermost(tokens))
    return [
        piece
        for at, token in enumerate(tokens)
        for piece in (
            _pieces(token.text, metrics)
            if at in outer and token.is_word and not token.is_whole
            else [token]
        )
    ]


def _pieces(text: str, metrics: Sequence[Metric]) -> Iterator[QuestionToken]:
    while text := text.strip():
        ends = [*(match.start() for match in _OPERATOR.finditer(text)), len(text)]
        longest = max(len(metric.name) for metric in metrics) + 16
        named = [end for end in ends if end <= longest and metric_named(text[:end], metrics)]
        if not named and (operator := _OPERATOR.match(text)):
            end = operator.end()
            yield QuestionToken(_SAME_OPERATORS.get(operator[0], operator[0]))
        else:
            end = named[-1] if named else _end_of_word(text, ends)
            yield QuestionToken(text[:end].strip(), is_word=True, is_whole=True)
        text = text[end:]


def _end_of_word(text: str, ends: list[int]) -> int:
    """Find the end of a number, or of a misspelt name, which may have hyphens of its own."""
    if number := _SCIENTIFIC.match(text):
        return next(end for end in ends if end >= number.end())
    hyphen = re.compile(r"(?<=[^\W\d])-[^\W\d]")
    return next(end for end in ends if text[0].isdigit() or not hyphen.match(text, end))
