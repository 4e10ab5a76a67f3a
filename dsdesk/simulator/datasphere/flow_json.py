"""A flow's status on the wire. SAP documents none of it, so there are several plausible spellings."""

from collections.abc import Callable
from dataclasses import dataclass

from dsdesk.simulator.datasphere.flows import TRANSFERRING, Replication
from dsdesk.simulator.datasphere.quirks import StatusShape
from dsdesk.simulator.datasphere.timeline import iso_time


@dataclass(frozen=True, slots=True)
class FlowStatus:
    name: str
    state: str
    replications: list[Replication]
    now: int

    @property
    def troubles(self) -> list[str]:
        """The object states that SAP's monitor appends to a working flow's state."""
        states = {each.state for each in self.replications} if self.state in ("RUNNING", "ACTIVE") else set()
        return [state for state in ("FAILED", "PAUSED", "RETRYING") if state in states]

    def last_transfer(self, replication: Replication) -> str | None:
        moment = self.now if replication.state in TRANSFERRING else replication.last_transfer
        return None if moment is None else iso_time(moment)


def _label(state: str) -> str:
    return state.replace("_", " ").title()


def _camel_case(state: str) -> str:
    return state[:1].lower() + _label(state).replace(" ", "")[1:]


def _constants(status: FlowStatus) -> object:
    datasets = []
    for each in status.replications:
        dataset = {
            "source": each.definition.name,
            "target": each.definition.target_name,
            "status": each.state,
        }
        if transferred := status.last_transfer(each):
            # Seen without milliseconds or zone.
            dataset["lastTransferAt"] = transferred.partition(".")[0]
        if each.error:
            dataset["errorMessage"] = each.error
        datasets.append(dataset)
    return {
        "name": status.name,
        "status": status.state,
        "completedInitialLoadCount": sum(each.loaded for each in status.replications),
        "deltaloadCount": sum(each.state == "DELTA_RUNNING" for each in status.replications),
        "datasets": datasets,
    }


def _labels(status: FlowStatus) -> object:
    suffix = ", ".join(f"{_label(trouble)} Objects" for trouble in status.troubles)
    return {
        "state": _label(status.state) + (f" ({suffix})" if suffix else ""),
        "datasets": [
            {
                "source": each.definition.name,
                "targetName": each.definition.target_name,
                "state": _label(each.state),
                "lastTransferAt": status.last_transfer(each),
                "error": each.error,
            }
            for each in status.replications
        ],
    }


def _nested(status: FlowStatus) -> object:
    return {
        "runStatus": "_".join([status.state, *(f"WITH_{trouble}_OBJECTS" for trouble in status.troubles)]),
        "objects": [
            {
                "sourceObject": {"name": each.definition.name},
                "targetObject": {"name": each.definition.target_name},
                "objectStatus": "ERROR" if each.state == "FAILED" else each.state,
                "lastTransferTime": status.last_transfer(each),
                "error": {"message": each.error} if each.error else None,
            }
            for each in status.replications
        ],
    }


def _minimal(status: FlowStatus) -> object:
    return {
        "flowStatus": _camel_case(status.state),
        "datasets": [
            {"source": each.definition.name, "datasetStatus": _camel_case(each.state)}
            for each in status.replications
        ],
    }


def _unreadable(status: FlowStatus) -> object:
    return {"v": 3, "payload": [[index, 7] for index in range(len(status.replications))]}


SHAPES: dict[StatusShape, Callable[[FlowStatus], object]] = {
    "constants": _constants,
    "labels": _labels,
    "nested": _nested,
    "minimal": _minimal,
    "unreadable": _unreadable,
}
