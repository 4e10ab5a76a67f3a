"""What tests in several folders need: waiting, a clock that can jump, and the real command."""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest

from dsdesk.engine.clock import Clock
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.submission import Submission
from dsdesk.simulator.datasphere import TECHNICAL_CLIENT_ID

ROOT = Path(__file__).parent.parent
SECRET_VARIABLE = "DSDESK_TEST_SECRET"
# Only ever reached by a failing test, so it can be generous to a busy machine.
PATIENCE = float(os.environ.get("DSDESK_TEST_PATIENCE", 40))


def skip_unless_ci(reason):
    """A missing service skips a test for users, and fails it in CI."""
    if os.environ.get("DSDESK_CI"):
        pytest.fail(reason)
    pytest.skip(reason)


class ShiftedClock(Clock):
    """Real time that can jump ahead, as after a laptop's sleep. Long waits are cut short."""

    def __init__(self):
        self.shift = timedelta()

    def now(self):
        return super().now() + self.shift

    def jump(self, **amount):
        self.shift += timedelta(**amount)

    async def sleep(self, seconds, unless):
        await super().sleep(seconds if seconds == float("inf") else min(seconds, 0.1), unless)


async def until(look, seconds=PATIENCE):
    """The first true result of `look`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        found = look()
        found = await found if inspect.isawaitable(found) else found
        if found:
            return found
        assert time.monotonic() < deadline, (
            f"Still false after {seconds} s: {inspect.getsource(look).strip()}"
        )
        await asyncio.sleep(0.01)


async def run_when(desk, run_id, condition):
    """The run, once it meets the condition."""
    deadline = time.monotonic() + PATIENCE
    while not condition(run := await desk.runs.get(run_id)):
        assert time.monotonic() < deadline, f"The run stayed like this: {run}"
        await asyncio.sleep(0.01)
    return run


async def ended(desk, run_id):
    return await run_when(desk, run_id, lambda run: run.status.is_final)


def draft_for(sim, **fields):
    usual = {
        "name": "Test",
        "url": sim.url,
        "token_url": sim.token_url,
        "client_id": TECHNICAL_CLIENT_ID,
        "secret_home": SecretHome.ENVIRONMENT,
        "secret_env": SECRET_VARIABLE,
        "requests_per_minute": 100_000,
    }
    return Connection(**usual | fields)


def chain_job(name="TC", space="S", connection="Test", **values):
    return Submission(
        "task-chain", {"connection": connection, "space": space, "taskChainTechnicalName": name} | values
    )


def flow_job(name="RF", space="S", connection="Test"):
    values = {"connection": connection, "space": space, "replicationFlowTechnicalName": name}
    return Submission("replication-flow", values)


async def submit(desk, submission):
    """The new run's ID."""
    return (await desk.jobs.submit([submission]))[0].id


class Terminal:
    """Runs the real `dsdesk` command, and kills whatever is still running at the end."""

    def __init__(self):
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def start(self, *arguments, env=None, program=("-m", "dsdesk"), **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
            encoding="utf-8",
            **pipes | options,
        )
        self._started.append(process)
        return process

    def __call__(self, *arguments, code=0, typed="", **options):
        """Run to the end, and check the exit code."""
        process = self.start(*arguments, **options)
        out, err = process.communicate(typed, timeout=2 * PATIENCE)
        self._started.remove(process)
        assert process.returncode == code, f"Exit code {process.returncode}\n{out}\n{err}"
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def add_connection(self, sim, *options, name="Test"):
        addresses = ("--url", sim.url, "--token-url", sim.token_url, "--client-id", TECHNICAL_CLIENT_ID)
        usual = ("--secret-env", SECRET_VARIABLE, "--requests-per-minute", 100_000)
        return self("connection", "add", "datasphere", name, *addresses, *usual, *options)
