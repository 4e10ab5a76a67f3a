"""Drives run 1 in a forked process, and kills that with SIGKILL at the n-th moment that matters.

Usage: hub_armed.py, with "MOMENT PROFILE" on each line of standard input, where the moment is a number or a
name. Each is answered with the moment's name or "survived". Forking spares importing everything each time.
"""

import asyncio
import importlib
import itertools
import os
import signal
import sys
from pathlib import Path

from dsdesk.connectors.sql.database import Database
from dsdesk.desk.desk import open_desk
from dsdesk.engine import fault_points
from dsdesk.engine.work import Work
from dsdesk.store.profile import Profile
from tests.support import ShiftedClock, ended

_USED_LATER = (
    *("dsdesk.connectors.bw.table", "dsdesk.connectors.sql.backends", "dsdesk.processes.bw.extraction"),
    *("anyio._backends._asyncio", "httpcore", "numpy.char", "sqlalchemy.dialects.sqlite", "_strptime"),
)


def arm(fatal):
    moments = itertools.count(1)

    def reach(name):
        if fatal in (str(next(moments)), name):
            print(name, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

    def around(owner, name):
        real = getattr(owner, name)

        def guarded(*arguments):
            reach("before-publishing")
            real(*arguments)
            reach("after-publishing")

        setattr(owner, name, guarded)

    # A crash at the other points leaves the same on disk as one at the next of these.
    points = ("before-commit", "after-intent", "after-send")
    fault_points.observers.append(lambda point: point in points and reach(point))
    around(os, "replace")
    around(Database, "commit")
    log = Work.log
    Work.log = lambda work, text, *more: (
        reach("mid-read") if text.startswith("Packet 2") else log(work, text, *more)
    )


async def drive(folder):
    async with open_desk(Profile(folder), clock=ShiftedClock()) as desk, desk.driving([1]):
        await ended(desk, 1)
    print("survived", flush=True)


if __name__ == "__main__":
    for module in _USED_LATER:
        importlib.import_module(module)

    for line in sys.stdin:
        number, _, folder = line.strip().partition(" ")
        if (child := os.fork()) == 0:
            arm(number)
            asyncio.run(drive(Path(folder)))
            os._exit(0)
        os.waitpid(child, 0)
        print("over", flush=True)
