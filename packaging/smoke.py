"""Uses an installed dsdesk from another folder, reaching each part that a build could have left out.

Run: python3 packaging/smoke.py /usr/bin/dsdesk
"""

import argparse
import contextlib
import http.server
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

_SCRIPT = """
import csv, decimal, os, statistics, xml.etree.ElementTree
assert "_internal" not in os.environ.get("LD_LIBRARY_PATH", ""), "The library path is passed on."
api.add_generator(lambda: api.send("out", str(statistics.mean([1, 2]))))
"""


class Trial:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "PYTHONPATH", "DBUS_SESSION_BUS_ADDRESS")
        self.environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.environment |= {"DSDESK_HOME": str(folder / "profile"), "no_proxy": "*", "PYTHONTZPATH": ""}

    def start(self, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )

    def expect(self, pattern: str, *arguments: str, code: int = 0) -> None:
        with self.start(*arguments, stderr=subprocess.STDOUT) as process:
            try:
                said = process.communicate(timeout=180)[0]
            finally:
                process.kill()
        if process.returncode != code or not re.search(pattern, said):
            log = self.folder / "profile" / "dsdesk.log"
            sys.exit(
                f"dsdesk {' '.join(arguments)}\nshould say {pattern!r} and end with {code}, but ended with "
                f"{process.returncode}:\n{said}\n{log.read_text(encoding='utf-8') if log.exists() else ''}"
            )
        print(f"ok  dsdesk {' '.join(arguments[:3])}", flush=True)

    @contextlib.contextmanager
    def simulator(self) -> Iterator[list[str]]:
        """Gives the arguments that add its connection."""
        with self.start("simulator") as process:
            try:
                for line in process.stdout or ():
                    words = line.replace("'", "").split()
                    if words[:1] == ["export"]:
                        name, _, value = words[1].partition("=")
                        self.environment[name] = value
                    elif words[:2] == ["dsdesk", "connection"]:
                        yield words[1:]
                        return
                sys.exit("The simulator did not start.")
            finally:
                process.kill()


def _job(trial: Trial) -> None:
    trial.expect("template", "--help")
    with trial.simulator() as adding:
        trial.expect("Added", *adding)
        trial.expect("ok +Token", "connection", "test", "Simulator")
        job = ("--connection", "Simulator", "--space", "SHARED", "--name", "TC_Master_Data")
        trial.expect('"completed"', "run", "task-chain", *job, "--json")
    # Qt, its plug-ins, the theme, the icon fonts and the charts.
    trial.expect("Wrote", "export", "timeline", "1", "-o", "timeline.png")


def _libraries(trial: Trial) -> None:
    when = ("--from", "2030-01-01T00:00:00Z", "--zone", "Asia/Tokyo", "--count", "1")
    trial.expect(r"\+09:00", "schedule", "preview", "0 3 * * *", *when)
    sqlite3.connect(trial.folder / "data.db").close()
    trial.expect("Added", "connection", "add", "sql", "Data", "--url", "sqlite:///data.db")
    trial.expect("ok +Read", "connection", "test", "Data")
    with _web_server() as (host, _received):
        where = ("--url", f"http://{host}", "--keycloak-url", f"http://{host}", "--realm", "r")
        login = ("--client-id", "c", "--secret-env", "SIMULATOR_SECRET")
        trial.expect("Added", "connection", "add", "lookup", "Lookup", *where, *login)
        source = ("--source", "Data", "--select", "SELECT ' Oslo ' AS CITY")
        target = ("--connection", "Lookup", "--data-source", "D", "--field", "CITY, City, Trim(@Value)")
        trial.expect('"Oslo"', "run", "lookup-transfer", *source, *target, "--preview")


def _script(trial: Trial) -> None:
    python = {"config": {"script": _SCRIPT}, "additionaloutports": [{"name": "out", "type": "string"}]}
    graph = {
        "processes": {
            "script": {"component": "com.sap.system.python3Operator", "metadata": python},
            "end": {"component": "com.sap.util.graphTerminator", "metadata": {}},
        },
        "connections": [
            {"src": {"process": "script", "port": "out"}, "tgt": {"process": "end", "port": "stop"}}
        ],
    }
    (trial.folder / "graph.json").write_text(json.dumps(graph))
    trial.expect("", "graph", "import", "graph.json", "--name", "smoke.script")
    trial.expect("", "graph", "allow", "smoke.script", "--yes")
    trial.expect('"completed"', "run", "graph", "smoke.script", "--json")


def _notify(trial: Trial) -> None:
    with _web_server() as (host, received):
        trial.environment["CHANNEL"] = f"json://{host}/"
        trial.expect("", "notify", "add", "Hook", "--address-env", "CHANNEL", "--allow-unencrypted")
        trial.expect("", "notify", "test", "Hook")
    if not received:
        sys.exit("The notification did not arrive.")


def _postgresql(trial: Trial) -> None:
    # A port that is ours, and refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://127.0.0.1:{closed.getsockname()[1]}/data"
        trial.expect("Added", "connection", "add", "sql", "Server", "--url", url, "--connect-timeout", "2")
        trial.expect(r"ok +Driver.*\nFAILED +Connect", "connection", "test", "Server", code=1)


@contextlib.contextmanager
def _web_server() -> Iterator[tuple[str, list[bytes]]]:
    received = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response_only(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--extras", default="", help="those that it has, such as notify,postgresql")
    parser.add_argument("--quick", action="store_true", help="only a job and its timeline")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="dsdesk-smoke-") as folder:
        trial = Trial(given.program.absolute(), Path(folder))
        _job(trial)
        if given.quick:
            return
        _libraries(trial)
        _script(trial)
        for extra, check in (("notify", _notify), ("postgresql", _postgresql)):
            if extra in given.extras.split(","):
                check(trial)
        trial.expect("That was the tour", "demo", "--terminal")


if __name__ == "__main__":
    main()
