"""Waits for runs, driving them if nobody else does, and reports how they ended."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Sequence

from dsdesk.cli import reports
from dsdesk.cli.output import remark, say_json
from dsdesk.cli.progress import Lines, progress
from dsdesk.cli.shell import ERROR, EXIT_CODES, is_interactive
from dsdesk.cli.signing_in import sign_in
from dsdesk.desk import views
from dsdesk.desk.desk import Desk
from dsdesk.desk.local_work import LOCAL_KINDS, stopping_means, work_under_way
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.engine.driver import ATTENTION_SECONDS
from dsdesk.engine.host import OFFER_SECONDS
from dsdesk.model.errors import DeskError, ProfileError
from dsdesk.model.run import Batch, Run, RunQuery, RunStatus
from dsdesk.model.wording import counted, some_of
from dsdesk.store import children
from dsdesk.store.events import Topic

Goal = Callable[[Run], bool]

_TICK_SECONDS = 0.5
# SAP may accept a start and fail its log at once, which one look at the log shows.
_FIRST_LOOK_SECONDS = 2
_LOG_ID_SECONDS = 15
_ATTENDED_RUNS = 5


def has_ended(run: Run) -> bool:
    return run.status.is_final


def _in_turn(runs: list[Run]) -> list[Run]:
    """All but those that wait behind as many live runs as their batch allows."""
    ahead: Counter[Batch | None] = Counter()
    found = []
    for run in runs:
        if not (run.held and run.batch and ahead[run.batch] >= run.batch.cap):
            found.append(run)
        ahead[run.batch] += not run.status.is_final
    return found


async def follow(desk: Desk, run_ids: Sequence[int], goal: Goal, board: Lines) -> list[Run]:
    """Until each run in turn has reached the goal. One that is restarted gives way to its restart."""
    teller = _Teller(desk, board)
    with desk.feed.signalling(Topic.RUN) as changed:
        while True:
            changed.clear()
            runs = await desk.runs.get_many(run_ids)
            if goal is has_ended and any(run.restarted_as for run in runs):
                for run in (run for run in runs if run.restarted_as):
                    board.tell(
                        f"Run {run.id} ended in error; run {run.restarted_as} restarts it. {run.failure}"
                    )
                run_ids = [run.restarted_as or run.id for run in runs]
                continue
            await teller.tell(runs)
            if all(map(goal, _in_turn(runs))):
                return runs
            if len(runs) > _ATTENDED_RUNS:
                await asyncio.sleep(_TICK_SECONDS / 5)
            await desk.clock.sleep(_TICK_SECONDS, changed)


class _Teller:
    def __init__(self, desk: Desk, board: Lines) -> None:
        self._desk = desk
        self._board = board
        self._told: set[object] = set()
        self._began = self._attended_at = desk.clock.now()

    async def tell(self, runs: list[Run]) -> None:
        desk = self._desk
        detail = await desk.runs.detail(runs[0].id) if len(runs) == 1 and self._board.shows_detail else None
        self._board.show(runs, detail, desk.clock.now())
        if desk.problem:
            self._once(str(desk.problem), str(desk.problem))
        for run in runs:
            if run.needs_reply and run.last_message_id and run.last_message_id not in self._told:
                self._once(
                    run.last_message_id, reports.message_text(*await desk.messages.get(run.last_message_id))
                )
            if run.needs_sign_in and await self._is_about_to_mend(run):
                continue
            if run.trouble and self._once((run.connection_id, run.trouble.remedy), str(run.trouble)):
                await self._offer_sign_in(run)
        if len(runs) <= _ATTENDED_RUNS and desk.clock.since(self._attended_at) > ATTENTION_SECONDS / 2:
            self._attended_at = desk.clock.now()
            with contextlib.suppress(ProfileError):
                for run in runs:
                    await desk.runs.attend(run.id)

    async def _is_about_to_mend(self, run: Run) -> bool:
        """The secret that another process has said it lacks is here."""
        return self._desk.clock.since(self._began) < OFFER_SECONDS and await self._desk.can_stand_in(run.id)

    def _once(self, key: object, text: str) -> bool:
        if key in self._told:
            return False
        self._told.add(key)
        self._board.tell(text)
        return True

    async def _offer_sign_in(self, run: Run) -> None:
        if run.needs_sign_in and self._desk.may_drive(run.id) and is_interactive():
            with self._board.aside():
                try:
                    await sign_in(self._desk, await self._desk.connections.get(run.connection_id))
                except DeskError as error:
                    remark(str(error))


async def _follow_until_accepted(desk: Desk, run_ids: Sequence[int], board: Lines) -> list[Run]:
    """Until the runs can go on without this command, as far as they can at all."""
    told: set[int] = set()

    def is_accepted(run: Run) -> bool:
        if run.status.is_final or run.needs_reply:
            return True
        if run.status is RunStatus.QUEUED:
            return False
        if run.kind in LOCAL_KINDS:
            if desk.drives(run.id) and not told:
                told.add(run.id)
                board.tell(
                    f"dsdesk itself does the work of run {run.id}, so this command stays until it ends. "
                    "--detach returns at once while the window or `serve` is running, and has its secrets."
                )
            return not desk.drives(run.id)
        waited = desk.clock.since(run.started_at or run.submitted_at)
        if run.log_id is None:
            return run.status is RunStatus.RUNNING and (run.kind == WORKFLOW or waited > _LOG_ID_SECONDS)
        return bool(run.checked_at or run.trouble) or waited > _FIRST_LOOK_SECONDS

    runs = level = await follow(desk, run_ids, is_accepted, board)
    while tasks := await _tasks_of(desk, level):
        level = await follow(desk, tasks, is_accepted, board)
    return runs


async def _tasks_of(desk: Desk, runs: Sequence[Run]) -> list[int]:
    live = [run.id for run in runs if run.kind == WORKFLOW and not run.status.is_final]
    return await desk.parts.database.read(
        lambda db: [
            task.id
            for run_id in live
            for task in children.changing(db, run_id, 0, ())[0]
            if not task.status.is_final
        ]
    )


async def follow_and_report(
    desk: Desk, run_ids: Sequence[int], *, detach: bool, as_json: bool, single: bool = True
) -> int:
    """Call it while driving. Returns the exit code of the worst end."""
    try:
        with progress(brief=detach) as board:
            runs = await (
                _follow_until_accepted(desk, run_ids, board)
                if detach
                else follow(desk, run_ids, has_ended, board)
            )
    except asyncio.CancelledError:
        await _warn_of_unstarted(desk, run_ids)
        if said := await stopping_means(desk, run_ids):
            remark(said)
        if any(map(desk.drives, await desk.runs.matching(RunQuery(statuses=(RunStatus.STARTING,))))):
            remark("Finishing any start that is in flight. Ctrl+C again quits at once.")
        await _warn_of_work(desk)
        raise
    found = await desk.runs.with_details([run.id for run in runs])
    runs = [run for run, _detail in found]
    if as_json:
        shown = [views.run_view(run, desk.clock.now(), detail) for run, detail in found]
        say_json(shown[0] if single else shown)
    elif single:
        reports.say_outcome(desk, *found[0])
    else:
        reports.say_runs(desk, runs)
    await _warn_of_unstarted(desk, run_ids)
    await _warn_of_work(desk)
    unsure = [ERROR for run in runs if run.needs_reply and run.log_id is None]
    return min([EXIT_CODES[run.status] for run in runs if run.status in EXIT_CODES] + unsure, default=0)


async def _warn_of_unstarted(desk: Desk, run_ids: Sequence[int]) -> None:
    """They outlive this command, and start whenever something next drives the profile."""
    waiting: list[str] = []
    while (desk.is_driving or desk.has_stood_in) and (runs := await desk.runs.get_many(run_ids)):
        waiting += [str(run.id) for run in runs if run.status is RunStatus.QUEUED]
        under_way = [run for run in runs if run.status is not RunStatus.QUEUED and not run.status.is_final]
        for run in under_way:
            if run.kind == WORKFLOW:
                remark(
                    f"Warning: the workflow {run.name} (run {run.id}) is NOT finished, and stands still when "
                    f"this command ends. It starts further tasks {_while_driven(desk)}\n"
                    f"To see it through, run: dsdesk wait {run.id}"
                )
        if not desk.is_driving and (unwatched := [str(run.id) for run in under_way if run.log_id]):
            remark(f"Run {some_of(unwatched)} goes on in SAP, and is followed {_while_driven(desk)}")
        run_ids = [run.restarted_as for run in runs if run.restarted_as]
    if waiting:
        remark(
            f"{counted(len(waiting), 'run')} will start {_while_driven(desk)} "
            f"`dsdesk kill RUN` withdraws one: {some_of(waiting)}."
        )


def _while_driven(desk: Desk) -> str:
    lack = "" if desk.is_driving else " with the secret, which the other dsdesk on this profile lacks"
    return f"only while the window, `serve` or `wait` is running{lack}."


async def _warn_of_work(desk: Desk) -> None:
    """What this process is doing itself cannot simply be left behind."""
    for run_id, is_awaited in (await work_under_way(desk)).items():
        remark(
            f"Run {run_id} cannot be resumed, so this command stays until it ends. "
            f"`dsdesk kill {run_id}` stops it, and Ctrl+C again abandons it."
            if is_awaited
            else f"Run {run_id} is rolled back, and will start afresh {_while_driven(desk)} "
            f"`dsdesk kill {run_id}` withdraws it."
        )
