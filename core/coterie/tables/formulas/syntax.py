"""Parsing a formula into a syntax tree."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

from coterie.messages import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*')
    | `(?P<quoted>(?:[^`]|``)+)`
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    | (?P<word>\w+)(?P<call>\s*\()?
    | (?P<sign><>|[<>=!]=|\S)""",
    re.VERBOSE,
)
_KEYWORDS = {"and", "or", "not", "in", "if", "else"}
_CONSTANTS = {"true": "True", "false": "False", "blank": "None"}
_SIGNS = {"=": "==", "<>": "!=", "^": "**", "×": "*", "÷": "/", "−": "-"}
_NAME_ADVICE = "Put a name with spaces or signs in backticks, as in `Unit Price`, and text in quotes."
_ALLOWED_SIGNS = {*"+-*/%<>(),[]&|", "==", "!=", "<=", ">=", "**"}


@dataclass(frozen=True)
class Formula:
    tree: ast.expr
    """Each name in it is a key of `columns` or `functions`."""
    columns: dict[str, str]
    functions: dict[str, str]


def build_error(fault: str) -> InputError:
    return InputError(f"The formula {fault}", "bad-formula")


def quote_name(name: str) -> str:
    """Return a column's name as a formula spells it."""
    is_plain = (
        name.isidentifier() and re.fullmatch(r"\w+", name) and name.lower() not in {*_KEYWORDS, *_CONSTANTS}
    )
    return name if is_plain else f"`{name.replace('`', '``')}`"


@lru_cache(256)
def parse_formula(text: str) -> Formula:
    """Parse `text`. Names become placeholders first, so a column may be called `class` or `Unit Price`."""
    if len(text) > MAX_LENGTH:
        raise build_error(f"has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    columns: dict[str, str] = {}
    functions: dict[str, str] = {}
    source, follows_operand = "", False
    for index, token in enumerate(_TOKEN.finditer(text)):
        word = (token["word"] or "").lower()
        # `if(` opens a call, unless it follows the first operand of `a if (b) else c`.
        if word in _KEYWORDS and not (word == "if" and token["call"] and not follows_operand):
            piece = f" {word} {token['call'] or ''}"
        elif token["call"]:
            functions[f"f{index}"], piece = word, f" f{index}("
        elif word in _CONSTANTS:
            piece = f" {_CONSTANTS[word]}"
        elif word or token["quoted"]:
            columns[f"c{index}"], piece = token["word"] or token["quoted"].replace("``", "`"), f" c{index}"
        elif literal := token["text"]:
            piece = f" {literal[1:-1].replace(2 * literal[0], literal[0])!r}"
        elif token["number"]:
            piece = f" {min(float(token['number']), 1e308)!r}"
        elif (piece := _SIGNS.get(token["sign"], token["sign"])) not in _ALLOWED_SIGNS:
            raise build_error(f"cannot have {piece!r} at position {token.start() + 1}. {_NAME_ADVICE}")
        source += piece
        follows_operand = piece[-1] in ")]'\"" or piece[-1].isalnum()
    return Formula(_parse_source(source.strip()), columns, functions)


def _parse_source(source: str) -> ast.expr:
    if not source:
        raise build_error("is empty.")
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            tree = ast.parse(source, mode="eval").body
    except SyntaxError, RecursionError, MemoryError:
        raise build_error(f"is incomplete, or lacks a sign or a bracket. {_NAME_ADVICE}") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise build_error(f"chains or nests more than {MAX_DEPTH} operations. Split it into several columns.")
    return tree
