"""A graph's icon. Nothing is fetched for it."""

import contextlib
from pathlib import Path

from PySide6.QtGui import QIcon

from dsdesk.diagram.document import Diagram
from dsdesk.diagram.graph import kept
from dsdesk.ui.theme import icon

GLYPH = "mdi6.graph-outline"
# Font Awesome's names, as in the Modeler.
NAMES = (
    *("bell", "bolt", "book", "calendar", "cloud", "code", "cube", "cubes", "database", "download"),
    *("envelope", "file", "filter", "flask", "folder", "globe", "puzzle-piece", "table", "truck", "upload"),
)
_LARGEST_FILE = 2**20


def icon_of(diagram: Diagram) -> QIcon:
    file = kept.file_of(diagram)
    if _is_a_local_picture(source := str(file.get("iconsrc"))):
        return QIcon(source)
    return icon(f"fa6s.{file['icon']}" if file.get("icon") in NAMES else GLYPH, "accent")


def _is_a_local_picture(source: str) -> bool:
    path = Path(source)
    is_a_share = source.replace("\\", "/").startswith("//")
    with contextlib.suppress(OSError, ValueError):
        if path.is_absolute() and not is_a_share and path.suffix.lower() in (".png", ".jpg", ".svg"):
            return path.is_file() and path.stat().st_size <= _LARGEST_FILE
    return False
