"""Chooses the class for a connection's database."""

import sqlalchemy as sa

from dsdesk.connectors.control import Control
from dsdesk.connectors.sql.database import Database
from dsdesk.connectors.sql.hana import Hana
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.sql.postgresql import PostgreSql
from dsdesk.connectors.sql.sqlite import Sqlite
from dsdesk.connectors.sql.sqlserver import SqlServer
from dsdesk.model.errors import DeskError

_BACKENDS: dict[str, type[Database]] = {
    "sqlite": Sqlite,
    "postgresql": PostgreSql,
    "hana": Hana,
    "mssql": SqlServer,
}


def database_for(login: Login, control: Control) -> Database:
    """Nothing is opened yet."""
    label = login.connection.label
    try:
        url = sa.make_url(login.connection.url)
    except (sa.exc.ArgumentError, ValueError):
        raise DeskError(f"The URL of {label} cannot be read.", "Check its host and its port.") from None
    if backend := _BACKENDS.get(url.get_backend_name()):
        return backend(login, url, control)
    raise DeskError(
        f"{label} is a {url.get_backend_name()} database, with which dsdesk does not work.",
        f"A URL begins with one of {', '.join(_BACKENDS)}.",
    )
