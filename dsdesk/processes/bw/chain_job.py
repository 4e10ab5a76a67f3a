"""RunProcessChain: runs a process chain and follows it to its end."""

from dsdesk.connectors.bw.soap import Bw
from dsdesk.engine import once
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model.errors import Conflict, Failure, InvalidInput
from dsdesk.model.message import KILL, RETRY, STOP_WATCHING, Command
from dsdesk.model.run import Progress
from dsdesk.processes.bw.chain import ChainRun, reopen
from dsdesk.processes.bw.definitions import CHAIN, check_chain
from dsdesk.processes.bw.states import ChainState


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
    key = command.choice.key
    if key == RETRY:
        await (await _chain(context, params, state)).restart(command)
        reopen(context, (STOP_WATCHING,))
        return Wait(0)
    if command.message_id:
        return await answered(context, await _chain(context, params, state), state, command)
    if context.run.log_id is None and state.start.phase is once.Phase.UNSENT:
        return ended(context, Killed(Failure(f"{command.actor} withdrew it before it was started in BW.")))
    if key == KILL:
        raise Conflict("It has been started in BW meanwhile.", "You can stop watching it.")
    cause = f"{command.actor} stopped watching. {context.run.name} was left as it is in BW."
    return ended(context, Killed(Failure(cause)))


async def answered(context: Context, chain: ChainRun, state: ChainState, command: Command) -> Outcome:
    """Carry out a reply to the question about an uncertain start."""
    outcome = await once.answer(context, state.start, chain, command)
    if isinstance(outcome, Failed):
        return ended(context, outcome)
    if state.start.phase is once.Phase.UNSENT:
        context.update(offers=(KILL,))
    return outcome


def ended(context: Context, outcome: Failed | Killed, *offers: str) -> Outcome:
    context.update(offers=offers, progress=Progress())
    return outcome
