"""The engine's time, which a test or a benchmark may replace."""

import asyncio
import contextlib
import math
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def since(self, moment: datetime) -> float:
        return (self.now() - moment).total_seconds()

    async def sleep(self, seconds: float, unless: asyncio.Event) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds if math.isfinite(seconds) else None):
                await unless.wait()
