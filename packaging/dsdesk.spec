# PyInstaller's recipe for a folder with `dsdesk` and `dsdesk-window`. packaging/installers.py runs it.

import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from dsdesk import __version__
from dsdesk.desk import notices
from dsdesk.ui.resources import resource_path

WORK = Path(workpath)
PACKAGES = notices.installed()

# The scripts of data graphs may import any of the standard library but these.
LEFT_OUT = [
    *("antigravity", "this", "idlelib", "tkinter", "_tkinter", "turtle", "turtledemo", "test", "lib2to3"),
    *("distutils", "ensurepip", "venv", "pydoc_data", "readline", "curses", "_curses", "_curses_panel"),
    *("dbm", "_dbm", "_gdbm", "nis", "crypt", "_crypt"),
]
FOR_BUILDING = ["PIL", "PyInstaller", "pip", "pkg_resources", "setuptools"]
# Qt's plug-ins for embedded screens, for GTK and for what dsdesk does not use, and the libraries behind them.
UNUSED_QT = (
    *("egldeviceintegrations", "eglfs", "linuxfb", "minimalegl", "vkkhrdisplay", "qvnc", "plugins/generic"),
    *("qgtk3", "virtualkeyboard", "qpdf", "qt6qml", "qt6quick", "plugins/tls", "networkinformation"),
    "qt/translations",
)

# These import their parts by name.
hidden = [name for name in sys.stdlib_module_names if name not in LEFT_OUT and not name.startswith("_")]
for package in ("dsdesk", "sqlalchemy.dialects", "keyring.backends", "apprise", "psycopg", "sqlalchemy_hana"):
    hidden += collect_submodules(package, on_error="ignore")
for package in ("concurrent", "email", "http", "json", "logging", "urllib", "xml"):
    hidden += collect_submodules(package)
hidden += ["tzdata", "pyodbc", "hdbcli.dbapi", "pyarrow.parquet", "qtawesome"]
hidden = [name for name in hidden if find_spec(name.partition(".")[0])]
datas = collect_data_files("dsdesk") + collect_data_files("apprise") + collect_data_files("qtawesome")
if "sqlalchemy-hana" in PACKAGES:
    datas += copy_metadata("sqlalchemy-hana")

analysis = Analysis(
    [str(Path(SPECPATH) / "launcher.py")],
    hiddenimports=hidden,
    datas=datas,
    excludes=LEFT_OUT + FOR_BUILDING,
    # Apprise finds its plug-ins by listing their folder.
    module_collection_mode={"apprise": "pyz+py"},
)


def is_wanted(name, source, _kind):
    if "PySide6" in name + source and any(part in name.lower().replace("\\", "/") for part in UNUSED_QT):
        return False
    if name.replace("\\", "/").startswith(("pyarrow/include/", "pyarrow/src/", "pyarrow/tests/")):
        return False
    # Linux keeps its own libraries up to date, and its graphics drivers need its own libstdc++.
    is_of_system = source.startswith(("/lib", "/usr/lib")) and "python" not in source
    return not (sys.platform == "linux" and is_of_system)


analysis.binaries = [each for each in analysis.binaries if is_wanted(*each)]
analysis.datas = [each for each in analysis.datas if is_wanted(*each)]
if sys.platform == "linux":
    # It would load Qt for every command, and point child processes at our plug-ins. PySide6 finds them itself.
    analysis.scripts = [each for each in analysis.scripts if each[0] != "pyi_rth_pyside6"]

owners = metadata.packages_distributions()
bundled = {owner for name, _, _ in analysis.pure for owner in owners.get(name.partition(".")[0], ())}
text = notices.notices((bundled | {*PACKAGES, "pyinstaller"}) - {"dsdesk"})
for name in ("LGPL-3", "GPL-3", "Apache-2.0"):
    if (common := Path("/usr/share/common-licenses") / name).exists():
        text += "\n" + notices.section(name, common.read_text(encoding="utf-8"))
(WORK / notices.FILE_NAME).write_text(text, encoding="utf-8")
analysis.datas.append((f"dsdesk/_resources/{notices.FILE_NAME}", str(WORK / notices.FILE_NAME), "DATA"))

# PyInstaller makes the .ico or the .icns of it.
icon = str(WORK / "dsdesk.png")
reader = QImageReader(str(resource_path("icons/dsdesk.svg")))
reader.setScaledSize(QSize(1024, 1024))
if not reader.read().save(icon):
    sys.exit(f"The icon cannot be drawn: {reader.errorString()}")

archive = PYZ(analysis.pure)
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
    )
    for name, console in (("dsdesk-window", False), ("dsdesk", True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="dsdesk")
(Path(DISTPATH) / "dsdesk" / notices.FILE_NAME).write_text(text, encoding="utf-8")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="dsdesk.app",
        icon=icon,
        bundle_identifier="app.dsdesk",
        version=__version__,
        info_plist={
            "CFBundleExecutable": "dsdesk-window",
            "LSBackgroundOnly": False,
            "LSApplicationCategoryType": "public.app-category.business",
            "NSHighResolutionCapable": True,
            # App Nap would hold up polls and schedules while the window is hidden.
            "NSAppSleepDisabled": True,
        },
    )
