"""Results go to standard output and everything else to standard error. Remote text is made plain."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from dsdesk.desk.facts import Facts
from dsdesk.desk.files import write_file
from dsdesk.desk.views import as_json
from dsdesk.model.connection import Connection
from dsdesk.model.run import Run
from dsdesk.model.wording import one_line, plain

_WIDEST_CELL = 100
# Nothing has to line up behind the last column, so it can hold a whole cause or note.
_LONGEST_LAST_CELL = 4000
_ROOM_FOR_LAST = 24
_NARROWEST_WRAP = 10


def say(text: str = "") -> None:
    click.echo(plain(text))


def remark(text: str) -> None:
    click.echo(plain(text), err=True)


def say_json(value: object) -> None:
    click.echo(as_json(value), nl=False)


async def write_out(content: bytes, notice: str, path: Path | None) -> None:
    """An export, to a file or else to standard output."""
    if notice:
        remark(notice)
    if path:
        await write_file(path, content)
        remark(f"Wrote {path}.")
    else:
        click.echo(content, nl=False)


def say_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], when_empty: str = "", spare: Sequence[str] = ()
) -> None:
    """A terminal that is too narrow loses the `spare` columns, in that order. A pipe gets everything."""
    cells = [[*map(_cell, row[:-1]), _cell(row[-1], _LONGEST_LAST_CELL)] for row in rows]
    if not cells:
        if when_empty:
            remark(when_empty)
        return
    columns = {column[0]: list(column) for column in zip(headings, *cells, strict=True)}
    last = columns.pop(headings[-1])
    widths = {heading: max(map(len, column)) + 2 for heading, column in columns.items()}
    if sys.stdout.isatty():
        whole, wanted = shutil.get_terminal_size().columns, min(max(map(len, last)), _ROOM_FOR_LAST)
        for heading in spare:
            if sum(widths.values()) + wanted > whole:
                del columns[heading], widths[heading]
        indent = sum(widths.values())
        if whole - indent >= _NARROWEST_WRAP:
            last = [f"\n{' ' * indent}".join(textwrap.wrap(text, whole - indent)) for text in last]
    sizes = (*widths.values(), 0)
    lines = [
        "".join(map(str.ljust, row, sizes)).rstrip() for row in zip(*columns.values(), last, strict=True)
    ]
    click.secho(lines[0], bold=True)
    click.echo("\n".join(lines[1:]))


def say_facts(facts: Facts) -> None:
    width = max(len(label) for label, _text in facts) + 2
    for label, text in facts:
        say(label.ljust(width) + textwrap.indent(text, " " * width).lstrip())


def marked(owner: Run | Connection) -> str:
    """A connection's name, with its production mark."""
    label = owner.connection if isinstance(owner, Run) else owner.label
    return f"{label} [PROD]".lstrip() if owner.production else label


def _cell(value: object, limit: int = _WIDEST_CELL) -> str:
    text = "" if value is None else str(value)
    if len(text) <= limit and text.isprintable():
        return text
    return " " * (len(text) - len(text.lstrip(" "))) + one_line(text, limit)
