"""PostgreSQL, through psycopg 3."""

import itertools
import os
import ssl
import zlib
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from types import NoneType
from typing import Any

import certifi
import sqlalchemy as sa

from dsdesk.connectors.sql.database import Use, with_defaults
from dsdesk.connectors.sql.names import Name, quoted
from dsdesk.connectors.sql.routines import Argument, Call, Routine, Server
from dsdesk.connectors.tabular.batches import Columns
from dsdesk.model.connection import is_loopback
from dsdesk.model.errors import CredentialsRejected, DeskError

_PASSING = ("starting up", "shutting down", "recovery", "too many", "connection slots", "not yet accepting")
_TRUST = "Add sslrootcert=FILE to the URL to trust its issuer, or sslmode=require to do without the check."
_ROUTINES = """
    SELECT nspname, proname, prokind = 'f', pronargdefaults, proargnames, proargmodes::text[],
        ARRAY(SELECT ARRAY[format_type(t.oid, -1), typcategory::text]
            FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY AS a(type, place)
            JOIN pg_type t ON t.oid = a.type ORDER BY place)
    FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE lower(proname) = lower(:name) AND prokind IN ('p', 'f')
        AND CASE :schema WHEN '' THEN pg_function_is_visible(p.oid) ELSE lower(nspname) = lower(:schema) END
"""


class PostgreSql(Server):
    product = "PostgreSQL"
    driver = "psycopg"
    extra = "postgresql"
    longest_name = 63
    parses_text = True
    mark = "%s"

    def _way_in(self, use: Use) -> tuple[sa.URL, dict[str, Any]]:
        defaults = {
            "connect_timeout": str(max(2, round(self.login.connection.connect_timeout))),
            "application_name": "dsdesk",
            "client_encoding": "utf8",
            # A silent network is noticed after about two minutes.
            "keepalives_idle": "60",
            "keepalives_interval": "10",
        }
        if "sslmode" not in self.url.query and not self._is_local():
            defaults["sslmode"] = "verify-full"
        if str(self.url.query.get("sslmode") or defaults.get("sslmode")).startswith("verify"):
            defaults |= _roots()
        # Even an empty one, or libpq would send PGPASSWORD to whichever host a connection names.
        return with_defaults(self.url, defaults), {"password": self.login.password}

    def _is_local(self) -> bool:
        query = self.url.normalized_query
        named = [self.url.host or "", *query.get("host", ()), *query.get("hostaddr", ())]
        named.append(os.environ.get("PGHOSTADDR", ""))
        hosts = [host for text in named for host in text.split(",") if host]
        # With no host the environment may name any. Over a Unix socket, the mode has no effect.
        return bool(hosts) and "service" not in query and all(map(is_loopback, hosts))

    def _refusal(self, error: Exception, said: str) -> DeskError:
        attempt = getattr(error, "pgconn", None)
        if attempt and attempt.needs_password:
            remedy = "Edit the connection, and give it one."
            return CredentialsRejected(f"{self.label} wants a password, and has none.", remedy, said)
        if "authentication failed" in said:
            return self._rejected(said)
        has_answered = "FATAL:" in said or (attempt and attempt.used_password)
        if (has_answered and not any(words in said for words in _PASSING)) or "invalid" in said:
            return DeskError(f"{self.label} refuses the connection: {said}", "Check its URL.")
        return self._unreachable(said, _TRUST)

    def _begin(self, use: Use) -> None:
        self.raw.rollback()
        self.raw.read_only = use is Use.READ
        self.raw.add_notice_handler(self._log_notice)
        # As text they arrive unchanged; Python's own interval would turn a month into 30 days.
        for name in ("json", "jsonb", "interval"):
            self.raw.adapters.register_loader(name, self.raw.adapters.get_loader(25, 0))

    def _log_notice(self, notice: Any) -> None:
        self.control.log(notice.message_primary, "WARNING" if notice.sqlstate.startswith("01") else "INFO")

    def _interrupt(self) -> None:
        self.raw.cancel_safe(timeout=5)

    def lock_name(self, name: Name) -> None:
        self.raw.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.name.casefold().encode())])

    def _streaming(self, query: str, values: list[str]) -> Any:
        # The planner would otherwise expect that only a tenth of the rows is wanted.
        self.raw.execute("SET LOCAL cursor_tuple_fraction = 1")
        return self.raw.cursor("dsdesk").execute(query, values)

    def _insert(self, into: str, batches: Iterable[Columns]) -> None:
        prepared = (_as_copy_text(columns) or columns for columns in batches)
        # Within one COPY, psycopg would not keep the order of rows and of ready text.
        for _type, alike in itertools.groupby(prepared, type):
            with self.cursor().copy(f"COPY {into} FROM STDIN") as copy:
                for batch in alike:
                    if isinstance(batch, str):
                        copy.write(batch)
                    else:
                        deque(map(copy.write_row, zip(*batch, strict=True)), 0)

    def routines(self, name: Name) -> list[Routine]:
        return [_routine(*row) for row in self.rows(_ROUTINES, name=name.name, schema=name.schema or "")]

    def call(self, call: Call) -> dict[str, Any]:
        routine = call.routine
        # Within a transaction of ours, a procedure could not commit. One statement is atomic anyway.
        self.raw.rollback()
        self.raw.autocommit = not call.messages
        parts, values = [], []
        for each in routine.arguments:
            is_left_out = each.has_default or (routine.is_function and not each.takes)
            if each.name in call.values or not is_left_out:
                values.append(call.values.get(each.name))
                name = "" if each.name.isdigit() else f"{quoted(each.name)} => "
                parts.append(f"{name}CAST(${len(values)} AS {each.type})")
            elif each.name.isdigit() and any(
                key.isdigit() and int(key) > int(each.name) for key in call.values
            ):
                raise DeskError(f"{routine.name} needs a value for {each.name}, since a later one has one.")
        verb = "SELECT * FROM" if routine.is_function else "CALL"
        cursor = self.load_driver().RawCursor(self.raw)
        cursor.execute(f"{verb} {routine.name.sql}({', '.join(parts)})", values)
        names = [column.name for column in cursor.description or ()]
        given = dict(zip(names, (names and cursor.fetchone()) or (), strict=False))
        if table := given.pop(call.messages, None):
            messages = self.raw.execute(f"FETCH ALL FROM {quoted(table)}")
            self.report([column.name for column in messages.description], messages)
        return given


def _as_copy_text(columns: Columns) -> str:
    """Much faster than the driver's row by row, and empty if a value needs more than joining."""
    texts: list[Iterable[str]] = []
    for column in columns:
        try:
            joined, text = ("", map(str, column)) if isinstance(column, range) else ("".join(column), column)
        except TypeError:
            kinds = set(map(type, column)) - {NoneType}
            if kinds != {str} and not kinds <= {int, bool}:
                return ""
            joined = "".join(filter(None, column)) if str in kinds else ""
            text = ["\\N" if value is None else str(value) for value in column]
        if any(special in joined for special in "\\\t\n\r\0"):
            return ""
        texts.append(text)
    return "\n".join(map("\t".join, zip(*texts, strict=True))) + "\n"


def _roots() -> dict[str, str]:
    """psycopg's own OpenSSL does not know where this system keeps its certificates."""
    if os.environ.get("PGSSLROOTCERT") or (Path.home() / ".postgresql" / "root.crt").exists():
        return {}
    return {"sslrootcert": ssl.get_default_verify_paths().cafile or certifi.where()}


def _routine(
    schema: str,
    name: str,
    is_function: bool,
    defaults: int,
    names: list[str] | None,
    modes: list[str] | None,
    types: list[list[str]],
) -> Routine:
    modes = modes or ["i"] * len(types)
    inputs = [place for place, mode in enumerate(modes) if mode in "ibv"]
    arguments = (
        Argument(
            name=(names[place] if names else "") or str(place + 1),
            type=type_name,
            takes=place in inputs,
            gives=modes[place] in "obt",
            has_default=place in inputs[len(inputs) - defaults :],
            is_table=type_name == "refcursor",
            is_text=category == "S",
        )
        for place, (type_name, category) in enumerate(types)
    )
    return Routine(Name(schema, name), tuple(arguments), is_function)
