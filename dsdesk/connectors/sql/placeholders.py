"""Finds the `:name` parameters of a query, and leaves its strings, comments and casts alone."""

import re
from collections.abc import Mapping

from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import some_of

_TOKEN = re.compile(
    r"""
      (?<!\w)[eE]'(?:[^'\\]++|\\.|'')*+'?
    | '[^']*+'? | "[^"]*+"?
    | --[^\n]*+ | /\*.*?(?:\*/|\Z)
    | (?<![\w$])(?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z)
    | (?<![:\w]):(?P<name>[^\W\d]\w*+)
    | (?P<end>;.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_NOTHING_MORE = re.compile(r"(?:[;\s]|--[^\n]*|/\*.*?\*/)*+", re.DOTALL)


def bound(query: str, values: Mapping[str, str], mark: str) -> tuple[str, list[str]]:
    """The query with the driver's `mark` for each parameter, and their values in order."""
    names = {name.casefold(): name for name in values}
    used: list[str] = []

    def replace(token: re.Match[str]) -> str:
        if token["end"]:
            if not _NOTHING_MORE.fullmatch(token["end"]):
                raise InvalidInput("The query holds more than one statement.", field="sql")
            return ""
        if not (name := token["name"]):
            return token[0]
        if name not in values and name.casefold() not in names:
            raise InvalidInput(
                f"The query uses :{name[:60]}, which has no value.",
                "Add it to the parameters.",
                field="parameters",
            )
        used.append(name if name in values else names[name.casefold()])
        return mark

    text = _TOKEN.sub(replace, query.replace("%", "%%") if "%" in mark else query)
    if unused := sorted(values.keys() - set(used)):
        raise InvalidInput(
            f"The query does not use {some_of(unused)}.",
            f"Write :{unused[0]} where its value belongs, outside any quotes.",
            field="parameters",
        )
    return text, [values[name] for name in used]
