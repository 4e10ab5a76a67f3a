"""`completion`: a script for the shell, which calls back here for what fits the word under the cursor.

Click's own scripts break names that hold a space or a comma, so these pass whole words.
"""

import asyncio
import contextlib
import re
from collections.abc import Sequence

import click
from click.shell_completion import CompletionItem, ShellComplete, split_arg_string

from dsdesk.model.errors import DeskError
from dsdesk.store import schedules
from dsdesk.store.database import Database, Transaction
from dsdesk.store.names import Names
from dsdesk.store.profile import Profile

# Exit code 3 tells a script to offer file names.
_FILES = 3
_SCRIPTS = {
    "bash": r"""_dsdesk() {
    local found
    COMPREPLY=()
    found=$("$1" completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    if [ $? = 3 ]; then
        compopt -o default
    elif [ -n "$found" ]; then
        mapfile -t COMPREPLY <<<"$found"
    fi
}
complete -F _dsdesk dsdesk""",
    "zsh": r"""#compdef dsdesk
_dsdesk() {
    local found
    found=$("$words[1]" completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)
    if (( $? == 3 )); then
        _files
    elif [[ -n $found ]]; then
        compadd -M 'm:{[:lower:][:upper:]}={[:upper:][:lower:]}' -- "${(@f)found}"
    fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _dsdesk "$@"; else compdef _dsdesk dsdesk; fi""",
    "fish": r"""function __dsdesk_complete
    set -l word (commandline -ct)
    set -l before (commandline -opc)
    dsdesk completion fish -- (string escape -- $before[2..]) "$word" 2>/dev/null
    if test $status = 3
        __fish_complete_path "$word"
    end
end
complete --command dsdesk --no-files --arguments '(__dsdesk_complete)'""",
}
_LISTINGS = ("connection", "template", "workflow", "graph", "schedule")
# The arguments that name something that exists, where their command is about one of the listings.
_NAMING_ARGUMENTS = ("name", "names", "current", "stored_name")
_MAKING_COMMANDS = {"add", "save", "import"}


@click.command()
@click.argument("shell", type=click.Choice(list(_SCRIPTS)))
@click.argument("words", nargs=-1, metavar="")
@click.pass_context
def completion(context: click.Context, shell: str, words: tuple[str, ...]) -> None:
    """Print a script that completes commands, options and names.

    \b
    bash, in ~/.bashrc:    eval "$(dsdesk completion bash)"
    zsh, in ~/.zshrc:      eval "$(dsdesk completion zsh)"
    fish, in config.fish:  dsdesk completion fish | source
    """
    if not words:
        click.echo(_SCRIPTS[shell])
        return
    # Bash makes three words of --option=value.
    *before, last = ("".join(split_arg_string(word)) if word != "=" else "" for word in words)
    found = _candidates(context.find_root(), [*filter(None, before)], last)
    if any(each.type != "plain" for each in found):
        context.exit(_FILES)
    option = last[: last.find("=") + 1] if last.startswith("--") else ""
    for each in found:
        if shell == "bash":
            click.echo(_for_bash(each.value, words[-1][:1]))
        else:
            click.echo(option + each.value)


def _for_bash(name: str, first_typed: str) -> str:
    """Bash inserts a completion as it is, where the other shells quote it."""
    if first_typed == "'":
        return name.replace("'", r"'\''")
    if first_typed == '"':
        return re.sub(r'([$`"\\])', r"\\\1", name).replace("!", '"\\!"')
    return re.sub(r"([^\w./+-])", r"\\\1", name)


def _candidates(root: click.Context, before: list[str], last: str) -> list[CompletionItem]:
    command, path = root.command, list[str]()
    for word in before:
        if not isinstance(command, click.Group) or not (inner := command.get_command(root, word)):
            break
        command = inner
        path.append(word)
    for parameter in command.params:
        if listing := _listing_of(parameter, path):
            parameter.type = _Named(listing)
        elif parameter.metavar == "FILE":
            parameter.type = click.Path()
    return ShellComplete(root.command, {}, "dsdesk", "").get_completions(before, last)


def _listing_of(parameter: click.Parameter, path: Sequence[str]) -> str:
    if isinstance(parameter, click.Option):
        option = parameter.opts[0].removeprefix("--")
        return "connection" if option in _connection_options() else option if option in _LISTINGS else ""
    if parameter.name in _NAMING_ARGUMENTS and not _MAKING_COMMANDS & {*path}:
        return next((each for each in path if each in _LISTINGS), "")
    return ""


def _connection_options() -> set[str]:
    from dsdesk.desk.jobs import DEFINITIONS
    from dsdesk.model.definition import Kind

    return {
        each.option for kind in DEFINITIONS.values() for each in kind.inputs if each.kind is Kind.CONNECTION
    }


class _Named(click.types.StringParamType):
    def __init__(self, listing: str) -> None:
        self._listing = listing

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        with contextlib.suppress(DeskError):
            names = asyncio.run(self._read())
            return [
                CompletionItem(name) for name in names if name.casefold().startswith(incomplete.casefold())
            ]
        return []

    async def _read(self) -> list[str]:
        profile = Profile()
        if not profile.database.exists():
            return []
        async with contextlib.AsyncExitStack() as stack:
            database = Database(profile)
            stack.push_async_callback(database.close)
            return await database.read(self._names)

    def _names(self, db: Transaction) -> list[str]:
        if self._listing == "connection":
            return [each.label for each in Names(db).connections.values()]
        if self._listing == "schedule":
            return [each.name for each in schedules.listed(db)]
        return list(Names(db).listed(self._listing).values())
