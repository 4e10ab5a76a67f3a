"""Errors that are meant for an operator to read."""

from msgspec import Struct


class Failure(Struct, frozen=True, omit_defaults=True):
    """What happened, what to do next, and the details to copy into a ticket."""

    cause: str
    remedy: str = ""
    details: str = ""
    # The log ID of the remote run that stood in the way, when one could attach to it.
    attach_to: str | None = None

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class DeskError(Exception):
    """A failure that was foreseen, so it is shown as a message and never as a traceback."""

    def __init__(self, cause: str, remedy: str = "", details: str = "", attach_to: str | None = None) -> None:
        self.failure = Failure(cause, remedy, details, attach_to)
        super().__init__(str(self.failure))


class InvalidInput(DeskError):
    """A value that cannot be used. `field` lets a form show the cause beside it."""

    def __init__(self, cause: str, remedy: str = "", *, field: str = "") -> None:
        super().__init__(cause, remedy)
        self.field = field

    def about(self, subject: str) -> "InvalidInput":
        """The same error, saying which of several things it is in."""
        cause = f"{subject}: {self.failure.cause}" if subject else self.failure.cause
        return InvalidInput(cause, self.failure.remedy, field=self.field)


class NotFound(DeskError):
    """The profile holds no such run, message or connection."""


class Conflict(DeskError):
    """The request is valid, but not in the present state."""


class ProfileError(DeskError):
    """The profile cannot be read or written."""


class KeyringUnavailable(DeskError):
    """There is no keyring, or it is locked."""


class RemoteError(DeskError):
    """A request to a remote system did not succeed."""


class NotDelivered(RemoteError):
    """The remote system certainly did not act, and the same request may work later."""


class Unreachable(NotDelivered):
    """No connection was made. `stage` is the first of address, proxy and tls that failed."""

    def __init__(self, stage: str, cause: str, remedy: str, details: str = "") -> None:
        super().__init__(cause, remedy, details)
        self.stage = stage


class Throttled(NotDelivered):
    """The remote system asked us to slow down."""


class SignInNeeded(NotDelivered):
    """Only the operator can help, by signing in or by supplying a secret."""


class CredentialsRejected(SignInNeeded):
    """The token service said no to the client itself, so waiting cannot help."""


class Uncertain(RemoteError):
    """The request left, and no usable answer came back: it may or may not have taken effect."""

    def before_delivery(self) -> NotDelivered:
        """For a request that only prepared another one, which was then never sent."""
        return NotDelivered(self.failure.cause, self.failure.remedy, self.failure.details)


class TooLarge(Uncertain):
    """The answer is beyond the limit, and would be so again."""


class Refused(RemoteError):
    """The remote system answered no."""

    def __init__(
        self, status: int, cause: str, remedy: str = "", details: str = "", attach_to: str | None = None
    ) -> None:
        super().__init__(cause, remedy, details, attach_to)
        self.status = status
