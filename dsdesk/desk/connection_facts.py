"""What there is to say about a connection, from the declaration of its kind."""

from dsdesk.desk import views
from dsdesk.desk.facts import Facts
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_fields import NAMING
from dsdesk.model.connection_kinds import kind_of


def way_in(connection: Connection) -> str:
    if connection.secret_home is SecretHome.NONE:
        return "none"
    if connection.token_url:
        return "browser" if connection.uses_browser else "client credentials"
    return kind_of(connection).secret_label.lower()


def listed(connection: Connection) -> Facts:
    kind = kind_of(connection)
    facts = [("Kind", kind.label), ("Reference", connection.reference)]
    for field in kind.fields:
        value = field.value_in(connection)
        if field.mode:
            facts.append((field.mode.label, field.mode.given if value else field.mode.without))
        if value and field not in NAMING and field.applies(connection):
            text = "Yes" if value is True else value if isinstance(value, str) else f"{value:g}{field.unit}"
            facts.append((field.label, text))
    homes = {
        SecretHome.KEYRING: "In the system keyring",
        SecretHome.ENVIRONMENT: f"In the variable {connection.secret_env}",
        SecretHome.MEMORY: "In memory only; asked for when needed",
        SecretHome.NONE: "None",
    }
    return [*facts, (kind.secret_label, homes[connection.secret_home])]


def view(connection: Connection) -> views.View:
    """For JSON, with only the fields that its kind has."""
    values = {
        name: getattr(connection, name) for name in ("id", "kind", "reference", "secret_home", "secret_env")
    }
    values |= {field.name: field.value_in(connection) for field in kind_of(connection).fields}
    return {name[0] + name.title().replace("_", "")[1:]: value for name, value in values.items()}
