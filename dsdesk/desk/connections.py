"""Adds, changes, tests and signs in to connections."""

import contextlib
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec import Struct, structs

from dsdesk.connectors.client import Session
from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.connectors.diagnosis import check_at_hand, diagnose, prove, reach_after
from dsdesk.connectors.secrets import Secret, Secrets
from dsdesk.desk.connection_use import Usage, check_change, live_runs, require_idle, speaks_for, usage_of
from dsdesk.desk.expiry import Expiry, expiries
from dsdesk.desk.parts import Parts
from dsdesk.model import naming
from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.connection import Check, CheckResult, Connection, Reach, SecretHome
from dsdesk.model.connection_kinds import cleaned, kind_of
from dsdesk.model.errors import Conflict, InvalidInput, KeyringUnavailable, RemoteError
from dsdesk.store import alerts, connections, watches
from dsdesk.store.database import Transaction
from dsdesk.store.events import Topic, announce

# What an operator has just typed. A secret that is absent stays as it is.
Typed = Mapping[Secret, str]
OpenBrowser = Callable[[str], Awaitable[None]]

_TYPED_SECRETS = (Secret.CLIENT_SECRET, Secret.PROXY_PASSWORD)
_OF_A_CONNECTION = (*_TYPED_SECRETS, Secret.TOKENS)
_CONSENT_CHECK = timedelta(days=1)
_NO_TOKEN = ("token", CheckResult.FAILED)
_PROXY_WITHOUT_KEYRING = (
    "Keep the secrets in memory only, or use the system's proxy with the user and password in https_proxy."
)


class Status(Struct, frozen=True):
    connection: Connection
    reach: Reach
    # What a live run on it last ran into.
    trouble: str = ""
    expiries: tuple[Expiry, ...] = ()


@dataclass(repr=False)
class _Trial:
    identity: tuple[str, ...]
    secret: str | None
    tokens: str
    at: datetime


class Connections:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self._secrets = parts.secrets
        # A sign-in made while testing a draft, kept for when that draft is saved.
        self._trial: _Trial | None = None

    async def listed(self) -> list[Connection]:
        return await self._database.read(connections.listed)

    async def get(self, connection_id: str) -> Connection:
        return await self._database.read(connections.get, connection_id)

    async def find(self, name: str) -> Connection:
        return naming.find_connection(await self.listed(), name)

    async def statuses(self) -> list[Status]:
        return await self._database.read(self._statuses)

    def _statuses(self, db: Transaction) -> list[Status]:
        known = {each.id: each for each in connections.listed(db)}
        live = [(speaks_for(run, known), run) for run in live_runs(db) if not run.held]
        standings, found = connections.standings(db), []
        for connection in known.values():
            own = [run for key, run in live if key == connection.id]
            trouble = next((run.trouble for run in own if run.trouble), None)
            reach = self._parts.client.reach(connection.id)
            # Another process may be driving the runs, so they know more than our own requests do.
            if any(run.needs_sign_in for run in own):
                reach = Reach.SIGN_IN
            elif own and all(run.trouble for run in own) and reach is Reach.UNTRIED:
                reach = Reach.OFFLINE
            elif any(run.checked_at and not run.trouble for run in own):
                reach = Reach.ONLINE
            standing = standings[connection.id]
            if standing.trouble and watches.on_connection(db, connection.id):
                reach = Reach.SIGN_IN if standing.needs_sign_in else Reach.OFFLINE
                cause = standing.trouble
            else:
                cause = trouble.cause if trouble else ""
            near = expiries(connection, standing, self._parts.clock.now())
            found.append(Status(connection, reach, cause, tuple(near)))
        return found

    async def keyring_problem(self) -> KeyringUnavailable | None:
        try:
            await self._secrets.check_keyring()
        except KeyringUnavailable as problem:
            return problem
        return None

    async def has_secret(self, connection: Connection) -> bool:
        with contextlib.suppress(KeyringUnavailable):
            return bool(await self._secrets.get(connection, Secret.CLIENT_SECRET))
        return False

    async def check_at_hand(self, connection: Connection) -> None:
        """Raise SignInNeeded if this process lacks the secret or the sign-in."""
        await check_at_hand(self._parts.client.session(connection))

    async def copy_of(self, original: Connection) -> Connection:
        """A draft with a free name. Save it with `secrets_from` to take the secret along."""
        return structs.replace(original, id="", name=naming.free_name(original, await self.listed()))

    async def save(
        self, draft: Connection, typed: Typed, secrets_from: Connection | None = None
    ) -> Connection:
        old = await self.get(draft.id) if draft.id else None
        new = cleaned(structs.replace(draft, id=draft.id or uuid.uuid4().hex))
        await self._database.read(check_change, old, new)
        moved = old is None or old.secret_home is not new.secret_home
        given = await self._effective(typed, (old or secrets_from) if moved else None)
        if _is_left_out(new, given, old or secrets_from):
            new = structs.replace(new, secret_home=SecretHome.NONE)
        elif moved and new.secret_home is SecretHome.KEYRING and Secret.CLIENT_SECRET not in given:
            if secrets_from and secrets_from.secret_home is SecretHome.KEYRING:
                await self._secrets.check_keyring()
            raise InvalidInput(f"{kind_of(new).secret_label} is required.", field="client_secret")
        if new.secret_home is SecretHome.NONE:
            given = {}
        if new.secret_home is SecretHome.ENVIRONMENT:
            given.pop(Secret.CLIENT_SECRET, None)
            if given and (problem := await self.keyring_problem()):
                cause = f"The proxy password cannot be stored. {problem.failure.cause}"
                raise KeyringUnavailable(cause, _PROXY_WITHOUT_KEYRING, problem.failure.details)
        signed_out = old is not None and (moved or old.identity != new.identity)
        if old and signed_out and old.token_url:
            with contextlib.suppress(*(() if old.uses_browser and not moved else (KeyringUnavailable,))):
                await self._secrets.forget(old, Secret.TOKENS)
        for secret, value in given.items():
            await self._secrets.put(new, secret, value)
        signed_in_at = await self._adopt_trial(new)

        def write(db: Transaction) -> None:
            check_change(db, old, new)
            connections.save(db, new)
            _forget_rejection(db, new)
            if signed_out or signed_in_at:
                _note_sign_in(db, new, signed_in_at)

        await self._database.write(write)
        if old and moved:
            await self._leave_home(old, new, given)
        if old and old.proxy_user and not new.proxy_user:
            with contextlib.suppress(KeyringUnavailable):
                await self._secrets.forget(new, Secret.PROXY_PASSWORD)
        return new

    async def _leave_home(self, old: Connection, new: Connection, given: Typed) -> None:
        if old.secret_home in (SecretHome.MEMORY, SecretHome.NONE):
            return
        to_memory = new.secret_home is SecretHome.MEMORY
        stale = _TYPED_SECRETS if to_memory else (Secret.CLIENT_SECRET,)
        if new.secret_home is not SecretHome.KEYRING:
            with contextlib.suppress(KeyringUnavailable):
                await self._secrets.forget(old, *stale)
        for secret, value in given.items() if to_memory else ():
            self._secrets.remember(new, secret, value)

    async def _effective(self, typed: Typed, source: Connection | None) -> dict[Secret, str]:
        given = {secret: value.strip() for secret, value in typed.items() if value.strip()}
        if any(not value.isprintable() or len(value) > 20_000 for value in given.values()):
            raise InvalidInput(
                "A secret must be one line of at most 20,000 characters.", field="client_secret"
            )
        for secret in _TYPED_SECRETS:
            with contextlib.suppress(KeyringUnavailable):
                if source and secret not in given and (value := await self._secrets.get(source, secret)):
                    given[secret] = value
        return given

    async def _adopt_trial(self, connection: Connection) -> datetime | None:
        if self._trial is None or self._trial.identity != connection.identity:
            return None
        trial, self._trial = self._trial, None
        await self._secrets.keep(connection, Secret.TOKENS, trial.tokens)
        return trial.at

    async def usage(self, connection: Connection) -> Usage:
        return await self._database.read(usage_of, connection)

    async def remove(self, connection: Connection) -> KeyringUnavailable | None:
        """What names it will lack a connection. Returns why its secrets could not be deleted, if so."""

        def write(db: Transaction) -> None:
            require_idle(db, connection, "deleted")
            for watch in watches.on_connection(db, connection.id):
                watches.remove(db, watch)
            connections.remove(db, connection.id)
            announce(db, Topic.TEMPLATES)

        await self._database.write(write)
        try:
            await self._secrets.forget(connection, *_OF_A_CONNECTION)
        except KeyringUnavailable as problem:
            return problem
        return None

    async def sign_in(self, connection: Connection, typed: Typed, open_browser: OpenBrowser) -> None:
        """Supply what is missing. Runs that wait for it, in any process, then carry on."""
        if connection.secret_home is SecretHome.NONE:
            raise Conflict(
                f"{connection.label} is set up without a {kind_of(connection).secret_label.lower()}.",
                "To give it one, choose Edit, or run `dsdesk connection edit --new-secret`.",
            )
        given = await self._effective(typed, None)
        async with contextlib.aclosing(Session(connection, self._secrets)) as session:
            with self._secrets.trying(connection, given):
                if connection.uses_browser:
                    await _through_browser(session, open_browser)
                await prove(session)
        # Only a secret that works replaces the stored one.
        for secret, value in given.items():
            if connection.secret_home is SecretHome.KEYRING:
                await self._secrets.keep(connection, secret, value)

        def write(db: Transaction) -> None:
            _note_sign_in(db, connection, self._parts.clock.now())
            announce(db, Topic.CONNECTION, connection.id)

        await self._database.write(write)

    async def test(self, connection: Connection, space: str = "") -> AsyncIterator[Check]:
        reach = Reach.ONLINE
        async with contextlib.aclosing(Session(connection, self._secrets)) as session:
            async for check in diagnose(session, space):
                if check.result is CheckResult.FAILED:
                    reach = reach_after(session, check.step)
                yield check
        if reach is Reach.ONLINE:
            await self._database.write(_forget_rejection, connection)
        self._parts.client.session(connection).reach = reach

    async def test_draft(
        self,
        draft: Connection,
        typed: Typed,
        source: Connection | None,
        open_browser: OpenBrowser,
        space: str = "",
    ) -> AsyncIterator[Check]:
        """Test what a form holds, storing nothing. `source` supplies the secrets that were not typed."""
        connection = cleaned(draft)
        given = await self._effective(typed, source)
        if connection.secret_home is SecretHome.ENVIRONMENT:
            given.pop(Secret.CLIENT_SECRET, None)
            if value := await self._secrets.get(connection, Secret.CLIENT_SECRET):
                given[Secret.CLIENT_SECRET] = value
        if connection.secret_home is SecretHome.NONE or _is_left_out(connection, given, source):
            connection = structs.replace(connection, secret_home=SecretHome.NONE)
        elif Secret.CLIENT_SECRET in given or connection.secret_home is not SecretHome.ENVIRONMENT:
            connection = structs.replace(connection, secret_home=SecretHome.MEMORY)
        scratch = Secrets(contextlib.nullcontext)
        for secret, value in given.items():
            scratch.remember(connection, secret, value)

        trial = _Trial(connection.identity, given.get(Secret.CLIENT_SECRET), "", self._parts.clock.now())
        if self._trial and (self._trial.identity, self._trial.secret) == (trial.identity, trial.secret):
            trial = self._trial
            scratch.remember(connection, Secret.TOKENS, trial.tokens)

        refused = False

        async def sign_in() -> None:
            if connection.uses_browser and not trial.tokens:
                await _through_browser(session, open_browser)

        async with contextlib.aclosing(Session(connection, scratch)) as session:
            async for check in diagnose(session, space, sign_in):
                refused |= session.reach is Reach.SIGN_IN or (check.step, check.result) == _NO_TOKEN
                # Any step may have renewed the tokens, or have found that they no longer work.
                trial.tokens = await scratch.get(connection, Secret.TOKENS) or ""
                self._trial = trial if trial.tokens and not refused else None
                yield check

    async def warn_of_expiries(self) -> None:
        now = self._parts.clock.now()
        standings = await self._database.read(connections.standings)
        for connection in await self.listed():
            standing = standings.get(connection.id)
            if not connection.uses_browser or not standing or not standing.signed_in_at:
                continue
            # While it is warned of, a renewal should be noticed soon.
            warned = any(expiry.what == "consent" for expiry in expiries(connection, standing, now))
            if (
                warned
                or not standing.consent_checked_at
                or now - standing.consent_checked_at > _CONSENT_CHECK
            ):
                with contextlib.suppress(RemoteError):
                    await self._check_consent(connection, standing.consent_until, now)
        for status in await self.statuses():
            for expiry in status.expiries:
                alert = Alert(kind=AlertKind.SIGN_IN, title=expiry.text, text=expiry.remedy, at=now)
                await self._database.write(
                    alerts.add, alert, f"{status.connection.id} {expiry.what} {expiry.at}"
                )

    async def _check_consent(self, connection: Connection, known: datetime | None, now: datetime) -> None:
        consent = await Datasphere(self._parts.client.session(connection)).consent()
        # SAP names no date once the consent has expired.
        until = consent.valid_until or (min(known or now, now) if consent.has_expired else None)
        await self._database.write(
            connections.update_standing, connection.id, consent_until=until, consent_checked_at=now
        )


def _is_left_out(connection: Connection, given: Typed, source: Connection | None) -> bool:
    """Whether an optional secret was not typed, where there was none before either."""
    return (
        kind_of(connection).secret_is_optional
        and connection.secret_home is SecretHome.KEYRING
        and Secret.PASSWORD not in given
        and (source is None or source.secret_home is SecretHome.NONE)
    )


async def _through_browser(session: Session, open_browser: OpenBrowser) -> None:
    # It brings a web server with it, which other commands should not wait for.
    from dsdesk.connectors.browser_sign_in import sign_in

    await sign_in(session.connection, session.oauth, open_browser)


def _forget_rejection(db: Transaction, connection: Connection) -> None:
    if (standing := connections.standings(db).get(connection.id)) and standing.password_rejected:
        connections.update_standing(db, connection.id, password_rejected=False)
        announce(db, Topic.CONNECTION, connection.id)


def _note_sign_in(db: Transaction, connection: Connection, at: datetime | None) -> None:
    connections.update_standing(
        db,
        connection.id,
        signed_in_at=at,
        consent_until=None,
        consent_checked_at=None,
        password_rejected=False,
    )
