"""Waits for a real process without blocking the loop."""

import asyncio

from tests.support import PATIENCE


async def hear(process, words):
    def read():
        return any(words in line for line in process.stderr)

    assert await asyncio.wait_for(asyncio.to_thread(read), PATIENCE)


async def finished(process):
    out, err = await asyncio.to_thread(process.communicate, timeout=PATIENCE)
    assert "Traceback" not in err
    return process.returncode, out, err
