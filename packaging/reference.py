"""Regenerates the job and command references in docs/ from the job definitions and the command line.

Run: python3 packaging/dev.py reference
"""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from dsdesk.cli.root import dsdesk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition, by_category

DOCS = Path(__file__).resolve().parent.parent / "docs"
_MADE = "`python3 packaging/dev.py reference` generates this page."

_Row = tuple[str, ...]


def pages() -> dict[str, str]:
    return {
        "job-reference.md": "\n\n".join(filter(None, _jobs())) + "\n",
        "command-reference.md": "\n\n".join(filter(None, _commands())) + "\n",
    }


def _jobs() -> Iterator[str]:
    yield "# Job reference"
    yield (
        "Forms show an input's label, `dsdesk run` takes its option, and files and JSON use its name. "
        f"[Running and monitoring](jobs.md) says how to start a job. {_MADE}"
    )
    grouped = by_category(DEFINITIONS.values())
    yield _table(
        ("Category", "Kinds"),
        [
            (name, ", ".join(f"[{each.key}](#{each.key})" for each in kinds))
            for name, kinds in grouped.items()
        ],
    )
    for kinds in grouped.values():
        for definition in kinds:
            yield from _job(definition)


def _job(definition: ProcessDefinition) -> Iterator[str]:
    yield f"## {definition.key}"
    yield (
        f"**{definition.label}** (`{definition.name}`). {_text(definition.description)} "
        f"Its log is `{definition.log_file}`."
    )
    inputs = [
        (f"{each.label} (`{each.name}`)", _given_as(each, definition), _meaning(each))
        for each in definition.inputs
    ]
    yield _table(("Input", "Option", "Meaning"), inputs)
    yield _table(("Output", "Meaning"), [(f"`{each.name}`", _text(each.help)) for each in definition.outputs])
    actions = [
        (each.label + " (chosen objects)" * (each.picks == "some"), _text(each.consequence))
        for each in definition.actions
    ]
    yield _table(("Action", "Effect"), actions)


def _given_as(parameter: Parameter, definition: ProcessDefinition) -> str:
    is_argument = parameter.kind is Kind.STORED and parameter.name == definition.named_by
    return "`NAME`" if is_argument else f"`--{parameter.option}`"


def _meaning(parameter: Parameter) -> str:
    sentences = [_text(parameter.help)]
    if parameter.choices:
        sentences.append("; ".join(f"`{key}`: {text}" for key, text in parameter.choices.items()) + ".")
    if parameter.kind is Kind.NUMBER:
        sentences.append("From {:,} to {:,}.".format(*parameter.limits))
    if parameter.kind in (Kind.PAIRS, Kind.LINES):
        sentences.append("The option may be repeated.")
    if parameter.default:
        sentences.append(f"Default: `{parameter.default}`.")
    elif parameter.required:
        sentences.append("Required.")
    return " ".join(sentences)


def _commands() -> Iterator[str]:
    root = click.Context(dsdesk, info_name="dsdesk")
    yield "# Command reference"
    yield (
        "`dsdesk` alone opens the window, and `dsdesk --version` prints the version. "
        f"[The terminal](terminal.md) has the conventions, exit codes and JSON. {_MADE}"
    )
    top = list(_below(root))
    yield _table(
        ("Command", "What it does"),
        [
            (f"[{each.info_name}](#{each.info_name})", _text(each.command.get_short_help_str(200)))
            for each in top
        ],
    )
    for context in top:
        yield from _command(context, 2, ())


def _below(context: click.Context) -> Iterator[click.Context]:
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield click.Context(command, parent=context, info_name=name)


def _command(context: click.Context, level: int, stated: Sequence[_Row]) -> Iterator[str]:
    command, name = context.command, context.command_path.removeprefix("dsdesk ")
    yield f"{'#' * level} {name}"
    if not (members := list(_below(context))):
        yield f"`{' '.join([name, *command.collect_usage_pieces(context)])}`"
    for paragraph in (*inspect.cleandoc(command.help or "").split("\n\n"), command.epilog or ""):
        is_literal = paragraph.startswith("\b")
        yield f"```{paragraph[1:]}\n```" if is_literal else _text(paragraph)
    if members:
        shared = [row for row in _options(members[0]) if all(row in _options(each) for each in members)]
        shared = shared if members[1:] else []
        yield _table(("Option of each command", "Meaning"), shared)
        for member in members:
            yield from _command(member, level + 1, shared)
    else:
        if any(map(_is_input, command.params)):
            anchor = f"#{context.info_name}" if context.info_name in DEFINITIONS else ""
            yield f"It takes the options for the [job's inputs](job-reference.md{anchor})."
        yield _table(("Option", "Meaning"), [row for row in _options(context) if row not in stated])


def _is_input(parameter: click.Parameter) -> bool:
    return str(parameter.name).startswith("input_")


def _options(context: click.Context) -> list[_Row]:
    options = [each for each in context.command.params if isinstance(each, click.Option)]
    records = (each.get_help_record(context) for each in options if not _is_input(each))
    return [(f"`{names}`", _text(meaning)) for names, meaning in filter(None, records)]


def _text(sentences: str) -> str:
    """Help as Markdown that reads the same. What it has in backticks stays code."""
    pieces = re.split("(`[^`]*`)", " ".join(sentences.split()))
    pieces[::2] = [re.sub(r"([\\*<$])", r"\\\1", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _table(headings: _Row, rows: Sequence[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]]) if rows else ""


if __name__ == "__main__":
    for file_name, content in pages().items():
        (DOCS / file_name).write_text(content, encoding="utf-8", newline="\n")
