"""Waits for a real process without blocking the loop."""

import asyncio
import signal

from tests.support import PATIENCE


def heed_ctrl_c():
    """A shell's background job, as this test run may be, inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


async def hear(process, words):
    def read():
        return any(words in line for line in process.stderr)

    assert await asyncio.wait_for(asyncio.to_thread(read), PATIENCE)


async def finished(process):
    out, err = await asyncio.to_thread(process.communicate, timeout=PATIENCE)
    assert "Traceback" not in err
    return process.returncode, out, err
