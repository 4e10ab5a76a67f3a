"""What a crash leads to under its group's restart policy, and what the operator is told of it."""

import threading
from collections import Counter

from dsdesk.connectors.control import Control
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.plan import Step
from dsdesk.dataflow.taps import preview
from dsdesk.diagram.graph.groups import restarts
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import one_line

MAX_RESTARTS = 3
# It doubles with each restart.
FIRST_PAUSE_SECONDS = 0.5
_MOST_WARNINGS = 10
_PREVIEWED = 200


class Crash(DeskError):
    def __init__(self, instance: Instance, error: DeskError) -> None:
        failure, held = error.failure, in_flight(instance)
        scrubbed = instance.shared.surroundings.scrubbed
        self.instance, self.error, self.said = instance, error, scrubbed(failure.cause)
        details = "\n".join(filter(None, (failure.details, held and f"In flight: {held}")))
        super().__init__(f"{instance.seat.label}: {self.said}", failure.remedy, scrubbed(details))


def in_flight(instance: Instance) -> str:
    held = (each for messages in list(instance.in_flight.values()) for each in messages.items())
    scrubbed = instance.shared.surroundings.scrubbed
    return "; ".join(
        f"{one_line(scrubbed(preview(value, _PREVIEWED)))!r} at port {port}" for port, value in held
    )


class Restarts:
    """For the length of a run."""

    def __init__(self, control: Control) -> None:
        self.control = control
        # By group.
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._lock = threading.Lock()

    def count(self, step: Step) -> int:
        return self.counts[step.group.id] if step.group else 0

    def is_used_up(self, step: Step) -> bool:
        return self.count(step) >= MAX_RESTARTS

    def pause(self, step: Step) -> float:
        return FIRST_PAUSE_SECONDS * 2.0 ** (self.count(step) - 1)

    def grant(self, crash: Crash) -> bool:
        step = crash.instance.step
        with self._lock:
            if not step.group or not restarts(step.group) or self.is_used_up(step):
                return False
            self.counts[step.group.id] += 1
        self.control.log(f"Status dead. {crash.failure.cause}\n{crash.failure.details}", "ERROR")
        self.control.log(f"Status pending: restart {self.count(step)} of at most {MAX_RESTARTS}.", "WARNING")
        return True

    def note_running(self, subject: str) -> None:
        self.control.log(f"Status running: {subject} has restarted.")

    def report_lost(self, instance: Instance) -> None:
        held = in_flight(instance)
        self.warn(
            f"{instance.seat.label} was restarted"
            + (f", and lost what was in flight: {held}." if held else ".")
        )

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.control.log(text, "WARNING")
            if len(self.warnings) < _MOST_WARNINGS:
                self.warnings.append(text)
