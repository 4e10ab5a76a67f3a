"""Fills in a task's values when it starts, with the outputs of the tasks before it."""

from typing import Any

from dsdesk.diagram.workflow import values
from dsdesk.engine.context import Context
from dsdesk.engine.process import Params
from dsdesk.model.definition import ProcessDefinition
from dsdesk.model.submission import BoundJob
from dsdesk.model.wording import one_line
from dsdesk.processes.workflow.tasks import Tasks
from dsdesk.store import runs


async def filled_in(context: Context, tasks: Tasks, job: BoundJob, definition: ProcessDefinition) -> Params:
    parameters, wanted = tasks.plan.parameters(context.run.params), set()

    def fill(outputs: values.Outputs) -> Params:
        return {
            each.name: job.values.get(each.name)
            if each.name in job.bound
            else values.filled_in(each, job.values.get(each.name), tasks.plan.today, parameters, outputs)
            for each in definition.inputs
        }

    def note(label: str, _output: str) -> str:
        wanted.add(label.casefold())
        return "1"

    def give(label: str, output: str) -> str:
        if label.casefold() not in found:
            raise ValueError(f"uses an output of {label}, which has not ended.")
        if (value := found[label.casefold()].get(output)) is None:
            raise ValueError(f"uses the output {output}, which {label} did not give.")
        return str(value)

    fill(note)
    found: dict[str, dict[str, Any]] = {}
    for label in wanted:
        run = tasks.latest(tasks.labelled[label])
        if run and run.status.is_final:
            own = (await context.database.read(runs.detail, run.id)).outputs
            error = one_line(run.failure.cause, 1000) if run.failure else ""
            found[label] = {
                "logId": run.log_id,
                "status": run.status.value,
                "error": error,
                "run": run.id,
            } | own
    return definition.clean(fill(give))
