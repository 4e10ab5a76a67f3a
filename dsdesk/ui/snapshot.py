"""A timeline as a PNG file's bytes, with or without a window."""

import os
import sys
from collections.abc import Sequence
from datetime import datetime, tzinfo

from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QApplication

from dsdesk.model.run import Task
from dsdesk.model.timings import Explanation
from dsdesk.ui import theme
from dsdesk.ui.charts.outline import Outline
from dsdesk.ui.charts.picture import picture


def timeline_png(
    tasks: Sequence[Task], zone: tzinfo, as_of: datetime, told: Explanation | None = None
) -> bytes:
    outline, buffer = Outline(), QBuffer()
    outline.update(told.tasks if told else tasks, live=False, zone=zone, as_of=as_of, told=told)
    picture(outline).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def timeline_without_a_window(
    tasks: Sequence[Task], zone: tzinfo, as_of: datetime, told: Explanation | None = None
) -> bytes:
    if sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    theme.apply(QApplication([]), "light")
    return timeline_png(tasks, zone, as_of, told)
