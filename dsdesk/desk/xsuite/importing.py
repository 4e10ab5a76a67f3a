"""Fits what an xSuite file holds into the profile: all of it, or nothing."""

import asyncio
import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from dsdesk.desk.desk import Desk
from dsdesk.desk.templates import OnClash
from dsdesk.desk.workflow_exchange import WorkflowImport
from dsdesk.desk.workflow_file import Contents
from dsdesk.desk.xsuite import reading
from dsdesk.desk.xsuite.connections import NewConnection
from dsdesk.diagram.document import Drawing
from dsdesk.model import naming
from dsdesk.model.errors import DeskError
from dsdesk.model.schedule import Schedule, Target
from dsdesk.model.timetable import Rule, Timetable
from dsdesk.model.wording import some_of
from dsdesk.store import connections, schedules
from dsdesk.store.database import Transaction


class XSuiteImport(NamedTuple):
    workers: list[reading.Worker]
    connections: list[NewConnection]
    # Its unknown connections are those that cannot be made from the file.
    overall: WorkflowImport

    @property
    def additions(self) -> list[str]:
        """What it brings besides workflows and templates."""
        return [
            *(f"the connection {each.connection.name}" for each in self.connections),
            *(f"the paused schedule {name}" for each in self.workers for name, _rule in _named_rules(each)),
        ]


class Imported(NamedTuple):
    drawings: list[Drawing]
    schedules: list[str]
    connections: list[str]


async def read(desk: Desk, path: Path) -> XSuiteImport:
    now = desk.clock.now().astimezone(desk.settings.zone)
    workers, new, unmapped = await asyncio.to_thread(reading.read, path, await desk.connections.listed(), now)
    if (lacking := [each.connection.name for each in new if each.secrets]) and (
        await desk.connections.keyring_problem()
    ):
        new = [NewConnection(each.connection, {}) for each in new]
        unmapped.append(
            f"There is no keyring for the secrets of {some_of(lacking, 20)}, so they are not stored. "
            "Name a variable for each, with `dsdesk connection edit NAME --secret-env VAR`."
        )
    drawings = [drawing for each in workers for drawing in each.contents.drawings]
    templates = [template for each in workers for template in each.contents.templates]
    planned = await desk.workflows.exchange.plan(Contents(drawings, templates, unmapped))
    made = {each.connection.reference for each in new}
    taken = {each.schedule.name.casefold() for each in await desk.schedules.listed()}
    names = (name for each in workers for name, _rule in _named_rules(each))
    overall = structs.replace(
        planned,
        unknown_connections={
            name: kind for name, kind in planned.unknown_connections.items() if name not in made
        },
        clashes=planned.clashes + [f"{name} (schedule)" for name in names if name.casefold() in taken],
    )
    return XSuiteImport(workers, new, overall)


async def do_import(
    desk: Desk, found: XSuiteImport, mapping: Mapping[str, str], on_clash: OnClash
) -> Imported:
    """`mapping` replaces a connection of the file by one of the profile, or by "" to leave it open."""
    mapping = {**dict.fromkeys(found.overall.unknown_connections, ""), **mapping}
    new = [each for each in found.connections if each.connection.reference not in mapping]

    def write(db: Transaction) -> Imported:
        imported = Imported([], [], [each.connection.label for each in new])
        for each in new:
            connections.save(db, each.connection)
        for worker in found.workers:
            part = structs.replace(
                found.overall, drawings=worker.contents.drawings, templates=worker.contents.templates
            )
            for drawing in desk.workflows.exchange.import_within(db, part, mapping, on_clash):
                imported.drawings.append(drawing)
                imported.schedules.extend(_schedule(db, worker, drawing, str(desk.settings.zone), on_clash))
        return imported

    # The keyring has no transactions, so it goes first and is undone.
    try:
        for each in new:
            for secret, value in each.secrets.items():
                await desk.parts.secrets.put(each.connection, secret, value)
        return await desk.parts.database.write(write)
    except DeskError:
        for each in new:
            with contextlib.suppress(DeskError):
                await desk.parts.secrets.forget(each.connection, *each.secrets)
        raise


def _named_rules(worker: reading.Worker) -> Iterator[tuple[str, Rule]]:
    name = worker.contents.drawings[0].name
    return (
        (f"{name} ({number})" if number > 1 else name, rule) for number, rule in enumerate(worker.rules, 1)
    )


def _schedule(
    db: Transaction, worker: reading.Worker, drawing: Drawing, zone: str, on_clash: OnClash
) -> Iterator[str]:
    """Not through the desk's own check, since a template may still lack its connection."""
    for name, rule in _named_rules(worker):
        present = {each.name.casefold(): each for each in schedules.listed(db)}
        if holder := present.get(name.casefold()):
            if on_clash is OnClash.SKIP:
                continue
            if on_clash is OnClash.REPLACE:
                schedules.remove(db, holder.id)
            else:
                name = naming.name_for_copy(name, lambda free: free.casefold() in present)  # noqa: B023
        timetable = Timetable(rule, zone)
        timetable.check()
        schedules.save(
            db, Schedule(name=name, target=Target("workflow", drawing.id), timetable=timetable, paused=True)
        )
        yield name
