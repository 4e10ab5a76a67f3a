"""Builds dsdesk for workstations without Python, checks the build, and packs it for this system.

The results are in dist/. Run: python3 packaging/installers.py
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import debian_package

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
# Apart from .venv, so that nothing of the development tools gets into the build.
PYTHON = BUILD / "environment" / ("Scripts" if os.name == "nt" else "bin") / "python"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extras", default="notify,parquet,postgresql", help="default: %(default)s")
    extras = [*filter(None, parser.parse_args().extras.split(","))]
    _install(",".join([*extras, "installers"]))
    folders = ("--workpath", BUILD / "pyinstaller", "--distpath", DIST)
    _run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *folders, HERE / "dsdesk.spec")
    program = DIST / ("dsdesk.app/Contents/MacOS" if sys.platform == "darwin" else "dsdesk") / "dsdesk"
    _run(sys.executable, HERE / "smoke.py", program, "--extras", ",".join(extras))
    print(f"Built {_pack(subprocess.check_output([program, '--version'], text=True).split()[-1])}")


def _install(extras: str) -> None:
    environment = PYTHON.parent.parent
    stamp = environment / "extras"
    if not stamp.exists() or stamp.read_text() != extras:
        venv.create(environment, with_pip=True, clear=True, symlinks=os.name != "nt")
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    _run(*pip, "--constraint", HERE / "constraints.txt", f"{ROOT}[{extras}]")
    stamp.write_text(extras)


def _pack(version: str) -> Path:
    folder = DIST / "dsdesk"
    if sys.platform == "win32":
        made = DIST / f"dsdesk-{version}-setup.exe"
        if not (compiler := shutil.which("makensis")):
            sys.exit(f"{folder} is ready. The installer needs NSIS, with makensis on the PATH.")
        defined = (f"/DVERSION={version}", f"/DSOURCE={folder}", f"/DOUTPUT={made}")
        _run(compiler, *defined, HERE / "windows" / "dsdesk.nsi")
    elif sys.platform == "darwin":
        made = DIST / f"dsdesk-{version}.dmg"
        _run("hdiutil", "create", "-ov", "-volname", "dsdesk", "-srcfolder", DIST / "dsdesk.app", made)
    elif shutil.which("dpkg-shlibdeps"):
        made = debian_package.build(folder, version, BUILD / "deb")
    else:
        print("A Debian package needs dpkg-dev.", file=sys.stderr)
        made = folder
    return made


def _run(*command: object) -> None:
    # Away from the source, so that the installed dsdesk is the one that is found.
    if code := subprocess.call([*map(str, command)], cwd=BUILD):
        sys.exit(code)


if __name__ == "__main__":
    main()
