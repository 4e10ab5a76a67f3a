"""Finds a phrase in UTF-8 bytes, ignoring case, without decoding them."""

import re
from bisect import bisect_right
from functools import reduce
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 19
# Checking single places is slower per place than checking all, so it waits until few are left.
_SPARSE_SHARE = 64


class Matches:
    """Keeps a count for each block and not every place, since one letter can match millions of times."""

    def __init__(self, content: bytes = b"", phrase: str = "") -> None:
        self.phrase = phrase
        self._data = np.frombuffer(content, np.uint8)
        self._letters = [_spellings(letter) for letter in phrase]
        self._size = sum(len(spellings[0]) for spellings in self._letters)
        self._pattern = re.compile(re.escape(phrase), re.IGNORECASE)
        blocks = len(content) // _BLOCK + 1 if phrase else 0
        self._before_block = [0, *accumulate(len(self._find(block)) for block in range(blocks))]
        self.count = self._before_block[-1]

    def offset(self, index: int) -> int:
        block = bisect_right(self._before_block, index) - 1
        return block * _BLOCK + int(self._find(block)[index - self._before_block[block]])

    def count_before(self, offset: int) -> int:
        """Also the index of the first match from `offset` on."""
        block, into_block = divmod(offset, _BLOCK)
        if block >= len(self._before_block) - 1:
            return self.count
        return self._before_block[block] + int(np.searchsorted(self._find(block), into_block))

    def spans(self, line: str) -> list[tuple[int, int]]:
        """The columns to highlight in a decoded line."""
        return [match.span() for match in self._pattern.finditer(line)] if self.count else []

    def _find(self, block: int) -> NDArray[np.intp]:
        data = self._data[block * _BLOCK : (block + 1) * _BLOCK + self._size - 1]
        room = max(0, len(data) - self._size + 1)
        possible = np.ones(room, np.bool_)
        letters, shift = iter(self._letters), 0
        for spellings in letters:
            possible &= _spells(spellings, [data[shift + at :][:room] for at in range(len(spellings[0]))])
            shift += len(spellings[0])
            if np.count_nonzero(possible) * _SPARSE_SHARE <= room:
                break
        places = np.flatnonzero(possible)
        for spellings in letters:
            if not places.size:
                break
            columns = [data[shift + at :].take(places) for at in range(len(spellings[0]))]
            places = places[_spells(spellings, columns)]
            shift += len(spellings[0])
        return places


def _spellings(letter: str) -> list[bytes]:
    """A letter in each case that takes as many bytes, which leaves out only oddities such as capital ß."""
    typed = letter.encode(errors="replace")
    cases = {
        case.encode(errors="replace")
        for case in (letter.lower(), letter.upper(), letter.casefold())
        if len(case) == 1
    }
    return [typed, *(case for case in cases - {typed} if len(case) == len(typed))]


def _spells(spellings: list[bytes], columns: list[NDArray[np.uint8]]) -> NDArray[np.bool_]:
    """Where the columns, one for each byte of a letter, hold one of its spellings."""
    each = (
        reduce(np.logical_and, (column == byte for column, byte in zip(columns, spelling, strict=True)))
        for spelling in spellings
    )
    found: NDArray[np.bool_] = reduce(np.logical_or, each)
    return found
