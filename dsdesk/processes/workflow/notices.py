"""What an operator should know about a workflow's run, beyond its status."""

from dsdesk.diagram import paths
from dsdesk.diagram.workflow.kinds import ALWAYS, label_of, when_of
from dsdesk.model.run import RunStatus
from dsdesk.model.wording import some_of
from dsdesk.processes.workflow.tasks import Tasks


def overtaken(tasks: Tasks) -> str:
    """Names the tasks that went ahead after a failure, before that was put right."""
    diagram = tasks.plan.diagram
    retried = (
        run
        for key, each in list(tasks.attempts.items())
        if (run := tasks.latest(key)) and (len(each) > 1 or run.retried_at)
    )
    for run in retried:
        anyway = (
            link.target for link in diagram.links if link.source == run.node and when_of(link) == ALWAYS
        )
        later = filter(None, map(tasks.latest, paths.reached(anyway, paths.successors(diagram))))
        since = run.retried_at or run.submitted_at
        if early := [label_of(tasks.nodes[each.node]) for each in later if each.submitted_at < since]:
            task = label_of(tasks.nodes[run.node])
            return f"{some_of(early)} ran before {task} was retried, and was not repeated."
    return ""


def waiting_for(status: RunStatus, tasks: Tasks) -> str:
    for run in tasks.live_runs:
        task = f"{label_of(tasks.nodes[run.node])} (run {run.id})"
        if run.needs_reply:
            return f"{task} needs a reply."
        if run.trouble:
            return f"{task}: {run.trouble.cause}"
        if status is RunStatus.CANCELLING:
            return f"Waiting for {task} to end."
    return ""
