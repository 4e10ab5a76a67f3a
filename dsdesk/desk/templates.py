"""Keeps templates. Outside the store, a template names its connection as EXTCONNECTION:<partition>.<name>."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from msgspec import structs

from dsdesk.desk import template_file
from dsdesk.desk.files import write_file
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.desk.template_import import ImportPlan, mapped, plan_for
from dsdesk.model import naming
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import MAX_NAME_LENGTH, Template, defaults_from
from dsdesk.model.typed import tidy
from dsdesk.model.wording import some_of
from dsdesk.store import templates, uses
from dsdesk.store.database import Transaction
from dsdesk.store.names import TEMPLATES, Names


class OnClash(StrEnum):
    SKIP = "skip"
    REPLACE = "replace"
    RENAME = "rename"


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
        def write(db: Transaction) -> None:
            _require_unused(db, doomed)
            templates.remove(db, [template.id for template in doomed])

        await self._database.write(write)

    async def check_unused(self, doomed: Sequence[Template]) -> None:
        """Raise what `remove` would."""
        await self._database.read(_require_unused, doomed)

    async def copy_of(self, original: Template) -> Template:
        """A draft with a free name."""
        name = naming.free_name(original, await self.listed())
        return structs.replace(original, id=0, name=name, favourite=False)

    def draft_from(self, submission: Submission) -> Template:
        definition = DEFINITIONS[submission.kind]
        defaults = defaults_from(definition, submission.values)
        name = tidy(defaults.get(definition.named_by, ""))[:MAX_NAME_LENGTH]
        return Template(kind=submission.kind, name=name, defaults=defaults, policy=submission.policy)

    def submissions(self, chosen: Sequence[Template], given: Mapping[str, Any]) -> list[Submission]:
        """`given` fills what is open and overrides defaults, but with several, nothing that names the job.

        A key such as "task-chain.space" is for the templates of that kind alone.
        """
        made, shared = [], len(chosen) > 1
        for template in chosen:
            try:
                values = template.completed(
                    DEFINITIONS[template.kind],
                    self._settings.today,
                    for_kind(given, template.kind),
                    shared=shared,
                )
            except InvalidInput as error:
                raise error.about(template.label if shared else "") from None
            made.append(Submission(template.kind, values, template.label, template.policy))
        for name, value in given.items():
            _require_taken(name, value, made)
        return made

    async def export(self, chosen: Sequence[Template], path: Path) -> None:
        await write_file(path, await asyncio.to_thread(template_file.written, chosen))

    async def plan_import(self, path: Path) -> ImportPlan:
        found = await asyncio.to_thread(template_file.read, path, self._settings.today)

        return await self._database.read(plan_for, found)

    async def do_import(
        self, plan: ImportPlan, mapping: Mapping[str, str], on_clash: Mapping[str, OnClash]
    ) -> Counter[str]:
        """All or none."""
        return await self._database.write(import_planned, plan, mapping, on_clash)


def import_planned(
    db: Transaction, plan: ImportPlan, mapping: Mapping[str, str], on_clash: Mapping[str, OnClash]
) -> Counter[str]:
    """`mapping` replaces the file's names; "" leaves one open. Counts what was done."""
    names, done = Names(db), Counter[str]()
    present = {each.id: each for each in templates.listed(db)}
    taken = {*map(templates.folded_name, (*present.values(), *plan.templates))}
    for incoming in plan.templates:
        template = mapped(incoming, mapping)
        outcome = "added"
        if holder := templates.holder_of_name(db, template):
            template, outcome = settled(template, present[holder], on_clash, taken)
        done[outcome] += 1
        if outcome != "skipped":
            saved = templates.save(db, _inward(template, names))
            present[saved.id] = saved
            taken.add(templates.folded_name(saved))
    return done


def settled(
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


def for_kind(given: Mapping[str, Any], kind: str) -> dict[str, Any]:
    own = {key.removeprefix(f"{kind}."): value for key, value in given.items()}
    return {name: value for name, value in own.items() if "." not in name}


def _require_taken(key: str, value: Any, made: Sequence[Submission]) -> None:
    """A value that no template uses is a mistake, and must not pass in silence."""
    name = key.rpartition(".")[2]
    taken = [each for submission in made for each in submission.values.values()]
    pairs = dict(value) if isinstance(value, dict | list | tuple) else {}
    unused = [
        pair for pair in pairs if not any(isinstance(each, dict) and pair.strip() in each for each in taken)
    ]
    if value and (unused or not any(name in submission.values for submission in made)):
        raise InvalidInput(f"None of these templates takes {some_of(unused) or name}.", field=key)
    if value and isinstance(value, str) and value not in taken:
        raise InvalidInput(
            f"Each of these templates has its own value there, so none would use {value[:60]!r}.",
            "To override one, submit that template alone.",
            field=key,
        )


def _require_unused(db: Transaction, doomed: Sequence[Template]) -> None:
    for template in doomed:
        if users := uses.of_stored(db, DEFINITIONS, TEMPLATES, str(template.id)):
            raise Conflict(
                f"{template.label} cannot be deleted while it is run by {some_of(users, 10)}.",
                "Nothing was deleted.",
            )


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
