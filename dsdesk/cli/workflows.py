"""`workflow` and its subcommands."""

from pathlib import Path

import click
from msgspec import structs

from dsdesk.cli.mapping import connection_mapping, map_option, on_clash_option
from dsdesk.cli.output import say, say_facts, say_json, say_table, write_out
from dsdesk.cli.shell import ERROR, ask, is_interactive, json_option, on_desk
from dsdesk.desk.desk import Desk
from dsdesk.desk.templates import OnClash
from dsdesk.desk.views import View
from dsdesk.desk.workflow_exchange import WorkflowImport
from dsdesk.diagram.document import Drawing
from dsdesk.diagram.workflow import kinds
from dsdesk.diagram.workflow.walk import Walk
from dsdesk.model.errors import Conflict, DeskError, InvalidInput
from dsdesk.model.wording import some_of

_name = click.argument("name")


@click.group()
def workflow() -> None:
    """List, check, import and export workflows. `run workflow` runs one, and the window edits them."""


def _view(drawing: Drawing) -> View:
    return {
        "name": drawing.name,
        "description": drawing.description,
        "parameters": kinds.parameters_of(drawing.diagram),
        "tasks": sum(map(kinds.is_task, drawing.diagram.nodes)),
    }


async def _problems(desk: Desk, drawing: Drawing) -> list[str]:
    return [each.text for each in (await desk.workflows.dialect(drawing.id)).problems(drawing.diagram)]


@workflow.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the workflows."""
    found = [*map(_view, await desk.workflows.listed())]
    if as_json:
        say_json(found)
        return
    rows = (
        (each["name"], each["tasks"], ", ".join(each["parameters"]), each["description"]) for each in found
    )
    say_table(
        ("NAME", "TASKS", "PARAMETERS", "DESCRIPTION"),
        rows,
        "None yet. Draw one in the window, or import one.",
    )


@workflow.command()
@_name
@json_option
@on_desk
async def show(desk: Desk, name: str, as_json: bool) -> None:
    """Show a workflow's parameters, and what each node follows."""
    found = await desk.workflows.find(name)
    dialect, users = await desk.workflows.dialect(found.id), await desk.workflows.users(found)
    nodes = {node.id: node for node in found.diagram.nodes}
    after: dict[str, list[str]] = {key: [] for key in Walk(found.diagram, {}).outlook()}
    for link in found.diagram.links:
        when = kinds.when_of(link)
        condition = "" if when == kinds.SUCCESS else f" ({kinds.WHEN.choices[when].lower()})"
        after[link.target].append(kinds.label_of(nodes[link.source]) + condition)
    if as_json:
        listed = [
            {"name": nodes[key].label, "kind": nodes[key].kind, "values": nodes[key].config, "after": each}
            for key, each in after.items()
        ]
        say_json(_view(found) | {"nodes": listed, "usedBy": users})
        return
    parameters = {
        key: text or "(asked at submission)" for key, text in kinds.parameters_of(found.diagram).items()
    }
    facts = (
        ("Name", found.name),
        ("Description", found.description),
        ("Parameters", kinds.PARAMETERS.shown(parameters)),
        ("Run by", ", ".join(users)),
    )
    say_facts([(label, text) for label, text in facts if text])
    say()
    say_table(
        ("NODE", "KIND", "AFTER"),
        (
            (
                kinds.label_of(nodes[key]),
                " · ".join(dict.fromkeys((dialect.kind_of(nodes[key]).label, dialect.caption(nodes[key])))),
                ", ".join(each),
            )
            for key, each in after.items()
        ),
    )


@workflow.command()
@_name
@json_option
@on_desk
async def check(desk: Desk, name: str, as_json: bool) -> int:
    """List what keeps a workflow from running. Nothing is contacted."""
    found = await desk.workflows.find(name)
    problems = await _problems(desk, found)
    if as_json:
        say_json({"ok": not problems, "problems": problems})
    else:
        say("\n".join(problems) or f"{found.name} has no problems.")
    return ERROR if problems else 0


@workflow.command()
@_name
@click.option("--output", "-o", type=click.Path(path_type=Path), help="[default: standard output]")
@on_desk
async def export(desk: Desk, name: str, output: Path | None) -> None:
    """Write a workflow, with the workflows and templates that it runs, as JSON that holds no secrets."""
    await write_out(*await desk.workflows.exchange.written(await desk.workflows.find(name)), output)


@workflow.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="The name to give the file's first workflow.")
@click.option("--connection", help="Use this for the only connection of the file that the profile lacks.")
@map_option
@on_clash_option
@json_option
@on_desk
async def import_them(
    desk: Desk,
    file: Path,
    name: str | None,
    connection: str | None,
    mapped: tuple[str, ...],
    on_clash: str | None,
    as_json: bool,
) -> None:
    """Read workflows from a JSON file, or a .dwftaskchain file: all of them, or none."""
    try:
        found = await desk.workflows.exchange.read(file, name)
    except InvalidInput as error:
        raise DeskError(error.failure.cause, error.failure.remedy) from error
    if connection:
        if len(found.unknown_connections) != 1:
            raise InvalidInput("--connection needs a file that lacks exactly one connection.", "Use --map.")
        mapped += (f"{next(iter(found.unknown_connections))}={connection}",)
    mapping = await connection_mapping(desk, found.named_connections, found.unknown_connections, mapped)
    saved = await desk.workflows.exchange.do_import(found, mapping, _decided(found, on_clash))
    problems = {each.name: await _problems(desk, each) for each in saved}
    if as_json:
        say_json(
            {
                "imported": list(problems),
                "unmapped": found.unmapped,
                "problems": [text for each in problems.values() for text in each],
            }
        )
        return
    say(f"Imported {some_of(list(problems), 20) or 'nothing'}.")
    for text in found.unmapped:
        say(f"Not mapped: {text}")
    for imported, texts in problems.items():
        for text in texts:
            say(f"{imported} cannot run yet. {text}")


def _decided(found: WorkflowImport, on_clash: str | None) -> OnClash:
    taken = f"These names are taken: {some_of(found.clashes, 20)}."
    if on_clash or not found.clashes:
        return OnClash(on_clash or OnClash.RENAME)
    if not is_interactive():
        raise Conflict(taken, "Add --on-clash skip, replace or rename.")
    return OnClash(ask(taken, [each.value for each in OnClash]))


@workflow.command()
@_name
@click.argument("new_name")
@on_desk
async def rename(desk: Desk, name: str, new_name: str) -> None:
    """Rename a workflow. What runs it keeps working."""
    saved = await desk.workflows.save(structs.replace(await desk.workflows.find(name), name=new_name))
    say(f"Renamed it to {saved.name}.")


@workflow.command()
@_name
@click.argument("new_name", required=False)
@on_desk
async def duplicate(desk: Desk, name: str, new_name: str | None) -> None:
    """Copy a workflow."""
    draft = await desk.workflows.copy_of(await desk.workflows.find(name))
    say(f"Added {(await desk.workflows.save(structs.replace(draft, name=new_name or draft.name))).name}.")


@workflow.command()
@_name
@on_desk
async def remove(desk: Desk, name: str) -> None:
    """Delete a workflow. Its past runs stay."""
    found = await desk.workflows.find(name)
    await desk.workflows.remove(found)
    say(f"Deleted {found.name}.")
