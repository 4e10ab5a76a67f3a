"""A source, a lookup connection and a transfer between them."""

import contextlib
import sqlite3

import pytest

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.lookup_connection import LOOKUP
from dsdesk.model.submission import Submission
from dsdesk.simulator.lookup import CLIENT_ID, CLIENT_SECRET, REALM, LookupSimulator
from tests.support import ended, submit

SECRET_VARIABLE = "DSDESK_TEST_LOOKUP_SECRET"


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, CLIENT_SECRET)
    monkeypatch.setattr("dsdesk.connectors.lookup.delivery.FIRST_DELAY_SECONDS", 0.01)
    with LookupSimulator() as simulator:
        yield simulator


def numbers(count, columns="i AS id"):
    return (
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
        f"SELECT {columns} FROM n"
    )


def service_draft(url, **settings):
    usual = {"name": "Helix", "url": url, "keycloak_url": url, "realm": REALM, "client_id": CLIENT_ID}
    secret = {"secret_home": SecretHome.ENVIRONMENT, "secret_env": SECRET_VARIABLE}
    return LOOKUP.blank.with_values(usual | secret | settings)


async def connect(desk, url, script="CREATE TABLE unused (a)", **settings):
    path = desk.profile.folder.parent / "erp.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    await desk.connections.save(Connection(kind="sql", name="ERP", url=f"sqlite:///{path}"), {})
    return await desk.connections.save(service_draft(url, **settings), {})


def transfer(sql=None, fields="id, Id", **values):
    usual = {"source": "ERP", "connection": "Helix", "dataSource": "Vendors", "sql": sql or numbers(250)}
    return Submission("lookup-transfer", usual | {"fields": fields} | values)


async def transferred(desk, *arguments, **values):
    return await ended(desk, await submit(desk, transfer(*arguments, **values)))


def ids_in(service, name="Vendors"):
    return sorted(record["Id"] for record in service.sources[name].records)


def configuration(url, database):
    """An xSuite file with two transfers that signal together."""

    def task(name, signal, **more):
        keycloak = {"Url": url, "Realm": REALM, "ClientId": CLIENT_ID, "ClientSecret": CLIENT_SECRET}
        return {
            "Name": name,
            "Type": "XSuiteHelixLookupImport",
            "Database": {"ConnectionString": f"Provider=SQLite;Data Source={database}", "Select": numbers(3)},
            "Lookup": {
                "Url": url,
                "RequestTimeout": 30,
                "Keycloak": keycloak,
                "DataSource": {"Name": name, "KeyField": "id", "MaxBatchSize": 2, "SignalUpdate": signal},
            },
            **more,
        }

    tasks = [
        task("Vendors", "None", Field=["id, Id", ', Origin, "${erp}, " +\n 1']),
        task("Materials", "All", Field=[{"Name": "id", "JsonProp": "Id", "Macro": "@Value * 10"}]),
    ]
    return {"Schedule": [{"Name": "Master data", "Timer": "06:00,mo-fr|18:00,mo-fr", "Task": tasks}]}
