"""`graph` and its subcommands."""

from collections.abc import Awaitable
from pathlib import Path

import click
from msgspec import structs

from dsdesk.cli.output import remark, say, say_facts, say_json, say_table, write_out
from dsdesk.cli.shell import ERROR, json_option, on_desk, require_consent
from dsdesk.dataflow.settings import substitutions_in
from dsdesk.desk.desk import Desk
from dsdesk.desk.views import View
from dsdesk.diagram.document import Drawing, Node
from dsdesk.diagram.graph import documentation, rules
from dsdesk.diagram.graph.operators import OPERATORS
from dsdesk.model.errors import Conflict, DeskError, InvalidInput
from dsdesk.model.wording import counted, one_line

_name = click.argument("name")
_file = click.argument("file", type=click.Path(path_type=Path))


@click.group()
def graph() -> None:
    """List, check, import and export data graphs. `run graph` runs one, and the window edits them."""


def _view(drawing: Drawing) -> View:
    return {"name": drawing.name, "description": drawing.description, "operators": len(drawing.diagram.nodes)}


async def _from_file(reading: Awaitable[Drawing]) -> Drawing:
    """A bad file is an error, and not wrong usage."""
    try:
        return await reading
    except InvalidInput as error:
        raise DeskError(error.failure.cause, error.failure.remedy) from error


async def _findings(desk: Desk, drawing: Drawing) -> View:
    problems = (await desk.graphs.dialect()).problems_of(drawing)
    errors = [each.text for each in problems if not each.is_warning]
    return {
        "ok": not errors,
        "errors": errors,
        "warnings": [each.text for each in problems if each.is_warning],
        "notLocal": [{"id": node.id, "component": node.kind} for node in rules.not_local(drawing.diagram)],
    }


def _say_findings(findings: View) -> None:
    for key, word in (("errors", "Error"), ("warnings", "Warning")):
        for text in findings[key]:
            say(f"{word}: {one_line(text, 1000)}")


@graph.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the graphs."""
    found = [*map(_view, await desk.graphs.listed())]
    if as_json:
        say_json(found)
    else:
        rows = ([each["name"], each["operators"], each["description"]] for each in found)
        say_table(
            ("NAME", "OPERATORS", "DESCRIPTION"), rows, "None yet. Draw one in the window, or import one."
        )


@graph.command()
@_name
@json_option
@on_desk
async def show(desk: Desk, name: str, as_json: bool) -> None:
    """Show a graph's documentation: its operators, links, groups and substitutions."""
    found = await desk.graphs.find(name)
    names, findings = substitutions_in(found.diagram), await _findings(desk, found)
    document = documentation.of_graph(found, names)
    if as_json:
        more = {"substitutions": names, "usedBy": await desk.graphs.users(found)}
        say_json(_view(found) | findings | more | {"documentation": document.sections})
    else:
        _say_document(document)
        say()
        _say_findings(findings)


def _say_document(document: documentation.Document) -> None:
    say(f"{document.title}\n{document.text}".strip())
    for heading, rows in document.sections.items():
        say(f"\n{heading}")
        say_facts([(f"  {one_line(term, 50)}", text) for term, text in rows])


@graph.command()
@click.argument("component", required=False)
@json_option
@on_desk
async def operators(_desk: Desk, component: str | None, as_json: bool) -> None:
    """List the operators, or show the documentation of one, by its component or its label."""
    wanted = (component or "").casefold()
    found = [
        each
        for each in OPERATORS.values()
        if wanted in ("", each.component.casefold(), each.label.casefold())
    ]
    if not found:
        raise InvalidInput(f"There is no operator {wanted[:100]!r}.", "`dsdesk graph operators` lists them.")
    documents = {
        each.component: documentation.of_operator(Node(id="", kind=each.component)) for each in found
    }
    if as_json:
        views = [{"component": key, **each._asdict()} for key, each in documents.items()]
        say_json(views[0] if component else views)
    elif component:
        _say_document(documents[found[0].component])
    else:
        rows = ((each.component, "yes" if each.runs_locally else "no", each.label) for each in found)
        say_table(("COMPONENT", "LOCAL", "LABEL"), rows)


@graph.command()
@_file
@json_option
@on_desk
async def check(desk: Desk, file: Path, as_json: bool) -> int:
    """List the errors and warnings of a Modeler file, and what cannot run locally. Nothing is stored."""
    findings = await _findings(desk, await _from_file(desk.graphs.read(file)))
    if as_json:
        say_json(findings)
    else:
        _say_findings(findings)
        errors, warnings = (counted(len(findings[f"{each}s"]), each) for each in ("error", "warning"))
        say(f"{file.name} has {errors} and {warnings}.")
    return 0 if findings["ok"] else ERROR


@graph.command("import")
@_file
@click.option("--name", help="A qualified name, such as com.acme.loads.orders.  [default: from the path]")
@click.option("--replace", is_flag=True, help="Replace a graph that has this name.")
@json_option
@on_desk
async def import_it(desk: Desk, file: Path, name: str | None, replace: bool, as_json: bool) -> None:
    """Read a Modeler file. Its passwords go to the keyring, and its scripts are not yet allowed."""
    draft = await _from_file(desk.graphs.read(file))
    draft = await desk.graphs.in_place_of_its_namesake(structs.replace(draft, name=name or draft.name))
    if draft.id and not replace:
        raise Conflict(
            f"There is already a graph named {draft.name}.", "Give another --name, or add --replace."
        )
    saved, notice = await desk.graphs.save_with_notice(draft)
    findings = await _findings(desk, saved)
    if notice:
        remark(notice)
    if as_json:
        say_json(_view(saved) | findings | {"notice": notice or None})
    else:
        say(f"Imported {saved.name}.")
        _say_findings(findings)


@graph.command()
@_name
@click.option("--output", "-o", type=click.Path(path_type=Path), help="[default: standard output]")
@json_option
@on_desk
async def export(desk: Desk, name: str, output: Path | None, as_json: bool) -> None:
    """Print a graph as Modeler JSON, without its passwords."""
    await write_out(*desk.graphs.written(await desk.graphs.find(name)), output)
    if as_json and output:
        say_json({"wrote": str(output)})


@graph.command()
@_name
@click.option("--yes", is_flag=True, help="Allow them without being asked.")
@click.option("--show", "only_show", is_flag=True, help="Print them, and allow nothing.")
@json_option
@on_desk
async def allow(desk: Desk, name: str, yes: bool, only_show: bool, as_json: bool) -> None:
    """Print a graph's scripts and other steps that are not yet allowed, and allow them."""
    found = await desk.graphs.find(name)
    requests = await desk.approvals.pending(found.diagram)
    for each in requests:
        (remark if as_json else say)(f"--- {one_line(each.title)}\n{each.text}\n")
    if requests and not only_show:
        require_consent(f"When {found.name} runs, all this is done with your rights.", given=yes)
        await desk.approvals.allow(requests)
    if as_json:
        listed = [{"operator": each.node, "title": each.title, "text": each.text} for each in requests]
        say_json({"pending" if only_show else "allowed": listed})
    elif not (requests and only_show):
        say(f"Allowed {counted(len(requests), 'operator')}." if requests else "Nothing waits to be allowed.")


@graph.command()
@_name
@click.argument("new_name")
@json_option
@on_desk
async def rename(desk: Desk, name: str, new_name: str, as_json: bool) -> None:
    """Rename a graph. What runs it keeps working."""
    saved = await desk.graphs.save(structs.replace(await desk.graphs.find(name), name=new_name))
    say_json(_view(saved)) if as_json else say(f"Renamed it to {saved.name}.")


@graph.command()
@_name
@json_option
@on_desk
async def remove(desk: Desk, name: str, as_json: bool) -> None:
    """Delete a graph and its passwords. Its past runs stay."""
    found = await desk.graphs.find(name)
    await desk.graphs.remove(found)
    say_json(_view(found)) if as_json else say(f"Deleted {found.name}.")
