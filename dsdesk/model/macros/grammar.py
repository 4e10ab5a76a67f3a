"""Turns a macro's text into a tree."""

import functools

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from dsdesk.model.macros.values import MacroError

MAX_LENGTH = 5000

# AND and OR share one level. TARGET is only looked for where a statement begins, so "=" compares elsewhere.
_GRAMMAR = r"""
?start: logic
?logic: comparison ((AND | OR) comparison)*
?comparison: sum (COMPARE sum | MATCH (sum | pattern))*
?sum: product ((PLUS | MINUS) product)*
?product: unary (TIMES unary)*
?unary: NOT unary -> negation
    | MINUS? NUMBER -> number
    | TEXT -> text
    | NAME -> constant
    | VARIABLE -> variable
    | NAME "(" (logic ("," logic)*)? ")" -> call
    | "[" (logic ("," logic)*)? "]" -> array
    | "{" statement (";" statement)* ";"? "}" -> block
    | "(" logic ")"
?statement: logic | TARGET logic -> assignment
pattern: PATTERN

AND.2: /&&?|and\b/i
OR.2: /\|\|?|or\b/i
NOT.2: /!|not\b/i
TIMES.2: /[*\/\\%]|mod\b/i
COMPARE: /==?|!=|<>|<=?|>=?/
MATCH: "~"
PLUS: "+"
MINUS: "-"
NUMBER: /[0-9]+(\.[0-9]+)?/
TEXT: /"[^"]*("" [^"]*)*"|'[^']*('' [^']*)*'/x
PATTERN: /\/([^\/\\]|\\.)+\//
NAME: /[^\W\d]\w*/
TARGET.2: /@\w+\s*=(?!=)/
VARIABLE: /@\w+/
%ignore /\s+/
"""


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def parsed(source: str) -> Tree[Token]:
    if len(source) > MAX_LENGTH:
        raise MacroError(f"it is longer than {MAX_LENGTH:,} characters", MAX_LENGTH)
    try:
        return _parser().parse(source)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise MacroError("it ends too early; a value or a bracket is missing", len(source)) from None
        place = error.pos_in_stream or 0
        rest = source[place:]
        if rest[:1] in "'\"" and rest.count(rest[:1]) % 2:
            raise MacroError("this quote is never closed", place) from None
        if source[:place].rstrip().endswith("-"):
            raise MacroError("only a written number can have a sign; write 0 - …", place) from None
        raise MacroError(f"{rest[:20]!r} is not expected here", place) from None
