"""Results go to standard output and everything else to standard error. Remote text is made plain."""

import textwrap
from collections.abc import Iterable, Sequence

import click

from dsdesk.desk.facts import Facts
from dsdesk.desk.views import as_json
from dsdesk.model.connection import Connection
from dsdesk.model.run import Run
from dsdesk.model.wording import one_line, plain

_WIDEST_CELL = 100


def say(text: str = "") -> None:
    click.echo(plain(text))


def remark(text: str) -> None:
    click.echo(plain(text), err=True)


def say_json(value: object) -> None:
    click.echo(as_json(value), nl=False)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], when_empty: str = "") -> None:
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        if when_empty:
            remark(when_empty)
        return
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *cells)]
    click.secho(lines[0], bold=True)
    click.echo("\n".join(lines[1:]))


def say_facts(facts: Facts) -> None:
    width = max(len(label) for label, _text in facts) + 2
    for label, text in facts:
        say(label.ljust(width) + textwrap.indent(text, " " * width).lstrip())


def marked(owner: Run | Connection) -> str:
    """A connection's name, with its production mark."""
    return (owner.connection if isinstance(owner, Run) else owner.label) + (
        " [PROD]" if owner.production else ""
    )


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return " " * (len(text) - len(text.lstrip(" "))) + one_line(text, _WIDEST_CELL)
