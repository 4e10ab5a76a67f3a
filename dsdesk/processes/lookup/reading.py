"""Reads a transfer's source, and converts its rows into records."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from dsdesk.connectors.control import Control
from dsdesk.connectors.lookup.spool import Repeats, scratch_file
from dsdesk.connectors.sql.backends import database_for
from dsdesk.connectors.sql.database import Use
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.tabular.batches import Batch
from dsdesk.engine.process import Params, Preview
from dsdesk.model.errors import DeskError
from dsdesk.model.lookup_records import Chunk
from dsdesk.model.records import encoded
from dsdesk.model.wording import counted
from dsdesk.processes.lookup import definition as defined
from dsdesk.processes.lookup.plan import layout_for

PREVIEWED = 10


class Source:
    def __init__(self, params: Params, login: Login, control: Control, folder: Path) -> None:
        self.rows = 0
        self._params, self._control, self._folder = params, control, folder
        self._layout = layout_for(params)
        self._database = database_for(login, control)

    def chunks(self, enough: int | None = None) -> Generator[Chunk]:
        """Nothing is to be used before the last one has come without an error."""
        query, database, count = self._params[defined.SELECT.name], self._database, 0
        with scratch_file(self._folder) as file, database.opened(Use.READ):
            self._control.log(f"Query on {database.label}:\n{query}")
            self._control.progress(f"Waiting for the first rows from {database.label}")
            names, batches = database.select(query, self._params[defined.PARAMETERS.name])
            groups = Repeats(file)
            for chunk in self._layout.chunks(names, map(self._counted, batches)):
                groups.add(chunk.groups, chunk.first_rows)
                yield chunk
                if enough and (count := count + len(chunk.records)) >= enough:
                    break
            if split := min(groups.found(), default=None):
                fields = ", ".join(self._params[defined.GROUP_BY.name].splitlines())
                raise DeskError(
                    f"Rows {split[0]:,} and {split[1]:,} are of one localization group, "
                    "and others lie between them.",
                    f"Sort the query by the group's fields: ORDER BY {fields}.",
                )

    def _counted(self, batch: Batch) -> list[Sequence[Any]]:
        self.rows += len(batch.columns[0])
        self._control.progress(f"Read {counted(self.rows, 'row')}")
        return batch.columns


def preview(params: Params, login: Login, control: Control, folder: Path) -> Preview:
    chunks = Source(params, login, control, folder).chunks(PREVIEWED + 1)
    records = [record for chunk in chunks for record in chunk.records]
    if len(records) > PREVIEWED:
        caption = f"The first {PREVIEWED} records."
    else:
        caption = f"The query gives {counted(len(records), 'record')}."
    return Preview(f"{caption} Nothing was sent.", msgspec.json.format(encoded(records[:PREVIEWED])).decode())
