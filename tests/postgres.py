"""One real PostgreSQL for a whole test run. It listens on loopback, wants a password, and offers TLS."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from filelock import FileLock

from tests.support import skip_unless_ci

USER, PASSWORD, PASSWORD_VARIABLE = "loader", "s3cret p@ss/word", "DSDESK_TEST_SQL_PASSWORD"
# The name in its certificate.
HOST_NAME = "db.test"

_FOLDER_VARIABLE = "DSDESK_TEST_POSTGRES"
_SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
ssl = on
fsync = off
"""


def reserve():
    """Choose the server's folder, and return what stops the server and removes it."""
    # Not among pytest's folders, which another user cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="dsdesk-postgres-"))
    os.environ[_FOLDER_VARIABLE] = str(folder)

    def release():
        if (folder / "data" / "postmaster.pid").exists():
            _run(folder, "pg_ctl", "stop", "-D", "data", "-m", "immediate")
        shutil.rmtree(folder, ignore_errors=True)

    return release


def new_database():
    folder = Path(os.environ[_FOLDER_VARIABLE])
    with FileLock(folder / "lock"):
        if not (folder / "port").exists():
            _start(folder)
    server = Postgres(json.loads((folder / "port").read_text()), "postgres", folder / "ca.pem")
    name = f"test_{uuid.uuid4().hex}"
    server.run(f"CREATE DATABASE {name}")
    return Postgres(server.port, name, server.ca_file)


class Postgres:
    def __init__(self, port, name, ca_file):
        self.port, self.name, self.ca_file = port, name, ca_file
        self.url = f"postgresql://{USER}@127.0.0.1:{port}/{name}"

    def connect(self, **options):
        import psycopg

        return psycopg.connect(self.url, password=PASSWORD, sslmode="disable", **options)

    def run(self, statement):
        """Its rows, if it gives any."""
        with self.connect(autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


def _start(folder):
    import trustme

    authority = trustme.CA()
    certificate = authority.issue_cert(HOST_NAME)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "server.pem").chmod(0o600)
    (folder / "password").write_text(PASSWORD)
    _program("initdb")
    for path in (folder, folder / "server.pem", folder / "password") if _account() else ():
        shutil.chown(path, _account())
    _run(
        folder,
        "initdb",
        "data",
        "-U",
        USER,
        "--pwfile=password",
        "-A",
        "md5",
        "-E",
        "UTF8",
        "--no-locale",
        "-N",
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    own = f"port = {port}\nssl_cert_file = '../server.pem'\nssl_key_file = '../server.pem'\n"
    with (folder / "data" / "postgresql.conf").open("a") as settings:
        settings.write(_SETTINGS + own)
    _run(folder, "pg_ctl", "start", "-D", "data", "-l", "log", "-w")
    (folder / "port").write_text(str(port))


def _account():
    """PostgreSQL refuses to run as root."""
    return "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def _program(name):
    found = [*Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), *filter(None, [shutil.which(name)])]
    return found[0] if found else skip_unless_ci("PostgreSQL is not installed")


def _run(folder, name, *arguments):
    done = subprocess.run(
        [_program(name), *arguments], cwd=folder, user=_account(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
