"""When a run is polled, and how much is read. A run rests, and then competes for its connection's budget."""

from datetime import datetime, timedelta

from dsdesk.engine.context import Context, Look
from dsdesk.engine.odds import chance_of_end
from dsdesk.model.run import RunStatus

_SHORTEST = 0.25
# While a run is young or its end is likely. It leaves time to read the end within a second.
_BRISK = 0.5
_YOUNG_SECONDS = 300
_LONGEST = 20.0
_LONGEST_RETRY = 15.0
_ON_SCREEN_SECONDS = 2.0
# No rest is longer than this share of the time since the run started or was last steered.
_REST_SHARE = 0.05
# Beyond a brisk rest, a run rests until it has this chance of having ended.
_CHANCE_WORTH_A_POLL = 0.0005

# However unlikely its end, a run's worth rises steeply once it has waited this long. That bounds the delay
# of an early failure. A run that has lasted for hours can wait longer.
_GUARD_SECONDS = 26
_LONGEST_GUARD_SECONDS = 75
_GUARD_SHARE = 1 / 150
_GUARD_WORTH = 0.06
_GUARD_STEEPNESS = 12
# What a command brings about, such as a cancel, tends to follow within about this time.
_EFFECT_SECONDS = 10

_PROGRESS_SHARE = 0.2
_PROGRESS_POLLS = 10
_FULL_SECONDS = 600


def retry_delay(failures: int) -> float:
    return min(_SHORTEST * 2.0 ** min(failures, 10), _LONGEST_RETRY)


class Pace:
    """One run's polling. It is not stored: a new driver begins with a full read."""

    def __init__(self, context: Context, progress_seconds: float) -> None:
        self._context = context
        self._clock = context.clock
        self._progress_seconds = progress_seconds
        self._met_at = now = self._clock.now()
        self._polled_at = context.run.checked_at or now - timedelta(seconds=_GUARD_SECONDS)
        self._steered_at: datetime | None = None
        self._full_at: datetime | None = None
        self._progress_at = now
        self._status_polls = 0

    def note_command(self) -> None:
        self._steered_at, self._full_at = self._clock.now(), None

    def note_poll(self) -> None:
        self._polled_at = self._clock.now()
        if self._context.run.status is RunStatus.QUEUED:
            self._met_at = self._polled_at

    def note_answer(self, look: Look, *, is_complete: bool) -> None:
        now = self._clock.now()
        if look is Look.STATUS:
            self._status_polls += 1
        else:
            self._status_polls, self._progress_at = 0, now
        if look is Look.FULL or not is_complete:
            self._full_at = now if is_complete else None

    def rest(self, *, on_screen: bool) -> float:
        """The time to the next poll when the budget has room."""
        if self._context.run.log_id is None:
            return min(self._share_of_calm(), _ON_SCREEN_SECONDS if on_screen else _LONGEST_RETRY)
        longest = self.until_redraw() if on_screen else min(self._share_of_calm(), _LONGEST)
        age = self._age()
        if age < _YOUNG_SECONDS:
            return min(longest, _BRISK)
        per_second = self._chance(age, age + _LONGEST) / _LONGEST
        return min(longest, max(_BRISK, _CHANCE_WORTH_A_POLL / max(per_second, 1e-9)))

    def until_redraw(self) -> float:
        """The time until a run on screen is due for a full read."""
        if self._full_at is None:
            return 0
        interval = min(self._share_of_calm(), _ON_SCREEN_SECONDS)
        return max(0, interval - abs(self._clock.since(self._full_at)))

    def worth(self) -> float:
        """The time since the last poll, times the chance that the run has ended in it."""
        waited, age = abs(self._clock.since(self._polled_at)), self._age()
        chance = self._chance(max(0, age - waited), age)
        if self._steered_at:
            chance += waited * _EFFECT_SECONDS / (_EFFECT_SECONDS + self._calm()) ** 2
        guard = min(max(_GUARD_SECONDS, age * _GUARD_SHARE), _LONGEST_GUARD_SECONDS)
        return waited * chance + _GUARD_WORTH * (waited / guard) ** _GUARD_STEEPNESS

    def look(self) -> Look:
        if (
            self._full_at is None
            or abs(self._clock.since(self._full_at)) >= _FULL_SECONDS
            or self._context.run.status is not RunStatus.RUNNING
        ):
            return Look.FULL
        interval = min(self._calm() * _PROGRESS_SHARE, self._progress_seconds)
        if self._status_polls >= _PROGRESS_POLLS or self._clock.since(self._progress_at) >= interval:
            return Look.PROGRESS
        return Look.STATUS

    def _chance(self, since: float, until: float) -> float:
        # A retry runs only what was left, so the usual duration says nothing about it.
        return chance_of_end(None if self._context.reopened_at else self._context.run.usual, since, until)

    def _age(self) -> float:
        run = self._context.run
        # The start is by SAP's clock, which may be ahead of ours.
        start = self._context.reopened_at or min(run.started_at or self._met_at, self._met_at)
        return max(0, self._clock.since(start))

    def _calm(self) -> float:
        """The time since the run started or was last steered."""
        return max(0, self._clock.since(self._steered_at)) if self._steered_at else self._age()

    def _share_of_calm(self) -> float:
        return max(_SHORTEST, self._calm() * _REST_SHARE)
