"""The job kind that runs a workflow, as forms and commands see it."""

from msgspec import structs

from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.message import KILL, RETRY, RETRY_AFRESH, Choice
from dsdesk.processes.workflow.catalogue import WORKFLOW_NAME

DEFINITION = ProcessDefinition(
    key=WORKFLOW,
    name="RunWorkflow",
    label="Workflow",
    description="Run a workflow.",
    category="Control",
    icon="mdi6.sitemap-outline",
    inputs=(
        WORKFLOW_NAME,
        structs.replace(PARAMETERS, help="Values for the workflow's parameters.", option="input"),
    ),
    outputs=(
        Parameter(
            name="taskSummary",
            label="Task Summary",
            help="Each task, with its status, start and end.",
            kind=Kind.TABLE,
        ),
    ),
    named_by=WORKFLOW,
    log_file="Workflow.log",
    made_of="tasks",
    actions=(
        Choice(
            KILL,
            "Kill",
            "Starts no further task, and kills those that run: a chain is cancelled, and a flow is "
            "terminated, which loses its delta position.",
            destructive=True,
        ),
        Choice(RETRY, "Retry", "Resumes at the failure. Finished tasks are not repeated, in a chain either."),
        Choice(
            RETRY_AFRESH,
            "Retry afresh",
            "Like Retry, but a failed chain starts from its beginning, which repeats its finished tasks.",
            destructive=True,
        ),
    ),
)
