"""Stored workflows. Like templates, they name what they use by its ID."""

import msgspec
from msgspec import structs

from dsdesk.diagram.document import Drawing
from dsdesk.model.errors import Conflict, InvalidInput, NotFound
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def names(db: Transaction, dialect: str) -> dict[int, str]:
    return dict(
        db.execute("SELECT id, name FROM drawings WHERE dialect = ? ORDER BY folded_name", (dialect,))
    )


def get(db: Transaction, drawing_id: int) -> Drawing:
    row = db.execute("SELECT body FROM drawings WHERE id = ?", (drawing_id,)).fetchone()
    if row is None:
        raise NotFound("It has been deleted meanwhile.", "Save it under a new name to keep it.")
    return structs.replace(msgspec.json.decode(row[0], type=Drawing), id=drawing_id)


def holder_of_name(db: Transaction, dialect: str, name: str) -> int | None:
    row = db.execute(
        "SELECT id FROM drawings WHERE dialect = ? AND folded_name = ?", (dialect, name.casefold())
    ).fetchone()
    return row[0] if row else None


def save(db: Transaction, drawing: Drawing) -> Drawing:
    if holder_of_name(db, drawing.dialect, drawing.name) not in (None, drawing.id):
        raise InvalidInput(
            f"There is already a {drawing.dialect} named {drawing.name}.",
            "Choose another name.",
            field="name",
        )
    if drawing.id and get(db, drawing.id).revision != drawing.revision:
        raise Conflict(
            f"{drawing.name} has been changed elsewhere since it was opened.",
            "Save yours under a new name, or open it again.",
        )
    drawing = structs.replace(drawing, revision=drawing.revision + 1)
    saved = db.execute(
        "INSERT OR REPLACE INTO drawings VALUES (?, ?, ?, ?, ?)",
        (drawing.id or None, drawing.dialect, drawing.name.casefold(), drawing.name, encode(drawing)),
    )
    announce(db, Topic.DRAWINGS)
    return structs.replace(drawing, id=saved.lastrowid)


def remove(db: Transaction, drawing_id: int) -> None:
    db.execute("DELETE FROM drawings WHERE id = ?", (drawing_id,))
    announce(db, Topic.DRAWINGS)
