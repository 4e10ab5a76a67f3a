"""What a run has given, as labelled lines for either front end."""

from dsdesk.desk.facts import Facts
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.definition import Kind
from dsdesk.model.run import Run, RunDetail


def outputs_of(run: Run, detail: RunDetail) -> Facts:
    """Apart from those that the headline and the table of tasks show."""
    return [
        (each.label, str(value))
        for each in DEFINITIONS[run.kind].outputs
        if each.kind is not Kind.TABLE
        and each.name != "logId"
        and (value := detail.outputs.get(each.name)) is not None
    ]
