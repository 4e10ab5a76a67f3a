"""Stored alerts and channels. An alert is written with its event, and claimed before it is sent."""

from datetime import datetime

import msgspec
from msgspec import Struct, structs

from dsdesk.model.alert import Alert, Channel
from dsdesk.model.errors import InvalidInput
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


class Delivery(Struct, frozen=True):
    alert_id: int
    alert: Alert
    channel: Channel
    tries: int


def add(db: Transaction, alert: Alert, key: str | None = None) -> None:
    """An alert whose key has been used before is dropped."""
    cursor = db.execute(
        "INSERT OR IGNORE INTO alerts VALUES (NULL, ?, ?, 0, ?)", (key, alert.run_id, encode(alert))
    )
    if cursor.rowcount:
        db.executemany(
            "INSERT INTO deliveries VALUES (?, ?, 0, 0)",
            [(cursor.lastrowid, channel.id) for channel in channels(db) if alert.kind in channel.kinds],
        )
        announce(db, Topic.ALERTS)


def claim_unshown(db: Transaction) -> list[Alert]:
    rows = db.execute("SELECT body FROM alerts WHERE NOT shown ORDER BY id").fetchall()
    db.execute("UPDATE alerts SET shown = 1 WHERE NOT shown")
    return [msgspec.json.decode(body, type=Alert) for (body,) in rows]


def due(db: Transaction, now: datetime) -> list[Delivery]:
    """For each channel, its oldest delivery that is due."""
    rows = db.execute(
        "SELECT min(alert_id), alerts.body, channels.body, tries FROM deliveries"
        " JOIN alerts ON alerts.id = alert_id JOIN channels ON channels.id = channel_id"
        " WHERE due <= ? GROUP BY channel_id",
        (now.timestamp(),),
    )
    return [
        Delivery(
            key, msgspec.json.decode(alert, type=Alert), msgspec.json.decode(channel, type=Channel), tries
        )
        for key, alert, channel, tries in rows
    ]


def claim(db: Transaction, delivery: Delivery) -> None:
    db.execute(
        "DELETE FROM deliveries WHERE alert_id = ? AND channel_id = ?",
        (delivery.alert_id, delivery.channel.id),
    )


def put_back(db: Transaction, delivery: Delivery, at: datetime) -> None:
    db.execute(
        "INSERT INTO deliveries SELECT alerts.id, channels.id, ?, ? FROM alerts, channels"
        " WHERE alerts.id = ? AND channels.id = ?",
        (at.timestamp(), delivery.tries + 1, delivery.alert_id, delivery.channel.id),
    )


def channels(db: Transaction) -> list[Channel]:
    rows = db.execute("SELECT body FROM channels")
    found = (msgspec.json.decode(body, type=Channel) for (body,) in rows)
    return sorted(found, key=lambda channel: channel.name.casefold())


def check_name_is_free(db: Transaction, channel: Channel) -> None:
    if any(
        other.name.casefold() == channel.name.casefold() and other.id != channel.id for other in channels(db)
    ):
        raise InvalidInput(f"There is already a channel named {channel.name}.", field="name")


def save_channel(db: Transaction, channel: Channel) -> None:
    check_name_is_free(db, channel)
    db.execute(
        "INSERT INTO channels VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET body = ?2",
        (channel.id, encode(channel)),
    )
    announce(db, Topic.SETTINGS)


def note_trouble(db: Transaction, channel_id: str, trouble: str) -> None:
    for channel in channels(db):
        if channel.id == channel_id and channel.trouble != trouble:
            save_channel(db, structs.replace(channel, trouble=trouble))


def remove_channel(db: Transaction, channel_id: str) -> None:
    db.execute("DELETE FROM channels WHERE id = ?", (channel_id,))
    announce(db, Topic.SETTINGS)
