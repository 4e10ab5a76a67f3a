"""The profile's settings."""

import msgspec

from dsdesk.model.settings import Settings
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def get(db: Transaction) -> Settings:
    row = db.execute("SELECT body FROM settings").fetchone()
    return msgspec.json.decode(row[0], type=Settings) if row else Settings()


def save(db: Transaction, settings: Settings) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (1, ?)", (encode(settings),))
    announce(db, Topic.SETTINGS)
