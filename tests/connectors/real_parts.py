"""A keyring and proxies that are the real thing, each private to one test."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import tempfile

import keyring
import secretstorage
from keyring.backends import SecretService

from tests.connectors.signing import free_port
from tests.support import PATIENCE, skip_unless_ci, until

_SESSION = """
printf test | gnome-keyring-daemon --unlock --components=secrets >/dev/null
echo "$DBUS_SESSION_BUS_ADDRESS"
cat
"""


def _require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        skip_unless_ci(f"{missing[0]} is not installed")


@contextlib.contextmanager
def keyring_backend(backend):
    earlier = keyring.get_keyring()
    keyring.set_keyring(backend)
    try:
        yield backend
    finally:
        keyring.set_keyring(earlier)


class GnomeKeyring:
    def values(self):
        with self._collection() as collection:
            return [item.get_secret().decode() for item in collection.get_all_items()]

    def holds(self, secret):
        return any(secret in value for value in self.values())

    def lock(self):
        with self._collection() as collection:
            collection.lock()

    @contextlib.contextmanager
    def _collection(self):
        with contextlib.closing(secretstorage.dbus_init()) as bus:
            yield secretstorage.get_default_collection(bus)


@contextlib.contextmanager
def gnome_keyring(monkeypatch):
    """The keyring of this process and of the commands that it starts. It ends with its bus."""
    _require("dbus-run-session", "gnome-keyring-daemon")
    # pytest's own folders are too long for a socket's path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        session = subprocess.Popen(
            ["dbus-run-session", "--", "sh", "-c", _SESSION],
            env={"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        with session:
            address = session.stdout.readline().strip()
            assert address, "The session bus did not start"
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.SecretService.Keyring")
            with keyring_backend(SecretService.Keyring()):
                yield GnomeKeyring()


@contextlib.asynccontextmanager
async def tinyproxy(folder, tunnels_to, *settings):
    """Yields its address. It opens tunnels to one port only."""
    _require("tinyproxy")
    port, config = free_port(), folder / "tinyproxy.conf"
    lines = [f"Port {port}", "Listen 127.0.0.1", f"ConnectPort {tunnels_to}", "LogLevel Error", *settings]
    config.write_text("\n".join(lines) + "\n")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    proxy = await asyncio.create_subprocess_exec("tinyproxy", "-d", "-c", config, stdout=subprocess.DEVNULL)
    try:
        await until(listens)
        yield f"http://127.0.0.1:{port}"
    finally:
        proxy.kill()
        await asyncio.wait_for(proxy.wait(), PATIENCE)


@contextlib.asynccontextmanager
async def ntlm_proxy():
    """Yields its address and the first line of each request. It forwards nothing."""
    seen = []

    async def refuse(reader, writer):
        seen.append((await reader.readuntil(b"\r\n\r\n")).decode().splitlines()[0])
        writer.write(
            b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n"
            b"Proxy-Authenticate: Negotiate\r\nProxy-Authenticate: NTLM\r\n\r\n"
        )
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", seen
