"""The state that chains and flows share: definitions, logs, time and quirks."""

from collections.abc import Callable

from dsdesk.simulator.datasphere.definitions import Chain, Flow, Space
from dsdesk.simulator.datasphere.logs import Log, LogBook
from dsdesk.simulator.datasphere.quirks import Quirks
from dsdesk.simulator.datasphere.refusal import Refusal, conflict, not_found
from dsdesk.simulator.datasphere.timeline import Timeline

SCHEDULER = "Scheduler"


class Estate:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.quirks = Quirks()
        self.timeline = Timeline(clock)
        self.logs = LogBook(self.timeline)
        self.spaces: dict[str, Space] = {}

    def ensure_space(self, name: str) -> Space:
        return self.spaces.setdefault(name, Space(name))

    def deployed_chain(self, space: str, name: str) -> Chain:
        chain = self.spaces[space].chains.get(name) if space in self.spaces else None
        if chain is None or not chain.deployed:
            message = f"Task chain {name} was not found in space {space}, or is not deployed."
            raise Refusal(self.quirks.unknown_chain_status, message, "taskChainNotFound")
        return chain

    def deployed_flow(self, space: str, name: str) -> Flow:
        flow = self.spaces[space].flows.get(name) if space in self.spaces else None
        if flow is None or not flow.deployed:
            raise not_found(f"Replication flow {name} was not found in space {space}, or is not deployed.")
        return flow

    def reject_second_run(self, running: Log, user: str) -> Log:
        """Refuse outright, or hand out a log that has already failed."""
        if self.quirks.already_running == "conflict":
            raise conflict(f"{running.name} is already running.")
        log = self.logs.open(running.space, running.name, running.kind, user)
        log.fail_as_locked()
        return log
