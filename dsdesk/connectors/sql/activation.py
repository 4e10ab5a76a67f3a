"""Applies a datastore's open load requests, with a few statements whatever their size."""

from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from dsdesk.connectors.sql.datastore import ACTIVATE, ACTIVATION, IMAGE, LOAD, RECORD, REQUEST, Datastore
from dsdesk.connectors.sql.hana import Hana
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted

NEW, BEFORE, AFTER = "new", "before", "after"


class Activated(Struct, frozen=True):
    request_id: int | None = None
    requests: int = 0
    rows: int = 0
    inserted: int = 0
    updated: int = 0


def recalled(store: Datastore, request: Any) -> Activated:
    loads = sa.select(sa.func.count()).where(store.requests.c.activated_by == request.request_id)
    count = store.execute(loads).scalar_one()
    return Activated(request.request_id, count, request.row_count, request.inserted, request.updated)


def activate(store: Datastore, token: str) -> Activated:
    """Call it with the datastore locked. Of several records for one key, the last one loaded wins."""
    requests, control = store.requests, store.database.control
    is_open = (requests.c.operation == LOAD) & requests.c.activated_by.is_(None)
    count, rows, first = store.execute(
        sa.select(
            sa.func.count(), sa.func.sum(requests.c.row_count), sa.func.min(requests.c.request_id)
        ).where(is_open)
    ).one()
    if not count:
        return Activated()
    number, rows = store.next_request_id(), int(rows)
    # A range, because the planner knows nothing of rows that have only just been loaded.
    loaded = store.inbound.c[REQUEST] >= first
    _require_complete(store, loaded, rows)
    what = f"{counted(rows, 'row')} of {counted(count, 'request')}"
    control.progress(f"Comparing {what}", 0, 3)
    _log_changes(store, number, loaded)
    control.progress(f"Applying {what}", 1, 3)
    inserted, updated = _apply(store, number)
    control.progress("Emptying the inbound table", 2, 3)
    store.execute(store.inbound.delete().where(loaded))
    store.execute(requests.update().where(is_open).values(activated_by=number))
    store.record(number, ACTIVATE, token, row_count=rows, inserted=inserted, updated=updated)
    return Activated(number, count, rows, inserted, updated)


def _require_complete(store: Datastore, loaded: sa.ColumnElement[bool], rows: int) -> None:
    found = store.execute(sa.select(sa.func.count()).where(loaded)).scalar_one()
    if found != rows:
        raise DeskError(
            f"The open requests of {store.name} loaded {counted(rows, 'row')}, "
            f"but its inbound table holds {found:,}.",
            "To withdraw a request, delete both its inbound rows and its row among the requests.",
        )


def _same_key(store: Datastore, other: sa.FromClause) -> sa.ColumnElement[bool]:
    return sa.and_(*(column == other.c[column.name] for column in store.active.primary_key))


def _log_changes(store: Datastore, number: int, loaded: sa.ColumnElement[bool]) -> None:
    inbound, active, log = store.inbound, store.active, store.change_log
    key = [column.name for column in active.primary_key]
    age = sa.func.row_number().over(
        partition_by=[inbound.c[name] for name in key],
        order_by=[inbound.c[REQUEST].desc(), inbound.c[RECORD].desc()],
    )
    records = sa.select(inbound, age.label("dsdesk_age")).where(loaded).subquery("dsdesk_records")
    is_new = active.c[key[0]].is_(None)
    differs = (each.is_distinct_from(records.c[each.name]) for each in active.c if not each.primary_key)
    image = sa.case((is_new, _inline(NEW)), else_=_inline(AFTER))
    changes = (
        sa.select(_inline(number), records.c[REQUEST], image, *(records.c[each.name] for each in active.c))
        .select_from(records.outerjoin(active, _same_key(store, records)))
        .where(records.c.dsdesk_age == 1, sa.or_(is_new, *differs))
    )
    store.execute(log.insert().from_select(list(log.c), changes))
    before = sa.select(_inline(number), log.c[REQUEST], _inline(BEFORE), *active.c).where(
        _images(store, number, AFTER), _same_key(store, log)
    )
    store.execute(log.insert().from_select(list(log.c), before))


def _apply(store: Datastore, number: int) -> tuple[int, int]:
    active, log = store.active, store.change_log
    counts = (
        sa.select(log.c[IMAGE], sa.func.count()).where(log.c[ACTIVATION] == number).group_by(log.c[IMAGE])
    )
    found = dict(store.execute(counts).all())
    changed, to_insert = _images(store, number, AFTER) & _same_key(store, log), [NEW]
    if AFTER in found and isinstance(store.database, Hana):
        # HANA has no UPDATE with a join.
        store.execute(active.delete().where(sa.exists().where(changed)))
        to_insert.append(AFTER)
    elif AFTER in found:
        values = {each: log.c[each.name] for each in active.c if not each.primary_key}
        store.execute(active.update().where(changed).values(values))
    rows = sa.select(*(log.c[each.name] for each in active.c)).where(_images(store, number, *to_insert))
    store.execute(active.insert().from_select(list(active.c), rows))
    return found.get(NEW, 0), found.get(AFTER, 0)


def _images(store: Datastore, number: int, *images: str) -> sa.ColumnElement[bool]:
    return (store.change_log.c[ACTIVATION] == number) & store.change_log.c[IMAGE].in_(images)


def _inline(value: int | str) -> sa.ColumnElement[Any]:
    """Some databases cannot tell the type of a parameter in a select list."""
    return sa.literal(value, literal_execute=True)
