"""Reads runs, waits for them, and gives them commands."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts, clean_note
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.message import RETRY, Choice, Command, CommandStatus
from dsdesk.model.run import Activity, Item, Run, RunCounts, RunDetail, RunLog, RunQuery
from dsdesk.model.wording import some_of
from dsdesk.store import commands, listing, runs
from dsdesk.store.database import Transaction
from dsdesk.store.events import Topic, announce

INFERRED_WARNING = (
    "Log {log_id} was only inferred to be this run. If it is a colleague's, that is what stops."
)


class Runs:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def get(self, run_id: int) -> Run:
        return await self._database.read(runs.get, run_id)

    async def get_many(self, run_ids: Iterable[int]) -> list[Run]:
        return await self._database.read(runs.get_many, list(run_ids))

    async def matching(self, query: RunQuery, limit: int = -1) -> list[int]:
        return await self._database.read(listing.matching, query, limit)

    async def counts(self) -> RunCounts:
        return await self._database.read(listing.counts)

    async def spaces(self) -> list[str]:
        return await self._database.read(listing.spaces)

    async def detail(self, run_id: int) -> RunDetail:
        return await self._database.read(runs.detail, run_id)

    async def with_details(self, run_ids: Sequence[int]) -> list[tuple[Run, RunDetail]]:
        return await self._database.read(
            lambda db: [(run, runs.detail(db, run.id)) for run in runs.get_many(db, run_ids)]
        )

    async def activity(self, run_id: int) -> list[Activity]:
        return await self._database.read(runs.activity, run_id)

    async def activities(self, run_ids: Sequence[int]) -> dict[int, list[Activity]]:
        return await self._database.read(lambda db: {run_id: runs.activity(db, run_id) for run_id in run_ids})

    async def log(self, run_id: int) -> RunLog:
        return await self._database.read(_log, run_id)

    async def attend(self, run_id: int) -> None:
        """Say that someone is looking at a live run, so that it is polled sooner for a while."""
        await self._database.write(announce, Topic.ATTENTION, run_id)

    async def want(self, run_ids: Iterable[int]) -> None:
        """Ask whichever process drives to read these runs from SAP."""

        def write(db: Transaction) -> None:
            for run in runs.get_many(db, run_ids):
                # What went wrong last time must not pass for this attempt's result.
                if run.unread and run.trouble:
                    runs.update(db, structs.replace(run, trouble=None), runs.state(db, run.id))
                runs.want(db, run.id)

        await self._database.write(write)

    async def command(
        self, run_id: int, action: str, items: Sequence[str] = (), *, note: str = "", confirmed: bool = False
    ) -> Command:
        """Queue an action for whichever process drives the run; `outcome` waits for the result."""
        note = clean_note(note)

        def write(db: Transaction) -> Command:
            run = runs.get(db, run_id)
            choice = DEFINITIONS[run.kind].action(action)
            require_offered(run, choice)
            picked = (
                checked_picks(choice, items, runs.detail(db, run_id).objects)
                if choice.picks != "none"
                else ()
            )
            for waiting in commands.pending_for(db, run_id):
                if (waiting.choice, waiting.items, waiting.confirmed) == (choice, picked, confirmed):
                    return waiting
            command = Command(
                id=0,
                run_id=run_id,
                choice=choice,
                items=picked,
                actor=self._parts.actor,
                note=note,
                confirmed=confirmed,
            )
            return commands.give(db, command, self._parts.clock.now())

        return await self._database.write(write)

    async def outcome(self, command: Command) -> None:
        """Wait until a command has been carried out, or raise why it was not."""

        async def settled() -> Command | None:
            stored = await self._database.read(commands.get, command.id)
            return None if stored.status is CommandStatus.PENDING else stored

        if refusal := (await self._parts.until(settled, Topic.RUN)).refusal:
            raise Conflict(f"{command.choice.label} was not carried out. {refusal}")


def require_offered(run: Run, choice: Choice) -> None:
    if choice.key in run.offers:
        return
    remedy = ""
    if run.restarted_as:
        remedy = f"Run {run.restarted_as} restarts it."
    elif choice.key == RETRY and run.status.is_final:
        remedy = "You can run it again instead."
    raise Conflict(f"{choice.label} does not apply to run {run.id} now. Its status is {run.status}.", remedy)


def checked_picks(choice: Choice, names: Sequence[str], among: Sequence[Item]) -> tuple[str, ...]:
    known = [item.name for item in among]
    if unknown := sorted(set(names) - set(known)):
        raise InvalidInput(
            f"There is no {some_of(unknown)} here.", f"There are: {some_of(known, 20) or 'none'}."
        )
    picked = tuple(dict.fromkeys(names))
    if not picked or (choice.picks == "one" and len(picked) > 1):
        amount = "exactly one" if choice.picks == "one" else "at least one"
        raise InvalidInput(f"{choice.label} needs {amount} of: {some_of(known, 20) or 'none known'}.")
    return picked


def _log(db: Transaction, run_id: int) -> RunLog:
    run, sections = runs.get(db, run_id), runs.log_sections(db, run_id)
    offsets, size = {}, 0
    for section, content in sections:
        offsets[section] = size
        size += len(content)
    failed = runs.detail(db, run_id).failed_section or ""
    # At a level that keeps no task logs, the chain that holds the failure is the nearest there is.
    while failed and failed not in offsets:
        failed = failed.rpartition("/")[0]
    content = b"".join(content for _section, content in sections)
    return RunLog(DEFINITIONS[run.kind].log_file, content, offsets.get(failed), offsets)
