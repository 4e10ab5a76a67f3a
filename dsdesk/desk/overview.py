"""Every watched job with its verdict, worst first."""

from datetime import datetime, tzinfo

from msgspec import Struct, structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts, clean_note
from dsdesk.desk.preferences import Preferences
from dsdesk.model.alert import Alert, AlertKind, alert_about
from dsdesk.model.connection import Connection
from dsdesk.model.errors import Conflict
from dsdesk.model.maintenance import Flow
from dsdesk.model.run import Activity, Run, RunStatus
from dsdesk.model.verdict import Evidence, Finding, Verdict, judge
from dsdesk.model.watch import Acknowledgement, Watch
from dsdesk.store import alerts, connections, maintenance, runs, watches
from dsdesk.store.database import Transaction
from dsdesk.store.watches import Mark

STRIP_LENGTH = 14
_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Row(Struct, frozen=True):
    watch: Watch
    connection: Connection
    finding: Finding
    run: Run | None
    # Oldest first.
    strip: list[Mark]
    checked_at: datetime | None
    object_names: str

    @property
    def acknowledgement(self) -> Acknowledgement | None:
        given = self.watch.acknowledgement
        return given if given and given.key == self.finding.key else None

    @property
    def needs_attention(self) -> bool:
        return bool(self.finding.key) and not self.acknowledgement

    def matches(self, search: str) -> bool:
        words = (
            self.watch.name,
            self.watch.space,
            self.connection.label,
            self.finding.reason,
            self.object_names,
        )
        text = "\n".join(words).casefold()
        return all(word in text for word in search.casefold().split())


class Overview:
    def __init__(self, parts: Parts, settings: Preferences) -> None:
        self._parts = parts
        self._settings = settings
        self._alerted: set[str] = set()

    async def rows(self) -> list[Row]:
        return await self._parts.database.read(_rows, self._settings.zone, self._parts.clock.now())

    async def acknowledge(self, row: Row, note: str = "") -> None:
        """It stays on the board, below what is not acknowledged, until it clears or changes."""
        finding, now = row.finding, self._parts.clock.now()
        if not finding.key:
            raise Conflict(f"{row.watch.label} is {finding.verdict}, so there is nothing to acknowledge.")
        given = Acknowledgement(
            finding.key, f"{finding.verdict}: {finding.reason}", self._parts.actor, now, clean_note(note)
        )

        def write(db: Transaction) -> None:
            watches.update(db, row.watch.id, acknowledgement=given)
            if row.run and finding.verdict is not Verdict.MISSED and runs.get_many(db, [row.run.id]):
                runs.record(
                    db, row.run.id, Activity(now, given.by, f"Acknowledged as {finding.verdict}", given.note)
                )

        await self._parts.database.write(write)

    async def raise_alerts(self) -> None:
        if not await self._parts.database.read(watches.count):
            return
        await self._settings.load()
        rows = await self.rows()
        rows += [structs.replace(row, finding=row.finding.besides) for row in rows if row.finding.besides]
        # One failed task fails every chain around it, and the outermost one tells of it if it is watched.
        outer = [row.run for row in rows if row.run and not row.run.nested]
        told = {run.failure.cause for run in outer if run.failure}
        still_to_come = any(run.is_news for run in outer)
        retried = [run for run in outer if run.retried_at]
        # The retry of a chain runs its failed nested chains anew, which only their own history shows.
        outdated = {row.watch.id for row in rows if any(_is_overtaken(row, run) for run in retried)}

        def is_echo(row: Row) -> bool:
            run = row.run
            is_told = bool(
                run and run.nested and run.failure and (still_to_come or run.failure.cause in told)
            )
            return is_told or row.watch.id in outdated

        found = {key: row for row in rows if (key := _alert_key(row)) and not is_echo(row)}
        new = {
            key: _alert(row, self._parts.clock.now())
            for key, row in found.items()
            if key not in self._alerted
        }

        def write(db: Transaction) -> None:
            for key, alert in new.items():
                alerts.add(db, alert, key)
            for watch_id in outdated:
                watches.update(db, watch_id, tried_at=None)

        if new or outdated:
            await self._parts.database.write(write)
        self._alerted = set(found)


def _is_overtaken(row: Row, retried: Run) -> bool:
    """Whether the row shows a failure within that run, and has not been read since its retry ended."""
    run, read_at = row.run, row.watch.checked_at
    if not (run and run.nested and run.failure and run.connection_id == retried.connection_id):
        return False
    is_within = (
        retried.started_at
        and run.started_at
        and retried.retried_at
        and retried.started_at <= run.started_at <= retried.retried_at
    )
    is_read_since = (
        retried.status.is_final and read_at and retried.checked_at and read_at > retried.checked_at
    )
    return bool(is_within and not is_read_since)


def _alert_key(row: Row) -> str:
    """Empty where there is nothing to tell."""
    run = row.run
    if not row.needs_attention:
        return ""
    if run and row.finding.verdict is Verdict.FAILED and run.status is not RunStatus.COMPLETED:
        # While it runs, its message has alerted; while it is unread, the cause is still to come.
        return run.end_key if run.status.is_final and not run.unread else ""
    return f"watch {row.watch.id} {row.finding.key}"


def _alert(row: Row, now: datetime) -> Alert:
    verdict, connection, run = row.finding.verdict, row.connection, row.run
    states = {
        Verdict.MISSED: "did not run",
        Verdict.UNKNOWN: "cannot be checked",
        Verdict.FAILED: "has failed",
    }
    title = f"{row.watch.label} {states.get(verdict, f'is {verdict}')}"
    kind = AlertKind.ERROR if verdict is Verdict.FAILED else AlertKind.VERDICT
    if run and verdict not in (Verdict.MISSED, Verdict.UNKNOWN):
        return alert_about(run, kind, title, row.finding.reason, now)
    where = f"{connection.marked_label} · {row.watch.space}"
    return Alert(kind=kind, title=title, text=f"{row.finding.reason}\n{where}", at=now)


def _current(marks: list[Mark]) -> Mark:
    """The run under way, or else the one that ended last. A start refused meanwhile does not count."""
    for mark in marks:
        if mark.ended is None:
            return mark
        if mark.status == RunStatus.COMPLETED:
            break
    return max(marks, key=lambda mark: mark.ended or 0)


def _rows(db: Transaction, zone: tzinfo, now: datetime) -> list[Row]:
    known = {connection.id: connection for connection in connections.listed(db)}
    # A space shows only while its jobs cannot.
    shown = [
        each
        for each in watches.listed(db)
        if not each.ignored and (not each.is_space or each.trouble or not each.checked_at)
    ]
    strips = {watch.id: watches.marks(db, watch, STRIP_LENGTH) for watch in shown}
    current = {key: _current(marks).run_id for key, marks in strips.items() if marks}
    loaded = {run.id: run for run in runs.get_many(db, current.values())}
    paused = {member.flow for each in maintenance.listed(db) for member in each.held}
    rows = []
    for watch in shown:
        run = loaded.get(current.get(watch.id, 0))
        has_objects = not watch.is_space and DEFINITIONS[watch.kind].made_of == "objects"
        objects = watches.objects_of(db, run.id) if run and has_objects else ()
        evidence = Evidence(
            watch,
            run,
            objects,
            has_objects,
            zone,
            now,
            Flow(watch.connection_id, watch.space, watch.name) in paused,
        )
        names = " ".join(item.name for item in objects)
        rows.append(
            Row(
                watch,
                known[watch.connection_id],
                judge(evidence),
                run,
                strips[watch.id][::-1],
                evidence.checked_at,
                names,
            )
        )
    return sorted(
        rows,
        key=lambda row: (
            not row.finding.key,
            not row.needs_attention,
            _RANKS[row.finding.verdict],
            not row.connection.production,
        ),
    )
