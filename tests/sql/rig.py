"""A database of either kind behind a connection, with shorthands for jobs on it."""

import sqlite3
from contextlib import closing

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.run import RunStatus
from dsdesk.model.submission import Submission
from tests.postgres import PASSWORD_VARIABLE
from tests.support import ended, submit

ORDERS = "id integer\nname text(10)\namount decimal(9,2)\nday date"


class SqliteFile:
    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path}"
        self.run("CREATE TABLE IF NOT EXISTS unrelated (x)")

    def connect(self):
        return sqlite3.connect(self.path, timeout=30, isolation_level=None)

    def run(self, statement):
        with closing(self.connect()) as connection:
            return connection.execute(statement).fetchall()


async def connect(desk, name, url, **fields):
    secret = {"secret_home": SecretHome.ENVIRONMENT, "secret_env": PASSWORD_VARIABLE}
    fields = ({} if url.startswith("sqlite") else secret) | fields
    return await desk.connections.save(Connection(kind="sql", name=name, url=url, **fields), {})


class Warehouse:
    def __init__(self, desk, database, name="DWH"):
        self.desk, self.database, self.name = desk, database, name
        self.run = database.run

    async def connected(self):
        await connect(self.desk, self.name, self.database.url)
        return self

    def texts(self, query):
        """Each row as one text, which reads the same from either kind of database."""
        return [
            " ".join(f"{float(cell):g}" if hasattr(cell, "as_integer_ratio") else str(cell) for cell in row)
            for row in self.run(query)
        ]

    async def submit(self, kind, **values):
        target = {} if kind in ("procedure", "flowgraph") else {"dataStoreName": "orders"}
        return await submit(self.desk, Submission(kind, {"connection": self.name} | target | values))

    async def does(self, kind, **values):
        """The outputs of a job that completes."""
        run = await ended(self.desk, await self.submit(kind, **values))
        assert run.status is RunStatus.COMPLETED, run.failure
        return (await self.desk.runs.detail(run.id)).outputs

    async def fails(self, kind, **values):
        """Why."""
        run = await ended(self.desk, await self.submit(kind, **values))
        assert run.status is RunStatus.ERROR
        return str(run.failure)

    async def create(self, columns=ORDERS, key="id", **values):
        return await self.does("create-datastore", columns=columns, key=key, **values)

    async def log(self, run_id):
        return (await self.desk.runs.log(run_id)).content.decode()


def counting(count, columns="n AS id, 'x' AS name, 1.5 AS amount, '2027-01-31' AS day"):
    """A query with so many rows."""
    numbers = f"SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {count}"
    return f"WITH RECURSIVE c(n) AS ({numbers}) SELECT {columns} FROM c"


# It keeps the database busy without ever giving a row.
ENDLESS = counting(10**12, "count(*) AS id, 'x' AS name, 1 AS amount, '2027-01-31' AS day")
