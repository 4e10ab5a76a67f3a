"""Undo and redo, by keeping each state. States share what an edit has left alone."""

from collections import deque
from collections.abc import MutableSequence
from typing import Generic, TypeVar

T = TypeVar("T")

MAX_STEPS = 500


class History(Generic[T]):
    def __init__(self, first: T) -> None:
        self.now = first
        self._done: deque[tuple[str, T]] = deque(maxlen=MAX_STEPS)
        self._undone: list[tuple[str, T]] = []
        self._streak: object = None

    @property
    def to_undo(self) -> str:
        """What the step is called, or nothing if there is none."""
        return self._done[-1][0] if self._done else ""

    @property
    def to_redo(self) -> str:
        return self._undone[-1][0] if self._undone else ""

    def record(self, name: str, state: T, streak: object = None) -> bool:
        """Edits in a row with the same `streak`, such as typing in one field, are one step."""
        if state == self.now:
            return False
        if streak is None or streak != self._streak:
            self._done.append((name, self.now))
        elif state == self._done[-1][1]:
            self._done.pop()
            streak = None
        self.now, self._streak = state, streak
        self._undone.clear()
        return True

    def end_streak(self) -> None:
        self._streak = None

    def undo(self) -> None:
        self._step(self._done, self._undone)

    def redo(self) -> None:
        self._step(self._undone, self._done)

    def _step(self, ahead: MutableSequence[tuple[str, T]], behind: MutableSequence[tuple[str, T]]) -> None:
        if ahead:
            name, state = ahead.pop()
            behind.append((name, self.now))
            self.now, self._streak = state, None
