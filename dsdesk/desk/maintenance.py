"""Pauses a set of flows, and later resumes exactly those that it paused.

Each pause is recorded before it is sent, so that a crash or a lost answer leaves no flow forgotten.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence

from msgspec import structs

from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.connectors.datasphere.logs import FLOWS
from dsdesk.connectors.datasphere.refusals import Target
from dsdesk.desk.parts import Parts, clean_note
from dsdesk.model.errors import (
    Conflict,
    InvalidInput,
    NotDelivered,
    NotFound,
    Refused,
    RemoteError,
    Throttled,
    Uncertain,
)
from dsdesk.model.maintenance import Flow, Hold, MaintenanceSet, Member
from dsdesk.model.run import Activity, Run, RunQuery, RunStatus, State
from dsdesk.model.watch import MAX_WATCHES
from dsdesk.processes.replication_flow import DEFINITION
from dsdesk.store import connections, listing, maintenance, runs
from dsdesk.store.database import Transaction
from dsdesk.store.events import Topic, announce

_AT_ONCE = 4
_TRIES_WHEN_THROTTLED = 5

Step = Callable[[MaintenanceSet, Member, Datasphere, Target], Awaitable[Member]]


class Maintenance:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def listed(self) -> list[MaintenanceSet]:
        return await self._database.read(maintenance.listed)

    async def get(self, name: str) -> MaintenanceSet:
        if found := await self._database.read(maintenance.get, name.strip()):
            return found
        raise NotFound(f"There is no maintenance set {name[:80]!r}.", "`dsdesk maintenance list` names them.")

    async def live_flows(self) -> list[Run]:
        query = RunQuery(statuses=(RunStatus.RUNNING,), kind=DEFINITION.key, sort="name", descending=False)
        return await self._database.read(lambda db: runs.get_many(db, listing.matching(db, query)))

    async def pause(self, name: str, flows: Sequence[Flow], note: str = "") -> MaintenanceSet:
        """Under the name of an open set, the flows join it, or are tried again."""
        name, note = name.strip(), clean_note(note)
        if not name or len(name) > 80 or not name.isprintable():
            raise InvalidInput("Name must be one line of 1 to 80 characters.", field="name")
        if not 0 < len(flows) <= MAX_WATCHES:
            raise InvalidInput("Choose at least one running flow.", field="flows")

        def write(db: Transaction) -> MaintenanceSet:
            new = MaintenanceSet(name=name, by=self._parts.actor, at=self._parts.clock.now(), note=note)
            chosen = maintenance.get(db, name) or new
            members = {flow: Member(flow) for flow in flows} | {each.flow: each for each in chosen.members}
            chosen = structs.replace(chosen, members=tuple(members.values()))
            maintenance.save(db, chosen)
            return chosen

        with self._alone():
            chosen = await self._database.write(write)
            return await self._each(
                chosen, [each for each in chosen.members if each.flow in set(flows)], self._pause
            )

    async def resume(self, name: str, note: str = "") -> MaintenanceSet:
        """The set stays for as long as a flow that it paused could not be resumed."""
        with self._alone():
            chosen = structs.replace(await self.get(name), note=clean_note(note))
            return await self._each(chosen, chosen.held, self._resume)

    async def forget(self, name: str) -> None:
        """Its flows stay as they are."""
        await self._database.write(maintenance.remove, (await self.get(name)).name)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        lock = self._parts.profile.lock("maintenance")
        if not self._parts.profile.take(lock):
            raise Conflict("A set is being paused or resumed right now.", "Try again when that has finished.")
        try:
            yield
        finally:
            lock.release()

    async def _each(self, chosen: MaintenanceSet, members: list[Member], step: Step) -> MaintenanceSet:
        slots = asyncio.Semaphore(_AT_ONCE)
        out_of_reach: dict[str, RemoteError] = {}

        async def attempt(member: Member) -> Member:
            flow = member.flow
            if flow.connection_id in out_of_reach:
                raise out_of_reach[flow.connection_id]
            api = Datasphere(
                self._parts.client.session(await self._database.read(connections.get, flow.connection_id))
            )
            for _ in range(_TRIES_WHEN_THROTTLED):
                # The budget holds the next request back for as long as SAP asked.
                with contextlib.suppress(Throttled):
                    return await step(chosen, member, api, Target(FLOWS, flow.space, flow.name))
            return await step(chosen, member, api, Target(FLOWS, flow.space, flow.name))

        async def handle(member: Member) -> None:
            async with slots:
                try:
                    outcome = await attempt(member)
                except (RemoteError, NotFound) as error:
                    if isinstance(error, NotDelivered):
                        out_of_reach[member.flow.connection_id] = error
                    hold = member.hold if member.hold.is_ours else Hold.NOT_PAUSED
                    outcome = structs.replace(member, hold=hold, remark=str(error))
                await self._database.write(self._record, chosen, member, outcome)

        await asyncio.gather(*map(handle, members))
        after = await self.get(chosen.name)
        if not after.held and not await self._waits_on_another(after, step):
            await self._database.write(maintenance.remove, chosen.name)
        return after

    async def _waits_on_another(self, chosen: MaintenanceSet, step: Step) -> bool:
        held = {member.flow for other in await self.listed() for member in other.held}
        return step == self._pause and any(member.flow in held for member in chosen.members)

    async def _pause(self, chosen: MaintenanceSet, member: Member, api: Datasphere, target: Target) -> Member:
        status, log_id = (await api.flow_status(target))[0], await _running_log(api, target)
        if status.state is State.PAUSED:
            ours = member.hold.is_ours and member.log_id == log_id
            return Member(member.flow, Hold.PAUSED if ours else Hold.ALREADY_PAUSED, log_id)
        if status.state is not State.RUNNING:
            unreadable = "Its status cannot be read, so it is not known whether it is paused already."
            return Member(
                member.flow, Hold.NOT_PAUSED, None, "It is not running." if log_id is None else unreadable
            )
        intent = Member(member.flow, Hold.PAUSING, log_id)
        try:
            await api.control_flow(
                target, "pause", lambda: self._database.write(maintenance.save_member, chosen.name, intent)
            )
        except Refused as refusal:
            return Member(member.flow, Hold.NOT_PAUSED, log_id, str(refusal))
        except Uncertain as error:
            return structs.replace(intent, remark=f"It may or may not be paused. {error.failure.cause}")
        return structs.replace(intent, hold=Hold.PAUSED)

    async def _resume(
        self, chosen: MaintenanceSet, member: Member, api: Datasphere, target: Target
    ) -> Member:
        def left(remark: str) -> Member:
            return structs.replace(member, hold=Hold.LEFT, remark=remark)

        if heir := await self._database.write(_hand_over, chosen.name, member):
            return left(f"It stays paused for {heir}.")
        status = (await api.flow_status(target))[0]
        if status.state is State.RUNNING:
            return left("It is running already.")
        if status.state.is_final or await _running_log(api, target) != member.log_id:
            return left("The run that was paused has ended meanwhile.")
        await api.control_flow(target, "resume")
        return structs.replace(member, hold=Hold.RESUMED, remark="")

    def _record(self, db: Transaction, chosen: MaintenanceSet, before: Member, member: Member) -> None:
        maintenance.save_member(db, chosen.name, member)
        if member.hold in (Hold.PAUSED, Hold.RESUMED) and member.hold is not before.hold:
            text = (
                f"Paused for {chosen.name}" if member.hold is Hold.PAUSED else f"Resumed after {chosen.name}"
            )
            for run_id in listing.followers(db, member.flow.connection_id, [member.log_id or ""]).values():
                runs.record(
                    db, run_id, Activity(self._parts.clock.now(), self._parts.actor, text, chosen.note)
                )
                announce(db, Topic.ATTENTION, run_id)


async def _running_log(api: Datasphere, target: Target) -> str | None:
    return next((str(row.log_id) for row in (await api.history(target)).runs if not row.state.is_final), None)


def _hand_over(db: Transaction, name: str, member: Member) -> str | None:
    """Another open set that found this flow paused needs it to stay so, and resumes it in our place."""
    for other in maintenance.listed(db):
        if other.name != name and any(
            (each.flow, each.hold) == (member.flow, Hold.ALREADY_PAUSED) for each in other.members
        ):
            maintenance.save_member(db, other.name, member)
            return other.name
    return None


def outcome_of(chosen: MaintenanceSet) -> str:
    counts = Counter(member.hold for member in chosen.members)
    return f"{chosen.name}: {', '.join(f'{count:,} {hold}' for hold, count in counts.items())}."
