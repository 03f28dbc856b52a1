"""From the text of a rule to SQL that can only compare and add up columns.

Every word that is not an operator is quoted before sqlglot sees it, and the tree may hold only the node types
listed here. So there are no functions, subqueries or statements, and a column may be called `order` or `class`.
"""

import re
from collections.abc import Collection
from typing import Any

import pandas as pd
import sqlglot
from sqlglot import exp

from harness.contract.data import Check
from harness.contract.errors import UsageError, unknown
from harness.tasks.tabular.rules import CutOff, Rule, comparable

LONGEST = 10_000
_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`"""
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.])|\w[\w.]*|->|[<>=!]=|<>|&&|\|\||\S"
)
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_KEYWORDS = {"and", "or", "not", "in", "is", "null", "between", "like", "true", "false"}
# GLOB only holds the place of `contains`, for which SQL has no operator.
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "contains": "glob", "missing": "null"}
_SIGNS = {"(", ")", ",", "?", "+", "-", "*", "/", "<", ">", "<=", ">=", "=", "==", "!=", "<>"}
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_EQUALITY = (exp.EQ, exp.NEQ)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_GRAMMAR = (
    "A rule compares columns (==, !=, <, <=, >, >=, in, between, is null, contains), does arithmetic, and joins "
    "conditions with and, or, not. Put \"column names\" and 'values' with spaces or signs in quotes."
)


def split_cases(text: str) -> list[tuple[str | None, str | None]]:
    """Each case's condition (None for `else`) and label (None without an arrow)."""
    if len(text) > LONGEST:
        raise UsageError(f"The rule has {len(text):,} characters; the limit is {LONGEST:,}. Use --score-col instead.")
    clauses = [_split(clause, "->") for clause in _split(text, ";") if clause]
    if not clauses:
        raise UsageError("The rule is empty. Give a condition, such as `calls >= 3`.")
    if len(clauses) == 1 and len(clauses[0]) == 1:
        return [(clauses[0][0], None)]
    if any(len(parts) != 2 or not all(parts) for parts in clauses):
        raise UsageError(
            "A rule with `;` or `->` has the form `condition -> class; condition -> class; else -> class`."
        )
    cases = [(None if source.lower() == "else" else source, _unquoted(label)) for source, label in clauses]
    if cases[0][0] is None or any(source is None for source, _ in cases[:-1]):
        raise UsageError("In a rule, `else` comes last, after at least one condition.")
    return list(cases)


def _split(text: str, separator: str) -> list[str]:
    marks = [token.span() for token in _TOKEN.finditer(text) if token[0] == separator]
    starts, ends = [0, *(end for _, end in marks)], [*(start for start, _ in marks), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _unquoted(token: str) -> str:
    quote = token[0]
    return token[1:-1].replace(quote * 2, quote) if len(token) > 1 and quote in "'\"`" and token[-1] == quote else token


class Parser:
    """Builds a new, typed tree from the parsed one. Whatever it has no branch for is refused."""

    def __init__(self, text: str, frame: pd.DataFrame, forbidden: Collection[str]) -> None:
        self._text, self._frame, self._forbidden = text, frame, forbidden
        self._tokens = list(_TOKEN.finditer(text))
        self._columns: dict[str, pd.Series] = {}
        self._cut_offs: list[CutOff] = []
        self._checks: list[Check] = []

    def rule(self) -> Rule:
        try:
            tree = sqlglot.parse_one(" ".join(self._spelt(token[0]) for token in self._tokens), dialect="duckdb")
            built, kind = self._build(tree)
            sql = built.sql("duckdb")
        except sqlglot.errors.SqlglotError:
            raise self._refusal("its syntax is wrong") from None
        except RecursionError:
            raise self._refusal("it is nested too deeply") from None
        if not self._columns or kind not in ("condition", "number"):
            raise self._refusal("it must compare at least one column with something")
        marks = [token.start() for token in self._tokens if token[0] == "?"]
        pieces = [self._text[a + 1 : b] for a, b in zip([-1, *marks], [*marks, len(self._text)], strict=True)]
        cut_offs, checks = tuple(self._cut_offs), tuple(self._checks)
        return Rule(tuple(pieces), sql, tuple(self._columns), cut_offs, kind == "condition", checks)

    def _spelt(self, token: str) -> str:
        word = token.lower()
        if word in _SPELLINGS and token not in self._frame and (word != "missing" or self._says_is_missing()):
            return _SPELLINGS[word]
        if word in _KEYWORDS or token in _SIGNS or _NUMBER.fullmatch(token) or (token[0] == "'" and len(token) > 1):
            return token
        if len(token) == 1 and not token.isalnum():
            raise self._refusal("a quote is not closed" if token in "'\"`" else f"{token} is not an operator")
        return exp.to_identifier(_unquoted(token), quoted=True).sql("duckdb")

    def _says_is_missing(self) -> bool:
        return bool(re.search(r"\bis\s+(not\s+)?missing\b", self._text, re.IGNORECASE))

    def _refusal(self, reason: str) -> UsageError:
        shown = self._text if len(self._text) <= 200 else f"{self._text[:200]}..."
        return UsageError(f"Cannot read the rule `{shown}`: {reason}. {_GRAMMAR}")

    def _build(self, node: Any) -> tuple[Any, str]:
        """The checked expression, and its kind: condition, number, text or time."""
        kind = type(node)
        if kind is exp.Paren:
            inner, inner_kind = self._build(node.this)
            return exp.Paren(this=inner), inner_kind
        if kind is exp.Column:
            return self._column(node.name)
        if kind is exp.Literal:
            return (node, "text") if node.is_string else (exp.cast(node, "double"), "number")
        if kind is exp.Boolean:
            return node, "condition"
        if kind is exp.Neg:
            return exp.Neg(this=exp.Paren(this=self._number(node.this))), "number"
        if kind in _ARITHMETIC:
            return kind(this=self._number(node.this), expression=self._number(node.expression)), "number"
        test = self._test(node)
        return exp.Paren(this=exp.Not(this=exp.Paren(this=test)) if node.args.get("negate") else test), "condition"

    def _test(self, node: Any) -> Any:
        kind, left, right = type(node), node.this, node.args.get("expression")
        if kind in (exp.And, exp.Or):
            return kind(this=self._condition(left), expression=self._condition(right))
        if kind is exp.Not:
            return exp.Not(this=self._condition(left))
        if kind is exp.Is and type(right) in (exp.Null, exp.Boolean):
            return exp.Is(this=self._build(left)[0], expression=right)
        if kind in _EQUALITY + _ORDERING:
            return self._comparison(kind, left, right)
        if kind is exp.Between:
            bounds = (exp.GTE, node.args["low"]), (exp.LTE, node.args["high"])
            return exp.and_(*(self._comparison(side, left, bound) for side, bound in bounds))
        if kind is exp.In and node.expressions:
            return exp.or_(*(self._comparison(exp.EQ, left, choice) for choice in node.expressions))
        if kind in (exp.Glob, exp.Like):
            text = exp.Lower(this=exp.cast(self._build(left)[0], "varchar"))
            words = right.expressions if type(right) is exp.Tuple else [right.unnest()]
            search = exp.Contains if kind is exp.Glob else exp.Like
            return exp.or_(*(search(this=text, expression=exp.Lower(this=self._word(word))) for word in words))
        if kind is exp.Placeholder:
            raise self._refusal("a ? must be one whole side of <, <=, > or >=")
        raise self._refusal("functions are not allowed" if isinstance(node, exp.Func) else "its syntax is wrong")

    def _column(self, name: str) -> tuple[Any, str]:
        if name in self._forbidden:
            raise UsageError(f"The rule reads {name!r}, which is what it should predict. Use other columns.")
        if name not in self._frame:
            hint = " Put values and column names that hold spaces or signs in quotes."
            raise UsageError(f"In the rule: {unknown('column', name, self._frame.columns)}{hint}")
        if name not in self._columns:
            self._columns[name] = comparable(self._frame[name])
        kind = {"b": "condition", "f": "number", "M": "time"}.get(self._columns[name].dtype.kind, "text")
        return exp.column(f"c{list(self._columns).index(name)}"), kind

    def _number(self, node: Any) -> Any:
        built, kind = self._build(node)
        if kind not in ("number", "condition"):
            raise self._refusal(f"{node.sql()} holds {'text' if kind == 'text' else 'times'}, not numbers")
        return built if kind == "number" else exp.cast(built, "double")

    def _condition(self, node: Any) -> Any:
        built, kind = self._build(node)
        if kind == "number" and type(node) is exp.Column and self._columns[node.name].dropna().isin([0, 1]).all():
            return exp.Paren(this=built.eq(1))
        if kind != "condition":
            raise self._refusal(f"{node.sql()} is not a condition")
        return built

    def _word(self, node: Any) -> Any:
        if type(node) not in (exp.Column, exp.Literal, exp.Boolean):
            raise self._refusal(f"{node.sql()} is not a word")
        return exp.Literal.string(str(node.this).lower() if type(node) is exp.Boolean else node.name)

    def _comparison(self, kind: Any, left: Any, right: Any) -> Any:
        if type(left) in _ORDERING:
            raise self._refusal("write `1 < x and x < 3`, or `x between 1 and 3`")
        if type(right) is exp.Null:
            raise self._refusal("write `is null` or `is not null`")
        if type(left) in (exp.Placeholder, exp.Literal) and type(right) not in (exp.Placeholder, exp.Literal):
            mirrored = {exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LTE, exp.LTE: exp.GTE}
            return self._comparison(mirrored.get(kind, kind), right, left)
        if type(right) is exp.Placeholder and kind in _ORDERING:
            known, side = len(self._cut_offs), self._number(left)
            if len(self._cut_offs) > known:
                raise self._refusal("a ? cannot be compared with something that holds another ?")
            self._cut_offs.append(CutOff(side.sql("duckdb"), equal_is_above=kind in (exp.GTE, exp.LT)))
            return kind(this=side, expression=exp.column(f"cut{known}"))
        built, holds = self._build(left)
        is_word = type(right) is exp.Column and right.name not in self._frame and right.name not in self._forbidden
        is_value = is_word or type(right) in (exp.Literal, exp.Boolean)
        if holds == "text" and is_value and kind in _EQUALITY and type(left) is exp.Column:
            return kind(this=built, expression=self._level(left.name, self._word(right).name, right.is_string))
        if holds == "condition" and is_value and (word := self._word(right).name.lower()) in ("yes", "no"):
            return kind(this=built, expression=exp.Boolean(this=word == "yes"))
        if holds == "time" and type(right) is exp.Literal and right.is_string:
            return kind(this=built, expression=exp.cast(right, "timestamp"))
        if holds == "number" and right.is_string and _NUMBER.fullmatch(right.name):
            right = exp.Literal.number(right.name)
        other, other_holds = self._build(right)
        if {holds, other_holds} == {"number", "condition"}:
            built, other = exp.cast(built, "double"), exp.cast(other, "double")
        elif holds != other_holds:
            hint = "; write a date as '2024-01-31', in quotes" if holds == "time" else ""
            raise self._refusal(f"it compares {left.sql()} ({holds}) with {right.sql()} ({other_holds}){hint}")
        return kind(this=built, expression=other)

    def _level(self, column: str, word: str, quoted: bool) -> Any:
        """The value as the column spells it. A misspelt one would match nothing, and flatter every method."""
        levels = self._columns[column].dropna().unique().tolist()
        alike = [level for level in levels if level.strip().casefold() == word.strip().casefold()]
        if not alike:
            absent = unknown(f"value of {column!r}:", word, levels[:1000])
            if not quoted:
                raise UsageError(f"In the rule: {absent} If it is meant, write it in single quotes.")
            self._checks.append(Check("rule_value", f"The rule names a value that no row has. {absent}", column))
        return exp.Literal.string(alike[0] if alike and word not in alike else word)
