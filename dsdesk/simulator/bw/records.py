"""Lays rows out as ABAP does, and packs them into lines of 250."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any

ENCODINGS = {
    "4110": "utf-8",
    "4103": "utf-16-le",
    "4102": "utf-16-be",
    "1100": "latin-1",
    "1160": "cp1252",
    "1401": "iso8859-2",
    "1500": "iso8859-5",
}
_LINE = 250


@dataclass(frozen=True)
class Field:
    name: str
    # C, N, D, T, P, I or F.
    type: str
    length: int
    decimals: int = 0

    def written(self, value: Any) -> str:
        """Text is taken as it is, so that a test can put anything into any field."""
        if isinstance(value, str):
            text = value
        elif self.type in "DTN":
            text = value.isoformat() if isinstance(value, date | time) else str(value or 0)
            text = text.replace("-", "").replace(":", "").zfill(self.length)
        elif self.type == "F":
            text = f"{value:.16E}".rjust(self.length)
        else:
            text = f"{Decimal(value).copy_abs():.{self.decimals}f}{'-' if value < 0 else ' '}".rjust(
                self.length
            )
        room = self.length - len(text.encode("utf-16-le")) // 2
        if room < 0:
            raise ValueError(f"{text!r} does not fit {self.name}")
        return text + " " * room


TECHNICAL_KEY = (Field("OHREQUID", "N", 10), Field("DATAPAKID", "N", 6), Field("RECORD", "I", 11))


def layout(fields: Sequence[Field]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    offset = 0
    for each in fields:
        numbers = {"OFFSET": f"{offset:06}", "LENGTH": f"{each.length:06}", "DECIMALS": f"{each.decimals:06}"}
        rows.append({"FIELDNAME": each.name, "TYPE": each.type, **numbers})
        offset += each.length
    return rows


def packed(fields: Sequence[Field], row: Sequence[Any], code_page: str | None) -> list[dict[str, str]]:
    """Raw lines in a code page, or without one, lines of text."""
    record = "".join(field.written(value) for field, value in zip(fields, row, strict=True))
    lines = list(_raw(record, code_page) if code_page else _plain(record))
    return [{"DATA": line, "CONTINUATION": "X" * (place < len(lines))} for place, line in enumerate(lines, 1)]


def _raw(record: str, code_page: str) -> Iterator[str]:
    # ABAP writes # for a character that the code page lacks.
    encoding = ENCODINGS[code_page]
    if not encoding.startswith("utf"):
        record = "".join(each if each.encode(encoding, "ignore") else "#" for each in record)
    data = record.encode(encoding)
    for start in range(0, len(data), _LINE):
        yield base64.b64encode(data[start : start + _LINE].ljust(_LINE, b"\0")).decode()


def _plain(record: str) -> Iterator[str]:
    units = record.encode("utf-16-le")
    for start in range(0, len(units), 2 * _LINE):
        yield units[start : start + 2 * _LINE].decode("utf-16-le").rstrip(" ")
