"""Stored maintenance sets. A set exists from before its first pause until its last flow is resumed."""

import msgspec
from msgspec import structs

from dsdesk.model.maintenance import Flow, Hold, MaintenanceSet, Member
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def listed(db: Transaction) -> list[MaintenanceSet]:
    rows = db.execute("SELECT body FROM maintenance_sets ORDER BY rowid")
    return [msgspec.json.decode(body, type=MaintenanceSet) for (body,) in rows]


def get(db: Transaction, name: str) -> MaintenanceSet | None:
    return next((each for each in listed(db) if each.name.casefold() == name.casefold()), None)


def save(db: Transaction, chosen: MaintenanceSet) -> None:
    db.execute(
        "INSERT INTO maintenance_sets VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2",
        (chosen.name.casefold(), encode(chosen)),
    )
    announce(db, Topic.MAINTENANCE)


def save_member(db: Transaction, name: str, member: Member) -> None:
    if current := get(db, name):
        members = tuple(member if each.flow == member.flow else each for each in current.members)
        save(db, structs.replace(current, members=members))


def release(db: Transaction, flow: Flow, log_id: str | None) -> None:
    """Someone has resumed it, so a later pause is theirs and no set's to undo."""
    for chosen in listed(db):
        for member in chosen.held:
            if (member.flow, member.log_id, member.hold) == (flow, log_id, Hold.PAUSED):
                save_member(db, chosen.name, structs.replace(member, hold=Hold.LEFT))


def remove(db: Transaction, name: str) -> None:
    db.execute("DELETE FROM maintenance_sets WHERE folded_name = ?", (name.casefold(),))
    announce(db, Topic.MAINTENANCE)
