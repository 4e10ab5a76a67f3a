"""The demo's lookup transfers, from a small database of master data to the simulated service."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.lookup_connection import LOOKUP
from dsdesk.model.template import Template
from dsdesk.processes.lookup.definition import LOOKUP_TRANSFER
from dsdesk.simulator.lookup import CLIENT_ID, CLIENT_SECRET, REALM, LookupSimulator

_SOURCE, _SERVICE = "Master data", "Invoice lookup"
_TABLES = (
    """CREATE TABLE vendors AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
    SELECT printf('%010d', 100000 + i) AS LIFNR, 'Supplier ' || i || '  ' AS NAME1,
        CASE i % 3 WHEN 0 THEN 'Hamburg' WHEN 1 THEN 'Lyon' ELSE 'Porto' END AS ORT01,
        CASE i % 3 WHEN 0 THEN 'de' WHEN 1 THEN 'fr' ELSE 'pt' END AS LAND1,
        CASE i % 40 WHEN 0 THEN 'X' ELSE '' END AS SPERR,
        printf('2024%02d%02d', 1 + i % 12, 1 + i % 28) AS ERDAT
    FROM n""",
    """CREATE TABLE materials AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400),
        texts(SPRAS, word) AS (VALUES ('E', 'Bolt M'), ('D', 'Schraube M'), ('F', 'Vis M'))
    SELECT 'MAT-' || (1000 + i) AS MATNR, 'PC' AS MEINS, SPRAS, word || i AS MAKTX FROM n, texts""",
)
_TRANSFERS = {
    "Vendors": {
        "sql": "SELECT * FROM vendors",
        "fields": 'LIFNR, Number, TrimStart(@Value, "0")\nNAME1, Name, Trim(@Value)\nORT01, Address.City\n'
        "LAND1, Address.Country, ToUpper(@Value)\n"
        "SPERR, Blocked, ToBool(@Value)\nERDAT, Since, ToDate(@Value)",
        "keyField": "LIFNR",
    },
    "Materials": {
        "sql": "SELECT * FROM materials ORDER BY MATNR",
        "fields": "MATNR, Number\nMEINS, Unit\nSPRAS\nMAKTX",
        "keyField": "MATNR",
        "groupByField": "MATNR",
        "languageField": "SPRAS",
        "valueField": "MAKTX",
        "keyMapping": "E, en-US\nD, de-DE\nF, fr-FR",
    },
}


@contextlib.asynccontextmanager
async def in_the_demo(desk: Desk, folder: Path) -> AsyncIterator[list[Template]]:
    """Gives the saved templates that are to be submitted."""
    url = f"sqlite:///{quote((folder / 'master-data.db').as_posix(), safe='/: ')}"
    await asyncio.to_thread(_write_database, url)
    await desk.connections.save(Connection(kind="sql", name=_SOURCE, url=url), {})
    with LookupSimulator() as service:
        service.latency = 0.3
        values = {"name": _SERVICE, "url": service.url, "keycloak_url": service.url, "realm": REALM}
        draft = LOOKUP.blank.with_values(values | {"client_id": CLIENT_ID, "secret_home": SecretHome.MEMORY})
        await desk.connections.save(draft, {Secret.CLIENT_SECRET: CLIENT_SECRET})
        saved = [
            await desk.templates.save(
                Template(
                    kind=LOOKUP_TRANSFER.key,
                    name=f"{name} for invoices",
                    application="Lookup",
                    description="Preview shows its records without sending any.",
                    defaults={"source": _SOURCE, "connection": _SERVICE, "dataSource": name} | own,
                )
            )
            for name, own in _TRANSFERS.items()
        ]
        yield saved[:1]


def _write_database(url: str) -> None:
    import sqlalchemy as sa

    with sa.create_engine(url, poolclass=sa.NullPool).begin() as database:
        for statement in _TABLES:
            database.exec_driver_sql(statement)
