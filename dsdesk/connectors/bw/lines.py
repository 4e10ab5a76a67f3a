"""Takes the lines of RESULTDATA out of an answer, and joins them into records again."""

import binascii
import re
from collections.abc import Sequence
from typing import AnyStr, NamedTuple

from dsdesk.connectors.bw.envelope import Malformed, Message, parsed
from dsdesk.connectors.bw.soap import reply_in
from dsdesk.connectors.transport import Answer

LINE_LENGTH = 250

# The flag is a character, or in raw lines perhaps a byte in base64.
_GOES_ON = {"X": True, "WA==": True, "": False, "AA==": False, "IA==": False}
_FIRST_LINE = re.compile(rb"<RESULTDATA>\s*<item>\s*\Z")
_BETWEEN_LINES = re.compile(
    rb"/DATA>\s*(?:<CONTINUATION>([\w =]*)</CONTINUATION>|<CONTINUATION/>)\s*</item>\s*<item>\s*"
)
_UTF_8 = re.compile(rb"""<(?!\?)|<\?xml version=.1\.0.(?: encoding=.utf-8.)? ?\?>""", re.IGNORECASE)


class Lines(NamedTuple):
    reply: Message
    # As they stand in XML, in UTF-8.
    texts: list[bytes]
    goes_on: list[bool]


def lines_in(answer: Answer, module: str) -> Lines:
    rest, texts, flags = _cut_out(answer.body)
    reply = reply_in(answer, module, rest)
    for row in reply.table("RESULTDATA"):
        if "DATA" not in row:
            raise Malformed("Its lines have no field DATA.")
        texts.append(row["DATA"].encode())
        flags.append(_flag(row.get("CONTINUATION", "")))
    return Lines(reply, texts, flags)


def _cut_out(body: bytes) -> tuple[bytes, list[bytes], list[bool]]:
    """The answer without its plainly written lines, and those lines.

    Making XML elements of them would take longer than all the rest of decoding. Whatever is written in any
    other way, and always the last line, is left to the XML parser.
    """
    head, *pieces = body.split(b"<DATA>")
    if len(pieces) < 2 or b"<!" in head or not _UTF_8.match(head) or not _FIRST_LINE.search(head):
        return body, [], []
    rest = b"<DATA>".join((head, pieces.pop()))
    parts = [piece.partition(b"<") for piece in pieces]
    gaps = [part[2] for part in parts]
    forms = {gap: _BETWEEN_LINES.fullmatch(gap) for gap in set(gaps)}
    flags = {gap: _flag((found[1] or b"").decode()) for gap, found in forms.items() if found}
    if len(flags) < len(forms):
        return body, [], []
    # As numbers, bytes are found several times faster.
    texts = [_unescaped(text) if 0x26 in text or 0x0D in text else text for text, _, _ in parts]
    return rest, texts, list(map(flags.__getitem__, gaps))


def _unescaped(text: bytes) -> bytes:
    return (parsed(b"<DATA>%s</DATA>" % text).text or "").encode()


def _flag(text: str) -> bool:
    if (goes_on := _GOES_ON.get(text.strip())) is None:
        raise Malformed(f"A line has the unknown continuation flag {text[:20]!r}.")
    return goes_on


def spans_of(goes_on: Sequence[bool]) -> list[tuple[int, int]]:
    """Where each record's lines begin and end."""
    if goes_on and goes_on[-1]:
        raise Malformed("Its last record breaks off.")
    ends = [place for place, flag in enumerate(goes_on, 1) if not flag]
    return list(zip([0, *ends], ends, strict=False))


def raw_records(texts: list[bytes], spans: list[tuple[int, int]], encoding: str) -> list[str]:
    """The bytes are joined first, since a line may end within a character."""
    try:
        lines = list(map(binascii.a2b_base64, texts))
    except binascii.Error:
        raise Malformed("A line is not base64.") from None
    if set(map(len, lines)) - {LINE_LENGTH}:
        lines = _padded(lines, b"\0")
    first = spans[0][0]
    return [b"".join(lines[start - first : end - first]).decode(encoding) for start, end in spans]


def plain_records(texts: list[bytes], spans: list[tuple[int, int]]) -> list[str]:
    """XML has dropped each line's trailing blanks, on which the places of later fields depend."""
    lines = list(map(bytes.decode, texts))
    # A character beyond 16 bits begins with one of these bytes, and takes two places in ABAP.
    everything = b"".join(texts)
    if any(byte in everything for byte in range(0xF0, 0xF5)):
        lines = list(map(in_units, lines))
    lines, first = _padded(lines, " "), spans[0][0]
    return ["".join(lines[start - first : end - first]) for start, end in spans]


def _padded(lines: list[AnyStr], filler: AnyStr) -> list[AnyStr]:
    if max(map(len, lines)) > LINE_LENGTH:
        raise Malformed(f"A line is longer than {LINE_LENGTH}.")
    return [line.ljust(LINE_LENGTH, filler) for line in lines]


def in_units(text: str) -> str:
    """With a character for each unit of UTF-16, which is what ABAP counts."""

    def pair(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", pair, text)
