"""Times a frame of a 5,000-task timeline. Run: python -m tests.benchmarks.bench_timeline"""

import os
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dsdesk.model.run import State, Task
from dsdesk.model.timings import explain, habits_of
from dsdesk.ui import theme
from dsdesk.ui.charts.timeline import Timeline

TASKS = 5000
FRAMES = 100
START = datetime(2027, 1, 4, 2, tzinfo=UTC)
ZONE = ZoneInfo("Europe/Berlin")


def make_task(number: int) -> Task:
    """Chains of 50 tasks. The tasks are long, so that every row in view has a bar to paint."""
    state = (State.COMPLETED, State.RUNNING)[number % 2]
    is_group = number % 50 == 0
    start = START + timedelta(seconds=number)
    return Task(
        key=str(number),
        name=f"TF_Journal_Entries_{number}",
        state=state,
        status=state.upper(),
        node=f"/{number}",
        parent=None if is_group else str(number // 50 * 50),
        depth=0 if is_group else 1,
        is_group=is_group,
        start=start,
        end=None if state is State.RUNNING else start + timedelta(hours=2),
    )


def earlier_run(tasks: list[Task]) -> list[Task]:
    """Each task after the one before, so that all are on the deciding path."""
    return [
        structs.replace(
            task,
            state=State.COMPLETED,
            start=START + timedelta(seconds=number),
            end=START + timedelta(seconds=number + (50 if task.is_group else 1)),
        )
        for number, task in enumerate(tasks)
    ]


def timed(work: Callable[[int], object], times: int) -> str:
    milliseconds = []
    for number in range(times):
        began = time.perf_counter()
        work(number)
        milliseconds.append((time.perf_counter() - began) * 1000)
    slow = statistics.quantiles(milliseconds, n=20)[-1]
    return f"median {statistics.median(milliseconds):5.1f} ms   p95 {slow:5.1f} ms"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    theme.apply(app, "light")
    tasks = [make_task(number) for number in range(TASKS)]
    now = START + timedelta(hours=4)
    habits = habits_of([earlier_run(tasks)] * 5)
    # Half have started, and the rest are expected.
    started = tasks[: TASKS // 2]
    told = explain(started, habits, now)
    assert (len(told.tasks), len(told.expected)) == (TASKS, TASKS // 2)
    chart = Timeline()
    chart.resize(1200, 800)
    chart.set_now(now)
    chart.show_tasks(told.tasks, run_id=1, live=True, zone=ZONE, told=told)
    chart.show()
    QTest.qWait(100)

    shift = Qt.KeyboardModifier.ShiftModifier
    actions: dict[str, Callable[[int], None]] = {
        "clock tick": lambda frame: chart.set_now(now + timedelta(seconds=frame)),
        "new tasks": lambda frame: chart.show_tasks(told.tasks, run_id=1, live=True, zone=ZONE, told=told),
        "scroll": lambda frame: chart.scroll_bar.setValue(frame * 1000),
        "zoom": lambda frame: QTest.keyClicks(chart, "+-"[frame % 2]),
        "pan": lambda frame: QTest.keyClick(chart, (Qt.Key.Key_Left, Qt.Key.Key_Right)[frame % 2], shift),
    }
    print(f"{TASKS:,} tasks at 1200x800, change and paint, {FRAMES} frames each")
    for name, action in actions.items():
        print(
            f"{name:<12} {timed(lambda frame, action=action: (action(frame), app.processEvents()), FRAMES)}"
        )
    print("In a thread")
    print(f"{'forecast':<12} {timed(lambda _: explain(started, habits, now), 20)}")
    earlier = [earlier_run(tasks)] * 5
    print(f"{'five runs':<12} {timed(lambda _: habits_of(earlier), 20)}")


if __name__ == "__main__":
    main()
