"""A workflow's tasks as the timeline, the canvas and the log show them."""

from collections.abc import Iterator

from msgspec import structs

from dsdesk.diagram.workflow.kinds import is_task, label_of
from dsdesk.model.run import Run, State, Task, iso_time
from dsdesk.model.wording import one_line, progress_text, status_word
from dsdesk.processes.workflow.tasks import Tasks


def picture(tasks: Tasks, *, has_ended: bool) -> tuple[tuple[Task, ...], dict[str, State]]:
    """The rows in tree order, and the state of every node, collectors included."""
    states = tasks.walk.outlook()
    if has_ended:
        states = {key: State.SKIPPED if state is State.WAITING else state for key, state in states.items()}
    rows: list[Task] = []
    for node_id, state in states.items():
        node = tasks.nodes[node_id]
        if not is_task(node):
            continue
        attempts = list(tasks.attempts[node_id].values())
        for number, run in enumerate(attempts, 1):
            rows += _rows_of(run, label_of(node), number, number < len(attempts), tasks.inner.get(run.id, ()))
        if not attempts:
            word = "NOT RUN" if state is State.SKIPPED else state.upper()
            kind = tasks.plan.jobs[node_id].kind
            rows.append(Task(f"-{len(rows)}", label_of(node), state, word, node=node_id, kind=kind))
    return tuple(rows), states


def section_of(run: Run) -> str:
    return f"{run.id:012}"


def log_entry(run: Run, label: str) -> str:
    lines = [
        f"{iso_time(run.started_at or run.submitted_at)} INFO {label}: run {run.id}, {run.kind} {run.name}"
    ]
    if run.status.is_final:
        level, said = ("ERROR", run.failure) if run.failure else ("INFO", run.progress.text)
        lines.append(f"{iso_time(run.ended_at)} {level} {label}: {run.status}. {said}".rstrip())
    return "\n".join(lines) + "\n"


def _rows_of(run: Run, label: str, attempt: int, superseded: bool, inner: tuple[Task, ...]) -> Iterator[Task]:
    key = section_of(run)
    yield Task(
        key,
        label,
        run.state,
        status_word(run).upper(),
        node=run.node,
        kind=run.kind,
        is_group=bool(inner),
        attempt=attempt,
        superseded=superseded,
        start=run.started_at or run.submitted_at,
        end=run.ended_at if run.status.is_final else None,
        log_id=run.log_id,
        note=one_line(run.failure.cause if run.failure else progress_text(run)),
        run_id=run.id,
    )
    for task in inner:
        yield structs.replace(
            task,
            key=f"{key}/{task.key}",
            node=f"{run.node}/{task.node}",
            parent=f"{key}/{task.parent}" if task.parent else key,
            depth=task.depth + 1,
            superseded=superseded or task.superseded,
        )
