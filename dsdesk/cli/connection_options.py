"""The options that are generated from the kinds of connection, and the secrets that are asked for."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

import click
from msgspec import structs

from dsdesk.cli.options import F, together
from dsdesk.cli.shell import ask, ask_secret, is_interactive, require_consent
from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_fields import NAME
from dsdesk.model.connection_kind import ConnectionKind, Setting
from dsdesk.model.connection_kinds import KINDS, kind_of
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.typed import full_path

_HOMES = {
    "secret_env": SecretHome.ENVIRONMENT,
    "memory_only": SecretHome.MEMORY,
    "new_secret": SecretHome.KEYRING,
    "no_password": SecretHome.NONE,
}


def field_options(kinds: Collection[ConnectionKind], *, adding: bool) -> Callable[[F], F]:
    fields: dict[str, list[Setting]] = {}
    for field in (field for kind in kinds for field in kind.fields if field is not NAME):
        fields.setdefault(field.name, []).append(field)
    options = [
        *(_option(alike, adding=adding) for alike in fields.values()),
        click.option("--secret-env", metavar="VAR", help="The variable that holds the secret at run time."),
        click.option("--memory-only", is_flag=True, help="Store no secret, and ask for it when needed."),
    ]
    if any(kind.secret_is_optional for kind in kinds):
        options.append(
            click.option("--no-password", is_flag=True, help="It needs none, so none is asked for.")
        )
    return together(options)


def _option(alike: list[Setting], *, adding: bool) -> Callable[[Any], Any]:
    field, flags = alike[0], f"--{alike[0].option}"
    is_one = len({each.help for each in alike}) == 1
    text = field.help if is_one else " or ".join(dict.fromkeys(each.label for each in alike))
    text = f"{(text or field.label).removesuffix('.')}."
    if isinstance(field.default, bool):
        flags += f"/--{field.opposite or f'no-{field.option}'}"
        return click.option(flags, field.name, default=None, help=text)
    if field.default and adding:
        text += f" [default: {str(field.default).removesuffix('.0')}]"
    return click.option(
        flags,
        field.name,
        type=type(field.default),
        metavar="FILE" if field.files else {" s": "SECONDS"}.get(field.unit),
        required=adding and field.required,
        help=text,
    )


def with_options(base: Connection, options: Mapping[str, Any]) -> Connection:
    kind = kind_of(base)
    given = {name: value for name, value in options.items() if value is not None}
    values = {
        field.name: full_path(given[field.name]) if field.files else given[field.name]
        for field in kind.fields
        if field.name in given
    }
    for field in (field for other in KINDS.values() for field in other.fields):
        if field.name in given and field.name not in values:
            raise InvalidInput(f"--{field.option} does not apply to a connection to {kind.leads_to}.")
    homes = [name for name in _HOMES if given.get(name)]
    if len(homes) > 1:
        raise InvalidInput(f"Choose either {' or '.join('--' + name.replace('_', '-') for name in homes)}.")
    draft = structs.replace(
        base.with_values(values),
        secret_home=_HOMES[homes[0]] if homes else base.secret_home,
        secret_env=given.get("secret_env", base.secret_env),
    )
    if homes and draft.secret_home is not SecretHome.NONE and not kind.takes_secret(draft):
        raise InvalidInput(f"This connection takes no {kind.secret_label.lower()}.")
    return kind.cleaned(draft)


async def save_with_secrets(desk: Desk, draft: Connection, *, ask_own: bool, ask_proxy: bool) -> Connection:
    kind, typed = kind_of(draft), {}
    if ask_own and draft.secret_home is SecretHome.KEYRING:
        if not kind.secret_is_optional:
            draft = await _with_a_home(desk, draft)
            if draft.secret_home is SecretHome.KEYRING:
                typed[Secret.CLIENT_SECRET] = ask_secret(kind.secret_label)
        elif password := _optional_secret(kind, is_expected=bool(draft.id)):
            draft = await _with_a_home(desk, draft)
            typed[Secret.PASSWORD] = password
    if ask_proxy and draft.secret_home is not SecretHome.MEMORY:
        typed[Secret.PROXY_PASSWORD] = ask_secret("Proxy password")
    return await desk.connections.save(draft, typed)


def _optional_secret(kind: ConnectionKind, *, is_expected: bool) -> str:
    question = f"Does it need a {kind.secret_label.lower()}"
    if sys.stdin is None or (not is_expected and is_interactive() and ask(question, ["y", "n"]) == "n"):
        return ""
    return ask_secret(kind.secret_label)


async def _with_a_home(desk: Desk, draft: Connection) -> Connection:
    """Where there is no keyring, the operator may settle for memory."""
    if not (problem := await desk.connections.keyring_problem()):
        return draft
    failure = problem.failure
    if not is_interactive():
        raise DeskError(failure.cause, "Use --secret-env VAR or --memory-only.", failure.details)
    require_consent(f"{failure.cause} The secret can be asked for each time instead.", given=False)
    return structs.replace(draft, secret_home=SecretHome.MEMORY)
