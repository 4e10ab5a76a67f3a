"""`serve`, which runs until it is stopped."""

import asyncio
import contextlib

import click

from dsdesk.cli.output import remark
from dsdesk.cli.shell import on_desk
from dsdesk.cli.signing_in import make_ready
from dsdesk.desk.desk import Desk
from dsdesk.desk.local_work import quitting_means, stopping_means, work_under_way
from dsdesk.model.errors import DeskError
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery
from dsdesk.model.wording import full_time, one_line, status_word
from dsdesk.store.events import Topic

_TICK_SECONDS = 1


@click.command()
@on_desk
async def serve(desk: Desk) -> None:
    """Drive runs and send alerts without a window.

    While the window or another command drives them, it stands by, and takes over when that one ends.
    Meanwhile it drives the runs whose secret it has and that one lacks.
    """
    for connection in await desk.connections.listed():
        try:
            await make_ready(desk, connection)
        except DeskError as error:
            remark(f"Warning: {error}")
    with contextlib.suppress(asyncio.CancelledError):
        async with desk.driving():
            try:
                await _narrate(desk)
            finally:
                if said := quitting_means(await work_under_way(desk)):
                    remark(said)
    remark(f"Stopped. {await stopping_means(desk)}".strip())


async def _narrate(desk: Desk) -> None:
    said: dict[int, str] = {}
    moved: set[int] = set(await desk.runs.matching(RunQuery(statuses=ACTIVE_STATUSES)))

    def tell(subject: int, text: str) -> None:
        if said.get(subject) != text:
            said[subject] = text
            remark(f"{full_time(desk.clock.now(), desk.settings.zone)}  {text}")

    with desk.feed.listening(lambda changes: moved.update(changes.get(Topic.RUN, ()))):
        while True:
            await asyncio.sleep(_TICK_SECONDS if said else 0)
            role = "Driving the runs of" if desk.is_driving else "Standing by while another dsdesk drives"
            tell(0, str(desk.problem or f"{role} {desk.profile.folder}"))
            run_ids = sorted(moved)
            moved.clear()
            with contextlib.suppress(DeskError):
                for run in await desk.runs.get_many(run_ids) if run_ids else ():
                    why = one_line(str(run.failure or run.trouble or ""), 1000)
                    tell(run.id, f"Run {run.id} {run.name}: {status_word(run)}. {why}".strip())
                    if run.status.is_final:
                        del said[run.id]
