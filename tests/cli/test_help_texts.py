import runpy

import click

from dsdesk.cli.root import dsdesk
from tests.support import ROOT


def every_command(group=dsdesk, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from every_command(command, (*path, name))


def test_every_command_and_option_explains_itself():
    for path, command in every_command():
        assert command.help, path
        assert not [
            each.name for each in command.params if isinstance(each, click.Option) and not each.help
        ], path


def test_the_manual_names_every_command():
    manual = (ROOT / "docs" / "command-reference.md").read_text(encoding="utf-8")
    commands = [" ".join(path) for path, command in every_command() if not isinstance(command, click.Group)]
    assert not [name for name in commands if f"`{name} " not in manual or f"# {name}\n" not in manual]


def test_the_references_are_current():
    for name, content in runpy.run_path(str(ROOT / "packaging" / "reference.py"))["pages"]().items():
        is_current = (ROOT / "docs" / name).read_text(encoding="utf-8") == content
        assert is_current, f"docs/{name} is out of date. Run: python3 packaging/dev.py reference"


def test_the_overview_cuts_no_sentence_short(terminal):
    assert "..." not in terminal("--help").stdout.partition("Commands:")[2]


def test_no_group_cuts_a_sentence_short():
    for path, command in every_command():
        assert "..." not in command.get_help(click.Context(command)).partition("Commands:")[2], path


def test_a_listing_loads_none_of_the_heavy_libraries(terminal):
    imports = terminal("runs", program=("-X", "importtime", "-m", "dsdesk")).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"PySide6", "rich", "aiohttp", "apprise", "keyring", "numpy"}
