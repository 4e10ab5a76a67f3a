"""Finds tables, and translates between their columns and dsdesk's."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql

from dsdesk.connectors.sql.database import Database
from dsdesk.connectors.sql.names import Name, name_in, spelled_as_in
from dsdesk.connectors.sql.sqlite import Sqlite
from dsdesk.connectors.tabular.columns import Column, Type

# For databases whose unlimited text can be neither compared nor a key.
_LONGEST_KEY_ON_SQL_SERVER, _LONGEST_ON_HANA = 450, 5000
_READ_AS: tuple[tuple[type[Any], Type], ...] = (
    (sa.Boolean, Type.BOOLEAN),
    (sa.Integer, Type.INTEGER),
    (sa.Float, Type.FLOAT),
    (sa.Numeric, Type.DECIMAL),
    (sa.DateTime, Type.TIMESTAMP),
    (sa.Date, Type.DATE),
    (sa.Enum, Type.OTHER),
    (sa.String, Type.TEXT),
)


def exact(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, quote=True)


class Catalogue:
    """A database's tables, as they were when first asked for."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._inspector = sa.inspect(database.connection)

    def located(self, typed: str) -> Name:
        """The name with the letter case that it has in the database, as far as it is there."""
        schema, name = name_in(typed, has_schemas=self.database.has_schemas)
        if schema:
            schema = spelled_as_in(map(self._real, self._inspector.get_schema_names()), schema) or schema
        return Name(schema, spelled_as_in(self.names(schema), name) or name)

    def names(self, schema: str | None) -> list[str]:
        return [self._real(name) for name in self._inspector.get_table_names(schema and exact(schema))]

    def has(self, table: Name) -> bool:
        return table.name in self.names(table.schema)

    def columns(self, table: Name) -> list[Column]:
        where = exact(table.name), table.schema and exact(table.schema)
        key = self._inspector.get_pk_constraint(*where)["constrained_columns"]
        untyped = self._loosely_typed(table)
        return [
            Column(
                self._real(each["name"]),
                *((Type.OTHER, None, None) if each["name"] in untyped else _read_as(each["type"])),
                is_key=each["name"] in key,
                allows_empty=each["nullable"],
                is_optional=bool(each["nullable"] or each["default"] or each.get("identity"))
                or (
                    isinstance(self.database, Sqlite)
                    and key == [each["name"]]
                    and str(each["type"]) == "INTEGER"
                ),
            )
            for each in self._inspector.get_columns(*where)
            if not each.get("computed")
        ]

    def _loosely_typed(self, table: Name) -> set[str]:
        """SQLAlchemy takes a type that SQLite does not know, such as UUID, for a number."""
        if not isinstance(self.database, Sqlite):
            return set()
        declared = self.database.rows(
            "SELECT name, upper(type) FROM pragma_table_info(:name)", name=table.name
        )
        known = (
            "INT",
            "CHAR",
            "TEXT",
            "CLOB",
            "REAL",
            "FLOA",
            "DOUB",
            "NUMERIC",
            "DECIMAL",
            "BOOL",
            "DATE",
            "TIME",
        )
        return {name for name, type_name in declared if not any(word in type_name for word in known)}

    def _real(self, name: str) -> str:
        """SQLAlchemy gives HANA's upper-case names in lower case."""
        dialect = self.database.connection.dialect
        return str(dialect.denormalize_name(name) if dialect.requires_name_normalize else name)


def _read_as(found: Any) -> tuple[Type, int | None, int | None]:
    type_ = next((type_ for known, type_ in _READ_AS if isinstance(found, known)), Type.OTHER)
    if type_ is Type.DECIMAL:
        return type_, found.precision, found.precision and (found.scale or 0)
    if type_ is Type.TIMESTAMP and found.timezone:
        return Type.ZONED_TIMESTAMP, None, None
    return type_, found.length if type_ is Type.TEXT else None, None


def sql_type(column: Column) -> sa.types.TypeEngine[Any]:
    match column.type:
        case Type.TEXT if column.size:
            return sa.Unicode(column.size)
        case Type.TEXT:
            on_sql_server = sa.Unicode(_LONGEST_KEY_ON_SQL_SERVER if column.is_key else None)
            return (
                sa.Text()
                .with_variant(sa.Unicode(_LONGEST_ON_HANA), "hana")
                .with_variant(on_sql_server, "mssql")
            )
        case Type.DECIMAL:
            return sa.DECIMAL(column.size, column.scale)
        case Type.TIMESTAMP:
            precise = mssql.DATETIME2()  # type: ignore[no-untyped-call]
            return sa.TIMESTAMP().with_variant(precise, "mssql")
    plain: dict[Type, sa.types.TypeEngine[Any]] = {
        Type.INTEGER: sa.BigInteger(),
        Type.FLOAT: sa.Double(),
        Type.BOOLEAN: sa.Boolean(),
        Type.DATE: sa.Date(),
    }
    return plain.get(column.type, sa.types.NullType())


def table_of(name: Name, columns: Sequence[Column]) -> sa.Table:
    made = (
        sa.Column(
            exact(each.name),
            sql_type(each),
            primary_key=each.is_key,
            nullable=each.allows_empty,
            autoincrement=False,
        )
        for each in columns
    )
    return sa.Table(exact(name.name), sa.MetaData(), *made, schema=name.schema and exact(name.schema))
