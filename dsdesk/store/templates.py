"""Stored templates. They name connections by ID, so that renaming one changes nothing here."""

import msgspec
from msgspec import structs

from dsdesk.model.errors import InvalidInput, NotFound
from dsdesk.model.template import Template
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def folded_name(template: Template) -> str:
    return f"{template.partition}.{template.name}".casefold()


def listed(db: Transaction) -> list[Template]:
    rows = db.execute("SELECT id, body FROM templates ORDER BY folded_name")
    return [structs.replace(msgspec.json.decode(body, type=Template), id=key) for key, body in rows]


def holder_of_name(db: Transaction, template: Template) -> int | None:
    row = db.execute("SELECT id FROM templates WHERE folded_name = ?", (folded_name(template),)).fetchone()
    return row[0] if row else None


def save(db: Transaction, template: Template) -> Template:
    if holder_of_name(db, template) not in (None, template.id):
        raise InvalidInput(
            f"Partition {template.partition} already has a template named {template.name}.",
            "Choose another name.",
            field="name",
        )
    values = (folded_name(template), encode(template))
    if not template.id:
        key = db.execute("INSERT INTO templates VALUES (NULL, ?, ?)", values).lastrowid
        template = structs.replace(template, id=key)
    elif not db.execute(
        "UPDATE templates SET folded_name = ?, body = ? WHERE id = ?", (*values, template.id)
    ).rowcount:
        raise NotFound(f"The template {template.label} has been deleted meanwhile.")
    announce(db, Topic.TEMPLATES)
    return template


def remove(db: Transaction, template_ids: list[int]) -> None:
    db.executemany("DELETE FROM templates WHERE id = ?", [(key,) for key in template_ids])
    announce(db, Topic.TEMPLATES)
