"""`template` and its subcommands."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from dsdesk.cli.mapping import connection_mapping, map_option, on_clash_option
from dsdesk.cli.options import given_policy, given_values, input_options, policy_options, together
from dsdesk.cli.output import remark, say, say_facts, say_json, say_table
from dsdesk.cli.shell import ID, ask, is_interactive, json_option, on_desk
from dsdesk.desk import facts, template_file, views
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.template_import import ImportPlan, import_summary
from dsdesk.desk.templates import OnClash
from dsdesk.model.definition import Kind, by_category
from dsdesk.model.errors import Conflict, DeskError, InvalidInput
from dsdesk.model.template import Template
from dsdesk.model.wording import counted, some_of

_fields = together(
    [
        click.option("--partition", help="Names are unique within a partition. [default: GLOBAL]"),
        click.option("--application", help="Its place in the tree, such as Finance.Close."),
        click.option("--description", help="What it is for."),
        click.option("--favourite/--no-favourite", default=None, help="Mark it with a star."),
        input_options(DEFINITIONS.values(), required=False),
        policy_options,
        json_option,
    ]
)
_DATES = (
    "A value may hold dates, such as '${yesterday:YYYYMMDD}'. An empty one, as in --input KEY=, is left open."
)


async def _save(desk: Desk, base: Template, options: dict[str, Any], without: tuple[str, ...] = ()) -> None:
    fields = {name: options[name] for name in base.__struct_fields__ if options.get(name) is not None}
    defaults = dict(base.defaults)
    for name, value in given_values([DEFINITIONS[base.kind]], options).items():
        defaults[name] = defaults.get(name, {}) | value if isinstance(value, dict) else value
    keys = {key for value in defaults.values() if isinstance(value, dict) for key in value}
    if unknown := [key for key in without if key not in keys]:
        raise InvalidInput(f"{base.label} has no input parameter {some_of(unknown)}.")
    for name, value in defaults.items():
        if isinstance(value, dict):
            defaults[name] = {key: text for key, text in value.items() if key not in without}
    draft = structs.replace(base, **fields, defaults=defaults, policy=given_policy(options, base.policy))
    saved = await desk.templates.save(draft)
    if options["as_json"]:
        say_json(views.template_view(saved))
    else:
        _say(desk, saved)


def _say(desk: Desk, shown: Template) -> None:
    described = [("Description", shown.description)] if shown.description else []
    say_facts([("Name", shown.name), *described, *facts.of_template(shown, desk.settings.today)])


@click.group()
def template() -> None:
    """Keep jobs as templates. `run template` submits them."""


_KINDS = "\b\nKIND is one of:\n" + "\n".join(
    f"  {category}: {', '.join(each.key for each in definitions)}"
    for category, definitions in by_category(DEFINITIONS.values()).items()
)


@template.command(epilog=f"{_KINDS}\n\n{_DATES} `run KIND --help` explains the options of one kind.")
@click.argument("job_kind", metavar="KIND", type=click.Choice(list(DEFINITIONS)))
@click.argument("name")
@_fields
@on_desk
async def add(desk: Desk, job_kind: str, **options: Any) -> None:
    """Make a template. What is left out is asked at submission."""
    await _save(desk, Template(kind=job_kind), options)


@template.command(epilog=_DATES)
@click.argument("run_id", metavar="RUN", type=ID)
@click.argument("name")
@_fields
@on_desk
async def save(desk: Desk, run_id: int, **options: Any) -> None:
    """Make a template from a past run."""
    await _save(
        desk, desk.templates.draft_from(await desk.jobs.same_as(await desk.runs.get(run_id))), options
    )


@template.command(epilog=_DATES)
@click.argument("current", metavar="NAME")
@click.option("--rename", "name", help="A new name.")
@click.option("--remove-input", multiple=True, metavar="KEY", help="Drop this input parameter.")
@_fields
@on_desk
async def edit(desk: Desk, current: str, remove_input: tuple[str, ...], **options: Any) -> None:
    """Change a template."""
    await _save(desk, (await desk.templates.find(current))[0], options, remove_input)


@template.command()
@click.argument("current", metavar="NAME")
@click.argument("name", metavar="[NEW_NAME]", required=False)
@_fields
@on_desk
async def duplicate(desk: Desk, current: str, **options: Any) -> None:
    """Copy a template."""
    await _save(desk, await desk.templates.copy_of((await desk.templates.find(current))[0]), options)


@template.command("list")
@click.argument("search", nargs=-1)
@click.option("--favourites", is_flag=True, help="Only the favourites.")
@json_option
@on_desk
async def list_them(desk: Desk, search: tuple[str, ...], favourites: bool, as_json: bool) -> None:
    """List the templates by application."""
    known = await desk.templates.listed()
    found = [each for each in known if each.matches(" ".join(search))] if search else known
    found = sorted(
        (each for each in found if each.favourite or not favourites),
        key=lambda each: each.application.casefold(),
    )
    if as_json:
        say_json([*map(views.template_view, found)])
        return
    rows = (
        (
            *(each.application, each.label + " *" * each.favourite, DEFINITIONS[each.kind].label),
            *(
                ", ".join(name for _parameter, name in each.named(DEFINITIONS[each.kind], Kind.CONNECTION)),
                ", ".join(each.open_inputs(DEFINITIONS[each.kind])),
                each.description,
            ),
        )
        for each in found
    )
    say_table(
        ("APPLICATION", "NAME", "KIND", "CONNECTION", "ASKS FOR", "DESCRIPTION"),
        rows,
        "No template matches." if known else "None yet. See `dsdesk template add --help`.",
        spare=("KIND", "CONNECTION"),
    )


@template.command()
@click.argument("name")
@json_option
@on_desk
async def show(desk: Desk, name: str, as_json: bool) -> None:
    """Show a template, with its dates as they would be today."""
    (found,) = await desk.templates.find(name)
    if as_json:
        say_json(
            views.template_view(found)
            | {"values": found.values(DEFINITIONS[found.kind], desk.settings.today)}
        )
    else:
        _say(desk, found)


@template.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@on_desk
async def remove(desk: Desk, names: tuple[str, ...]) -> None:
    """Delete templates that no workflow or schedule runs. Their past runs stay."""
    doomed = await desk.templates.find(*names)
    await desk.templates.remove(doomed)
    say(f"Deleted {some_of([each.label for each in doomed], 20)}.")


@template.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--output", "-o", type=click.Path(path_type=Path), help="[default: standard output]")
@on_desk
async def export(desk: Desk, names: tuple[str, ...], output: Path | None) -> None:
    """Write templates, or all of them, to a file that holds no secrets."""
    found = await (desk.templates.find(*names) if names else desk.templates.listed())
    chosen = list({each.id: each for each in found}.values())
    if warning := template_file.export_warning(chosen):
        remark(warning)
    if output:
        await desk.templates.export(chosen, output)
        remark(f"Wrote {counted(len(chosen), 'template')} to {output}.")
    else:
        click.echo(template_file.written(chosen), nl=False)


@template.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@map_option
@on_clash_option
@json_option
@on_desk
async def import_them(
    desk: Desk, file: Path, mapped: tuple[str, ...], on_clash: str | None, as_json: bool
) -> None:
    """Read templates from a file: all of them, or none."""
    try:
        plan = await desk.templates.plan_import(file)
    except InvalidInput as error:
        raise DeskError(error.failure.cause, error.failure.remedy) from error
    mapping = await mapping_for(desk, plan, mapped)
    decided = decisions_on(plan.clashes, on_clash)
    done = await desk.templates.do_import(plan, mapping, decided)
    if as_json:
        say_json({outcome: done[outcome] for outcome in ("added", "replaced", "renamed", "skipped")})
    else:
        say(import_summary(done))


def decisions_on(clashes: Sequence[str], on_clash: str | None, noun: str = "") -> dict[str, OnClash]:
    if clashes and not on_clash and not is_interactive():
        raise Conflict(
            f"These names are taken: {some_of(clashes, 20)}.", "Add --on-clash skip, replace or rename."
        )
    choices = [each.value for each in OnClash]
    return {name: OnClash(on_clash or ask(f"{noun}{name} exists already", choices)) for name in clashes}


async def mapping_for(desk: Desk, plan: ImportPlan, mapped: tuple[str, ...]) -> dict[str, str]:
    mapping, others = {}, list(mapped)
    for name, noun in plan.unknown_stored.items():
        if given := next((pair for pair in others if pair.casefold().startswith(f"{name}=".casefold())), ""):
            others.remove(given)
            mapping[name] = given[len(name) + 1 :]
        else:
            raise Conflict(
                f"The file names the {noun} {name}, which this profile lacks.",
                f"Import it first, or add --map {shlex.quote(f'{name}=OURS')}. An empty OURS leaves it open.",
            )
    return mapping | await connection_mapping(desk, plan.connections, plan.unknown_connections, others)
