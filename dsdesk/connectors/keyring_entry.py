"""One secret of any length in the system keyring.

Windows stores at most 1,280 characters an entry, and keeps a copy of whatever is overwritten. So a secret
is cut into pieces and written to the free one of two slots, head last; only then is the old slot cleared.
An interrupted write therefore leaves the old secret whole.
"""

import contextlib
import itertools
import json
from collections.abc import Iterator

import keyring
from keyring.errors import KeyringLocked, NoKeyringError

from dsdesk.model.errors import KeyringUnavailable

PIECE_LENGTH = 1200
_USER = "dsdesk"
_SLOTS = ("a", "b")


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except KeyringLocked as error:
        raise KeyringUnavailable("The system keyring is locked.", "Unlock it, then try again.") from error
    except NoKeyringError as error:
        raise KeyringUnavailable(
            "This computer has no keyring to keep secrets in.",
            "Keep the secret in memory only, or name an environment variable that holds it.",
        ) from error
    except Exception as error:
        # Each backend has errors of its own, from D-Bus to Windows error numbers.
        raise KeyringUnavailable(
            "The system keyring does not answer.",
            "Unlock or start it, keep the secret in memory only, "
            "or name an environment variable that holds it.",
            f"{type(error).__name__}: {error}",
        ) from error


class KeyringEntry:
    def __init__(self, name: str) -> None:
        self._name = name

    def read(self) -> str | None:
        if not (newest := self._newest()):
            return None
        _generation, slot, count, first = newest
        pieces = [first, *(self._get(slot, index) for index in range(1, count))]
        return None if None in pieces else str(json.loads("".join(map(str, pieces))))

    def write(self, secret: str) -> None:
        generation, old_slot, _count, _first = self._newest() or (0, _SLOTS[1], 0, "")
        slot = _SLOTS[1 - _SLOTS.index(old_slot)]
        text = json.dumps(secret)
        pieces = [text[start : start + PIECE_LENGTH] for start in range(0, len(text), PIECE_LENGTH)]
        self._clear(slot)
        for index, piece in enumerate(pieces[1:], 1):
            keyring.set_password(self._service(slot, index), _USER, piece)
        keyring.set_password(self._service(slot, 0), _USER, f"{generation + 1}:{len(pieces)}:{pieces[0]}")
        self._clear(old_slot)

    def delete(self) -> None:
        for slot in _SLOTS:
            self._clear(slot)

    def _newest(self) -> tuple[int, str, int, str] | None:
        heads = []
        for slot in _SLOTS:
            if head := self._get(slot, 0):
                generation, count, first = head.split(":", 2)
                heads.append((int(generation), slot, int(count), first))
        return max(heads, default=None)

    def _clear(self, slot: str) -> None:
        pieces = list(itertools.takewhile(lambda index: self._get(slot, index), itertools.count(1)))
        head = [0] if self._get(slot, 0) else []
        # Last piece first, so that an interrupted clearing leaves no piece behind a gap.
        for index in head + pieces[::-1]:
            keyring.delete_password(self._service(slot, index), _USER)

    def _get(self, slot: str, index: int) -> str | None:
        return keyring.get_password(self._service(slot, index), _USER)

    def _service(self, slot: str, index: int) -> str:
        return f"{self._name}:{slot}{index}"
