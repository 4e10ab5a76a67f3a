"""Where secrets are kept: the keyring, a named variable, or this process's memory."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from dsdesk.model.alert import Channel
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import KeyringUnavailable, SignInNeeded

if TYPE_CHECKING:
    from dsdesk.connectors.keyring_entry import KeyringEntry

T = TypeVar("T")

HOW_TO_SIGN_IN = "Choose Sign in on the Connections page, or run `dsdesk connection login`."


class Secret(StrEnum):
    # Two names for a connection's own secret, whatever its kind calls it.
    CLIENT_SECRET = PASSWORD = "client-secret"
    PROXY_PASSWORD = "proxy-password"
    TOKENS = "tokens"
    ADDRESS = "address"


class Inline(NamedTuple):
    """The owner of a password that stood in a document."""

    id: str
    secret_home: SecretHome = SecretHome.KEYRING
    secret_env: str = ""


Owner = Connection | Channel | Inline
# An owner has one of these, and only that one can be in a variable.
_MAIN_SECRETS = (Secret.CLIENT_SECRET, Secret.ADDRESS)
_being_tried: ContextVar[dict[tuple[str, Secret], str] | None] = ContextVar("being tried", default=None)


class Secrets:
    def __init__(self, new_lock: Callable[[], AbstractContextManager[object]]) -> None:
        # A secret spans several keyring entries, so processes must take turns.
        self._new_lock = new_lock
        self._memory: dict[tuple[str, Secret], str] = {}

    async def check_keyring(self) -> None:
        """Raise KeyringUnavailable unless a keyring answers."""
        await self._in_keyring("probe", Secret.CLIENT_SECRET, lambda entry: entry.read())

    async def get(self, owner: Owner, secret: Secret) -> str | None:
        if owner.secret_home is SecretHome.NONE:
            return None
        if secret in _MAIN_SECRETS and owner.secret_home is SecretHome.ENVIRONMENT:
            return os.environ.get(owner.secret_env, "").strip() or None
        if remembered := (self._memory | (_being_tried.get() or {})).get((owner.id, secret)):
            return remembered
        if owner.secret_home is SecretHome.MEMORY:
            return None
        try:
            return await self._in_keyring(owner.id, secret, lambda entry: entry.read())
        except KeyringUnavailable:
            if owner.secret_home is SecretHome.KEYRING:
                raise
            return None

    async def for_use(self, connection: Connection, secret: Secret) -> str | None:
        """Like `get`, but a keyring that fails makes runs wait for the operator."""
        try:
            return await self.get(connection, secret)
        except KeyringUnavailable as error:
            failure = error.failure
            cause = f"The secrets of {connection.label} cannot be read. {failure.cause}"
            raise SignInNeeded(cause, failure.remedy, failure.details) from error

    async def required(self, connection: Connection) -> str:
        """Its password or client secret, "" if it has none, or else SignInNeeded."""
        secret = await self.for_use(connection, Secret.PASSWORD)
        if secret or connection.secret_home is SecretHome.NONE:
            return secret or ""
        if connection.secret_home is SecretHome.ENVIRONMENT:
            raise SignInNeeded(
                f"The variable {connection.secret_env}, which holds the secret of "
                f"{connection.label}, is not set.",
                "Set it for the command, the window or `serve`.",
            )
        what = kind_of(connection).secret_label.lower()
        raise SignInNeeded(f"The {what} of {connection.label} is not available.", HOW_TO_SIGN_IN)

    async def put(self, owner: Owner, secret: Secret, value: str) -> None:
        """Store a secret where the connection keeps them. Raises when that is a keyring that fails."""
        if owner.secret_home is SecretHome.MEMORY:
            self.remember(owner, secret, value)
        else:
            await self._in_keyring(owner.id, secret, lambda entry: entry.write(value))
            self._memory.pop((owner.id, secret), None)

    def remember(self, owner: Owner, secret: Secret, value: str) -> None:
        """Keep a secret until this process ends."""
        self._memory[owner.id, secret] = value

    @contextlib.contextmanager
    def trying(self, owner: Owner, values: Mapping[Secret, str]) -> Iterator[None]:
        """Only the caller sees these secrets until it has succeeded, so a typing error fails no run."""
        keys = {(owner.id, secret): value for secret, value in values.items()}
        token = _being_tried.set(keys)
        try:
            yield
        finally:
            _being_tried.reset(token)
        self._memory |= keys

    async def keep(self, owner: Owner, secret: Secret, value: str) -> None:
        """Store a secret if that can be done, and else remember it."""
        self.remember(owner, secret, value)
        with contextlib.suppress(KeyringUnavailable):
            await self.put(owner, secret, value)

    async def forget(self, owner: Owner, *secrets: Secret) -> None:
        for secret in secrets:
            self._memory.pop((owner.id, secret), None)
        if owner.secret_home in (SecretHome.MEMORY, SecretHome.NONE):
            return
        # With the secret in a variable, there need not be a keyring at all.
        tolerated = () if owner.secret_home is SecretHome.KEYRING else (KeyringUnavailable,)
        with contextlib.suppress(*tolerated):
            for secret in secrets:
                await self._in_keyring(owner.id, secret, lambda entry: entry.delete())

    async def _in_keyring(self, owner_id: str, secret: Secret, work: "Callable[[KeyringEntry], T]") -> T:
        def call() -> T:
            from dsdesk.connectors.keyring_entry import KeyringEntry, explained

            with self._new_lock(), explained():
                return work(KeyringEntry(f"dsdesk:{owner_id}:{secret}"))

        return await asyncio.to_thread(call)
