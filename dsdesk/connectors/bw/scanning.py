"""Finds the lines of RESULTDATA in an answer's bytes. Parsing them as XML would double the cost of decoding.

Every byte that is skipped here is either a line's text or markup that matches a pattern. A table that is
written in any other way is left to the XML parser.
"""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dsdesk.connectors.bw.envelope import parsed

# The flag is a character, or in raw lines perhaps a byte in base64.
GOES_ON = {"X": True, "WA==": True, "": False, "AA==": False, "IA==": False}

_DATA = b"<DATA>"
# A blank in these two stands for any white space.
_TABLE, _BETWEEN_LINES = (
    re.compile(pattern.replace(b" ", rb"[ \t\r\n]{0,40}+"))
    for pattern in (
        b"<RESULTDATA> <item> (?=<DATA/?>)",
        b"(?:</DATA>|<DATA/>) (?:<CONTINUATION/>|<CONTINUATION>([A-Z=]*)</CONTINUATION>) </item> <item> ",
    )
)
_UTF_8 = re.compile(rb"""<(?!\?)|<\?xml version=.1\.0.(?: encoding=.utf-8.)? ?\?>""", re.IGNORECASE)
_MOST_SPELLINGS = 20
# Few enough for the processor's cache.
_SEARCH_BYTES = 2**18

Array = np.ndarray[Any, np.dtype[Any]]


class Scan(NamedTuple):
    body: bytes
    # The answer without the lines that were found. It always keeps the table's last line.
    rest: bytes
    # For each line.
    starts: Array
    ends: Array
    goes_on: Array

    def texts(self, some: slice) -> list[bytes]:
        """In UTF-8."""
        body, starts, ends = self.body, self.starts[some].tolist(), self.ends[some].tolist()
        texts = [body[start:end] for start, end in zip(starts, ends, strict=True)]
        if texts and any(body.find(sign, starts[0], ends[-1]) >= 0 for sign in b"&\r"):
            _unescape(texts)
        return texts


def scanned(body: bytes) -> Scan:
    table, last = _TABLE.search(body), body.rfind(_DATA)
    if table and (first := table.end()) < last and b"<!" not in body[:first] and _UTF_8.match(body):
        codes = np.frombuffer(body, np.uint8, last + len(_DATA))
        starts, ends, nexts = _spans(codes, first)
        if (goes_on := _flags(codes, ends, nexts - ends)) is not None:
            return Scan(body, body[:first] + body[last:], starts, ends, goes_on)
    return Scan(body, body, np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))


def _spans(codes: Array, first: int) -> tuple[Array, Array, Array]:
    """For each line but the last: where its text starts and ends, and where the next line's DATA is."""
    found, initials = [], []
    for start in range(first, len(codes), _SEARCH_BYTES):
        found.append(start + np.flatnonzero(codes[start : start + _SEARCH_BYTES] == ord("<")))
        initials.append(codes[found[-1] + 1])
    tags, lines = np.concatenate(found), np.flatnonzero(np.concatenate(initials) == ord("D"))
    places = tags[lines[:-1]]
    # Any other tag with that initial counts as markup, where only <DATA/> passes.
    has_text = _pieces(codes, places, len(_DATA)) == np.void(_DATA)
    return places + has_text * len(_DATA), tags[lines[:-1] + has_text], tags[lines[1:]]


def _flags(codes: Array, starts: Array, lengths: Array) -> Array | None:
    """From the markup after each line's text, which has so few spellings that each is read only once."""
    goes_on, unread = np.zeros(len(starts), bool), np.arange(len(starts))
    for _ in range(_MOST_SPELLINGS):
        start, length = int(starts[unread[0]]), int(lengths[unread[0]])
        markup = codes[start : start + length].tobytes()
        if (
            not (found := _BETWEEN_LINES.fullmatch(markup))
            or (flag := (found[1] or b"").decode()) not in GOES_ON
        ):
            return None
        is_same = lengths[unread] == length
        is_same[is_same] = _pieces(codes, starts[unread[is_same]], length) == np.void(markup)
        goes_on[unread[is_same]] = GOES_ON[flag]
        if not (unread := unread[~is_same]).size:
            return goes_on
    return None


def _pieces(codes: Array, starts: Array, length: int) -> Array:
    pieces: Array = sliding_window_view(codes, length).view(f"V{length}")[starts, 0]
    return pieces


def _unescape(texts: list[bytes]) -> None:
    # As numbers, bytes are found several times faster.
    places = [place for place, text in enumerate(texts) if 0x26 in text or 0x0D in text]
    elements = parsed(b"<a><b>%s</b></a>" % b"</b><b>".join(texts[place] for place in places))
    for place, element in zip(places, elements, strict=False):
        texts[place] = (element.text or "").encode()
