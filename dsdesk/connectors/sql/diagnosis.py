"""Tests a SQL connection step by step. Nothing is changed in the database."""

import asyncio
from collections.abc import AsyncIterator

from dsdesk.connectors.client import Session
from dsdesk.connectors.control import Control
from dsdesk.connectors.sql.backends import database_for
from dsdesk.connectors.sql.database import Database, Use
from dsdesk.connectors.sql.login import Login, login_for
from dsdesk.connectors.sql.sqlite import Sqlite
from dsdesk.connectors.sql.tables import Catalogue
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.connection_kinds import SQL
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted

_LOCK_SECONDS = 3


async def diagnose(session: Session) -> AsyncIterator[Check]:
    control, steps = Control(), list(SQL.steps)
    # A test always asks the database, whatever it said last.
    session.learned.clear()
    try:
        yield await asyncio.to_thread(_check_driver, database_for(Login(session, ""), control))
        steps.remove("driver")
        for check in await asyncio.to_thread(_check_access, database_for(await login_for(session), control)):
            steps.remove(check.step)
            yield check
    except DeskError as error:
        yield _failed(steps.pop(0), error)
    finally:
        control.stop()
    for step in steps:
        yield Check(step, CheckResult.SKIPPED, "Not tried.")


def _failed(step: str, error: DeskError) -> Check:
    return Check(step, CheckResult.FAILED, error.failure.cause, error.failure.remedy, error.failure.details)


def _check_driver(database: Database) -> Check:
    driver = database.load_driver()
    version = getattr(driver, "sqlite_version", "") or getattr(driver, "__version__", "")
    return Check(
        "driver",
        CheckResult.PASSED,
        f"{driver.__name__.partition('.')[0]} {version}".strip() + " is installed.",
    )


def _check_access(database: Database) -> list[Check]:
    if isinstance(database, Sqlite):
        if not database.path.exists() and database.path.parent.is_dir():
            remedy = "Check the path. If it is right, Create datastore makes the file."
            return [Check("connect", CheckResult.WARNING, f"There is no file {database.path}.", remedy)]
        database.patience = _LOCK_SECONDS
    with database.opened(Use.READ):
        version = ".".join(map(str, (database.connection.dialect.server_version_info or ())[:3]))
        connected = Check(
            "connect", CheckResult.PASSED, f"Connected to {database.product} {version}".strip() + "."
        )
        try:
            with database.explaining():
                tables = Catalogue(database).names(None)
        except DeskError as error:
            return [connected, _failed("read", error)]
    return [
        connected,
        Check("read", CheckResult.PASSED, f"Its default schema has {counted(len(tables), 'table')}."),
    ]
