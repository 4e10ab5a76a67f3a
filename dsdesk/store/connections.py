"""Stored connections. A removed one keeps its row, so that its past runs keep their label."""

import msgspec
from msgspec import structs

from dsdesk.model.connection import Connection, Standing
from dsdesk.model.errors import InvalidInput, NotFound
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def listed(db: Transaction) -> list[Connection]:
    rows = db.execute("SELECT body FROM connections WHERE NOT removed ORDER BY label COLLATE NOCASE")
    return [msgspec.json.decode(body, type=Connection) for (body,) in rows]


def get(db: Transaction, connection_id: str) -> Connection:
    row = db.execute("SELECT body FROM connections WHERE id = ? AND NOT removed", (connection_id,)).fetchone()
    if row is None:
        raise NotFound("The connection has been deleted.", "Submit the job on another connection.")
    return msgspec.json.decode(row[0], type=Connection)


def check_name_is_free(db: Transaction, connection: Connection) -> None:
    clash = "SELECT 1 FROM connections WHERE folded_name = ? AND id != ? AND NOT removed"
    if db.execute(clash, (connection.reference.casefold(), connection.id)).fetchone():
        raise InvalidInput(
            f"Partition {connection.partition} already has a connection named {connection.name}.",
            "Choose another name.",
            field="name",
        )


def save(db: Transaction, connection: Connection) -> None:
    check_name_is_free(db, connection)
    db.execute(
        "INSERT INTO connections VALUES (?1, ?2, ?3, ?4, 0, '{}', ?5) ON CONFLICT (id)"
        " DO UPDATE SET folded_name = ?2, label = ?3, production = ?4, removed = 0, body = ?5",
        (
            connection.id,
            connection.reference.casefold(),
            connection.label,
            connection.production,
            encode(connection),
        ),
    )
    announce(db, Topic.CONNECTION, connection.id)


def remove(db: Transaction, connection_id: str) -> None:
    db.execute("UPDATE connections SET removed = 1, body = '{}' WHERE id = ?", (connection_id,))
    announce(db, Topic.CONNECTION, connection_id)


def standings(db: Transaction) -> dict[str, Standing]:
    rows = db.execute("SELECT id, standing FROM connections WHERE NOT removed")
    return {connection_id: msgspec.json.decode(body, type=Standing) for connection_id, body in rows}


def update_standing(db: Transaction, /, connection_id: str, **fields: object) -> None:
    standing = structs.replace(standings(db).get(connection_id, Standing()), **fields)
    db.execute("UPDATE connections SET standing = ? WHERE id = ?", (encode(standing), connection_id))
    announce(db, Topic.STANDINGS)
