"""What a set-up file would change in this profile, and what must be decided first."""

import contextlib

from msgspec import Struct, structs

from dsdesk.desk.template_import import ImportPlan, mapped, plan_for
from dsdesk.desk.templates import outward
from dsdesk.model import naming
from dsdesk.model.connection import Connection, SecretHome, origin_of
from dsdesk.model.connection_kind import Setting
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.store import templates
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names

# Besides numbers, only these have no say in who gets to see a secret.
_HARMLESS = ("name", "production", "client_expires")


class Arrival(Struct, frozen=True):
    """A connection of the file, and the one here that has its name."""

    theirs: Connection
    ours: Connection | None

    @property
    def clashes(self) -> bool:
        return self.leads_elsewhere or bool(self._changed)

    @property
    def is_same_kind(self) -> bool:
        return self.ours is None or self.ours.kind == self.theirs.kind

    @property
    def leads_elsewhere(self) -> bool:
        """Whether our secret, if theirs used it, could go to someone else."""
        return not self.is_same_kind or any(
            each.name not in _HARMLESS and isinstance(each.default, str | bool) for each in self._changed
        )

    @property
    def differences(self) -> list[str]:
        if self.ours is None:
            return []
        if not self.is_same_kind:
            return [f"Kind: {kind_of(self.ours).label} → {kind_of(self.theirs).label}"]
        return [
            f"{each.label}: {_shown(each, self.ours)} → {_shown(each, self.theirs)}" for each in self._changed
        ]

    @property
    def destination(self) -> str:
        """Everyone who would get to see its secret or its token."""
        theirs = self.theirs
        others = (("flows at", theirs.flow_url), ("sign-in at", theirs.token_url), ("through", theirs.proxy))
        return ", ".join([theirs.url, *(f"{how} {origin_of(url)}" for how, url in others if "://" in url)])

    @property
    def variable_question(self) -> str:
        """What allowing its variable means. Nothing, if it names none."""
        theirs = self.theirs
        if theirs.secret_home is not SecretHome.ENVIRONMENT:
            return ""
        return f"{theirs.label} would use the value of {theirs.secret_env} for {self.destination}."

    @property
    def _changed(self) -> list[Setting]:
        ours, fields = self.ours, kind_of(self.theirs).fields
        return [each for each in fields if ours and each.value_in(ours) != each.value_in(self.theirs)]


def _shown(field: Setting, connection: Connection) -> str:
    value = field.value_in(connection)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value or "none" if isinstance(value, str) else f"{value:g}{field.unit}"


class SetupPlan(Struct, frozen=True):
    arrivals: list[Arrival]
    # Its unknown connections are those that neither the file nor the profile has.
    templates: ImportPlan
    # The labels of the templates that are here already, exactly so.
    unchanged: list[str]


def setup_plan(db: Transaction, connections: list[Connection], found: list[Template]) -> SetupPlan:
    names = Names(db)
    ours = {each.reference.casefold(): each for each in names.connections.values()}
    arrivals = [Arrival(each, ours.get(each.reference.casefold())) for each in connections]
    # A name without its partition means the file's own connection, if it has one.
    brought = {}
    for name in set(ImportPlan(found, {}, []).connections):
        with contextlib.suppress(InvalidInput):
            brought[name] = naming.find_connection(connections, name).reference
    found = [mapped(each, brought) for each in found]
    present = {
        templates.folded_name(each): structs.replace(outward(each, names), id=0, favourite=False)
        for each in names.templates.values()
    }
    unchanged = {each.label for each in found if present.get(templates.folded_name(each)) == each}
    plan, references = plan_for(db, found), set(brought.values())
    unknown = {name: parameter for name, parameter in plan.unknown.items() if name not in references}
    clashes = [label for label in plan.clashes if label not in unchanged]
    return SetupPlan(arrivals, ImportPlan(found, unknown, clashes), sorted(unchanged))
