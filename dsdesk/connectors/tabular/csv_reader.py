"""Reads CSV as people save it, in flat memory: any usual separator, title rows and blank rows."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from dsdesk.connectors.tabular.batches import Batch, by_column, cells_of, rows_per_batch
from dsdesk.connectors.tabular.columns import folded
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted, some_of

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
MAX_LINE_LENGTH = 2**24
# The header is looked for within so many lines.
HEAD_LINES = 100

# With more rows alive at once, the garbage collector takes longer than the parsing.
_ROWS_AT_A_TIME = 200
_LINE_BREAK = re.compile(r"\r\n?|\n")

csv.field_size_limit(MAX_LINE_LENGTH)


class _Layout(NamedTuple):
    rank: tuple[int, ...]
    separator: str
    header: list[str]
    # The lines before the header, and those up to its end.
    title_lines: int
    skipped_lines: int


class CsvReader:
    """Every fault is a DeskError that names the line."""

    def __init__(
        self,
        chunks: Iterable[bytes],
        *,
        encoding: str = "utf-8",
        separator: str = "",
        has_header: bool = True,
        expected: Sequence[str] = (),
    ) -> None:
        """The `expected` columns tell the header from title rows, and stand in if there is none."""
        self._lines = itertools.chain.from_iterable(_pieces(chunks, encoding))
        self._head = list(itertools.islice(self._lines, HEAD_LINES))
        if not any(map(str.strip, self._head)):
            raise DeskError("The file is empty.")
        self._head[0] = self._head[0].removeprefix("\ufeff")
        if hint := re.fullmatch(r'"?sep=(.)"?\s*', self._head[0], re.IGNORECASE):
            separator, self._head[0] = separator or hint[1], "\n"
        layouts = (
            _layout(self._head, each, has_header, expected) for each in separator or SEPARATORS.values()
        )
        layout = max(layouts, key=lambda each: each.rank)
        self.separator = layout.separator
        self.title_lines = sum(bool(line.strip()) for line in self._head[: layout.title_lines])
        self._header, self._skipped = layout.header, layout.skipped_lines
        self._is_padded = bool(layout.header[1:]) and all(
            each[:1] == " " for each in layout.header[1:] if each
        )
        self._has_header = has_header
        if not has_header and expected and list(map(folded, layout.header)) == list(map(folded, expected)):
            raise DeskError("The file begins with the names of its columns.", "Set Header line to yes.")
        numbered = [f"column{place}" for place in range(1, len(layout.header) + 1)]
        names = (
            [name.strip().strip('"') for name in layout.header] if has_header else list(expected) or numbered
        )
        # Spreadsheets save empty columns beside the table.
        self._used = [place for place, name in enumerate(names) if name]
        self.names = [names[place] for place in self._used]
        self._width = len(names)
        if not self.names:
            raise DeskError("The file has only empty fields.")

    def batches(self) -> Iterator[Batch]:
        """Its columns are those of `names`, and all its values are text."""
        cells: list[str] = []
        lines: list[int] = []
        for rows, numbers in self._portions():
            if not self._are_regular(rows):
                rows, numbers = self._sifted(rows, numbers)
            cells += cells_of(rows)
            lines += numbers
            if len(lines) >= rows_per_batch(len(self.names)):
                yield Batch(by_column(cells, len(self.names)), partial(_place, lines))
                cells, lines = [], []
        if lines:
            yield Batch(by_column(cells, len(self.names)), partial(_place, lines))

    def _portions(self) -> Iterator[tuple[list[list[str]], Sequence[int]]]:
        """Rows, with the line on which each begins."""
        lines = itertools.chain(self._head[self._skipped :], self._lines)
        reader = csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=self._is_padded)
        while True:
            rows: list[list[str]] = []
            first = self._skipped + reader.line_num + 1
            try:
                rows.extend(itertools.islice(reader, _ROWS_AT_A_TIME))
            except csv.Error as error:
                is_long = "limit" in str(error)
                problem = "a field is too long" if is_long else "a quote is not closed, or text follows it"
                place = _place(_line_numbers(rows, first), -1)
                raise DeskError(f"{place}: {problem}.", "Within quotes, write a quote twice.") from None
            if not rows:
                return
            numbers = range(first, self._skipped + reader.line_num + 1)
            yield rows, numbers if len(numbers) == len(rows) else _line_numbers(rows, first)[:-1]

    def _are_regular(self, rows: list[list[str]]) -> bool:
        if len(self._used) != self._width or set(map(len, rows)) != {self._width}:
            return False
        firsts = list(map(itemgetter(0), rows))
        has_blank = not all(map(str.strip, firsts)) and any(map(_is_blank, rows))
        return not has_blank and self._header[0] not in firsts

    def _sifted(self, rows: list[list[str]], numbers: Sequence[int]) -> tuple[list[list[str]], list[int]]:
        kept, lines, used = [], [], set(self._used)
        nameless = [place for place in range(self._width) if place not in used]
        for row, line in zip(rows, numbers, strict=True):
            # Files that were joined together repeat their header.
            if _is_blank(row) or (self._has_header and row == self._header):
                continue
            if len(row) <= self._used[-1] or not _is_blank(row[self._width :]):
                raise DeskError(
                    f"Line {line:,} has {counted(len(row), 'field')} instead of {self._width}: "
                    f"{self.separator.join(row)[:80]!r}.",
                    f"The columns are {some_of(self.names, 10)}. "
                    "A value that holds the separator needs quotes.",
                )
            if not _is_blank([row[place] for place in nameless if place < len(row)]):
                raise DeskError(f"Line {line:,} has a value in a column that has no name.")
            kept.append([row[place] for place in self._used])
            lines.append(line)
        return kept, lines


def _is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def _place(lines: Sequence[int], index: int) -> str:
    return f"Line {lines[index]:,}"


def _line_numbers(rows: list[list[str]], first: int) -> list[int]:
    """Of each row, and of what follows them."""
    heights = (1 + len(_LINE_BREAK.findall(",".join(row))) for row in rows)
    return list(itertools.accumulate(heights, initial=first))


def _layout(head: list[str], separator: str, has_header: bool, expected: Sequence[str]) -> _Layout:
    """Where the header is if this is the separator, and how well that fits."""
    reader = csv.reader(head, delimiter=separator)
    ends = [(row, reader.line_num) for row in reader]
    starts = [0, *(end for _row, end in ends)]
    rows = [(row, start, end) for (row, end), start in zip(ends, starts, strict=False) if not _is_blank(row)]
    if not rows:
        return _Layout((-1,), separator, [""], 0, 0)
    widths = Counter(len(row) for row, _start, _end in rows)
    width = max(widths, key=lambda each: (widths[each], each))
    evenness = (widths[width] if width > 1 else 0, width)
    if not has_header:
        return _Layout((width == len(expected), *evenness), separator, rows[0][0], 0, 0)
    known = set(map(folded, expected))

    def likeness(row: list[str]) -> tuple[int, int]:
        names = {folded(cell[:200]).strip('"') for cell in row} - {""}
        # Without names to go by, it is the first row that is as wide as most and more than a title.
        return len(names & known), len(row) == width and len(names) > min(width - 1, max(1, width // 2))

    header, start, end = max(rows, key=lambda each: likeness(each[0]))
    return _Layout((likeness(header)[0], *evenness), separator, header, start, end)


def _pieces(chunks: Iterable[bytes], encoding: str) -> Iterator[Iterable[str]]:
    """The lines, some at a time."""
    rest, lines = "", 0
    try:
        # Unlike a look-up in `codecs`, this refuses codecs that do not make text.
        "".encode(encoding)
        for text in codecs.iterdecode(chunks, encoding):
            rest += text
            # A carriage return at the very end may be half of a line break.
            if cut := max(rest.rfind("\n"), rest.rfind("\r", 0, -1)) + 1:
                # Files that were joined together each begin with a byte-order mark.
                piece, rest = rest[:cut].replace("\n\ufeff", "\n"), rest[cut:]
                piece = piece.removeprefix("\ufeff")
                count, split = piece.count("\n"), piece.splitlines(keepends=True)
                lines += count or piece.count("\r")
                # It is faster, but it also splits at characters that end no line in CSV.
                yield split if len(split) == count else io.StringIO(piece, newline="")
            elif len(rest) > MAX_LINE_LENGTH:
                raise DeskError(f"Line {lines + 1:,} is longer than {MAX_LINE_LENGTH:,} characters.")
    except LookupError:
        raise DeskError(
            f"There is no encoding {encoding[:40]!r}.", "Name one such as utf-8 or cp1252."
        ) from None
    except UnicodeError as error:
        line = (
            lines
            + 1
            + (error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0)
        )
        raise DeskError(
            f"Line {line:,} is not {encoding} text.", "Name the file's encoding, such as cp1252 or utf-16."
        ) from None
    yield io.StringIO(rest, newline="")
