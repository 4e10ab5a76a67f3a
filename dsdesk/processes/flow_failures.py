"""Which failed objects of a flow the operator is asked about, and the message that asks."""

import re
from datetime import datetime

from msgspec import Struct, structs

from dsdesk.connectors.datasphere.flow_status import FlowStatus
from dsdesk.connectors.datasphere.logs import Log, moment
from dsdesk.model.message import Choice, Question
from dsdesk.model.run import Item, State
from dsdesk.model.wording import counted, plain

RESTART, COMPLETE, ERROR, TERMINATE = "restart", "complete", "error", "terminate"

# How long SAP may go on showing an object's old failure after its restart.
_STALE_FAILURE_SECONDS = 20


class Restart(Struct):
    at: datetime
    cause: str
    since: datetime | None


class Failures(Struct):
    """The failures that the operator has dealt with."""

    restarted: dict[str, Restart] = {}
    # Seen in a message and left unticked.
    held_back: list[str] = []

    def unanswered(self, objects: tuple[Item, ...], now: datetime) -> list[Item]:
        """The failures to ask about. A recovered object is forgotten, so its next failure is new."""
        recovered = {item.name for item in objects if item.state not in (State.FAILED, State.UNKNOWN)}
        self.held_back = [name for name in self.held_back if name not in recovered]
        for item in objects:
            restart = self.restarted.get(item.name)
            if restart and (item.name in recovered or _has_failed_again(item, restart, now)):
                del self.restarted[item.name]
        answered = {*self.held_back, *self.restarted}
        return [item for item in objects if item.state is State.FAILED and item.name not in answered]


def _has_failed_again(item: Item, restart: Restart, now: datetime) -> bool:
    changed = item.state is State.FAILED and (item.cause, item.since) != (restart.cause, restart.since)
    return changed or (now - restart.at).total_seconds() >= _STALE_FAILURE_SECONDS


def explained(status: FlowStatus, log: Log, earlier: tuple[Item, ...], now: datetime) -> tuple[Item, ...]:
    """The objects, each failed one with a cause and a time even where the status has none."""
    failed_since = {item.name: item.since for item in earlier if item.state is State.FAILED}
    errors = {
        word.rstrip("."): message
        for message in (log.messages or () if status.having(State.FAILED) else ())
        if message.is_error
        for word in re.findall(r"[\w./$-]+", message.text or "")
    }

    def explain(item: Item) -> Item:
        message = errors.get(item.name)
        return structs.replace(
            item,
            cause=item.cause or plain(message.text or "" if message else "SAP gives no reason"),
            since=item.since or (message and moment(message.timestamp)) or failed_since.get(item.name) or now,
        )

    return tuple(explain(item) if item.state is State.FAILED else item for item in status.objects)


def question(flow: str, failed: list[Item], status: FlowStatus) -> Question:
    healthy = len(status.having(State.WAITING, State.RUNNING, State.COMPLETED))
    summary = f"the flow is {'paused' if status.state is State.PAUSED else 'still running'}"
    if failed:
        summary += f"; {counted(healthy, 'object')} {'is' if healthy == 1 else 'are'} healthy"
    else:
        summary += "; SAP does not say in a readable way which objects failed"
    everything = f"all {len(status.objects):,} objects" if len(status.objects) > 1 else "the flow"
    return Question(
        key="failed-replications",
        title=f"{counted(len(failed), 'replication') if failed else 'Replications'} failed in {flow}",
        summary=summary,
        replies=(
            Choice(
                RESTART,
                "Restart Failed Replications",
                "Reloads the ticked objects from the beginning. The job keeps running.",
                picks="some",
            ),
            Choice(COMPLETE, "Complete Job", "Marks the job Completed. The flow is left as it is."),
            Choice(ERROR, "Finish Job in Error", "Marks the job Error. The flow is left as it is."),
            Choice(
                TERMINATE,
                "Terminate Replication Flow",
                f"Stops {everything} and marks the job Error. "
                "The delta position is lost: the next run loads everything.",
                destructive=True,
                stops_remote=True,
            ),
        ),
        items=tuple(Item(item.name, item.state, item.status, item.cause, item.since) for item in failed),
        headings=("Restart", "Object", "Cause", "Since"),
    )
