"""`kill`, `retry`, `pause`, `resume` and `restart`."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

import click

from dsdesk.cli import reports
from dsdesk.cli.following import follow_and_report
from dsdesk.cli.options import together
from dsdesk.cli.output import remark, say_json
from dsdesk.cli.shell import json_option, note_option, on_desk, require_consent, run_argument
from dsdesk.cli.signing_in import make_ready_to_drive
from dsdesk.desk import views
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.runs import INFERRED_WARNING
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.model.errors import Conflict
from dsdesk.model.message import KILL, RETRY, RETRY_AFRESH, STOP_WATCHING, Choice, Command
from dsdesk.model.run import Run, RunStatus, State
from dsdesk.store.events import Topic

# Long enough for the usual end, and short enough not to sit out a procedure that SAP will not interrupt.
_EFFECT_SECONDS = 10
_SILENCE_SECONDS = 5

yes_option = click.option("--yes", is_flag=True, help="Confirm without asking.")
_common = together([run_argument, note_option, json_option])
_objects = click.option(
    "--object", "objects", multiple=True, metavar="NAME", help="Only this object. May be repeated."
)


def confirmed(run: Run, choice: Choice, *, yes: bool) -> bool:
    if choice.stops_remote and run.inferred:
        require_consent(INFERRED_WARNING.format(log_id=run.log_id), given=yes)
        return True
    return False


async def _outcome(desk: Desk, command: Command) -> None:
    """Wait for the command, and say why if that takes long."""
    try:
        async with asyncio.timeout(_SILENCE_SECONDS):
            return await desk.runs.outcome(command)
    except TimeoutError:
        awaited = "SAP" if desk.drives(command.run_id) else "the other dsdesk that drives this profile"
        why = desk.problem or f"Waiting for {awaited}."
        remark(f"{why} {command.choice.label} is recorded, and stays due if you stop waiting.")
    return await desk.runs.outcome(command)


async def see_through(desk: Desk, command: Command) -> Run:
    """Drive until the command has been carried out, and the run shows its effect."""
    async with desk.driving([command.run_id]):
        await _outcome(desk, command)
        done_at = desk.clock.now()

        async def settled() -> Run | None:
            run = await desk.runs.get(command.run_id)
            seen = run.status is RunStatus.RUNNING and run.checked_at and run.checked_at >= done_at
            return run if run.status.is_final or seen else None

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EFFECT_SECONDS):
                await desk.parts.until(settled, Topic.RUN)
    return await desk.runs.get(command.run_id)


async def carry_out(desk: Desk, run: Run, action: str, items: Sequence[str] = (), **how: Any) -> Run:
    if action != STOP_WATCHING and (run.log_id or run.kind == WORKFLOW):
        await make_ready_to_drive(desk, run.connection_ids)
    return await see_through(desk, await desk.runs.command(run.id, action, items, **how))


async def say_run(desk: Desk, run: Run, *, as_json: bool) -> None:
    if as_json:
        say_json(views.run_view(run, desk.clock.now(), await desk.runs.detail(run.id)))
    else:
        reports.say_headline(desk, run)


async def _current(desk: Desk, run_id: int) -> Run:
    await desk.fresh.runs(run_id)
    return await desk.runs.get(run_id)


@click.command()
@click.option("--stop-watching", is_flag=True, help="End the run here only, and leave it running in SAP.")
@yes_option
@_common
@on_desk
async def kill(desk: Desk, run_id: int, stop_watching: bool, yes: bool, note: str, as_json: bool) -> None:
    """Stop a run: cancel a chain or terminate a flow in SAP, or kill a workflow with its tasks.

    A terminated flow loses its delta position, so its next run loads everything; `pause` keeps it.
    """
    run = await desk.runs.get(run_id)
    choice = DEFINITIONS[run.kind].action(STOP_WATCHING if stop_watching else KILL)
    run = await carry_out(desk, run, choice.key, note=note, confirmed=confirmed(run, choice, yes=yes))
    await say_run(desk, run, as_json=as_json)


@click.command()
@click.option("--detach", is_flag=True, help="Return once SAP has accepted the retry.")
@click.option("--afresh", is_flag=True, help="In a workflow, start failed chains from their beginning.")
@_common
@on_desk
async def retry(desk: Desk, run_id: int, detach: bool, afresh: bool, note: str, as_json: bool) -> int:
    """Resume a failed chain or workflow at its failed task, and wait for its end."""
    await make_ready_to_drive(desk, (await _current(desk, run_id)).connection_ids)
    command = await desk.runs.command(run_id, RETRY_AFRESH if afresh else RETRY, note=note)
    async with desk.driving([run_id]):
        await _outcome(desk, command)
        return await follow_and_report(desk, [run_id], detach=detach, as_json=as_json)


def _switch(action: str, summary: str) -> click.Command:
    @click.command(action, help=summary)
    @_objects
    @_common
    @on_desk
    async def switch(desk: Desk, run_id: int, objects: tuple[str, ...], note: str, as_json: bool) -> None:
        key = f"{action}-objects" if objects else action
        await say_run(
            desk,
            await carry_out(desk, await _current(desk, run_id), key, objects, note=note),
            as_json=as_json,
        )

    return switch


pause = _switch("pause", "Pause a flow or some of its objects, keeping the delta position.")
resume = _switch("resume", "Resume a paused flow or some of its objects.")


@click.command()
@_objects
@_common
@on_desk
async def restart(desk: Desk, run_id: int, objects: tuple[str, ...], note: str, as_json: bool) -> None:
    """Reload a flow's failed objects from the beginning."""
    run = await _current(desk, run_id)
    failed = [item.name for item in (await desk.runs.detail(run_id)).objects if item.state is State.FAILED]
    if not objects and not failed:
        raise Conflict(f"Run {run_id} has no failed objects.", "`dsdesk rerun` runs a job again.")
    await say_run(
        desk, await carry_out(desk, run, "restart-objects", objects or failed, note=note), as_json=as_json
    )
