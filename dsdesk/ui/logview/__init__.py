"""A viewer for logs of tens of megabytes."""

from dsdesk.ui.logview.view import LogView

__all__ = ["LogView"]
