"""`serve` and `simulator`, which run until they are stopped."""

import asyncio
import contextlib
import os
import time

import click

from dsdesk.cli.output import remark, say
from dsdesk.cli.shell import on_desk
from dsdesk.cli.signing_in import make_ready
from dsdesk.desk.desk import Desk
from dsdesk.desk.local_work import quitting_means, work_under_way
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
    remark("Stopped. Jobs in SAP are left as they are.")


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


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
def simulator(port: int) -> None:
    """Run the simulated Datasphere tenant on this computer."""
    from dsdesk.simulator.datasphere import CLIENT_SECRET, TECHNICAL_CLIENT_ID, Simulator, demo_tenant

    try:
        server = Simulator(demo_tenant(), port).start()
    except OSError as error:
        raise click.ClickException(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.") from error
    say(f"Simulating SAP Datasphere at {server.url}. Ctrl+C stops it. In another terminal:\n")
    say(f"  export SIMULATOR_SECRET='{CLIENT_SECRET}'")
    say(
        f"  dsdesk connection add datasphere Simulator --url {server.url} --token-url {server.token_url}"
        f" --client-id '{TECHNICAL_CLIENT_ID}' --secret-env SIMULATOR_SECRET"
    )
    say("  dsdesk run task-chain --connection Simulator --space SHARED --name TC_Master_Data")
    with contextlib.suppress(KeyboardInterrupt), server:
        while True:
            time.sleep(3600)
