"""Looks up what a job names, at its submission, and freezes what it will work from."""

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from dsdesk.model.definition import Kind
from dsdesk.model.submission import BoundJob, RemoteJob, Submission
from dsdesk.store.names import Names, naming_inputs

if TYPE_CHECKING:
    from dsdesk.engine.process import Process


class Frozen(Struct, frozen=True):
    document: str = ""
    # The IDs of the connections that the document names.
    uses: tuple[str, ...] = ()


class Binder:
    """Binds one submission, with all the tasks in it."""

    def __init__(
        self,
        names: Names,
        processes: "Mapping[str, Process[Any]]",
        today: date,
        attach: Mapping[RemoteJob, str],
    ) -> None:
        self.names = names
        self.processes = processes
        self.today = today
        # Every job bound so far, and the IDs of those that are being bound, outermost first.
        self.jobs: list[BoundJob] = []
        self.within: list[str] = []
        self._attach = dict(attach)

    def bind(self, submission: Submission) -> BoundJob:
        """The values are taken as they are, since a workflow fills some in only when a task starts."""
        process = self.processes[submission.kind]
        named = [
            each for each in naming_inputs(process.definition.inputs) if submission.values.get(each.name)
        ]
        bound = {each.name: self.names.id_of(each, submission.values[each.name]) for each in named}
        own = self.names.connections.get(bound.get("connection", ""))
        job = BoundJob(
            kind=submission.kind,
            values=submission.values
            | {each.name: self.names.name_of(each, bound[each.name]) for each in named},
            template=submission.template,
            policy=submission.policy.cleaned(),
            bound=bound,
            connection_id=own.id if own else "",
            connection=own.label if own else "",
        )
        frozen = process.freeze(self, job)
        used = dict.fromkeys(
            (*(bound[each.name] for each in named if each.kind is Kind.CONNECTION), *frozen.uses)
        )
        job = structs.replace(
            job,
            also_uses=tuple(key for key in used if key != job.connection_id),
            production=any(self.names.connections[key].production for key in used),
            log_id=self._attach.pop(job.remote_job(process.definition), None),
            document=frozen.document,
        )
        self.jobs.append(job)
        return job
