"""Times every page, the dialogs, commands, imports and exports, at the usual size and at ten times it.

Usage: python -m tests.benchmarks.bench_sizes

Figures are milliseconds of the processor, each taken once. A command is a whole process.
"""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import Simulator, Tenant
from dsdesk.ui.dialogs.about import AboutDialog
from dsdesk.ui.dialogs.attach import AttachDialog
from dsdesk.ui.dialogs.connection_editor import ConnectionEditor
from dsdesk.ui.dialogs.handover import HandoverDialog
from dsdesk.ui.dialogs.operator_message import OperatorDialog
from dsdesk.ui.dialogs.schedule_editor import ScheduleEditor
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.dialogs.submit_several import SubmitSeveralDialog
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.dialogs.template_import import ImportDialog
from dsdesk.ui.dialogs.watch import WatchDialog
from dsdesk.ui.window import open_window
from tests.benchmarks import library
from tests.benchmarks.measuring import add_history, in_a_window_loop
from tests.support import ROOT, draft_for

USUAL = {
    "runs": 5000,
    "templates": 100,
    "schedules": 30,
    "workflows": 20,
    "graphs": 20,
    "watched chains": 30,
    "open messages": 10,
}
COMMANDS = (
    *("runs", "show 1", "trend 1", "messages --all", "overview --wait 0", "handover --wait 0", "watch list"),
    *("connection list", "template list", "workflow list", "graph list", "schedule list"),
    "export runs -o runs.csv",
    # The watched chains' runs are left out, since their tasks would first be read from the simulator.
    "export tasks --until yesterday -o tasks.csv",
    "export bundle -o bundle.zip",
    "template export -o templates.json",
    "template import templates.json --on-clash replace",
    "workflow export Workflow_1 -o workflow.json",
    "workflow import workflow.json --on-clash replace",
    "graph export com.example.graph1 -o graph.json",
    "graph import graph.json --replace",
    "setup export -o setup.json",
    "setup import setup.json --on-clash replace --no-variables --yes",
)
_QUIET_SECONDS = 0.03


def command(line, folder):
    words = [word.replace("_", " ") for word in line.split()]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [sys.executable, "-m", "dsdesk", *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    # An overview with trouble in it ends with 1, and says nothing here.
    assert done.returncode == 0 or not done.stderr, f"{line}: {done.stderr}"
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


async def until_quiet(show):
    """From the call until the process has nothing more to load or paint."""
    began = last = time.process_time()
    show()
    while True:
        await asyncio.sleep(_QUIET_SECONDS)
        if (now := time.process_time()) - last < _QUIET_SECONDS / 20:
            return now - began
        last = now


async def pages_and_dialogs(desk, connection, folder):
    templates, targets = await desk.templates.listed(), await desk.schedules.targets()
    plan = await desk.templates.plan_import(folder / "templates.json")
    message = (await desk.messages.listed())[0]
    taken = {}
    async with open_window(desk) as window:
        shell = window.shell
        await until_quiet(window.update)
        for title in reversed(window.sidebar.entries):
            taken[f"page {title}"] = await until_quiet(lambda title=title: window.go_to(title))
        for kind, *given in (
            (SubmitDialog,),
            (SubmitSeveralDialog, templates[: len(templates) // 20]),
            (AttachDialog,),
            (OperatorDialog, *message),
            (WatchDialog,),
            (HandoverDialog,),
            (TemplateEditor, templates[0]),
            (ImportDialog, plan),
            (ScheduleEditor, targets, None, None),
            (ConnectionEditor, connection),
            (AboutDialog,),
        ):
            taken[kind.__name__] = await until_quiet(
                lambda kind=kind, given=given: shell.do(kind(shell, *given).ask())
            )
            await until_quiet(QApplication.activeModalWidget().reject)
    return taken


async def measured(factor):
    size = {what: count * factor for what, count in USUAL.items()}
    with tempfile.TemporaryDirectory() as name, Simulator(Tenant()) as simulator:
        os.environ["DSDESK_HOME"], folder = name, Path(name)
        async with open_desk(poll_seconds=1) as desk:
            connection = await desk.connections.save(draft_for(simulator), {})
            await add_history(desk, size["runs"])
            templates = await library.add_templates(desk, size["templates"])
            await library.add_schedules(desk, templates[: size["schedules"]])
            await library.add_workflows(desk, size["workflows"])
            await library.add_graphs(desk, size["graphs"])
            await library.watch_chains(desk, simulator.tenant, connection, size["watched chains"])
            await library.add_messages(desk, range(1, size["open messages"] + 1))
            taken = {
                line.partition(" -")[0]: await asyncio.to_thread(command, line, name) for line in COMMANDS
            }
            return taken | await pages_and_dialogs(desk, connection, folder)


async def main():
    print(f"Usual: {', '.join(f'{count:,} {what}' for what, count in USUAL.items())}")
    usual, large = await measured(1), await measured(10)
    print(f"{'The usual size includes what a first use imports':<52}{'usual':>7}{'10 times':>10}")
    for name, seconds in usual.items():
        print(f"{name:<52}{seconds * 1000:7.0f}{large[name] * 1000:10.0f}")


if __name__ == "__main__":
    in_a_window_loop(main)
