"""A whole timeline as one image."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from dsdesk.model.wording import full_time
from dsdesk.ui.charts.legend import LEGEND_HEIGHT, Legend
from dsdesk.ui.charts.outline import Outline
from dsdesk.ui.charts.plot import AXIS_HEIGHT, TimePlot
from dsdesk.ui.charts.rows import HEADROOM
from dsdesk.ui.theme import GAP, MARGIN, ROW_HEIGHT, colours

# Qt paints no further than 32,767 pixels.
MOST_ROWS = 1000

_MOST_ROWS_AT_DOUBLE_SIZE = 100
_WIDTH = 1200


def picture(shown: Outline) -> QImage:
    """Every task over the whole run, whatever is collapsed, selected or zoomed on screen."""
    outline = Outline()
    outline.update(
        shown.tasks[:MOST_ROWS], live=shown.live, zone=shown.zone, as_of=shown.running_until, told=shown.told
    )
    plot = TimePlot(outline)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    plot.resize(_WIDTH, HEADROOM + max(1, len(outline.rows)) * ROW_HEIGHT + AXIS_HEIGHT)
    plot.show()
    legend = Legend()
    legend.describe(shown.told)
    legend.indent = plot.rows.bar_area.left() + GAP
    legend.resize(_WIDTH, LEGEND_HEIGHT)
    bottom = GAP + plot.height() + (LEGEND_HEIGHT if legend.entries else 0)

    scale = 2 if len(outline.rows) <= _MOST_ROWS_AT_DOUBLE_SIZE else 1
    image = QImage(QSize(_WIDTH, bottom + ROW_HEIGHT) * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(QColor(colours().window))
    with QPainter(image) as painter:
        QWidget.render(plot, painter, QPoint(0, GAP))
        if legend.entries:
            legend.render(painter, QPoint(0, GAP + plot.height()))
        painter.setFont(plot.rows.font())
        painter.setPen(QColor(colours().muted))
        footer = QRect(MARGIN, bottom, _WIDTH - 2 * MARGIN, ROW_HEIGHT)
        painter.drawText(footer, Qt.AlignmentFlag.AlignTop, _footnote(shown))
    plot.hide()
    plot.deleteLater()
    return image


def _footnote(shown: Outline) -> str:
    notes = [f"Times in {shown.zone}"]
    if first := min((task.start for task in shown.tasks if task.start), default=None):
        notes.append(f"started {full_time(first, shown.zone)}")
    if len(shown.tasks) > MOST_ROWS:
        notes.append(f"the first {MOST_ROWS:,} of {len(shown.tasks):,} tasks")
    return " · ".join(notes)
