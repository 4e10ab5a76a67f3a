"""Takes the lines of RESULTDATA out of an answer, and joins them into records again."""

import binascii
import itertools
import operator
import re
from collections.abc import Iterable, Sequence
from typing import AnyStr, NamedTuple

from dsdesk.connectors.bw.envelope import Malformed, Message, parsed
from dsdesk.connectors.bw.soap import reply_in
from dsdesk.connectors.transport import Answer

LINE_LENGTH = 250
_PEEK_BYTES = 2**16

# The flag is a character, or in raw lines perhaps a byte in base64.
_GOES_ON = {"X": True, "WA==": True, "": False, "AA==": False, "IA==": False}
_FIRST_LINE = b"<RESULTDATA><item><DATA>"
# What follows each "<" from the end of one line's data to the start of the next line's, apart from the flag.
_TAGS = {1: b"/DATA>", 3: b"/CONTINUATION>", 4: b"/item>", 5: b"item>"}
_FLAGS = {f"CONTINUATION>{text}".encode(): goes_on for text, goes_on in _GOES_ON.items()}
_UTF_8 = re.compile(rb"""<(?!\?)|<\?xml version=.1\.0.(?: encoding=.utf-8.)? ?\?>""", re.IGNORECASE)


class Lines(NamedTuple):
    reply: Message
    # In UTF-8.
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
    first = body.find(_FIRST_LINE) + len(_FIRST_LINE) - len(b"<DATA>")
    last = body.rfind(b"<DATA>")
    if _FIRST_LINE not in body or last <= first or b"<!" in body[:first] or not _UTF_8.match(body):
        return body, [], []
    table = body[first + 1 : last]
    for empty in (b"DATA", b"CONTINUATION"):
        if b"<%s/>" % empty in table[:_PEEK_BYTES]:
            table = table.replace(b"<%s/>" % empty, b"<%s></%s>" % (empty, empty))
    pieces = table.split(b"<")
    count, rest = divmod(len(pieces), 6)
    texts = list(map(bytes.removeprefix, pieces[::6], itertools.repeat(b"DATA>")))
    removed = sum(map(len, pieces[::6])) - sum(map(len, texts))
    counts = {removed // len(b"DATA>"), *(pieces[place::6].count(tag) for place, tag in _TAGS.items())}
    if rest or counts != {count} or set(pieces[2::6]) - _FLAGS.keys():
        return body, [], []
    if b"&" in table or b"\r" in table:
        _unescape(texts)
    return body[:first] + body[last:], texts, list(map(_FLAGS.__getitem__, pieces[2::6]))


def _unescape(texts: list[bytes]) -> None:
    # As numbers, bytes are found several times faster.
    places = [place for place, text in enumerate(texts) if 0x26 in text or 0x0D in text]
    elements = parsed(b"<a><b>%s</b></a>" % b"</b><b>".join(texts[place] for place in places))
    for place, element in zip(places, elements, strict=False):
        texts[place] = (element.text or "").encode()


def _flag(text: str) -> bool:
    if (goes_on := _GOES_ON.get(text.strip())) is None:
        raise Malformed(f"A line has the unknown continuation flag {text[:20]!r}.")
    return goes_on


def bounds_of(goes_on: Sequence[bool]) -> list[int]:
    """Where each record's lines begin, and lastly where they all end."""
    if goes_on and goes_on[-1]:
        raise Malformed("Its last record breaks off.")
    return [0, *itertools.compress(itertools.count(1), map(operator.not_, goes_on))]


def lengths_in(bounds: list[int]) -> list[int]:
    return list(map(operator.sub, bounds[1:], bounds))


def raw_records(texts: list[bytes], lengths: list[int], encoding: str) -> list[str]:
    """The bytes are joined first, since a line may end within a character."""
    try:
        lines = list(map(binascii.a2b_base64, texts))
    except binascii.Error:
        raise Malformed("A line is not base64.") from None
    if set(map(len, lines)) - {LINE_LENGTH}:
        lines = _padded(lines, b"\0")
    return [record.decode(encoding) for record in map(b"".join, _grouped(lines, lengths))]


def plain_records(texts: list[bytes], lengths: list[int]) -> list[str]:
    """XML has dropped each line's trailing blanks, on which the places of later fields depend."""
    lines = list(map(bytes.decode, texts))
    # A character beyond 16 bits begins with one of these bytes, and takes two places in ABAP.
    everything = b"".join(texts)
    if any(byte in everything for byte in range(0xF0, 0xF5)):
        lines = list(map(in_units, lines))
    return list(map("".join, _grouped(_padded(lines, " "), lengths)))


def _grouped(lines: list[AnyStr], lengths: list[int]) -> Iterable[Iterable[AnyStr]]:
    each = iter(lines)
    if len(set(lengths)) == 1:
        return zip(*[each] * lengths[0], strict=True)
    return [list(itertools.islice(each, length)) for length in lengths]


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
