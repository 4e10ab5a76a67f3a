"""What an operator does to a run, and waits for."""

from tests.support import ended, run_when, submit, until


async def finished(desk, job):
    return await ended(desk, await submit(desk, job))


async def polled(desk, run_id, times=2):
    """The run after so many more polls. The first may have begun before this call."""
    run = await desk.runs.get(run_id)
    for _ in range(times):
        run = await run_when(desk, run_id, lambda new, old=run: new.checked_at != old.checked_at)
    return run


async def started(desk, job):
    """The ID of a run that has been polled in SAP."""
    run_id = await submit(desk, job)
    await run_when(desk, run_id, lambda run: run.log_id and run.progress.text)
    return run_id


async def act(desk, run_id, action, *items):
    await desk.runs.outcome(await desk.runs.command(run_id, action, items))


async def message_with(desk, count):
    """The only open message, once it lists so many objects."""

    async def look():
        return [each for each, _ in await desk.messages.listed() if len(each.question.items) == count]

    (message,) = await until(look)
    return message


async def reply(desk, message, key, picked=None):
    await desk.runs.outcome(await desk.messages.reply(message.id, key, picked))


async def log_text(desk, run_id):
    return (await desk.runs.log(run_id)).content.decode()


def actions(tenant):
    return [" ".join(filter(None, (each.action, each.object))) for each in tenant.actions]
