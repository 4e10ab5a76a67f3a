"""Sets up a virtual environment with pinned packages, and then runs dsdesk, its demo or its checks.

It needs only Python 3.11 or later. Run: python3 packaging/dev.py demo
"""

import argparse
import contextlib
import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"

# What Qt loads on Linux, and its package for apt and for dnf.
_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
}
_FONT = ("fonts-dejavu-core", "dejavu-sans-fonts")

_COMMANDS: dict[str, list[list[object]]] = {
    "demo": [[PYTHON, "-m", "dsdesk", "demo"]],
    "run": [[PYTHON, "-m", "dsdesk"]],
    # The tests mostly wait for other processes, so more workers than cores pay.
    "test": [[PYTHON, "-m", "pytest", "-q", "-n", "4"]],
    "lint": [
        [PYTHON, "-m", "ruff", "check", "."],
        [PYTHON, "-m", "ruff", "format", "--check", "."],
        [PYTHON, "-m", "mypy"],
        [PROGRAMS / "lint-imports"],
    ],
    "bench": [[PYTHON, "-m", "tests.benchmarks"]],
    "reference": [[PYTHON, ROOT / "packaging" / "reference.py"]],
    "screenshots": [[PYTHON, ROOT / "packaging" / "screenshots.py"]],
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=_COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to it")
    given = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"dsdesk needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    has_display = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    is_product = given.command in ("demo", "run")
    if sys.platform == "linux" and given.command != "lint" and (has_display or not is_product):
        _provide_libraries(_LIBRARIES | (_FOR_X11 if os.environ.get("DISPLAY") else {}))
    _provide_packages("." if is_product else ".[dev]")
    for command in _COMMANDS[given.command]:
        _run(*command, *given.arguments, folder=Path.cwd() if is_product else ROOT)


def _provide_libraries(libraries: dict[str, tuple[str, str]]) -> None:
    missing = {name: packages for name, packages in libraries.items() if not _loads(name)}
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing["a font"] = _FONT
    if not missing:
        return
    if shutil.which("apt-get"):
        steps = [
            ["apt-get", "update"],
            ["apt-get", "install", "-y", "--no-install-recommends", *(each[0] for each in missing.values())],
        ]
    elif shutil.which("dnf"):
        steps = [["dnf", "install", "-y", *(each[1] for each in missing.values())]]
    else:
        sys.exit(f"Qt needs {', '.join(missing)}. Install them with your package manager, then try again.")
    if os.geteuid() != 0:
        command = " && ".join(f"sudo {' '.join(step)}" for step in steps)
        sys.exit(
            f"Qt needs system libraries that are missing. Install them, then try again:\n\n  {command}\n"
        )
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    for step in steps:
        _run(*step, is_set_up=True)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _provide_packages(requirement: str) -> None:
    stamp = ENVIRONMENT / "dsdesk-installed"
    wanted = hashlib.sha256(
        (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    ).hexdigest()
    if stamp.exists() and stamp.read_text().startswith(f"{wanted} {requirement}"):
        return
    print("Setting up .venv. This happens once, and takes a minute or two.", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS):
        if importlib.util.find_spec("ensurepip") is None:
            sys.exit(
                "This Python cannot make virtual environments. On Debian and Ubuntu: "
                "sudo apt-get install python3-venv"
            )
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    _run(*pip, "--constraint", CONSTRAINTS, "--editable", requirement, is_set_up=True)
    stamp.write_text(f"{wanted} {requirement}")


def _run(*command: object, folder: Path = ROOT, is_set_up: bool = False) -> None:
    # Standard output stays free for results, such as those of --json.
    with subprocess.Popen(
        [*map(str, command)], cwd=folder, stdout=sys.stderr if is_set_up else None
    ) as process:
        while process.returncode is None:
            # The command gets the same Ctrl+C, and may need a moment to end.
            with contextlib.suppress(KeyboardInterrupt):
                process.wait()
    if process.returncode:
        sys.exit(process.returncode)


if __name__ == "__main__":
    main()
