"""RunProcessChain: runs a process chain and follows it to its end."""

from dsdesk.connectors.bw.soap import Bw
from dsdesk.engine import once
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.message import KILL, RETRY, STOP_WATCHING, Command
from dsdesk.model.run import Progress
from dsdesk.processes.bw.chain import ChainRun, reopen
from dsdesk.processes.bw.definitions import CHAIN, check_chain
from dsdesk.processes.bw.states import ChainState
from dsdesk.processes.remote_job import act_here


async def _chain(context: Context, params: Params, state: ChainState) -> ChainRun:
    return ChainRun(context, Bw(await context.session()), params[CHAIN.name], state)


async def step(context: Context, params: Params, state: ChainState) -> Outcome:
    try:
        check_chain(params)
    except InvalidInput as error:
        return ended(context, Failed(error.failure))
    chain = await _chain(context, params, state)
    outcome = await chain.start()
    if isinstance(outcome, Failed):
        return ended(context, outcome)
    context.update(offers=(STOP_WATCHING,))
    outcome = outcome or await chain.follow() or Wait()
    if not isinstance(outcome, Wait):
        context.update(offers=() if isinstance(outcome, Done) else (RETRY,))
    return outcome


async def act(context: Context, params: Params, state: ChainState, command: Command) -> Outcome:
    if command.choice.key == RETRY:
        await (await _chain(context, params, state)).restart(command)
        reopen(context, (STOP_WATCHING,))
        return Wait(0)
    if outcome := await act_here(context, state, command, lambda: _chain(context, params, state)):
        return settled(context, state, outcome)
    raise Conflict("It has been started in BW meanwhile.", "You can stop watching it.")


def settled(context: Context, state: ChainState, outcome: Outcome) -> Outcome:
    """What is offered after a command that BW has no part in."""
    if isinstance(outcome, Failed | Killed):
        return ended(context, outcome)
    if state.start.phase is once.Phase.UNSENT:
        context.update(offers=(KILL,))
    return outcome


def ended(context: Context, outcome: Failed | Killed, *offers: str) -> Outcome:
    context.update(offers=offers, progress=Progress())
    return outcome
