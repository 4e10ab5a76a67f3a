"""The digests of what operators have allowed graphs to run or change. No import or export touches them."""

from collections.abc import Iterable
from datetime import datetime

from dsdesk.store.database import Transaction


def digests(db: Transaction) -> frozenset[str]:
    return frozenset(digest for (digest,) in db.execute("SELECT digest FROM approvals"))


def add(db: Transaction, allowed: Iterable[str], actor: str, now: datetime) -> None:
    rows = [(digest, actor, now.isoformat()) for digest in allowed]
    db.executemany("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", rows)
