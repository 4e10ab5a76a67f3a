"""How long a job usually takes. Median and median deviation, so that one bad night does not move it."""

import statistics
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

FEWEST_RUNS = 3
MOST_RUNS = 20
# Makes the median deviation comparable to a standard deviation.
_NORMAL_SCALE = 1.4826


class Usual(Struct, frozen=True):
    seconds: float
    spread: float

    @property
    def late_after(self) -> float:
        """Well beyond the usual: by half, by four spreads, and by half a minute."""
        return self.seconds + max(self.seconds / 2, 4 * self.spread, 30)


def usual_of(durations: Iterable[float]) -> Usual | None:
    """From the durations of completed runs, newest first. None where there are too few to tell."""
    recent = list(islice(durations, MOST_RUNS))
    if len(recent) < FEWEST_RUNS:
        return None
    median = statistics.median(recent)
    return Usual(median, _NORMAL_SCALE * statistics.median(abs(each - median) for each in recent))
