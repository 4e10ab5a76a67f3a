"""SAP HANA, through hdbcli. It is written from SAP's documentation, and has not run against HANA."""

import itertools
from typing import Any

import sqlalchemy as sa

from dsdesk.connectors.sql.database import Use, with_defaults
from dsdesk.connectors.sql.names import Name, quoted
from dsdesk.connectors.sql.routines import Argument, Call, Routine, Server
from dsdesk.model.connection import is_loopback
from dsdesk.model.errors import DeskError

_AUTHENTICATION_FAILED = 10
_TRUST = "Add sslTrustStore=FILE to the URL to trust its issuer, or sslValidateCertificate=false."
_TEXT_TYPES = ("CHAR", "CLOB", "TEXT", "ALPHANUM")
_PROCEDURES = """
    SELECT "SCHEMA_NAME", "PROCEDURE_NAME" FROM "SYS"."PROCEDURES"
    WHERE UPPER("SCHEMA_NAME") = UPPER(:schema) AND UPPER("PROCEDURE_NAME") = UPPER(:name)
"""
_SYNONYMS = """
    SELECT "OBJECT_SCHEMA", "OBJECT_NAME" FROM "SYS"."SYNONYMS"
    WHERE UPPER("SCHEMA_NAME") = UPPER(:schema) AND UPPER("SYNONYM_NAME") = UPPER(:name)
"""
_PARAMETERS = """
    SELECT "PARAMETER_NAME", "DATA_TYPE_NAME", "PARAMETER_TYPE", "HAS_DEFAULT_VALUE"
    FROM "SYS"."PROCEDURE_PARAMETERS" WHERE "SCHEMA_NAME" = :schema AND "PROCEDURE_NAME" = :name
    ORDER BY "POSITION"
"""


class Hana(Server):
    product = "SAP HANA"
    driver = "hdbcli"
    extra = "hana"

    def _way_in(self, use: Use) -> tuple[sa.URL, dict[str, Any]]:
        defaults = {"connectTimeout": str(round(self.login.connection.connect_timeout * 1000))}
        if not is_loopback(self.url.host or ""):
            defaults |= {"encrypt": "true", "sslValidateCertificate": "true"}
        # As arguments, since the dialect drops the URL's options when it names a key in the user store.
        arguments = dict(with_defaults(self.url, defaults).query)
        return self.url, arguments | ({"password": self.login.password} if self.login.password else {})

    def _refusal(self, error: Exception, said: str) -> DeskError:
        code = getattr(error, "errorcode", 0)
        if code == _AUTHENTICATION_FAILED:
            return self._rejected(said)
        if code < 0:
            return self._unreachable(said, _TRUST)
        return DeskError(f"{self.label} refuses the connection: {said}")

    def _begin(self, use: Use) -> None:
        if use is not Use.WRITE:
            self.cursor().execute(
                f"SET TRANSACTION {'READ ONLY' if use is Use.READ else 'AUTOCOMMIT DDL OFF'}"
            )

    def _interrupt(self) -> None:
        self.raw.cancel()

    def routines(self, name: Name) -> list[Routine]:
        return catalogued(self, name)

    def call(self, call: Call) -> dict[str, Any]:
        routine, cursor, given = call.routine, self.cursor(), {}
        scalars = [each for each in routine.arguments if not each.is_table]
        if any(each.gives for each in scalars):
            # Only callproc returns scalars, and it has no way to leave a parameter out.
            if missing := [
                each.name for each in scalars if each.has_default and each.name not in call.values
            ]:
                raise DeskError(f"{routine.name} gives values back, so {missing[0]} must be given too.")
            values = cursor.callproc(
                routine.name.sql, [call.values.get(each.name) for each in routine.arguments]
            )
            given = {
                each.name: value
                for each, value in zip(routine.arguments, values, strict=False)
                if each.gives and not each.is_table
            }
        else:
            used = [each.name for each in routine.arguments if each.name in call.values or each.gives]
            marks = ", ".join(f"{quoted(name)} => ?" for name in used)
            cursor.execute(
                f"CALL {routine.name.sql}({marks})",
                [call.values[name] for name in used if name in call.values],
            )
        if call.messages:
            tables = (each.name for each in routine.arguments if each.gives and each.is_table)
            for _earlier in itertools.takewhile(call.messages.__ne__, tables):
                cursor.nextset()
            self.report([column[0] for column in cursor.description], cursor.fetchall())
        return given


def catalogued(server: Server, name: Name) -> list[Routine]:
    """The procedures that HANA's catalogue has under a name, or behind a synonym of that name."""
    schema = name.schema or own_schema(server)
    found = server.rows(_PROCEDURES, schema=schema, name=name.name)
    found = found or server.rows(_SYNONYMS, schema=schema, name=name.name)
    if not found and not name.schema:
        found = server.rows(_SYNONYMS, schema="PUBLIC", name=name.name)
    return [
        Routine(
            Name(*row),
            tuple(_argument(*each) for each in server.rows(_PARAMETERS, schema=row[0], name=row[1])),
        )
        for row in found
    ]


def own_schema(server: Server) -> str:
    return str(server.connection.scalar(sa.select(sa.literal_column("CURRENT_SCHEMA"))))


def _argument(name: str, type_name: str, mode: str, has_default: str) -> Argument:
    return Argument(
        name=name,
        type=type_name,
        takes="IN" in mode,
        gives="OUT" in mode,
        has_default=has_default == "TRUE",
        is_table=type_name == "TABLE_TYPE",
        is_text=type_name.endswith(_TEXT_TYPES),
    )
