"""Options that several commands share, among them those generated from the job definitions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import click
from msgspec import structs

from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition, by_category
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import ACTIVE_STATUSES, Policy, RunQuery, RunStatus
from dsdesk.model.typed import day_in, seconds_in
from dsdesk.model.wording import plain

F = TypeVar("F", bound=Callable[..., Any])

_METAVARS = {
    Kind.PAIRS: "KEY=VALUE",
    Kind.URL: "URL",
    Kind.FILE: "FILE",
    Kind.NUMBER: "N",
    Kind.DURATION: "DURATION",
    Kind.STORED: "NAME",
}


def together(decorators: Sequence[Callable[[Any], Any]]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def input_options(definitions: Iterable[ProcessDefinition], *, required: bool) -> Callable[[F], F]:
    """An option for each input, by category. Where kinds share an option, it is listed once."""
    grouped = by_category(definitions)
    uses: dict[str, list[tuple[str, Parameter]]] = {}
    for category, members in grouped.items():
        for parameter in (parameter for definition in members for parameter in definition.inputs):
            uses.setdefault(parameter.option, []).append((category if len(grouped) > 1 else "", parameter))
    return together([_option(alike, required=required) for alike in uses.values()])


def _option(uses: list[tuple[str, Parameter]], *, required: bool) -> Callable[[Any], Any]:
    categories, alike = {category for category, _ in uses}, [parameter for _, parameter in uses]
    parameter = alike[0]
    text = parameter.help if len({each.help for each in alike}) == 1 else ""
    if any(categories):
        labels = " or ".join(dict.fromkeys(each.label for each in alike))
        text = f"{labels}{f' ({min(categories)})' if len(categories) == 1 else ''}. {text}".strip()
    if parameter.choices and all(each.choices == parameter.choices for each in alike):
        text += " " + "; ".join(f"{key}: {label}" for key, label in parameter.choices.items()) + "."
    if parameter.kind is Kind.LINES:
        text += " May be repeated."
    if parameter.default and required:
        text += f" [default: {parameter.default}]"
    metavars = {"|".join(each.choices) or _METAVARS.get(each.kind, "TEXT") for each in alike}
    return click.option(
        f"--{parameter.option}",
        _key(parameter),
        metavar=metavars.pop() if len(metavars) == 1 else "VALUE",
        multiple=any(each.kind in (Kind.PAIRS, Kind.LINES) for each in alike),
        required=required and parameter.required and not parameter.default,
        help=text,
    )


def _key(parameter: Parameter) -> str:
    return f"input_{parameter.option.replace('-', '_')}"


def given_values(definitions: Iterable[ProcessDefinition], options: Mapping[str, Any]) -> dict[str, Any]:
    """By parameter name, the inputs that were given. With several kinds, a key is "<kind>.<name>"."""
    kinds = {definition.key: definition for definition in definitions}
    values: dict[str, Any] = {}
    used = set()
    for kind, definition in kinds.items():
        for parameter in definition.inputs:
            used.add(_key(parameter))
            if (given := options.get(_key(parameter))) not in (None, ()):
                name = f"{kind}.{parameter.name}" if len(kinds) > 1 else parameter.name
                values[name] = _value(parameter, given if isinstance(given, tuple) else (str(given),))
    for key, value in options.items():
        if key.startswith("input_") and value and key not in used:
            raise InvalidInput(
                f"--{key.removeprefix('input_').replace('_', '-')} does not apply to this kind of job."
            )
    return values


def _value(parameter: Parameter, texts: Sequence[str]) -> Any:
    if parameter.kind is Kind.PAIRS:
        return parameter.clean(split_pairs(texts))
    if len(texts) > 1 and parameter.kind is not Kind.LINES:
        raise InvalidInput(f"--{parameter.option} can be given only once for this kind of job.")
    return parameter.as_typed("\n".join(texts))


def split_pairs(texts: Sequence[str]) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise InvalidInput(f"{text[:60]!r} has no value.", "Write KEY=VALUE.")
    return [(key, value) for key, _, value in (text.partition("=") for text in texts)]


policy_options = together(
    [
        click.option(
            "--restarts", type=int, help="Submit it again up to this many times when it fails in SAP."
        ),
        click.option("--restart-delay", metavar="DURATION", help="The wait before a restart. [default: 5m]"),
        click.option(
            "--overdue", metavar="DURATION", help="Alert when it runs longer than this, such as 1h30m."
        ),
    ]
)


def given_policy(options: Mapping[str, Any], policy: Policy) -> Policy:
    if options.get("restarts") is not None:
        policy = structs.replace(policy, restarts=options["restarts"])
    if options.get("restart_delay") is not None:
        policy = structs.replace(
            policy, restart_delay_seconds=seconds_in(options["restart_delay"], "--restart-delay")
        )
    if options.get("overdue") is not None:
        policy = structs.replace(policy, overdue_seconds=seconds_in(options["overdue"], "--overdue"))
    return policy


filter_options = together(
    [
        click.option(
            "--status",
            "statuses",
            multiple=True,
            type=click.Choice([*(status.value for status in RunStatus), "active"], case_sensitive=False),
            metavar="STATUS",
            help=f"One of {', '.join(RunStatus)}, or active. May be repeated.",
        ),
        click.option(
            "--kind",
            type=click.Choice(list(DEFINITIONS), case_sensitive=False),
            help="Only runs of this kind.",
        ),
        click.option("--connection", help="Only runs on this connection."),
        click.option("--space", help="Only runs in this space."),
        click.option("--since", metavar="DAY", help="From this day on: YYYY-MM-DD, today or yesterday."),
        click.option("--until", metavar="DAY", help="Up to and including this day."),
        click.option("--search", help="Words in the name, space or log ID."),
    ]
)


async def given_query(desk: Desk, options: Mapping[str, Any]) -> RunQuery:
    first, last = (
        day_in(options[name], f"--{name}", today=desk.settings.today) if options[name] else None
        for name in ("since", "until")
    )
    since, until = desk.settings.days(first, last)
    statuses = (ACTIVE_STATUSES if name == "active" else (RunStatus(name),) for name in options["statuses"])
    return RunQuery(
        statuses=tuple(status for group in statuses for status in group),
        kind=options["kind"] or "",
        connection_id=(await desk.connections.find(options["connection"])).id
        if options["connection"]
        else "",
        space=plain(options["space"] or "").strip(),
        since=since,
        until=until,
        search=plain(options["search"] or ""),
    )
