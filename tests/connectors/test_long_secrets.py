import contextlib
import itertools

import pytest
from keyring.backend import KeyringBackend

from dsdesk.connectors.keyring_entry import KeyringEntry
from tests.connectors.real_parts import keyring_backend

OLD, NEW = "oldé" * 1000, "new" * 2731


class WindowsLike(KeyringBackend):
    """Has the size limit of the Windows Credential Manager, and can lose power."""

    priority = -1

    def __init__(self):
        self.entries, self.changes_left = {}, float("inf")

    def get_password(self, service, username):
        return self.entries.get(service)

    def set_password(self, service, username, password):
        assert len(password.encode("utf-16-le")) <= 2560
        assert service not in self.entries, "Windows would keep a copy of the old value"
        self._change()
        self.entries[service] = password

    def delete_password(self, service, username):
        self._change()
        del self.entries[service]

    def _change(self):
        self.changes_left -= 1
        if self.changes_left < 0:
            raise InterruptedError


@pytest.fixture
def backend():
    with keyring_backend(WindowsLike()) as backend:
        yield backend


def test_a_write_interrupted_anywhere_leaves_a_whole_token_and_delete_leaves_no_piece(backend):
    entry, found = KeyringEntry("token"), []
    for changes in itertools.count():
        entry.write(OLD)
        backend.changes_left = changes
        with contextlib.suppress(InterruptedError):
            entry.write(NEW)
        whole, backend.changes_left = backend.changes_left >= 0, float("inf")
        found.append(entry.read())
        entry.delete()
        assert backend.entries == {}
        if whole:
            break
    assert [token for token, _ in itertools.groupby(found)] == [OLD, NEW]
