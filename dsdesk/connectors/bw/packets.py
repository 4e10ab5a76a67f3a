"""Decodes one answer of DEST_READ_DATA or DEST_READ_DATA_RAW, and checks it against its own counts."""

import math
from typing import NamedTuple

import numpy as np

from dsdesk.connectors.bw.abap import Layout
from dsdesk.connectors.bw.envelope import Malformed
from dsdesk.connectors.bw.lines import LINE_LENGTH, Lines, grid_of, plain_records, raw_records
from dsdesk.connectors.bw.scanning import Array
from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.columns import Column
from dsdesk.connectors.transport import Answer
from dsdesk.model.bw import CODE_PAGES, PLAIN, whole_number
from dsdesk.model.errors import DeskError

# Few enough for the processor's cache, and for the window not to wait long for its turn.
_LINES_PER_BATCH = 4000


class Packet(NamedTuple):
    number: int
    # How many the request has.
    packets: int
    # Empty until BW has sent a layout, which it need not for a packet without rows.
    columns: list[Column]
    # Each value is text in standard form, such as -12.50 or 2024-12-31, or None.
    batches: list[Batch]
    rows: int


class Decoder:
    """For the packets of one request."""

    def __init__(self, code_page: str) -> None:
        self.module = "RSB_API_OHS_DEST_READ_DATA" + ("" if code_page == PLAIN else "_RAW")
        self._code_page = code_page
        self._encoding = "" if code_page == PLAIN else CODE_PAGES[code_page].encoding
        self._layout: Layout | None = None

    def decoded(self, answer: Answer, number: int) -> Packet:
        try:
            return self._packet(Lines(answer, self.module), number)
        except Malformed as problem:
            raise DeskError(f"Packet {number} cannot be read. {problem}", details=answer.details) from None
        except UnicodeDecodeError as error:
            raise DeskError(
                f"Packet {number} is not in the code page {self._code_page}.",
                "Choose another code page, or plain text.",
                f"{error.encoding}: {error.reason}",
            ) from None

    def _packet(self, lines: Lines, number: int) -> Packet:
        stated, per_record, packets = (
            whole_number(lines.reply.text(name))
            for name in ("NUMROWS", "LINES_PER_RECORD", "NUMB_OF_PACKETS")
        )
        if stated is None or packets is None:
            raise Malformed("It does not say how many rows it has, or how many packets there are.")
        bounds = lines.bounds()
        lengths, count = np.diff(bounds).tolist(), int(bounds[-1])
        # SAP does not say which of the two NUMROWS counts.
        if stated not in (len(lengths), count):
            raise Malformed(f"BW counts {stated:,} rows in it, and has sent {len(lengths):,}.")
        if (described := lines.reply.table("DATALAYOUT")) or lengths:
            layout = Layout(described)
            self._layout = self._layout or layout
            if layout.fields != self._layout.fields:
                raise Malformed("Its fields are not those of the earlier packets.")
        if self._layout is None:
            return Packet(number, packets, [], [], 0)
        distinct = set(lengths)
        self._check_lengths(distinct, per_record, self._layout)
        batches, size = [], max(1, _LINES_PER_BATCH // max(distinct, default=1))
        for first in range(0, len(lengths), size):
            some = lengths[first : first + size]
            grid = self._grid(lines.texts(bounds[first], bounds[first + len(some)]), some, self._layout)

            def place(index: int, first: int = first) -> str:
                return f"Packet {number}, record {first + index + 1:,}"

            batches.append(self._layout.cut(grid, place))
        return Packet(number, packets, self._layout.columns, batches, len(lengths))

    def _check_lengths(self, lengths: set[int], per_record: int | None, layout: Layout) -> None:
        fewest = math.ceil(layout.width / LINE_LENGTH)
        for length in lengths:
            # In UTF-8, a record's length depends on its characters.
            if length < fewest or (per_record and length != per_record and self._encoding != "utf-8"):
                raise Malformed(
                    f"A record has {length} lines, and should have {max(fewest, per_record or 0)}."
                )

    def _grid(self, texts: list[bytes], lengths: list[int], layout: Layout) -> Array:
        records = (
            raw_records(texts, lengths, self._encoding) if self._encoding else plain_records(texts, lengths)
        )
        grid = grid_of(records, layout.width)
        # A zero byte within the layout shows that the record has fewer characters than the layout has places.
        if self._encoding == "utf-8" and any(
            len(whole := records[index].rstrip("\0")) < len(whole.encode()) == layout.width
            for index in np.flatnonzero(grid[:, layout.width - 1] == 0)
        ):
            raise DeskError(
                "BW seems to count the places of fields in bytes, so that they would be cut wrongly.",
                "Read the request as plain text, or in a code page with one byte for each character.",
            )
        return grid
