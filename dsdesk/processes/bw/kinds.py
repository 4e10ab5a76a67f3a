"""The job kinds for SAP BW. The modules that do their work are imported when a run first needs them."""

import asyncio
import importlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from dsdesk.connectors.client import Session
from dsdesk.connectors.sql.login import login_for
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context
from dsdesk.engine.local import Job, LocalProcess, LocalState
from dsdesk.engine.process import Outcome, Params, Process
from dsdesk.model.connection import Listed
from dsdesk.model.message import KILL, Command
from dsdesk.model.submission import BoundJob
from dsdesk.processes.bw import definitions as defined
from dsdesk.processes.bw.lockout import guarding_the_user
from dsdesk.processes.bw.states import ChainState, HubState

if TYPE_CHECKING:
    from dsdesk.processes.bw.extraction import Extraction


_loaded: set[str] = set()


async def load(module: str) -> None:
    """In a thread, since importing lxml and numpy would be felt in the window."""
    if module not in _loaded:
        await asyncio.to_thread(importlib.import_module, module)
        _loaded.add(module)


def _checked(job: BoundJob, check: Callable[[Params], None]) -> Frozen:
    # What a workflow has yet to fill in is checked when the task starts.
    if not any("${" in str(value) for value in job.values.values()):
        check(job.values)
    return Frozen()


async def _listed(session: Session, listing: str) -> list[Listed]:
    await load("dsdesk.connectors.bw.soap")
    from dsdesk.connectors.bw.chains import Chains
    from dsdesk.connectors.bw.hub import OpenHub
    from dsdesk.connectors.bw.soap import Bw

    is_chain = listing == defined.CHAIN.listed_in
    entries = await (Chains(Bw(session)).listed() if is_chain else OpenHub(Bw(session)).destinations())
    return [Listed(each.name, each.description) for each in entries]


class RunProcessChain(Process[ChainState]):
    definition = defined.BW_CHAIN
    state_type = ChainState
    first_offers = (KILL,)

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        return _checked(job, defined.check_chain)

    async def listed(self, session: Session, listing: str, within: str) -> list[Listed]:
        return await _listed(session, listing)

    async def step(self, context: Context, params: Params, state: ChainState) -> Outcome:
        await load(f"{__package__}.chain_job")
        from dsdesk.processes.bw import chain_job

        async with guarding_the_user(context):
            return await chain_job.step(context, params, state)

    async def act(self, context: Context, params: Params, state: ChainState, command: Command) -> Outcome:
        await load(f"{__package__}.chain_job")
        from dsdesk.processes.bw import chain_job

        async with guarding_the_user(context):
            return await chain_job.act(context, params, state, command)


class ExtractOpenHub(LocalProcess):
    """Only its reading is local work. `Extraction` has what comes before and after."""

    definition = defined.OPEN_HUB
    state_type = HubState

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        return _checked(job, defined.check_extraction)

    async def listed(self, session: Session, listing: str, within: str) -> list[Listed]:
        return await _listed(session, listing)

    async def step(self, context: Context, params: Params, state: LocalState) -> Outcome:
        reading = partial(super().step, context, params, state)
        async with guarding_the_user(context):
            return await (await self._extraction(context, params, state)).step(reading)

    async def act(self, context: Context, params: Params, state: LocalState, command: Command) -> Outcome:
        reading = partial(super().act, context, params, state, command)
        async with guarding_the_user(context):
            return await (await self._extraction(context, params, state)).act(command, reading)

    async def prepare(self, context: Context, params: Params) -> Job:
        from dsdesk.processes.bw.delivery import Delivery

        loop, session, state = asyncio.get_running_loop(), await context.session(), context.state
        login = (
            await login_for(await context.session(defined.TARGET.name))
            if params[defined.TARGET.name]
            else None
        )
        assert isinstance(state, HubState)
        return lambda work: Delivery(work, loop, session, params, state).into(login)

    async def _extraction(self, context: Context, params: Params, state: LocalState) -> "Extraction":
        await load(f"{__package__}.extraction")
        from dsdesk.connectors.bw.soap import Bw
        from dsdesk.processes.bw.extraction import Extraction

        assert isinstance(state, HubState)
        return Extraction(context, Bw(await context.session()), params, state)


BW_KINDS: tuple[Process[Any], ...] = (RunProcessChain(), ExtractOpenHub())
