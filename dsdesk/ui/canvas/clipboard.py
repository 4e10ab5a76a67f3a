"""Parts of diagrams on the clipboard."""

import msgspec
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from dsdesk.diagram.document import Diagram

_MOST_BYTES = 20_000_000


def format_for(dialect: str) -> str:
    return f"application/x-dsdesk-{dialect}"


def put(dialect: str, part: Diagram) -> None:
    content = QMimeData()
    content.setData(format_for(dialect), msgspec.json.encode(part))
    QGuiApplication.clipboard().setMimeData(content)


def take(dialect: str) -> Diagram:
    """Empty, if the clipboard holds anything else."""
    content = QGuiApplication.clipboard().mimeData()
    if content is None or (held := content.data(format_for(dialect))).size() > _MOST_BYTES:
        return Diagram()
    try:
        return msgspec.json.decode(held.data(), type=Diagram)
    except (ValueError, RecursionError):
        return Diagram()
