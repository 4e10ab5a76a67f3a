"""SQL Server, through pyodbc. It is written from Microsoft's documentation, and has not run against one."""

import re
from typing import Any

import sqlalchemy as sa

from dsdesk.connectors.sql.database import Use, with_defaults
from dsdesk.connectors.sql.names import Name
from dsdesk.connectors.sql.routines import Argument, Call, Routine, Server
from dsdesk.model.connection import is_loopback
from dsdesk.model.errors import DeskError

_ODBC_DRIVER = "ODBC Driver 18 for SQL Server"
_VERIFIED = {"Encrypt": "yes", "TrustServerCertificate": "no"}
_TRUST = "Add its issuer to the system's trust store, or TrustServerCertificate=yes to the URL."
_PARAMETERS = """
    SELECT SCHEMA_NAME(o.schema_id), o.name, p.name,
        TYPE_NAME(p.system_type_id), p.precision, p.scale, p.is_output
    FROM sys.all_objects o LEFT JOIN sys.all_parameters p ON p.object_id = o.object_id
    WHERE o.object_id = OBJECT_ID(:name) AND o.type IN ('P', 'PC') ORDER BY p.parameter_id
"""


class SqlServer(Server):
    product = "SQL Server"
    driver = "pyodbc"
    extra = "sqlserver"
    _cursor: Any = None

    def _way_in(self, use: Use) -> tuple[sa.URL, dict[str, Any]]:
        password, url = self.login.password, self.url
        arguments = {"timeout": max(1, round(self.login.connection.connect_timeout))}
        if whole := url.query.get("odbc_connect"):
            said = {key.casefold() for key in re.findall(r"(?:^|;)\s*(\w+)\s*=", str(whole))}
            more = [f"{key}={text}" for key, text in _VERIFIED.items() if key.casefold() not in said]
            more += ["PWD={" + password.replace("}", "}}") + "}"] if password else []
            return url.update_query_dict(
                {"odbc_connect": ";".join([str(whole).rstrip(";"), *more])}
            ), arguments
        defaults = {"TrustServerCertificate": "yes"} if is_loopback(url.host or "") else dict(_VERIFIED)
        # A host without a database is the name of a data source, which has its own driver.
        if url.database:
            defaults["driver"] = _ODBC_DRIVER
        return with_defaults(url.set(password=password or None), defaults), arguments

    def _refusal(self, error: Exception, said: str) -> DeskError:
        state = str(error.args[0]) if error.args else ""
        if state == "28000":
            return self._rejected(said)
        if state.startswith(("08", "HYT")):
            return self._unreachable(said, _TRUST)
        remedy = f"Check its URL, and that Microsoft's {_ODBC_DRIVER} is installed."
        return DeskError(f"{self.label} cannot be opened: {said}", remedy)

    def _begin(self, use: Use) -> None:
        sa.event.listen(self.connection, "before_cursor_execute", self._note_cursor)
        # Otherwise a procedure carries on after most errors.
        self.cursor().execute("SET XACT_ABORT ON")

    def _note_cursor(self, _connection: object, cursor: Any, *_statement: object) -> None:
        self._cursor = cursor

    def cursor(self) -> Any:
        self._cursor = super().cursor()
        self._cursor.fast_executemany = True
        return self._cursor

    def _interrupt(self) -> None:
        self._cursor.cancel()

    def routines(self, name: Name) -> list[Routine]:
        rows = self.rows(_PARAMETERS, name=name.sql)
        arguments = tuple(_argument(*row[2:]) for row in rows if row[2])
        return [Routine(Name(*rows[0][:2]), arguments)] if rows else []

    def call(self, call: Call) -> dict[str, Any]:
        # pyodbc has no output parameters, so they pass through variables.
        outputs = [each for each in call.routine.arguments if each.gives]
        inputs = [name for name in call.values if name not in {each.name for each in outputs}]
        variables = [f"@out{place}" for place in range(len(outputs))]
        passed = [f"@{name} = ?" for name in inputs]
        passed += [
            f"@{each.name} = {variable} OUTPUT" for each, variable in zip(outputs, variables, strict=True)
        ]
        statements = [
            "SET NOCOUNT ON",
            "DECLARE @status int",
            *(
                f"DECLARE {variable} {each.type} = ?"
                for each, variable in zip(outputs, variables, strict=True)
            ),
            f"EXEC @status = {call.routine.name.sql} {', '.join(passed)}",
            f"SELECT {', '.join([*variables, '@status'])}",
        ]
        cursor = self.cursor()
        cursor.execute(
            ";\n".join(statements),
            [call.values.get(name) for name in (*(each.name for each in outputs), *inputs)],
        )
        last = None
        # An error is raised only once the results before it have been passed.
        while True:
            for _state, text in cursor.messages or ():
                self.control.log(text)
            last = cursor.fetchone() if cursor.description else last
            if not cursor.nextset():
                break
        return dict(zip((*(each.name for each in outputs), "returnStatus"), last or (), strict=False))


def _argument(name: str, type_name: str | None, precision: int, scale: int, is_output: bool) -> Argument:
    type_name = type_name or "table"
    if type_name in ("decimal", "numeric"):
        declared = f"{type_name}({precision},{scale})"
    elif type_name.endswith(("char", "binary")):
        declared = "nvarchar(max)" if type_name.endswith("char") else "varbinary(max)"
    else:
        declared = type_name
    # The catalogue does not tell which have a default, so the server is left to name a missing one.
    return Argument(
        name=name.removeprefix("@"),
        type=declared,
        gives=is_output,
        has_default=True,
        is_text=type_name.endswith("char"),
    )
