"""Exports connections and templates in one file, and imports all of such a file or nothing."""

import asyncio
import contextlib
import uuid
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk import setup_file, template_file
from dsdesk.desk.connection_use import check_change, require_idle
from dsdesk.desk.desk import Desk
from dsdesk.desk.setup_plan import Arrival, SetupPlan, setup_plan
from dsdesk.desk.template_import import ImportPlan
from dsdesk.desk.templates import OnClash, import_planned
from dsdesk.model import naming
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.errors import Conflict
from dsdesk.model.wording import some_of
from dsdesk.store import connections
from dsdesk.store.database import Transaction

_NOTHING_DONE = "Nothing was imported."


class Choices(Struct, frozen=True, kw_only=True):
    """What the operator has decided. Connections and templates are named by their labels."""

    connections: Mapping[str, OnClash] = {}
    templates: Mapping[str, OnClash] = {}
    mapping: Mapping[str, str] = {}
    # The connections that may read the variable that the file names. The others ask for their secret.
    with_variable: Collection[str] = ()


class Outcome(Struct, frozen=True):
    connections: Counter[str]
    templates: Counter[str]
    need_sign_in: list[str]

    def __str__(self) -> str:
        parts = (("Connections", self.connections), ("Templates", self.templates))
        text = " ".join(
            f"{what}: {', '.join(f'{count:,} {outcome}' for outcome, count in done.items()) or 'none'}."
            for what, done in parts
        )
        return text + (f" Still to sign in to: {some_of(self.need_sign_in)}." if self.need_sign_in else "")


class _TrialIsOver(Exception):
    """Rolls a transaction back."""


async def exported(
    desk: Desk, connection_names: Sequence[str] = (), template_names: Sequence[str] = ()
) -> tuple[bytes, str]:
    """The file, and what it leaves out. Without names, everything; a template brings its connections."""
    known, chosen = await desk.connections.listed(), await desk.templates.listed()
    if connection_names or template_names:
        named = {each.id for each in await desk.templates.find(*template_names)}
        chosen = [each for each in chosen if each.id in named]
        names = {*connection_names, *ImportPlan(chosen, {}, []).connections}
        needed = {naming.find_connection(known, name).id for name in names}
        known = [each for each in known if each.id in needed]
    return await asyncio.to_thread(setup_file.written, known, chosen), template_file.export_warning(chosen)


async def plan_import(desk: Desk, path: Path) -> SetupPlan:
    found = await asyncio.to_thread(setup_file.read, path, desk.settings.today)
    return await desk.parts.database.read(setup_plan, *found)


def takes_variable(arrival: Arrival, decision: OnClash | None) -> bool:
    """Whether the file's variable would come into use. A connection that stays in place keeps its own."""
    if not arrival.variable_question:
        return False
    return arrival.ours is None or decision is OnClash.RENAME or _moves(arrival, decision)


def _moves(arrival: Arrival, decision: OnClash | None) -> bool:
    return decision is OnClash.REPLACE and arrival.leads_elsewhere


async def do_import(desk: Desk, plan: SetupPlan, choices: Choices) -> Outcome:
    def trial(db: Transaction) -> None:
        _write(db, plan, choices)
        raise _TrialIsOver

    moving = [
        each.ours
        for each in plan.arrivals
        if each.ours and _moves(each, choices.connections.get(each.theirs.label))
    ]
    if moving:
        # The keyring cannot roll back, so secrets go only once the rest is known to work.
        with contextlib.suppress(_TrialIsOver):
            await desk.parts.database.write(trial)
        if desk.is_driven_elsewhere:
            raise Conflict(
                f"Another dsdesk is running, and may hold the secret of {moving[0].label} in its memory.",
                f"Quit it first. {_NOTHING_DONE}",
            )
        for old in moving:
            await desk.parts.secrets.forget(old, Secret.CLIENT_SECRET, Secret.PROXY_PASSWORD, Secret.TOKENS)
    return await desk.parts.database.write(_write, plan, choices)


def _write(db: Transaction, plan: SetupPlan, choices: Choices) -> Outcome:
    known = connections.listed(db)
    present = {each.reference.casefold(): each for each in known}
    named = [*known, *(each.theirs for each in plan.arrivals)]
    done, mapping, need_sign_in = Counter[str](), dict(choices.mapping), []
    for arrival in plan.arrivals:
        theirs = arrival.theirs
        if present.get(theirs.reference.casefold()) != arrival.ours:
            raise Conflict(f"{theirs.label} has changed since the file was read.", _NOTHING_DONE)
        outcome, saved, is_fresh = _settle(db, arrival, choices, named)
        done[outcome] += 1
        named.append(saved)
        mapping.setdefault(theirs.reference, saved.reference)
        if is_fresh and (saved.uses_browser or saved.secret_home is SecretHome.KEYRING):
            need_sign_in.append(saved.label)
    unchanged = set(plan.unchanged)
    changing = [each for each in plan.templates.templates if each.label not in unchanged]
    templates = import_planned(
        db, structs.replace(plan.templates, templates=changing), mapping, choices.templates
    )
    return Outcome(done, templates + Counter(unchanged=len(unchanged)), need_sign_in)


def _settle(
    db: Transaction, arrival: Arrival, choices: Choices, named: Sequence[Connection]
) -> tuple[str, Connection, bool]:
    """What was done, the connection as it now is, and whether it begins without a secret."""
    new, ours = arrival.theirs, arrival.ours
    decision = choices.connections.get(new.label)
    if new.secret_home is SecretHome.ENVIRONMENT and new.label not in choices.with_variable:
        new = structs.replace(new, secret_home=SecretHome.KEYRING, secret_env="")
    if ours and not arrival.clashes:
        return "unchanged", ours, False
    if ours and decision is OnClash.SKIP:
        return "skipped", ours, False
    if ours is None or decision is OnClash.RENAME:
        # Secrets are filed by ID, so a new one has none.
        name = naming.free_name(new, named) if ours else new.name
        new = structs.replace(new, id=uuid.uuid4().hex, name=name)
        connections.save(db, new)
        return "renamed" if ours else "added", new, True
    if decision is None:
        raise Conflict(f"There is already a connection named {ours.label}.", _NOTHING_DONE)
    return "replaced", _replace(db, arrival, ours, new), arrival.leads_elsewhere


def _replace(db: Transaction, arrival: Arrival, ours: Connection, new: Connection) -> Connection:
    if not arrival.is_same_kind:
        raise Conflict(
            f"The {ours.kind} connection {ours.label} cannot be replaced by a {new.kind} one.",
            f"Keep yours, or both. {_NOTHING_DONE}",
        )
    new = structs.replace(new, id=ours.id)
    if arrival.leads_elsewhere:
        require_idle(db, ours, "replaced")
        connections.update_standing(
            db, ours.id, signed_in_at=None, consent_until=None, consent_checked_at=None
        )
    else:
        new = structs.replace(new, secret_home=ours.secret_home, secret_env=ours.secret_env)
    check_change(db, ours, new)
    connections.save(db, new)
    return new
