"""Reads a process chain's steps, and those of the chains within it, as a run's tasks."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec import structs

from dsdesk.connectors.bw.chains import Chains, Step
from dsdesk.model.run import State, Task
from dsdesk.processes.chain_tree import decisive_failures

MAX_DEPTH = 10
_NEVER = datetime.max.replace(tzinfo=UTC)


async def read_steps(
    chains: Chains, chain: str, log_id: str, earlier: Sequence[Task], parent: Task | None = None
) -> list[Task]:
    """In tree order. A chain within that had completed by the `earlier` reading is not read again."""
    attempts: dict[str, dict[object, Step]] = defaultdict(dict)
    for step in await chains.steps(chain, log_id):
        attempts[step.place][step.instance, step.start] = step
    in_order = (sorted(each.values(), key=lambda step: step.start or _NEVER) for each in attempts.values())
    known, tasks = {task.key: task for task in earlier}, []
    for steps in sorted(map(_worth_showing, in_order), key=lambda steps: steps[0].start or _NEVER):
        for attempt, step in enumerate(steps, 1):
            task = _task(step, parent, attempt, superseded=attempt < len(steps))
            tasks.append(task)
            if not (task.is_group and step.instance) or task.superseded or task.depth >= MAX_DEPTH:
                continue
            if task.state is State.COMPLETED and known.get(task.key) == task:
                tasks += [each for each in earlier if each.key.startswith(f"{task.key}/")]
            else:
                tasks += await read_steps(chains, step.variant, step.instance, earlier, task)
    return tasks


def _worth_showing(rows: list[Step]) -> list[Step]:
    """A further row for a step is a further attempt only if the one before it failed."""
    failed = [row for row in rows[:-1] if row.status.state in (State.FAILED, State.CANCELLED)]
    begun = [row for row in rows if row.start and row not in failed]
    return [*failed, (begun or rows)[-1]]


def _task(step: Step, parent: Task | None, attempt: int, *, superseded: bool) -> Task:
    node = f"{parent.key}/{step.place}" if parent else step.place
    return Task(
        key=f"{node}#{attempt}",
        name=step.variant or step.type,
        state=step.status.state,
        status=step.status.word,
        node=node,
        parent=parent.key if parent else None,
        depth=parent.depth + 1 if parent else 0,
        kind=step.type,
        is_group=step.type == "CHAIN",
        attempt=attempt,
        superseded=superseded,
        start=step.start,
        end=step.end if step.status.state.is_final else None,
        log_id=step.instance or None,
    )


def failures_in(tasks: Sequence[Task]) -> list[Task]:
    """In BW, a cancelled step stops its chain and is repeated just as a failed one is."""
    alike = (
        structs.replace(task, state=State.FAILED) if task.state is State.CANCELLED else task for task in tasks
    )
    return decisive_failures(tuple(alike))
