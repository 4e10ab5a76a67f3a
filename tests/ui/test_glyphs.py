import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter

from dsdesk.ui.glyphs import ColouredIcon
from tests.support import ROOT

_NAME = re.compile(r'"((?:mdi6?|fa[56][sb]?|ph|ri|msc|ei)\.[a-z0-9-]+)"')


def drawn(name):
    image = QImage(24, 24, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        ColouredIcon(name, "#ff0000").paint(painter, QRect(0, 0, 24, 24))
    return bytes(image.constBits())


def test_every_icon_that_the_source_names_is_drawn_from_its_font(qapp):
    names = {name for path in ROOT.glob("dsdesk/**/*.py") for name in _NAME.findall(path.read_text("utf-8"))}
    pictures = [drawn(name) for name in names]
    assert all(map(any, pictures))
    # A missing font would draw one box for all. A few icons have two names.
    assert len(set(pictures)) > 0.9 * len(names) > 50
