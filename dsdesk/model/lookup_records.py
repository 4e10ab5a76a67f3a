"""The records of a lookup data source: mapped fields, a key, and texts gathered by language."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dsdesk.model.composite import parts_of
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.field_mapping import Column, Field, Mapper, Path, Record, Shape
from dsdesk.model.macros.values import shown
from dsdesk.model.records import encoded

KEY = "Key"
TAG_PARTS = ("Source", "Target")


class Localize(NamedTuple):
    """The numbers are positions among the fields."""

    group_by: tuple[int, ...]
    language: int
    text: int
    path: Path
    tags: Mapping[str, str]


class Chunk(NamedTuple):
    records: list[Record]
    # For each record, if there is a key field.
    keys: Column = ()
    # For each record, if it is localized: what its rows have in common, and the number of the first.
    groups: Column = ()
    first_rows: Sequence[int] = ()


def tags_in(lines: Iterable[str]) -> dict[str, str]:
    """Each line is such as "E, en-US". Letter case counts, since SAP has both a and A."""
    tags: dict[str, str] = {}
    for line in lines:
        try:
            source, target = parts_of(line, TAG_PARTS).values()
        except ValueError:
            source = target = ""
        if not source or not target:
            raise InvalidInput(f"{line[:60]!r} is not a pair of languages.", "Write it as E, en-US.")
        if tags.setdefault(source, target) != target:
            raise InvalidInput(f"The language {source[:40]} is mapped twice.")
    return tags


class Layout:
    def __init__(self, fields: Sequence[Field], key: int | None, localize: Localize | None) -> None:
        """Raises InvalidInput if two properties collide."""
        self.fields, self.localize = fields, localize
        self._key = key
        self._varying = {localize.language, localize.text} if localize else set()
        places = [(each.path, place) for place, each in enumerate(fields) if place not in self._varying]
        if key is not None and ((KEY,), key) not in places:
            places.insert(0, ((KEY,), key))
        self._shape = Shape([*places, (localize.path, len(fields))] if localize else places)

    def chunks(self, names: Sequence[str], batches: Iterable[Sequence[Column]]) -> Iterator[Chunk]:
        """`batches` are held by column. That no group comes twice is left to the caller to check."""
        mapper = Mapper(self.fields, names)
        mapped = _mapped(mapper, batches)
        if not self.localize:
            yield from map(self._chunk, mapped)
            return
        made_up = filter(mapper.is_made_up, range(len(self.fields)))
        for groups in _gathered(self.fields, self.localize, {*self._varying, *made_up}, mapped):
            columns = list(zip(*((*each.row, each.pairs) for each in groups), strict=True))
            yield self._chunk(columns)._replace(
                groups=[each.key for each in groups], first_rows=[each.number for each in groups]
            )

    def _chunk(self, columns: Sequence[Column]) -> Chunk:
        return Chunk(self._shape.records(columns), () if self._key is None else columns[self._key])


def _mapped(mapper: Mapper, batches: Iterable[Sequence[Column]]) -> Iterator[list[Column]]:
    done = 0
    for columns in batches:
        yield mapper.values(columns, done + 1)
        done += len(columns[0])


class _Group(NamedTuple):
    key: list[Any]
    row: Sequence[Any]
    number: int
    texts: dict[bytes, Record]

    @property
    def pairs(self) -> list[Record]:
        return list(self.texts.values())


def _gathered(
    fields: Sequence[Field], localize: Localize, may_differ: set[int], batches: Iterable[Sequence[Column]]
) -> Iterator[list[_Group]]:
    fixed = [place for place in range(len(fields)) if place not in may_differ]
    groups, number = list[_Group](), 0
    for columns in batches:
        for row in zip(*columns, strict=True):
            number += 1
            key = [row[place] for place in localize.group_by]
            if not groups or groups[-1].key != key:
                groups.append(_Group(key, row, number, {}))
            elif differing := [place for place in fixed if row[place] != groups[-1].row[place]]:
                raise DeskError(
                    f"Rows {groups[-1].number:,} and {number:,} are of one group, "
                    f"and differ in {fields[differing[0]].label}.",
                    "Only the text may vary by language. Group by that field too, or leave it out.",
                )
            _add_text(groups[-1], localize, row[localize.language], row[localize.text], number)
        # The last group may go on in the next batch.
        if groups[:-1]:
            yield groups[:-1]
        groups = groups[-1:]
    if groups:
        yield groups


def _add_text(group: _Group, localize: Localize, language: Any, text: Any, number: int) -> None:
    if language is None:
        # An outer join gives such a row for a record that has no text.
        if text is None:
            return
        raise DeskError(f"Row {number:,} has a text without a language.")
    tag = localize.tags.get(str(language).strip(), language)
    if group.texts.setdefault(encoded(tag), {KEY: tag, "Value": text})["Value"] != text:
        raise DeskError(
            f"Row {number:,} gives its group a second text in the language {shown(tag)}.",
            "Group by every field that tells records apart.",
        )
