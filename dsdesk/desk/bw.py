"""Open Hub destinations and InfoSpokes: listing them, and setting a destination's parameters."""

import re
from collections.abc import Sequence

from dsdesk.connectors.bw.chains import Chains
from dsdesk.connectors.bw.hub import PARAMETERS, OpenHub
from dsdesk.connectors.bw.soap import Bw
from dsdesk.desk.desk import Desk
from dsdesk.model.bw import Details, Entry, technical_name
from dsdesk.model.bw_connection import BW
from dsdesk.model.connection import Connection
from dsdesk.model.definition import MAX_PAIRS
from dsdesk.model.errors import Conflict, InvalidInput, Uncertain
from dsdesk.model.wording import some_of

Pairs = Sequence[tuple[str, str]]

_LONGEST_VALUE = 1000


def parameters_in(details: Details) -> list[tuple[str, str]]:
    return [(row.get("NAME", ""), row.get("VALUE", "")) for row in details.tables.get(PARAMETERS, ())]


def cleaned_parameters(pairs: Pairs) -> dict[str, str]:
    if len(pairs) > MAX_PAIRS:
        raise InvalidInput(f"At most {MAX_PAIRS} parameters can be set at once.", field="parameters")
    values: dict[str, str] = {}
    for name, value in ((name.strip(), value.strip()) for name, value in pairs):
        if not re.fullmatch(r"[\w/.-]{1,60}", name):
            remedy = "Use letters, digits and underscores."
            raise InvalidInput(f"A parameter cannot be called {name[:60]!r}.", remedy, field="parameters")
        if not value.isprintable() or len(value) > _LONGEST_VALUE:
            raise InvalidInput(
                f"{name} must be one line of at most {_LONGEST_VALUE:,} characters.", field="parameters"
            )
        if name in values:
            raise InvalidInput(f"{name} is given twice.", field="parameters")
        values[name] = value
    return values


class Destinations:
    def __init__(self, desk: Desk, connection: Connection) -> None:
        if connection.kind != BW.key:
            raise InvalidInput(f"{connection.label} is not a connection to SAP BW.")
        self.connection = connection
        self._client = desk.parts.client

    @property
    def _hub(self) -> OpenHub:
        return OpenHub(Bw(self._client.session(self.connection)))

    async def listed(self, *, spokes: bool = False) -> list[Entry]:
        return await (self._hub.spokes() if spokes else self._hub.destinations())

    async def details(self, name: str, *, spoke: bool = False) -> Details:
        name = technical_name(name, "InfoSpoke" if spoke else "Destination")
        return await (self._hub.spoke(name) if spoke else self._hub.destination(name))

    async def chains(self) -> list[Entry]:
        return await Chains(self._hub.bw).listed()

    async def consequence(self, name: str, pairs: Pairs, *, replace: bool) -> str:
        """What must be confirmed before the parameters are set, if anything."""
        kept, where = cleaned_parameters(pairs), f"{name} in {self.connection.marked_label}"
        present = parameters_in(await self.details(name)) if replace else []
        if lost := [key for key, _value in present if key not in kept]:
            return f"This deletes {some_of(lost, 20)} from {where}."
        return f"This changes {where}." if self.connection.production else ""

    async def set_parameters(self, name: str, pairs: Pairs, *, replace: bool = False) -> Details:
        """The others stay, unless `replace` is set. Returns the destination as BW then has it."""
        name, values = technical_name(name, "Destination"), cleaned_parameters(pairs)
        if not values and not replace:
            raise InvalidInput("Give at least one parameter.", field="parameters")
        try:
            await self._hub.set_parameters(name, values, replace=replace)
            details = await self.details(name)
        except Uncertain as error:
            remedy = f"Look at {name} to see whether they were set."
            raise Uncertain(error.failure.cause, remedy, error.failure.details) from error
        # BW may shorten a value, or keep the old one beside the new.
        stored = [(key.upper(), value) for key, value in parameters_in(details)]
        if unlike := [
            key for key in values if [text for each, text in stored if each == key.upper()] != [values[key]]
        ]:
            raise Conflict(
                f"BW has not stored {some_of(unlike)} as given.", f"Look at the parameters of {name}."
            )
        return details
