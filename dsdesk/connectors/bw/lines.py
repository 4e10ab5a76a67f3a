"""Takes the lines of RESULTDATA out of an answer, and joins them into records again."""

import binascii
import itertools
import re
from collections.abc import Iterable
from functools import partial
from typing import AnyStr

import numpy as np
import pybase64

from dsdesk.connectors.bw.envelope import Malformed
from dsdesk.connectors.bw.scanning import GOES_ON, Array, scanned
from dsdesk.connectors.bw.soap import reply_in
from dsdesk.connectors.transport import Answer

LINE_LENGTH = 250


class Lines:
    def __init__(self, answer: Answer, module: str) -> None:
        self._scan = scanned(answer.body)
        self.reply = reply_in(answer, module, self._scan.rest)
        rows = self.reply.table("RESULTDATA")
        if any("DATA" not in row for row in rows):
            raise Malformed("Its lines have no field DATA.")
        self._parsed = [row["DATA"].encode() for row in rows]
        flags = np.array([_flag(row.get("CONTINUATION", "")) for row in rows], bool)
        self._goes_on = np.concatenate([self._scan.goes_on, flags])

    def bounds(self) -> Array:
        """Where each record's lines begin, and lastly where they all end."""
        if self._goes_on[-1:].any():
            raise Malformed("Its last record breaks off.")
        return np.concatenate([[0], np.flatnonzero(~self._goes_on) + 1])

    def texts(self, first: int, stop: int) -> list[bytes]:
        """In UTF-8."""
        found = len(self._scan.starts)
        return (
            self._scan.texts(slice(first, stop)) + self._parsed[max(0, first - found) : max(0, stop - found)]
        )


def _flag(text: str) -> bool:
    if (goes_on := GOES_ON.get(text.strip())) is None:
        raise Malformed(f"A line has the unknown continuation flag {text[:20]!r}.")
    return goes_on


def raw_records(texts: list[bytes], lengths: list[int], encoding: str) -> list[str]:
    """The bytes are joined first, since a line may end within a character."""
    try:
        lines = _decoded(texts)
    except binascii.Error:
        raise Malformed("A line is not base64.") from None
    records = map(b"".join, _grouped(_padded(lines, b"\0"), lengths))
    return list(map(bytes.decode, records, itertools.repeat(encoding)))


def _decoded(texts: list[bytes]) -> list[bytes]:
    decode = partial(pybase64.b64decode, validate=True)
    try:
        return list(map(decode, texts))
    except binascii.Error:
        # XML lets base64 be wrapped.
        return [decode(b"".join(text.split())) for text in texts]


def plain_records(texts: list[bytes], lengths: list[int]) -> list[str]:
    """XML has dropped each line's trailing blanks, on which the places of later fields depend."""
    lines = list(map(bytes.decode, texts))
    # A character beyond 16 bits begins with one of these bytes, and takes two places in ABAP.
    everything = b"".join(texts)
    if any(byte in everything for byte in range(0xF0, 0xF5)):
        lines = list(map(_in_units, lines))
    return list(map("".join, _grouped(_padded(lines, " "), lengths)))


def grid_of(records: list[str], width: int) -> Array:
    """A row of UTF-16 units for each record, filled up with zeros to at least that width."""
    width = max(width, max(map(len, records)))
    text = "".join([record.ljust(width, "\0") for record in records])
    units = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), "<u2")
    if len(units) > len(text):
        return grid_of(list(map(_in_units, records)), width)
    return units.reshape(len(records), width)


def _grouped(lines: list[AnyStr], lengths: list[int]) -> Iterable[Iterable[AnyStr]]:
    each = iter(lines)
    if len(set(lengths)) == 1:
        return zip(*[each] * lengths[0], strict=True)
    return [list(itertools.islice(each, length)) for length in lengths]


def _padded(lines: list[AnyStr], filler: AnyStr) -> list[AnyStr]:
    sizes = set(map(len, lines))
    if sizes == {LINE_LENGTH}:
        return lines
    if max(sizes) > LINE_LENGTH:
        raise Malformed(f"A line is longer than {LINE_LENGTH}.")
    return [line.ljust(LINE_LENGTH, filler) for line in lines]


def _in_units(text: str) -> str:
    """With a character for each unit of UTF-16, which is what ABAP counts."""

    def pair(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", pair, text)
