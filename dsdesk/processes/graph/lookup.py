"""The lookup writer: a lookup transfer whose source is what has arrived in a graph."""

import contextlib
import itertools
from collections.abc import Generator
from typing import Any, cast

from dsdesk.connectors.control import Control
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import Message
from dsdesk.dataflow.operators.tables import columns_as
from dsdesk.dataflow.staging import Output, Tables, Turn
from dsdesk.engine.work import Intent, Work
from dsdesk.model.errors import DeskError
from dsdesk.model.lookup_records import Chunk
from dsdesk.model.wording import counted
from dsdesk.processes.lookup import definition as defined
from dsdesk.processes.lookup import plan
from dsdesk.processes.lookup.outcomes import NOTHING_CHANGED, BrokenOff
from dsdesk.processes.lookup.transfer import Transfer
from dsdesk.store.profile import Profile


def write(instance: Instance, profile: Profile) -> None:
    records = instance.shared.stage.output(instance.step.node.id, lambda: _Records(instance, profile))
    for table in instance.tables():
        records.tables.add(table)
        instance.progress(counted(records.tables.rows, "row"))
    instance.send("result", Message(records.tables.rows))


class _Intended:
    """The graph's work, whose own intent covers the transfer."""

    earlier = None

    def __init__(self, control: Control) -> None:
        self._control = control

    def __getattr__(self, name: str) -> Any:
        return getattr(self._control, name)

    def intend(self, _intent: Intent) -> None:
        self._control.check()

    def found_undone(self) -> None:
        """There is no earlier try to find out about."""


class _Records(Output):
    turn = Turn.SERVICE

    def __init__(self, instance: Instance, profile: Profile) -> None:
        self._label, self._profile, self._control = instance.step.label, profile, instance.shared.control
        self._session = instance.shared.surroundings.sessions[instance.settings["connection"]]
        declared = {each.name: instance.settings[each.name] for each in instance.step.operator.config}
        optional = (each for each in defined.LOOKUP_TRANSFER.inputs if each.default or not each.required)
        self._params = {each.name: each.clean(None) for each in optional} | declared
        plan.check_records(self._params)
        self.tables = Tables(instance.shared.stage.scratch())

    def prepare(self, held: contextlib.ExitStack, control: Control) -> None:
        self.rows = self.tables.rows
        self.summary = f"Sent {counted(self.rows, 'row')} to {self._params[defined.DATA_SOURCE.name]}"

    def chunks(self) -> Generator[Chunk]:
        tables = iter(self.tables)
        if first := next(tables, None):
            columns = (
                columns_as(table, first.names) for table in itertools.chain([first], tables) if table.rows
            )
            yield from plan.layout_for(self._params).chunks(list(first.names), columns)

    def commit(self, done: list[str]) -> None:
        work = cast(Work, _Intended(self._control))
        try:
            Transfer(work, self._params, self._profile, self._session, self).run()
        except BrokenOff as error:
            done += [error.effect] if error.effect != NOTHING_CHANGED else []
            raise DeskError(
                f"{self._label}: {error.failure.cause}", error.advice, error.failure.details
            ) from None
        done.append(f"{self.summary}.")
