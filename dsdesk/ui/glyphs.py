"""Draws icons from the fonts that QtAwesome ships.

Importing QtAwesome itself would touch every class of Qt and load twelve fonts: a fifth of the launch.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter

_FILES = {
    "mdi6": "materialdesignicons6-webfont",
    "fa6s": "fontawesome6-solid-webfont",
    "fa6": "fontawesome6-regular-webfont",
}
# Some glyphs reach past their square.
_SHARE_OF_THE_HEIGHT = 0.875


class ColouredIcon:
    def __init__(self, name: str, colour: str) -> None:
        prefix, _, glyph = name.partition(".")
        self._family, codes = _font(prefix)
        self._character, self._colour = chr(int(codes[glyph], 16)), QColor(colour)

    def paint(self, painter: QPainter, rect: QRect) -> None:
        font = QFont(self._family)
        font.setPixelSize(max(1, round(rect.height() * _SHARE_OF_THE_HEIGHT)))
        painter.save()
        painter.setPen(self._colour)
        painter.setFont(font)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()


@cache
def _font(prefix: str) -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point by name."""
    package = find_spec("qtawesome")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'qtawesome'")
    folder = Path(package.origin).parent / "fonts"
    font, codes = (max(folder.glob(f"{_FILES[prefix]}-*.{ending}")) for ending in ("ttf", "json"))
    families = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return families[0], msgspec.json.decode(codes.read_bytes(), type=dict[str, str])
