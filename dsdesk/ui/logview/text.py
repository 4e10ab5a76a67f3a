"""A log as bytes plus line offsets. Only the lines asked for are decoded."""

import re
from enum import Enum, auto

import numpy as np

from dsdesk.model.wording import plain

# The most of one line that is painted.
LINE_LIMIT = 2000

_LEVEL = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.]{8,15}Z (ERROR|WARNING)\b")
_LONGEST_CONTINUATION = 200
_BYTES_BEFORE_MATCH = 200
_BLOCK = 1 << 20


class LineKind(Enum):
    PLAIN = auto()
    HEADING = auto()
    WARNING = auto()
    ERROR = auto()


class LogText:
    def __init__(self, content: bytes = b"") -> None:
        self.content = content
        data = np.frombuffer(content, np.uint8)
        # In blocks, which stay in the processor's cache and need no second copy of the log.
        ends = [
            np.flatnonzero(data[at : at + _BLOCK] == ord("\n")) + at + 1 for at in range(0, len(data), _BLOCK)
        ]
        unfinished = [np.array([len(content)])] if content and not content.endswith(b"\n") else []
        self._bounds = np.concatenate([np.array([0]), *ends, *unfinished])
        self.line_count = len(self._bounds) - 1
        self.longest_line = int(np.diff(self._bounds).max(initial=0))

    def start_of(self, row: int) -> int:
        return int(self._bounds[row])

    def row_at(self, offset: int) -> int:
        row = int(np.searchsorted(self._bounds, offset, side="right")) - 1
        return max(0, min(row, self.line_count - 1))

    def lines(self, first: int, last: int) -> str:
        """Whole lines, however long."""
        return _decode(self.content[self.start_of(first) : self.start_of(last + 1)]).removesuffix("\n")

    def excerpt(self, row: int, offset: int | None = None) -> tuple[str, int | None]:
        """What to paint of a line, and the column of `offset` in it. A long line is cut around `offset`."""
        line_start, line_end = self.start_of(row), self.start_of(row + 1)
        if offset is not None and not line_start <= offset < line_end:
            offset = None
        start = line_start
        if offset is not None and offset - start > LINE_LIMIT - _BYTES_BEFORE_MATCH:
            start = self._character_start(offset - _BYTES_BEFORE_MATCH)
        end = line_end if line_end - start <= LINE_LIMIT else self._character_start(start + LINE_LIMIT)
        before, after = "…" * (start > line_start), "…" * (end < line_end)
        shown = before + _decode(self.content[start:end]).removesuffix("\n").replace("\t", " ") + after
        return shown, None if offset is None else len(before + _decode(self.content[start:offset]))

    def kind(self, row: int) -> LineKind:
        """A continuation line is of the same kind as the line it continues."""
        if self.content.startswith(b"== ", self.start_of(row)):
            return LineKind.HEADING
        for earlier in range(row, max(-1, row - _LONGEST_CONTINUATION), -1):
            start = self.start_of(earlier)
            if not self.content.startswith(b" ", start):
                level = _LEVEL.match(self.content, start)
                return LineKind[level[1].decode()] if level else LineKind.PLAIN
        return LineKind.PLAIN

    def failure_row(self, offset: int) -> int:
        """The first ERROR line from `offset` on, or else the line that holds `offset`."""
        row = self.row_at(offset)
        at = self.start_of(row)
        while (at := self.content.find(b"Z ERROR", at)) >= 0:
            found = self.row_at(at)
            level = _LEVEL.match(self.content, self.start_of(found))
            if level and level[1] == b"ERROR":
                return found
            at = self.start_of(found + 1)
        return row

    def offset_from(self, earlier: "LogText", offset: int) -> int:
        """Where a place in an earlier version of this log is now. Sections can grow in the middle."""
        row = earlier.row_at(offset)
        start = earlier.start_of(row)
        line = earlier.content[start : earlier.start_of(min(row + 1, earlier.line_count))]
        if self.content.startswith(line, start):
            return offset
        found = self.content.find(b"\n" + line, start)
        if found < 0:
            found = self.content.rfind(b"\n" + line, 0, start + len(line))
        moved_to = found + 1 if found >= 0 else self.start_of(min(row, self.line_count))
        return moved_to + offset - start

    def _character_start(self, offset: int) -> int:
        """Step back over UTF-8 continuation bytes."""
        return next((at for at in range(offset, offset - 4, -1) if self.content[at] & 0xC0 != 0x80), offset)


def _decode(data: bytes) -> str:
    return plain(data.decode(errors="replace"))
