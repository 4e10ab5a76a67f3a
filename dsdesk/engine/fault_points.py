"""The named moments at which a crash matters. The crash tests kill a real process at each."""

from collections.abc import Callable
from enum import StrEnum


class FaultPoint(StrEnum):
    BEFORE_STEP = "before-step"
    BEFORE_INTENT = "before-intent"
    AFTER_INTENT = "after-intent"
    AFTER_SEND = "after-send"
    BEFORE_COMMIT = "before-commit"
    AFTER_COMMIT = "after-commit"


observers: list[Callable[[FaultPoint], None]] = []


def reach(point: FaultPoint) -> None:
    for observer in observers:
        observer(point)
