"""What a tenant holds: spaces with scripted task chains and replication flows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

CHAIN_KIND = ("TASK_CHAINS", "RUN_CHAIN")
FLOW_KIND = ("REPLICATION_FLOWS", "EXECUTE")


@dataclass(frozen=True, slots=True)
class Task:
    """One step of a chain. A nested chain takes its duration and outcome from its own tasks."""

    name: str
    seconds: float = 0
    application: str = "VIEWS"
    activity: str = "PERSIST"
    fails: str | None = None
    failing_attempts: int | None = None
    auto_retries: int = 0
    ignore_error: bool = False
    chain: bool = False
    space: str | None = None
    gate: str | None = None
    uninterruptible: bool = False
    log_lines: int = 0

    @property
    def kind(self) -> tuple[str, str]:
        return CHAIN_KIND if self.chain else (self.application, self.activity)

    def error_on(self, attempt: int) -> str | None:
        return self.fails if self.failing_attempts is None or attempt <= self.failing_attempts else None


Steps = Sequence[Task | Sequence[Task]]
NumberedTask = tuple[int, Task]


def number_stages(steps: Steps) -> list[list[NumberedTask]]:
    """Group the tasks into stages that run one after another, and give each its node ID."""
    stages, next_id = [], 1
    for step in steps:
        tasks = [step] if isinstance(step, Task) else step
        stages.append(list(enumerate(tasks, next_id)))
        next_id += len(tasks)
    return stages


@dataclass(frozen=True, slots=True)
class FlowObject:
    """One replicated table. `seconds` is its initial load; the scripted troubles spare a restarted object."""

    name: str
    seconds: float = 0
    fails_after: float | None = None
    error: str = "Replication failed"
    retrying_after: float | None = None
    target: str | None = None

    @property
    def target_name(self) -> str:
        return self.target or self.name


@dataclass(frozen=True, slots=True)
class Definition:
    space: str
    name: str
    label: str
    deployed: bool


@dataclass(frozen=True, slots=True)
class Chain(Definition):
    stages: list[list[NumberedTask]]
    parameters: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Flow(Definition):
    objects: tuple[FlowObject, ...]
    delta: bool


@dataclass(slots=True)
class Space:
    name: str
    label: str = ""
    role: bool = True
    chains: dict[str, Chain] = field(default_factory=dict)
    flows: dict[str, Flow] = field(default_factory=dict)
