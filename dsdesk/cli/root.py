"""The top of the command line. A command's module is imported only when that command is used."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from datetime import datetime, tzinfo
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

import click

from dsdesk import __version__

if TYPE_CHECKING:
    from dsdesk.model.run import Task
    from dsdesk.model.timings import Explanation

_COMMANDS = {
    "submitting": ("run", "rerun", "attach"),
    "inspecting": ("runs", "show", "log", "wait"),
    "trends": ("trend", "compare"),
    "steering": ("kill", "retry", "pause", "resume", "restart"),
    "messages": ("messages", "reply", "defer"),
    "watching": ("watch",),
    "overview": ("overview", "acknowledge", "handover"),
    "maintenance": ("maintenance",),
    "connections": ("connection",),
    "templates": ("template",),
    "workflows": ("workflow",),
    "graphs": ("graph",),
    "schedules": ("schedule",),
    "bw": ("bw",),
    "lookup": ("lookup",),
    "exporting": ("export",),
    "settings": ("settings", "notify"),
    "serving": ("serve",),
    "simulating": ("simulator",),
    "setups": ("setup",),
    "completion": ("completion",),
    "demo": ("demo",),
}


class Window(Protocol):
    """What the terminal asks of the other front end."""

    def open(self, *, demo: bool) -> int: ...

    def timeline_png(
        self, tasks: "Sequence[Task]", zone: tzinfo, now: datetime, told: "Explanation | None"
    ) -> bytes: ...


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                return _with_whole_sentences(getattr(_imported(module), cmd_name))
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in (names := self.list_commands(ctx)):
            # Click suggests a near name only from the commands that it holds.
            self.commands = {name: click.Command(name) for name in names}
        return super().resolve_command(ctx, args)


def _with_whole_sentences(command: click.Command) -> click.Command:
    """In a list of commands, click wraps a short help, but cuts short one that it has to derive."""
    command.short_help = command.get_short_help_str(200)
    for member in command.commands.values() if isinstance(command, click.Group) else ():
        _with_whole_sentences(member)
    return command


def _imported(module: str) -> ModuleType:
    # What an import makes lives to the end, so searching it for garbage, then or at exit, is wasted time.
    gc.disable()
    try:
        return importlib.import_module(f"dsdesk.cli.{module}")
    finally:
        gc.freeze()
        # At the usual 700, listing many runs spends a quarter of its time in the collector.
        gc.set_threshold(50_000)
        gc.enable()


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit codes: 0 completed, 1 error, 2 wrong usage, 3 killed. DSDESK_HOME names the profile folder.",
)
@click.version_option(__version__)
@click.pass_context
def dsdesk(context: click.Context) -> None:
    """Run and watch SAP data loads. Without a command, opens the window."""
    if context.invoked_subcommand is None:
        if not has_display() and "QT_QPA_PLATFORM" not in os.environ:
            raise click.ClickException(
                "There is no display for the window. `dsdesk --help` lists the commands."
            )
        # The window's imports leave no garbage either, and it collects by itself from then on.
        gc.disable()
        context.exit(context.obj.open(demo=False))
