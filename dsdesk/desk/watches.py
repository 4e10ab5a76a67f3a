"""Chooses what is watched."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS, SPACE
from dsdesk.desk.parts import Parts
from dsdesk.model.connection import Connection
from dsdesk.model.deadline import suggested
from dsdesk.model.errors import InvalidInput, NotFound
from dsdesk.model.message import STOP_WATCHING, Command
from dsdesk.model.watch import MAX_WATCHES, Limits, Watch
from dsdesk.model.wording import some_of
from dsdesk.store import commands, runs, watches
from dsdesk.store.database import Transaction

_LONGEST_LIMIT_SECONDS = 366 * 86_400
_LIVE_AT_MOST = 5


class Watches:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def listed(self) -> list[Watch]:
        return [watch for watch in await self._database.read(watches.listed) if not watch.ignored]

    async def exist(self) -> bool:
        return bool(await self._database.read(watches.count))

    async def find(self, typed: str, connection: Connection | None = None) -> Watch:
        """By `NAME` or `SPACE/NAME`; a whole space is `SPACE/`, or its ID alone."""
        space, slash, name = typed.strip().rpartition("/")
        own = [
            each for each in await self.listed() if connection is None or each.connection_id == connection.id
        ]
        inside = [each for each in own if not slash or each.space == space.upper()]
        found = (
            [each for each in inside if each.name == name]
            or [each for each in inside if each.name.casefold() == name.casefold()]
            or [each for each in inside if each.is_space and each.space == name.upper()]
        )
        if not found:
            raise NotFound(f"Nothing named {typed[:100]!r} is watched.", "`dsdesk watch list` names what is.")
        if len(found) > 1:
            places = some_of(sorted({f"{each.space}/{each.name}" for each in found}))
            raise InvalidInput(
                f"Several watched jobs are named {typed}: {places}.", "Write SPACE/NAME, or add --connection."
            )
        return found[0]

    async def add(self, connection: Connection, space: str, jobs: Sequence[tuple[str, str]]) -> list[Watch]:
        """Jobs by kind and name; without any, the whole space. Adding one twice changes nothing."""
        space = SPACE.clean(space)
        named = [(kind, DEFINITIONS[kind].naming.clean(name)) for kind, name in jobs] or [("", "")]

        def write(db: Transaction) -> list[Watch]:
            saved = []
            for kind, name in named:
                new = Watch(connection_id=connection.id, kind=kind, space=space, name=name)
                saved.append(
                    watches.save(
                        db, structs.replace(watches.like(db, new) or new, by_space=False, ignored=False)
                    )
                )
            if watches.count(db) > MAX_WATCHES:
                raise InvalidInput(f"At most {MAX_WATCHES:,} jobs can be watched.")
            return saved

        return await self._database.write(write)

    async def make_due(self) -> None:
        """Have those with no run under way read from SAP as soon as the budget allows."""

        def write(db: Transaction) -> None:
            live = watches.live_jobs(db)
            for watch in watches.listed(db):
                if watches.key_of(watch) not in live:
                    watches.save(db, structs.replace(watch, tried_at=None))

        await self._database.write(write)

    async def set_limits(self, watch: Watch, limits: Limits) -> None:
        if not all(
            0 <= each <= _LONGEST_LIMIT_SECONDS
            for each in (limits.stale_seconds, *limits.object_seconds.values())
        ):
            raise InvalidInput("A limit must be between 0 and 366 days.", field="stale")
        if limits.deadline and not limits.deadline.days:
            raise InvalidInput("Choose at least one day.", field="days")
        if watch.is_space:
            raise InvalidInput("Limits belong to single jobs, not to a space.")
        await self._database.write(watches.update, watch.id, limits=limits)

    async def use_suggestions(self, chosen: Sequence[Watch], zone: tzinfo) -> list[Watch]:
        """Give those without a deadline, a space's jobs included, the one that their history suggests."""

        def write(db: Transaction) -> list[Watch]:
            jobs = (
                job for each in chosen for job in (watches.in_space(db, each) if each.is_space else [each])
            )
            return [
                watches.save(db, structs.replace(job, limits=structs.replace(job.limits, deadline=deadline)))
                for job in filter(None, (watches.get(db, each.id) for each in jobs))
                if not job.limits.deadline and (deadline := suggested(job.starts, zone))
            ]

        return await self._database.write(write)

    async def remove(self, doomed: Sequence[Watch]) -> list[Command]:
        """Past runs stay. The commands end the following of live ones, and leave them alone in SAP."""

        def write(db: Transaction) -> list[Command]:
            given = []
            for watch in doomed:
                given += unwatch(db, watch, self._parts.actor, self._parts.clock.now())
            return given

        return await self._database.write(write)


def unwatch(db: Transaction, watch: Watch, actor: str, now: datetime) -> list[Command]:
    jobs = (
        [each for each in watches.in_space(db, watch) if each.by_space or each.ignored]
        if watch.is_space
        else [watch]
    )
    if not watch.is_space and watches.like(db, structs.replace(watch, kind="", name="")):
        watches.update(db, watch.id, ignored=True)
    else:
        for each in {watch.id: watch, **{job.id: job for job in jobs}}.values():
            watches.remove(db, each)
    live = [
        mark.run_id for job in jobs for mark in watches.marks(db, job, _LIVE_AT_MOST) if mark.ended is None
    ]
    return [
        commands.give(
            db,
            Command(id=0, run_id=run.id, choice=DEFINITIONS[run.kind].action(STOP_WATCHING), actor=actor),
            now,
        )
        for run in runs.get_many(db, live)
        if run.elsewhere
    ]
