"""Reads, checks and stores the settings."""

import zoneinfo
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Any

import msgspec
from msgspec import structs

from dsdesk.desk.parts import Parts
from dsdesk.model.errors import InvalidInput
from dsdesk.model.settings import REMIND_MINUTES, RETENTION_DAYS, THEMES, Settings
from dsdesk.model.wording import counted
from dsdesk.store import retention, settings
from dsdesk.store.database import Transaction

_DELETED_AT_ONCE = 500


@cache
def zone_names() -> list[str]:
    return sorted(zoneinfo.available_timezones())


def zone_named(typed: str, field: str) -> str:
    """Its IANA name."""
    wanted = typed.strip().casefold().replace(" ", "_")
    for name in zone_names():
        if name.casefold() == wanted:
            return name
    raise InvalidInput(
        f"There is no time zone {typed[:60]!r}.", "Use a name such as Europe/Berlin.", field=field
    )


@cache
def system_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):
        return UTC


def retention_warning(doomed: int, days: int) -> str:
    return (
        f"This deletes {counted(doomed, 'run')} older than {counted(days, 'day')}, "
        "with their logs and activity."
    )


class Preferences:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.current = Settings()

    async def load(self) -> Settings:
        self.current = await self._parts.database.read(settings.get)
        return self.current

    @property
    def zone(self) -> tzinfo:
        """The one zone in which times are shown and days begin."""
        return zoneinfo.ZoneInfo(self.current.time_zone) if self.current.time_zone else system_zone()

    @property
    def today(self) -> date:
        return self._parts.clock.now().astimezone(self.zone).date()

    def days(self, first: date | None, last: date | None) -> tuple[datetime | None, datetime | None]:
        """From the start of the first day to the end of the last."""
        if first and last and last < first:
            raise InvalidInput(f"The last day, {last}, is before the first, {first}.")
        since = datetime.combine(first, time(), self.zone) if first else None
        return since, datetime.combine(last + timedelta(days=1), time(), self.zone) if last else None

    async def change(self, **fields: Any) -> Settings:
        def write(db: Transaction) -> Settings:
            changed = _cleaned(structs.replace(settings.get(db), **fields))
            settings.save(db, changed)
            return changed

        self.current = await self._parts.database.write(write)
        return self.current

    async def count_expired(self, retention_days: int) -> int:
        """How many runs this retention would delete now."""
        if not retention_days or retention_days not in RETENTION_DAYS:
            return 0
        return await self._parts.database.read(retention.count_expired, self._cutoff(retention_days))

    async def delete_expired(self) -> None:
        while days := (await self.load()).retention_days:
            if not await self._parts.database.write(
                retention.delete_expired, self._cutoff(days), _DELETED_AT_ONCE
            ):
                return

    def _cutoff(self, days: int) -> datetime:
        return self._parts.clock.now() - timedelta(days=days)


def _cleaned(given: Settings) -> Settings:
    if given.theme not in THEMES:
        raise InvalidInput(f"There is no theme {given.theme!r:.40}.", f"There are: {', '.join(THEMES)}.")
    try:
        typed = msgspec.convert(msgspec.to_builtins(given), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"That is no valid setting: {error}.") from None
    for value, limits, name in (
        (typed.remind_minutes, REMIND_MINUTES, "The minutes until a reminder"),
        (typed.retention_days, RETENTION_DAYS, "The days to keep runs"),
    ):
        if value not in limits:
            raise InvalidInput(f"{name} must be between {limits[0]} and {limits[-1]:,}.")
    is_system = typed.time_zone.strip().casefold() in ("", "system")
    return structs.replace(typed, time_zone="" if is_system else zone_named(typed.time_zone, "time_zone"))
