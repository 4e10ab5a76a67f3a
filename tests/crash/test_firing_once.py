"""Real processes fire one schedule side by side, and are killed while they do."""

import asyncio

from dsdesk.model.run import RunQuery
from dsdesk.model.schedule import OnOverlap
from dsdesk.model.template import Template
from tests.crash.listening import finished
from tests.desk.timed import EVERY_SECOND, scheduled
from tests.support import until

# `serve`, which kills itself just after the named function has returned.
ARMED = """
import os, sys
from dsdesk.__main__ import main
from dsdesk.desk.jobs import Jobs
from dsdesk.store.database import Database

def die(): os.kill(os.getpid(), 9)
fired, submit, write, point = [], Jobs.submit_within, Database.write, sys.argv.pop(1)

def submit_within(*args, **kwargs):
    fired.extend(submit(*args, **kwargs))
    return die() if point == "before-commit" else fired

async def written(*args, **kwargs):
    result = await write(*args, **kwargs)
    return die() if fired else result

Jobs.submit_within, Database.write = submit_within, written
main()
"""


async def test_no_time_fires_twice_and_no_run_lacks_its_firing(idle_desk, terminal):
    desk = idle_desk
    template = await desk.templates.save(
        Template(kind="clear-log", name="Tidy", defaults={"olderThan": "30d"})
    )
    schedule = await scheduled(desk, EVERY_SECOND, template, on_overlap=OnOverlap.ALLOW)

    async def has_runs(count):
        return len(await desk.runs.matching(RunQuery())) >= count

    for point, runs in (("before-commit", 0), ("after-commit", 1)):
        assert (await finished(terminal.start(point, "serve", program=("-c", ARMED))))[0] == -9
        assert len(await desk.runs.matching(RunQuery())) == runs
    first, second = terminal.start("serve"), terminal.start("serve")
    for process, runs in ((first, 5), (second, 6)):
        await until(lambda runs=runs: has_runs(runs))
        process.kill()
        await asyncio.to_thread(process.wait)
    firings = [entry.firing for entry in await desk.schedules.history(schedule)][::-1]
    seconds = [int(each.due.timestamp()) + step for each in firings for step in range(each.times)]
    assert seconds == list(range(int(schedule.next_due.timestamp()), seconds[-1] + 1))
    started = [each.run_id for each in firings if each.outcome == "started"]
    assert started == sorted(await desk.runs.matching(RunQuery()))
