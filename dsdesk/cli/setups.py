"""`setup`: connections and templates in one file."""

import shlex
from pathlib import Path
from typing import Any

import click

from dsdesk.cli.mapping import map_option, on_clash_option
from dsdesk.cli.output import remark, say, say_json, write_out
from dsdesk.cli.shell import ask, is_interactive, json_option, on_desk, require_consent
from dsdesk.cli.templates import decisions_on, mapping_for
from dsdesk.desk import setups
from dsdesk.desk.desk import Desk
from dsdesk.desk.setup_plan import Arrival
from dsdesk.desk.templates import OnClash
from dsdesk.model.errors import Conflict, DeskError, InvalidInput


@click.group()
def setup() -> None:
    """Hand out connections and templates in one file."""


@setup.command()
@click.option("--connection", "connections", multiple=True, metavar="NAME", help="May be repeated.")
@click.option("--template", "templates", multiple=True, metavar="NAME", help="With the connections it names.")
@click.option("--output", "-o", type=click.Path(path_type=Path), help="[default: standard output]")
@on_desk
async def export(
    desk: Desk, connections: tuple[str, ...], templates: tuple[str, ...], output: Path | None
) -> None:
    """Write connections and templates, or all of them, to a file that holds no secrets."""
    await write_out(*await setups.exported(desk, connections, templates), output)


@setup.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@on_clash_option
@click.option(
    "--allow-variable",
    "variables",
    multiple=True,
    metavar="VAR",
    help="Let the file's connections read their secret from this variable. May be repeated.",
)
@click.option("--no-variables", is_flag=True, help="Otherwise use the keyring, without asking.")
@click.option("--yes", is_flag=True, help="Replace a connection even by one that leads elsewhere.")
@map_option
@json_option
@on_desk
async def import_it(desk: Desk, file: Path, on_clash: str | None, **options: Any) -> None:
    """Read connections and templates from a file: all of them, or none."""
    try:
        plan = await setups.plan_import(desk, file)
    except InvalidInput as error:
        raise DeskError(error.failure.cause, error.failure.remedy) from error
    decided: dict[str, OnClash] = {}
    with_variable = []
    for arrival in plan.arrivals:
        label = arrival.theirs.label
        if arrival.clashes:
            decided[label] = _decision(arrival, on_clash, yes=options["yes"])
        elif arrival.ours is None:
            remark(f"{arrival.theirs.marked_label} leads to {arrival.destination}")
        if setups.takes_variable(arrival, decided.get(label)) and _may_read(arrival, options):
            with_variable.append(label)
    choices = setups.Choices(
        connections=decided,
        mapping=await mapping_for(desk, plan.templates, options["mapped"]),
        templates=decisions_on(plan.templates.clashes, on_clash, "The template "),
        with_variable=with_variable,
    )
    done = await setups.do_import(desk, plan, choices)
    if options["as_json"]:
        counts = {"connections": dict(done.connections), "templates": dict(done.templates)}
        say_json(counts | {"needSignIn": done.need_sign_in})
    else:
        say(str(done))
        for label in done.need_sign_in:
            remark(f"Next: dsdesk connection login {shlex.quote(label)}")


def _decision(arrival: Arrival, on_clash: str | None, *, yes: bool) -> OnClash:
    label = arrival.theirs.label
    remark("\n  ".join([f"The file's {label} differs from yours:", *arrival.differences]))
    decision = decisions_on([label], on_clash, "The connection ")[label]
    if decision is OnClash.REPLACE and arrival.leads_elsewhere and arrival.is_same_kind:
        require_consent(f"Replacing {label} deletes its secret and its sign-in.", given=yes)
    return decision


def _may_read(arrival: Arrival, options: dict[str, Any]) -> bool:
    variable = arrival.theirs.secret_env
    if variable in options["variables"] or options["no_variables"]:
        return variable in options["variables"]
    if not is_interactive():
        raise Conflict(arrival.variable_question, f"Add --allow-variable {variable}, or --no-variables.")
    return ask(f"{arrival.variable_question} Allow that?", ["y", "n"]) == "y"
