"""Keeps templates. Outside the store, a template names its connection as EXTCONNECTION:<partition>.<name>."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from dsdesk.desk import template_file
from dsdesk.desk.files import write_file
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.model import naming
from dsdesk.model.connection import REFERENCE_PREFIX, Connection
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template, defaults_from
from dsdesk.model.wording import some_of
from dsdesk.store import connections, templates
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names


class OnClash(StrEnum):
    SKIP = "skip"
    REPLACE = "replace"
    RENAME = "rename"


class ImportPlan(Struct, frozen=True):
    """What a file holds, and what must be decided before it can be imported."""

    templates: list[Template]
    unknown_connections: list[str]
    clashes: list[str]

    def connections_named(self, typed: str) -> set[str]:
        """The connections in the file that this name, with or without its partition, stands for."""
        wanted = _unprefixed(typed)
        named = {each.defaults["connection"] for each in self.templates if "connection" in each.defaults}
        if exact := {name for name in named if _unprefixed(name) == wanted}:
            return exact
        found = {name for name in named if _unprefixed(name).partition(".")[2] == wanted}
        if len({*map(_unprefixed, found)}) > 1:
            raise InvalidInput(
                f"The file has several connections named {typed}.", f"Write {' or '.join(sorted(found))}."
            )
        return found


def _unprefixed(connection: str) -> str:
    return connection.strip().casefold().removeprefix(REFERENCE_PREFIX.casefold())


class Templates:
    def __init__(self, parts: Parts, settings: Preferences) -> None:
        self._database = parts.database
        self._settings = settings

    async def listed(self) -> list[Template]:
        return await self._database.read(_listed)

    async def find(self, *names: str) -> list[Template]:
        known = await self.listed()
        return [naming.find(known, name, "template") for name in names]

    async def save(self, draft: Template) -> Template:
        template = draft.cleaned(DEFINITIONS[draft.kind], self._settings.today)

        def write(db: Transaction) -> Template:
            names = Names(db)
            return outward(templates.save(db, _inward(template, names)), names)

        return await self._database.write(write)

    async def remove(self, doomed: Sequence[Template]) -> None:
        await self._database.write(templates.remove, [template.id for template in doomed])

    async def copy_of(self, original: Template) -> Template:
        """A draft with a free name."""
        name = naming.free_name(original, await self.listed())
        return structs.replace(original, id=0, name=name, favourite=False)

    def draft_from(self, submission: Submission) -> Template:
        definition = DEFINITIONS[submission.kind]
        defaults = defaults_from(definition, submission.values)
        name = defaults.get(definition.named_by, "")
        return Template(kind=submission.kind, name=name, defaults=defaults, policy=submission.policy)

    def submissions(self, chosen: Sequence[Template], given: Mapping[str, Any]) -> list[Submission]:
        """`given` fills what is open and overrides defaults, but with several, no space or name."""
        made, shared = [], len(chosen) > 1
        for template in chosen:
            try:
                values = template.completed(
                    DEFINITIONS[template.kind], self._settings.today, given, shared=shared
                )
            except InvalidInput as error:
                raise error.about(template.label if shared else "") from None
            made.append(Submission(template.kind, values, template.label, template.policy))
        for name, value in given.items():
            taken = [submission.values[name] for submission in made if name in submission.values]
            keys = dict(value) if isinstance(value, dict | list | tuple) else {}
            unused = [key for key in keys if not any(key.strip() in pairs for pairs in taken)]
            if value and (unused or not taken):
                raise InvalidInput(f"None of these templates takes {some_of(unused) or name}.", field=name)
            if value and isinstance(value, str) and not any(value in each.values.values() for each in made):
                raise InvalidInput(
                    f"Each of these templates has its own space and name, so none would use {value[:60]!r}.",
                    "To override one, submit that template alone.",
                    field=name,
                )
        return made

    async def export(self, chosen: Sequence[Template], path: Path) -> None:
        await write_file(path, await asyncio.to_thread(template_file.written, chosen))

    async def plan_import(self, path: Path) -> ImportPlan:
        found = await asyncio.to_thread(template_file.read, path, self._settings.today)

        def plan(db: Transaction) -> ImportPlan:
            known = connections.listed(db)
            named = dict.fromkeys(
                each.defaults["connection"] for each in found if "connection" in each.defaults
            )
            clashes = [each.label for each in found if templates.holder_of_name(db, each)]
            return ImportPlan(found, [name for name in named if not _is_known(name, known)], clashes)

        return await self._database.read(plan)

    async def do_import(
        self, plan: ImportPlan, mapping: Mapping[str, str], on_clash: Mapping[str, OnClash]
    ) -> Counter[str]:
        """All or none. `mapping` gives a connection, or "" to leave it open. Counts what was done."""

        def write(db: Transaction) -> Counter[str]:
            names, done = Names(db), Counter[str]()
            present = {each.id: each for each in templates.listed(db)}
            taken = {*map(templates.folded_name, (*present.values(), *plan.templates))}
            for template in plan.templates:
                if (named := template.defaults.get("connection", "")) in mapping:
                    template = _with_connection(template, mapping[named])
                outcome = "added"
                if holder := templates.holder_of_name(db, template):
                    template, outcome = _settled(template, present[holder], on_clash, taken)
                done[outcome] += 1
                if outcome != "skipped":
                    saved = templates.save(db, _inward(template, names))
                    present[saved.id] = saved
                    taken.add(templates.folded_name(saved))
            return done

        return await self._database.write(write)


def export_warning(chosen: Sequence[Template]) -> str:
    """What an export of these templates leaves out, if anything."""
    names = some_of(template_file.withheld(chosen))
    return f"The file leaves {names} open, since it holds no secrets." if names else ""


def import_summary(done: Counter[str]) -> str:
    return (
        "Templates: "
        f"{', '.join(f'{count:,} {outcome}' for outcome, count in done.items()) or 'none in the file'}."
    )


def _settled(
    incoming: Template, holder: Template, on_clash: Mapping[str, OnClash], taken: set[str]
) -> tuple[Template, str]:
    match on_clash.get(incoming.label):
        case OnClash.SKIP:
            return incoming, "skipped"
        case OnClash.REPLACE:
            return structs.replace(incoming, id=holder.id, favourite=holder.favourite), "replaced"
        case OnClash.RENAME:
            name = naming.name_for_copy(
                incoming.name,
                lambda name: templates.folded_name(structs.replace(incoming, name=name)) in taken,
            )
            return structs.replace(incoming, name=name), "renamed"
    raise Conflict(f"There is already a template named {incoming.label}. Nothing was imported.")


def _is_known(name: str, known: list[Connection]) -> bool:
    with contextlib.suppress(InvalidInput):
        return bool(naming.find_connection(known, name))
    return False


def _with_connection(template: Template, connection: str) -> Template:
    others = {name: value for name, value in template.defaults.items() if name != "connection"}
    return structs.replace(template, defaults={"connection": connection} | others if connection else others)


def _inward(template: Template, names: Names) -> Template:
    return structs.replace(
        template, defaults=names.inward(DEFINITIONS[template.kind].inputs, template.defaults)
    )


def outward(template: Template, names: Names) -> Template:
    return structs.replace(
        template, defaults=names.outward(DEFINITIONS[template.kind].inputs, template.defaults)
    )


def _listed(db: Transaction) -> list[Template]:
    names = Names(db)
    return [outward(template, names) for template in names.templates.values()]
