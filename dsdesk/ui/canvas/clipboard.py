"""Parts of diagrams on the clipboard, as JSON. A QMimeData that Python made can crash the process at exit."""

import msgspec
from PySide6.QtGui import QGuiApplication

from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.ui.widgets import copy

_MOST_CHARACTERS = 20_000_000


def put(dialect: str, part: Diagram) -> None:
    copy(msgspec.json.encode(Drawing(dialect=dialect, diagram=part)).decode())


def take(dialect: str) -> Diagram:
    """Empty, if the clipboard holds anything else."""
    try:
        found = msgspec.json.decode(QGuiApplication.clipboard().text()[:_MOST_CHARACTERS], type=Drawing)
    except (ValueError, RecursionError):
        return Diagram()
    return found.diagram if found.dialect == dialect else Diagram()
