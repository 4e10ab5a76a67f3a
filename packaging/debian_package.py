"""Makes a Debian package of the PyInstaller folder."""

import os
import shutil
import subprocess
from pathlib import Path

_LINUX = Path(__file__).resolve().parent / "linux"
_NOTICES = "THIRD-PARTY-NOTICES.txt"
_COMPLETIONS = {
    "bash": "usr/share/bash-completion/completions/dsdesk",
    "zsh": "usr/share/zsh/vendor-completions/_dsdesk",
    "fish": "usr/share/fish/vendor_completions.d/dsdesk.fish",
}
_CONTROL = """\
Package: dsdesk
Version: {version}
Architecture: {architecture}
Maintainer: dsdesk
Installed-Size: {kilobytes}
Depends: {libraries}, ca-certificates, fonts-dejavu-core | fonts-liberation | fonts-noto-core
Recommends: xdg-utils
Suggests: gnome-keyring
Section: admin
Priority: optional
Description: console for operators who run SAP data loads
 Submits, watches and schedules loads in SAP Datasphere and other systems,
 from a window or the terminal. It brings its own Python.
"""


def build(folder: Path, version: str, work: Path) -> Path:
    # Whatever the builder's own mask, every user must be able to run it.
    os.umask(0o022)
    shutil.rmtree(work, ignore_errors=True)
    root = work / "debian" / "dsdesk"
    bundle = root / "opt" / "dsdesk"
    shutil.copytree(folder, bundle, symlinks=True)

    def place(name: str) -> Path:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    place("usr/bin/dsdesk").symlink_to("/opt/dsdesk/dsdesk")
    for source, name in (
        (_LINUX / "dsdesk.desktop", "usr/share/applications/dsdesk.desktop"),
        (_LINUX / "dsdesk@.service", "usr/lib/systemd/system/dsdesk@.service"),
        (next(bundle.rglob("icons/dsdesk.svg")), "usr/share/icons/hicolor/scalable/apps/dsdesk.svg"),
        (bundle / _NOTICES, f"usr/share/doc/dsdesk/{_NOTICES}"),
    ):
        shutil.copyfile(source, place(name))
    for shell, name in _COMPLETIONS.items():
        place(name).write_text(_output(folder / "dsdesk", "completion", shell) + "\n")
    for script in ("postinst", "prerm"):
        shutil.copyfile(_LINUX / script, place(f"DEBIAN/{script}")).chmod(0o755)
    _output("chmod", "-R", "go=rX", root)

    architecture = _output("dpkg", "--print-architecture")
    kilobytes = _output("du", "-sk", root).split()[0]
    place("DEBIAN/control").write_text(
        _CONTROL.format(
            version=version, architecture=architecture, kilobytes=kilobytes, libraries=_needs(bundle, work)
        )
    )
    made = folder.with_name(f"dsdesk_{version}_{architecture}.deb")
    _output("dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, made)
    return made


def _needs(bundle: Path, work: Path) -> str:
    """The packages that hold the libraries which the bundle links to and lacks."""
    binaries = [path for path in bundle.rglob("*") if ".so" in path.suffixes and not path.is_symlink()]
    (work / "debian" / "control").write_text("Source: dsdesk\n\nPackage: dsdesk\nArchitecture: any\n")
    folders = sorted({f"-l{path.parent}" for path in binaries})
    # It stops at a library that this computer lacks, which would otherwise be missing from the list.
    found = _output("dpkg-shlibdeps", "-O", "--warnings=0", *folders, bundle / "dsdesk", *binaries, cwd=work)
    return found.removeprefix("shlibs:Depends=")


def _output(*command: object, cwd: Path | None = None) -> str:
    return subprocess.check_output([*map(str, command)], text=True, cwd=cwd).strip()
