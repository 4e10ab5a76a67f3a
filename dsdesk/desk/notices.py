"""The licences of the packages that dsdesk runs on, from their own metadata."""

import contextlib
import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

# Where a build that includes Python keeps them, among its resources.
FILE_NAME = "THIRD-PARTY-NOTICES.txt"
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_RULE = "=" * 72
# What these packages' metadata leaves out.
_REMARKS = {
    "pyside6_essentials": "Qt and PySide6 are used under the LGPL 3.0, unchanged, as shared libraries that "
    "may be replaced.\nLicence: https://www.gnu.org/licenses/lgpl-3.0.txt\n"
    "Source: https://download.qt.io/official_releases/\n"
    "Code of others within Qt: https://doc.qt.io/qt-6/licenses-used-in-qt.html",
    "pyinstaller": "Its exception for the bootloader, below, leaves the licence of a bundled program free.",
    "qtawesome": "Its fonts: Font Awesome and Elusive Icons (SIL Open Font License), Material Design Icons "
    "and Remix Icon (Apache 2.0), Phosphor (MIT), Microsoft's Codicons (CC BY 4.0).",
}


def installed() -> list[str]:
    """The installed packages that dsdesk and its extras require, directly or not."""
    found: dict[str, str] = {}
    wanted = [*_required_by("dsdesk")]
    while wanted:
        name = wanted.pop()
        with contextlib.suppress(metadata.PackageNotFoundError):
            if _key(name) not in found:
                found[_key(name)] = metadata.distribution(name).name
                wanted += _required_by(name)
    return list(found.values())


def _required_by(name: str) -> list[str]:
    unwanted = r"extra == .(dev|installers)" if name == "dsdesk" else r"extra == .(?!binary)"
    try:
        lines = metadata.requires(name) or []
    except metadata.PackageNotFoundError:
        return []
    return [re.split(r"[^\w.-]", line)[0] for line in lines if not re.search(unwanted, line)]


def notices(packages: Iterable[str]) -> str:
    """A list, and then the texts."""
    found = sorted(map(metadata.distribution, packages), key=lambda each: _key(each.name))
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    python = [path for place in places if (path := place / "LICENSE.txt").exists()]
    texts = {f"Python {platform.python_version()}: PSF-2.0": [_read(path) for path in python[:1]]}
    for each in found:
        files = (file for file in each.files or () if _is_licence(file))
        texts[f"{each.name} {each.version}: {_licence_of(each)}"] = [
            _REMARKS.get(_key(each.name), ""),
            *(_read(Path(file.locate())) for file in files),
        ]
    sections = (section(title, *parts) for title, parts in texts.items() if any(parts))
    return "\n".join([*texts, *sections])


def section(title: str, *texts: str) -> str:
    return f"\n{_RULE}\n{title}\n{_RULE}\n" + "\n\n".join(filter(None, texts))


def _is_licence(file: metadata.PackagePath) -> bool:
    return file.parts[0].endswith(".dist-info") and any(map(_LICENCE_FILE.search, file.parts[1:]))


def _licence_of(package: metadata.Distribution) -> str:
    told = package.metadata
    named = [
        *told.get_all("License-Expression", []),
        *(each.rpartition(" :: ")[2] for each in told.get_all("Classifier", []) if "License ::" in each),
        *(each.partition("\n")[0][:80] for each in told.get_all("License", [])),
    ]
    return str(named[0]) if named else "see its text"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()


def _key(name: str) -> str:
    return re.sub(r"[-.]", "_", name.lower())
