"""Reads the tasks of an ended run from SAP: one request for the chain, and one for each nested chain."""

import asyncio

from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.connectors.datasphere.logs import Log, LogHeader
from dsdesk.model.errors import Refused
from dsdesk.model.run import State, Task
from dsdesk.processes.chain_tree import MAX_DEPTH, ROOT, in_order, task_of, with_attempts


async def read_tasks(api: Datasphere, space: str, log_id: str) -> tuple[Task, ...]:
    """Empty where SAP no longer has the log."""
    try:
        tasks = await _below(api, Task(ROOT, "", State.UNKNOWN, "", depth=-1, log_id=log_id), space, set())
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return ()
    return with_attempts(tasks)


async def _below(api: Datasphere, chain: Task, space: str, seen: set[str | None]) -> list[Task]:
    seen.add(chain.log_id)
    log = await api.log(space, chain.log_id or "")
    tasks = []
    for task, header in await asyncio.to_thread(_children, chain, log):
        tasks.append(task)
        if task.is_group and task.log_id and task.log_id not in seen and task.depth < MAX_DEPTH:
            try:
                tasks += await _below(api, task, header.space_id or log.space_of(task.name) or space, seen)
            except Refused:
                # Without a role in its space, a nested chain counts as one task.
                continue
    return tasks


def _children(chain: Task, log: Log) -> list[tuple[Task, LogHeader]]:
    return [(task_of(chain, header, n), header) for n, header in enumerate(in_order(log.children or []))]
