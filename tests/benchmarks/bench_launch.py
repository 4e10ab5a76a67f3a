"""Times the launch beside a bare window's. Run: python -m tests.benchmarks.bench_launch"""

import asyncio
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import Simulator, Tenant
from tests.benchmarks.measuring import add_history, judge, prepare
from tests.support import ROOT, draft_for

STORED = 100_000
LAUNCHES = 11

BARE = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.show()
QTimer.singleShot(0, lambda: (window.grab(), os._exit(0)))
app.exec()
"""
# Ends the real program once its first rows have been painted.
OURS = """
import os
from dsdesk.__main__ import _LazyWindow, main

def open_until_painted(self, demo, really_open=_LazyWindow.open):
    from dsdesk.ui.pages.runs.page import RunsPage
    loaded = RunsPage._on_loaded
    RunsPage._on_loaded = lambda page: (loaded(page), page.window().grab(), os._exit(not page.list.keys))
    return really_open(self, demo=demo)

_LazyWindow.open = open_until_painted
main()
"""


def launch(program):
    """Milliseconds by the clock, and of the processor."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, cwd=ROOT)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return (time.perf_counter() - began) * 1000, used * 1000


async def fill():
    async with open_desk() as desk:
        await desk.connections.save(draft_for(Simulator(Tenant(), 1)), {})
        await add_history(desk, STORED)


def main():
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DSDESK_HOME"] = folder
        asyncio.run(fill())
        # Taken in turns, so that other load on the machine weighs on both alike.
        turns = [launch(BARE) + launch(OURS) for _ in range(LAUNCHES)]
    bare, bare_used, ours, used = map(statistics.median, zip(*turns, strict=True))
    figure = (
        f"launch with {STORED:,} runs: {ours:.0f} ms, a bare window {bare:.0f} ms, {ours / bare:.1f} times"
    )
    judge(figure, "5 times", ours <= 5 * bare)
    print(f"processor time: {used:.0f} ms and {bare_used:.0f} ms, {used / bare_used:.1f} times")


if __name__ == "__main__":
    main()
