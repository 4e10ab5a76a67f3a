"""Carries alerts to people: on the desktop, and by e-mail, chat or webhook."""

import asyncio
import contextlib
import uuid
from datetime import timedelta

from msgspec import structs

from dsdesk.connectors import notifier
from dsdesk.connectors.secrets import Secret
from dsdesk.desk.parts import Parts
from dsdesk.model.alert import Alert, AlertKind, Channel
from dsdesk.model.connection import SecretHome, clean_variable
from dsdesk.model.errors import DeskError, InvalidInput, KeyringUnavailable, NotDelivered, ProfileError
from dsdesk.model.run import Activity
from dsdesk.store import alerts, runs
from dsdesk.store.alerts import Delivery
from dsdesk.store.database import Transaction

# With the pauses below, that is about a day.
_MAX_TRIES = 100
_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 900
# Older news is in the lists; a pop-up about it would only mislead.
_DESKTOP_NEWS = timedelta(minutes=10)


class Channels:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def listed(self) -> list[Channel]:
        return await self._database.read(alerts.channels)

    async def find(self, name: str) -> Channel:
        for channel in await self.listed():
            if channel.name.casefold() == name.strip().casefold():
                return channel
        raise InvalidInput(f"There is no channel named {name[:80]!r}.", "`dsdesk notify list` names them.")

    async def save(self, draft: Channel, address: str = "") -> Channel:
        """Without an address, the stored one stays."""
        notifier.check_installed()
        name = draft.name.strip()
        if not name or len(name) > 80 or not name.isprintable():
            raise InvalidInput("Name must be one line of 1 to 80 characters.", field="name")
        if not draft.kinds:
            raise InvalidInput("Choose at least one event.", field="kinds")
        channel = structs.replace(draft, id=draft.id or uuid.uuid4().hex, name=name, trouble="")
        await self._database.read(alerts.check_name_is_free, channel)
        if channel.secret_home is SecretHome.ENVIRONMENT:
            try:
                channel, address = (
                    structs.replace(channel, secret_env=clean_variable(draft.secret_env.strip())),
                    "",
                )
            except ValueError as error:
                raise InvalidInput(f"Variable {error}", field="secret_env") from None
        if known := address.strip() or await self._parts.secrets.get(channel, Secret.ADDRESS):
            service = await asyncio.to_thread(
                notifier.service_of, known, allow_unencrypted=channel.allow_unencrypted
            )
            channel = structs.replace(channel, service=service)
        elif channel.secret_home is not SecretHome.ENVIRONMENT:
            raise InvalidInput("Address is required.", field="address")
        if address.strip():
            await self._parts.secrets.put(channel, Secret.ADDRESS, address.strip())
        await self._database.write(alerts.save_channel, channel)
        if draft.id and channel.secret_home is SecretHome.ENVIRONMENT:
            await self._parts.secrets.forget(channel, Secret.ADDRESS)
        return channel

    async def remove(self, channel: Channel) -> None:
        await self._database.write(alerts.remove_channel, channel.id)
        with contextlib.suppress(KeyringUnavailable):
            await self._parts.secrets.forget(channel, Secret.ADDRESS)

    async def test(self, channel: Channel) -> None:
        text = f"{self._parts.actor} is testing the channel {channel.name}."
        alert = Alert(
            kind=AlertKind.COMPLETED, title="Test notification", text=text, at=self._parts.clock.now()
        )
        await self._send(channel, await self._address(channel), alert)
        await self._database.write(alerts.note_trouble, channel.id, "")

    async def for_the_desktop(self, kinds: tuple[AlertKind, ...]) -> list[Alert]:
        """Recent alerts that no window has shown yet. Each is handed out once."""
        fresh = self._parts.clock.now() - _DESKTOP_NEWS
        unshown = await self._database.write(alerts.claim_unshown)
        return [alert for alert in unshown if alert.kind in kinds and alert.at >= fresh]

    async def deliver_round(self) -> bool:
        """Send each channel's next alert. False when there was none."""
        due = await self._database.read(alerts.due, self._parts.clock.now())
        await asyncio.gather(*map(self._deliver, due))
        return bool(due)

    async def _deliver(self, delivery: Delivery) -> None:
        channel, trouble = delivery.channel, ""
        try:
            address = await self._address(channel)
            # Claimed first: after a crash in between, it is better missed than sent again at every restart.
            await self._database.write(alerts.claim, delivery)
            await self._send(channel, address, delivery.alert)
        except ProfileError:
            raise
        except DeskError as error:
            trouble = str(error)
        await self._database.write(self._conclude, delivery, trouble)

    def _conclude(self, db: Transaction, delivery: Delivery, trouble: str) -> None:
        now, name = self._parts.clock.now(), delivery.channel.name
        alerts.claim(db, delivery)
        alerts.note_trouble(db, delivery.channel.id, trouble)
        again = bool(trouble) and delivery.tries + 1 < _MAX_TRIES
        if again:
            pause = min(_FIRST_PAUSE_SECONDS * 2**delivery.tries, _LONGEST_PAUSE_SECONDS)
            alerts.put_back(db, delivery, now + timedelta(seconds=pause))
        if (
            (run_id := delivery.alert.run_id)
            and not (again and delivery.tries)
            and runs.get_many(db, [run_id])
        ):
            failed = f"Could not notify {name}{' yet' if again else ''}: {trouble}"
            runs.record(
                db,
                run_id,
                Activity(now, "", failed if trouble else f"Notified {name}: {delivery.alert.title}"),
            )

    async def _address(self, channel: Channel) -> str:
        if address := await self._parts.secrets.get(channel, Secret.ADDRESS):
            return address
        if channel.secret_home is SecretHome.ENVIRONMENT:
            raise NotDelivered(
                f"The variable {channel.secret_env} is not set for the process that drives the runs."
            )
        raise NotDelivered(
            f"The address of {channel.name} is not available.", "Edit the channel and enter it again."
        )

    async def _send(self, channel: Channel, address: str, alert: Alert) -> None:
        await asyncio.to_thread(notifier.send, address, alert, allow_unencrypted=channel.allow_unencrypted)
