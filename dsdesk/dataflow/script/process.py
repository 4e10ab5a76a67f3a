"""Starts and ends a script's process."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import dsdesk
from dsdesk.dataflow.script.wire import HOST_ARGUMENT

# A connection's secret may be in a variable of any name, so only these are passed on.
_PASSED = {
    *("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "TEMP", "TMP"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
    *("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
}
# With these, a packaged dsdesk finds its files without unpacking them again.
_PACKAGING_PREFIX = "_PYI_"
_BOOT = "import sys; sys.path.append(sys.argv.pop()); from dsdesk.dataflow.script.host import main; main()"


def command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, HOST_ARGUMENT]
    # With -P, no file that a graph has written can pass for a module.
    return [sys.executable, "-P", "-c", _BOOT, str(Path(dsdesk.__file__).parent.parent)]


def start(folder: Path) -> "subprocess.Popen[bytes]":
    """Apart from the terminal, whose Ctrl+C only stops the waiting."""
    folder.mkdir(exist_ok=True)
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        command(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        env={
            name: value
            for name, value in os.environ.items()
            if name in _PASSED or name.startswith(_PACKAGING_PREFIX)
        },
        start_new_session=True,
        creationflags=flags,
    )


def kill(process: "subprocess.Popen[bytes]") -> None:
    """With the processes that it has started, where the system keeps them together."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
